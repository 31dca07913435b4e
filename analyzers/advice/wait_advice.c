/* Advice on read-backs, and on syncs that only wait. */
#include "advice_rows.h"

/* clang-format off */
#define EITHER "remove-sync|read-backs"
#define STOP_CHECK \
    "generate() asks after each token whether all sequences have ended. Pass more prompts at once, " \
    "so that each wait serves more tokens.", "generate_more_prompts"
#define IF_IT_ENDS " If it decides when to stop, test it only that often."

const struct advice wait_advice[] = {
    {EITHER, JAX_DISPATCH, {IN(JAX)},
     "Printing an array, float() and block_until_ready() wait for the GPU. Keep the value as an "
     "array, and read it every N steps.", "jax_read_later"},
    {EITHER, "TensorFlow: Eager execution", {UNDER("tensorflow", "_numpy")},
     ".numpy(), float() and printing a tensor wait for the GPU. Keep the value as a tensor, and "
     "read it every N steps.", UNTESTED},
    {EITHER, CUDA_API, {FIRST("*EventQuery|*StreamQuery")},
     "Polling until the GPU is done is a wait too. Queue the next work before the loop, and poll "
     "an event that was recorded before that work.", "cuda_poll_earlier_event"},
    {EITHER, TRAINER, {AT("transformers", TRAINER_LOOP)},
     "The Trainer tests each step's loss for its log. Set logging_nan_inf_filter=False and "
     "accelerator_config={\"non_blocking\": True} in TrainingArguments; a NaN then shows in the log.",
     "trainer_logging_nan_inf_filter"},
    {EITHER, TRAINER, {AT("transformers", "_maybe_log_save_evaluate")},
     "The Trainer reads the loss to log it. Raise logging_steps in TrainingArguments.",
     "trainer_logging_steps"},
    {EITHER, TRAINER, {AT("accelerate", "send_to_device"), USES("transformers", TRAINER_LOOP)},
     "Each batch's upload waits for the GPU. Set accelerator_config={\"non_blocking\": True} and "
     "logging_nan_inf_filter=False in TrainingArguments, and keep dataloader_pin_memory on.",
     "trainer_non_blocking"},
    {EITHER, "Accelerate: DataLoaderConfiguration", {AT("accelerate", "send_to_device")},
     "Each batch's upload waits for the GPU. Give the Accelerator "
     "DataLoaderConfiguration(non_blocking=True), and the loader pin_memory=True.",
     "accelerate_non_blocking"},
    {EITHER, GENERATE, {AT("transformers", "_sample|_beam_search|_has_unfinished_sequences")}, STOP_CHECK},
    {EITHER, GENERATE, {AT("transformers", "__call__|StopCheck.__call__"), IF(only_generates)}, STOP_CHECK},
    METRIC_ROWS(EITHER),
    {EITHER, "PyTorch Geometric: GCNConv", {AT("torch_geometric", "add_remaining_self_loops"), USES("torch_geometric", "gcn_norm")},
     "GCNConv normalises its edges on each call. If they never change, give it cached=True.",
     "geometric_cached"},
    {EITHER, "vLLM: SchedulerConfig", {AT("vllm", "")},
     "vLLM reads each step's tokens before it plans the next, unless asynchronous scheduling is on. "
     "See in the log whether a feature turned that off; older versions need --async-scheduling.",
     UNTESTED},
    IN_LIBRARY(EITHER, "spares this check or read-back"),
    {"read-backs", "PyTorch: torch.distributions", {UNDER("torch", "_validate_sample")},
     "A distribution checks its arguments on the host. Give it validate_args=False.",
     "torch_distributions_validate_args"},
    {EITHER, TORCH_TUNING, {AT("", "aten::is_nonzero*|aten::equal*")},
     "A tensor in an if waits for the GPU. Choose on the GPU with torch.where(test, a, b), or test "
     "only every N steps.", "torch_where_mask torch_item"},
    {EITHER, TORCH_TUNING, {AT("", "aten::item*|aten::_local_scalar_dense|_local_scalar_dense")},
     ".item(), float() or printing a tensor waits for the GPU. Keep the value as a detached tensor, "
     "and read it every N steps.", "torch_item"},
    {EITHER, TORCH_PINNING, {AT("", "aten::index|aten::index_put_"), IF(uploads)},
     "The index is a list or a CPU tensor, and its upload waits for the queue. Put it on the GPU "
     "once, before the loop; or gather a loop's indices, and index once.",
     "torch_index_on_gpu torch_index_once"},
    {EITHER, TORCH_TUNING, {AT("", "aten::where|aten::nonzero*")},
     "Each call waits to learn its result's size. For many groups, read all the counts with one "
     ".tolist(), and cut the rows with argsort().split(counts).", "torch_expert_split"},
    {EITHER, TORCH_TUNING, {AT("", "aten::index|aten::index_put_|aten::masked_select|aten::_unique*|aten::unique_*")},
     "A boolean mask or unique() waits to learn its result's size. Use torch.where(mask, a, b), or "
     "turn a mask that never changes into indices once.", "torch_where_mask torch_mask_to_indices"},
    {EITHER, TORCH_PINNING, {IN(PYTORCH), IF(uploads)},
     "An upload waits for the queue, as a read-back does. Make the tensor on the GPU, or pass "
     "non_blocking=True, and then leave a pinned source unchanged until the copy is done.",
     "torch_make_on_gpu torch_non_blocking_upload"},
    {EITHER, TORCH_PINNING, {AT("", "aten::to|aten::copy_|aten::_to_copy")},
     "A copy to the host waits for the queue. Keep the tensor on the GPU and move many at once; or "
     "pass non_blocking=True, record an event, and synchronize on it before reading the result.",
     "torch_download_at_once torch_non_blocking_download"},
    {EITHER, "Open MPI: CUDA-aware support", {IF(uses_mpi)},
     "MPI knows nothing of streams, so keep any wait that comes before an MPI call on the kernels' "
     "data. Drop only waits that no MPI call or host read relies on."},
    {EITHER, THRUST, {AT("", THRUST_ELEMENT)},
     "Each access to a device_vector element waits for the GPU. Copy all that you need at once, or "
     "use the values in a kernel.", "thrust_read_at_once"},
    {"read-backs", THRUST, {IN(THRUST)},
     "Thrust waits to return a value or a count. Call CUB, which leaves it on the device, and give "
     "the other algorithms thrust::cuda::par_nosync.", "cub_result_on_device thrust_par_nosync"},
    {"remove-sync", THRUST, {IN(THRUST)},
     "Thrust waits after each algorithm. Use thrust::cuda::par_nosync, and synchronize before the "
     "host reads a result.", "thrust_par_nosync"},
    {EITHER, TORCH_CUDA, {IN(PYTORCH), FIRST("cudaDeviceSynchronize|hipDeviceSynchronize")},
     "Take torch.cuda.synchronize() out of the loop, and read results every N steps. To time a step, "
     "record events made with enable_timing=True, and read them later.", "torch_timing_events"},
    {"remove-sync", TORCH_CUDA, {IN(PYTORCH), {CLUE_AT, "", "aten::*", .is_negated = true}},
     "Drop the synchronize(): PyTorch waits by itself where the host reads a result.",
     "torch_timing_events"},
    {EITHER, TORCH_TUNING, {IN(PYTORCH)},
     "PyTorch waits in .item(), .cpu(), .tolist() and boolean masks. Keep the values as tensors, and "
     "read them every N steps.", "torch_item"},
    {"read-backs", "CuPy: cupy.ndarray.get", {IN(CUPY)},
     "float(), .get(), asnumpy(), or an array in an if or a print, waits for the GPU. Keep the "
     "value in an array on the device, and read that every N steps.", "cupy_read_later"},
    {"remove-sync", CUPY, {IN(CUPY), UNLESS(uploads)},
     "Drop the synchronize(): CuPy waits by itself where the host reads a result.",
     "cupy_no_synchronize"},
    {"read-backs", NUMBA, {IN(NUMBA)},
     "Keep the value in a device array, and call copy_to_host() every N steps." IF_IT_ENDS,
     "numba_copy_to_host_less_often"},
    {"remove-sync", NUMBA, {IN(NUMBA)},
     "Drop cuda.synchronize(), and pass device arrays to the kernels: copy_to_host() waits by itself.",
     "numba_no_synchronize"},
    {"read-backs", "cuBLAS: Scalar Parameters", {AT("", "cublas?dot*|cublas*nrm2*|cublas*asum*|cublasI?am*|cublasDot*|cublasNrm2*|cublasAsum*|cublasIam*")},
     "cuBLAS waits to return a scalar to the host. Set CUBLAS_POINTER_MODE_DEVICE, and keep all of "
     "that handle's scalars on the device.", "cublas_pointer_mode"},
    {EITHER, OPENACC, {IN(OPENACC)},
     "OpenACC waits after each compute region. Give them and their updates the same async(1), and "
     "wait before the host uses their data or a data region ends.", UNTESTED},
    {EITHER, OPENMP, {IN(OPENMP)},
     "OpenMP waits after each target region. Give them nowait and depend clauses, keep reductions' "
     "results mapped, and use taskwait before the host reads them.", UNTESTED},
    {EITHER, KOKKOS, {IN(KOKKOS)},
     "Drop Kokkos::fence(), give deep_copy an execution space, and let parallel_reduce write to a "
     "View. Fence only before the host reads a result.", UNTESTED},
    {"remove-sync", CUDA_SYNC, {FIRST("*Memset*")},
     "A memset of pinned or managed memory waits for the GPU. Use cudaMemsetAsync, and wait for it "
     "before the host touches that memory.", "cuda_memset_async"},
    {EITHER, CUDA_SYNC, {FIRST("*Memcpy*"), IF(uploads)},
     "A synchronous upload of any size waits for its stream. Use cudaMemcpyAsync from pinned memory, "
     "and leave that alone until the copy is done; or pass a small value as a kernel argument.",
     "cuda_async_upload cuda_kernel_argument"},
    {"read-backs", CUDA_SYNC, {ALWAYS},
     "Keep the value on the device, and copy it back every N steps." IF_IT_ENDS " Drop the other "
     "waits in the step too.", "cuda_test_every_nth_round"},
    {"remove-sync", CUDA_API, {ALWAYS},
     "Drop the wait, unless the host reads mapped or managed memory next, or a library such as MPI "
     "does. Order streams with cudaStreamWaitEvent.", "cuda_stream_wait_event"},
    {0},
};
/* clang-format on */
