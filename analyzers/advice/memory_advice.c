/* Advice on allocations and copies. */
#include "advice_rows.h"

/* clang-format off */
#define ONLY_WHEN_DONE "but only after an event shows that its last transfer is done."
#define HOST_CHANGES " If the host changes it in between, do that in a kernel."

const struct advice memory_advice[] = {
    {"reuse-allocation", TORCH_CUDA, {IF(pins_memory), IN(PYTORCH)},
     "The pinning is the cost: pin a staging tensor once, and copy each batch into it, " ONLY_WHEN_DONE,
     "torch_pinned_staging"},
    {"reuse-allocation", NUMBA, {IN(NUMBA)},
     "Make each array once, before the loop, with cuda.device_array or cuda.to_device, and pass "
     "that to the kernels.", "numba_device_array_once"},
    {"reuse-allocation", CUDA_TRANSFERS, {IF(pins_memory)},
     "The pinning is the cost: allocate or register a staging buffer once, and reuse it, " ONLY_WHEN_DONE,
     "cuda_pinned_staging"},
    {"reuse-allocation", TORCH_CUDA, {IF(frees_to_pool), IN(PYTORCH)},
     "Each tensor is a call to CUDA's pool, as with backend:cudaMallocAsync in "
     "PYTORCH_CUDA_ALLOC_CONF. Without that, PyTorch's own cache makes no call.",
     "torch_native_allocator"},
    {"reuse-allocation", KOKKOS, {IN(KOKKOS)},
     "Make each View once, outside the loop, and reuse it.", UNTESTED},
    {"reuse-allocation", OPENMP, {IN(OPENMP)},
     "Map the arrays once, with a target data region around the loop.", UNTESTED},
    {"reuse-allocation", OPENACC, {IN(OPENACC)},
     "Create the arrays once, with a data region around the loop.", UNTESTED},
    {"reuse-allocation", CUDA_POOLS, {IF(frees_to_pool), UNLESS(pool_is_known)},
     "Allocate once, before the loop. If the pool has the default cudaMemPoolAttrReleaseThreshold, "
     "which this trace does not show, raising that helps too.",
     "cuda_pool_allocate_once cuda_release_threshold"},
    {"reuse-allocation", CUDA_POOLS, {IF(frees_to_pool), IF(pool_releases)},
     "With a release threshold of 0, the default, a pool hands its memory back at every sync. "
     "Raise cudaMemPoolAttrReleaseThreshold with cudaMemPoolSetAttribute.", "cuda_release_threshold"},
    {"reuse-allocation", CUDA_POOLS, {IF(frees_to_pool)},
     "Even a pool's calls add up here: allocate once, before the loop.", "cuda_pool_allocate_once"},
    {"reuse-allocation", TRAINER, {AT("transformers|accelerate", "training_step|clear_device_cache")},
     "The Trainer empties PyTorch's cache. Leave torch_empty_cache_steps unset in "
     "TrainingArguments, or raise it.", "trainer_torch_empty_cache_steps"},
    {"reuse-allocation", TORCH_CUDA, {USES("torch", "empty_cache"), UNLESS(only_allocates), UNLESS(is_in_library)},
     "Take torch.cuda.empty_cache() out of the loop: it makes PyTorch allocate everything again.",
     "torch_empty_cache"},
    {"reuse-allocation", THRUST, {IN(THRUST), AT("", "thrust::device_vector*")},
     "Create the device_vector once, outside the loop; give Thrust's algorithms a caching "
     "allocator.", "thrust_vector_once"},
    {"reuse-allocation", THRUST, {IN(THRUST)},
     "Give Thrust a caching allocator, as in thrust::cuda::par(allocator), or call CUB with "
     "storage allocated once.", "thrust_caching_allocator cub_storage_once"},
    {"reuse-allocation", TORCH_CUDA, {IN(PYTORCH), FIRST("cuMemCreate|cuMemMap|cuMemSetAccess|cuMemUnmap|cuMemRelease")},
     "PyTorch's segments already expand, and are mapped again and again. Unless the loop calls "
     "empty_cache(), memory is nearly full: use a smaller batch, or steadier shapes."},
    {"reuse-allocation", TORCH_CUDA, {IN(PYTORCH), IF(only_allocates)},
     "PyTorch's cache is still growing. Keep tensor shapes steady, keep no tensor from earlier "
     "steps, or set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.", "torch_expandable_segments"},
    {"reuse-allocation", TORCH_CUDA, {IN(PYTORCH)},
     "PyTorch's cache is being emptied. Unless the loop calls empty_cache(), memory is nearly "
     "full: use a smaller batch, or steadier shapes.", "torch_empty_cache"},
    {"reuse-allocation", "JAX: GPU memory allocation", {IN(JAX)},
     "JAX allocates each array anew if XLA_PYTHON_CLIENT_ALLOCATOR=platform: unset that. Let a "
     "jitted step reuse its inputs' memory with donate_argnums, if they are not read again.",
     "jax_default_allocator jax_donate_argnums"},
    {"reuse-allocation", "CuPy: Memory Management", {IN(CUPY)},
     "Leave CuPy's memory pool on, and call no free_all_blocks() in the loop; or allocate once and "
     "pass out=.", "cupy_memory_pool cupy_free_all_blocks cupy_out"},
    IN_LIBRARY("reuse-allocation", "keeps its buffers"),
    {"reuse-allocation", CUDA_POOLS, {ALWAYS},
     "Allocate once before the loop, or use cudaMallocAsync with a pool that keeps its memory.",
     "cuda_allocate_once cuda_malloc_async"},

    {"keep-on-device", NUMBA, {IN(NUMBA)},
     "A kernel copies each NumPy argument up and back. Call cuda.to_device once before the loop, "
     "pass that array, and call its copy_to_host() only when you need the result.", "numba_to_device"},
    {"keep-on-device", TORCH_TUNING, {IN(PYTORCH)},
     "Leave the tensor on the GPU between steps, and call .cpu() only when you need the result. If "
     "the host changes it in between, do that with PyTorch's operators.", "torch_keep_on_gpu"},
    {"keep-on-device", JAX_DISPATCH, {IN(JAX)},
     "Pass the JAX array straight to the next step, with no np.asarray in between. If the host "
     "changes it, do that with jax.numpy.", "jax_state_on_device"},
    {"keep-on-device", CUPY, {IN(CUPY)},
     "Call cupy.asarray once before the loop, and .get() only when you need the result. If the host "
     "changes it in between, do that with CuPy.", "cupy_asarray_once"},
    {"keep-on-device", OPENACC, {IN(OPENACC)},
     "Put a data region around the loop, and use update self only when the host needs the array.",
     UNTESTED},
    {"keep-on-device", OPENMP, {IN(OPENMP)},
     "Put a target data region around the loop, and use target update from only when the host needs "
     "the array.", UNTESTED},
    {"keep-on-device", KOKKOS, {IN(KOKKOS)},
     "Work on the device's View, and deep_copy to its mirror only when you need the result."
     HOST_CHANGES, UNTESTED},
    {"keep-on-device", CUDA_TRANSFERS, {ALWAYS},
     "Upload it once before the loop, and copy it back only when you need the result." HOST_CHANGES,
     "cuda_keep_on_device"},

    {"pin-memory", TORCH_PINNING, {IN(PYTORCH), IF(downloads)},
     "Make a tensor once with pin_memory=True and copy_ into it. With non_blocking=True, "
     "synchronize before reading it.", "torch_pinned_download"},
    {"pin-memory", TORCH_DATA, {IF(has_loader)},
     "If those are the DataLoader's batches, give it pin_memory=True, and move them with "
     "non_blocking=True.", "loader_pin_memory"},
    {"pin-memory", TORCH_PINNING, {IN(PYTORCH)},
     "Pin the tensor once, not at each copy. With non_blocking=True, leave it unchanged until the "
     "copy is done.", "torch_pin_once"},
    {"pin-memory", "JAX: jax.device_put", {IN(JAX)},
     "Put the data on the device once, with jax.device_put.", "jax_device_put_once"},
    {"pin-memory", "CuPy: cupyx.empty_pinned", {IN(CUPY)},
     "Make the NumPy array once with cupyx.empty_pinned, and copy with set() and get(out=). set() "
     "may return early: wait for its stream before changing the array.", "cupy_empty_pinned"},
    {"pin-memory", NUMBA, {IN(NUMBA)},
     "Make the host's array once with cuda.pinned_array. If it never changes, call cuda.to_device "
     "once instead.", "numba_pinned_array numba_to_device"},
    {"pin-memory", KOKKOS, {IN(KOKKOS)},
     "Make the host's View once, in Kokkos::SharedHostPinnedSpace, and deep_copy with that.", UNTESTED},
    {"pin-memory", "NVIDIA HPC Compilers: -gpu=mem:separate:pinnedalloc", {IN(OPENACC)},
     "Move less, with a data region around the loop; or have the arrays pinned, with "
     "-gpu=mem:separate:pinnedalloc.", UNTESTED},
    {"pin-memory", OPENMP, {IN(OPENMP)},
     "Move less, with a target data region around the loop; or get the arrays from an allocator "
     "with the trait pinned.", UNTESTED},
    {"pin-memory", CUDA_TRANSFERS, {ALWAYS},
     "Allocate the buffer once with cudaMallocHost, or register it once; pinning it for each copy "
     "costs more than it saves. An Async copy then returns before it has used the buffer.",
     "cuda_malloc_host cuda_host_register"},

    {"batch-copies", THRUST, {IN(THRUST), IF(downloads)},
     "Each read of a device_vector element is a copy. Assign the vector to a host_vector once and "
     "read that, or gather the elements on the device first.", "thrust_read_at_once"},
    {"batch-copies", THRUST, {IN(THRUST)},
     "Each access to a device_vector element is a copy. Fill a host_vector and assign it once.",
     "thrust_fill_at_once"},
    METRIC_ROWS("batch-copies"),
    IN_LIBRARY("batch-copies", "moves its data at once"),
    {"batch-copies", CUDA_TRANSFERS, {IN(PYTORCH)},
     "Stack the small tensors and move them at once; read results with one .tolist().",
     "torch_stack_uploads torch_tolist"},
    {"batch-copies", MEASURED, {ALWAYS}, "Gather the data in one array and copy it once.", "cuda_one_copy"},

    {"overlap-copies", TORCH_CUDA, {IN(PYTORCH)},
     "Copy the next batch on a second torch.cuda.Stream while this one is computed. Call "
     "wait_stream before using it, and record_stream on it.", "torch_copy_stream"},
    {"overlap-copies", CUDA_TRANSFERS, {ALWAYS},
     "Copy the next chunk into a second buffer on another stream while this one is computed, tied by "
     "events. Neither may be the legacy default stream.", "cuda_copy_stream"},
    {0},
};
/* clang-format on */
