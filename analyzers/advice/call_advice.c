/* Advice for the fixes that change a program's CUDA calls. */
#include "advice_rows.h"

/* clang-format off */
const struct advice call_advice[] = {
    {"reuse-allocation", TORCH_CUDA, {IF(pins_memory), IF(is_pytorch)},
     "The pinning is the cost: pin a staging tensor once, and copy each batch into it, but only "
     "after an event shows that its last transfer is done."},
    {"reuse-allocation", CUDA_TRANSFERS, {IF(pins_memory)},
     "The pinning is the cost: allocate or register a staging buffer once, and reuse it, but only "
     "after an event shows that its last transfer is done."},
    {"reuse-allocation", TORCH_CUDA, {IF(frees_to_pool), IF(is_pytorch)},
     "Each tensor is a call to CUDA's pool, as with backend:cudaMallocAsync in "
     "PYTORCH_CUDA_ALLOC_CONF. Without that, PyTorch's own cache makes no call."},
    {"reuse-allocation", CUDA_POOLS, {IF(frees_to_pool), UNLESS(pool_is_known)},
     "Allocate once, before the loop. If the pool has the default cudaMemPoolAttrReleaseThreshold, "
     "which this trace does not show, raising that helps too."},
    {"reuse-allocation", CUDA_POOLS, {IF(frees_to_pool), IF(pool_releases)},
     "With a release threshold of 0, the default, a pool hands its memory back at every sync. "
     "Raise cudaMemPoolAttrReleaseThreshold with cudaMemPoolSetAttribute."},
    {"reuse-allocation", CUDA_POOLS, {IF(frees_to_pool)},
     "Even a pool's calls add up here: allocate once, before the loop."},
    {"reuse-allocation", TRAINER, {AT("transformers|accelerate", "training_step|clear_device_cache")},
     "The Trainer empties PyTorch's cache. Leave torch_empty_cache_steps unset in "
     "TrainingArguments, or raise it."},
    {"reuse-allocation", TORCH_CUDA, {USES("torch", "empty_cache"), UNLESS(only_allocates), UNLESS(is_in_library)},
     "Take torch.cuda.empty_cache() out of the loop: it makes PyTorch allocate everything again."},
    {"reuse-allocation", THRUST, {IF(is_in_thrust), AT("", "thrust::device_vector*")},
     "Create the device_vector once, outside the loop; give Thrust's algorithms a caching "
     "allocator."},
    {"reuse-allocation", THRUST, {IF(is_in_thrust)},
     "Give Thrust a caching allocator, as in thrust::cuda::par(allocator), or call CUB with "
     "storage allocated once."},
    {"reuse-allocation", TORCH_CUDA, {IF(is_pytorch), FIRST("cuMemCreate|cuMemMap|cuMemSetAccess|cuMemUnmap|cuMemRelease")},
     "PyTorch's segments already expand, and are mapped again and again. Unless the loop calls "
     "empty_cache(), memory is nearly full: use a smaller batch, or steadier shapes."},
    {"reuse-allocation", TORCH_CUDA, {IF(is_pytorch), IF(only_allocates)},
     "PyTorch's cache is still growing. Keep tensor shapes steady, keep no tensor from earlier "
     "steps, or set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True."},
    {"reuse-allocation", TORCH_CUDA, {IF(is_pytorch)},
     "PyTorch's cache is being emptied. Unless the loop calls empty_cache(), memory is nearly "
     "full: keep shapes steady, or set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True."},
    {"reuse-allocation", "JAX: GPU memory allocation", {IF(is_jax)},
     "JAX allocates each array anew if XLA_PYTHON_CLIENT_ALLOCATOR=platform: unset that. Let a "
     "jitted step reuse its inputs' memory with donate_argnums, if they are not read again."},
    {"reuse-allocation", "CuPy: Memory Management", {USES("cupy", "")},
     "Leave CuPy's memory pool on, and call no free_all_blocks() in the loop; or allocate once and "
     "pass out=."},
    IN_LIBRARY("reuse-allocation", "keeps its buffers"),
    {"reuse-allocation", CUDA_POOLS, {ALWAYS},
     "Allocate once before the loop, or use cudaMallocAsync with a pool that keeps its memory."},

    {"remove-sync", JAX_DISPATCH, {IF(is_jax)},
     "Printing an array, float() and block_until_ready() wait for the GPU. Keep the value as an "
     "array, and read it every N steps."},
    {"remove-sync", "TensorFlow: Eager execution", {UNDER("tensorflow", "_numpy")},
     ".numpy(), float() and printing a tensor wait for the GPU. Keep the value as a tensor, and "
     "read it every N steps."},
    {"remove-sync", CUDA_API, {FIRST("*EventQuery|*StreamQuery")},
     "Polling until the GPU is done is a wait too. Queue the next work before the loop, and poll "
     "an event that was recorded before that work."},
    {"remove-sync", TRAINER, {AT("transformers", TRAINER_LOOP)},
     "The Trainer tests each step's loss for its log. Set logging_nan_inf_filter=False in "
     "TrainingArguments; a NaN loss then shows in the log."},
    {"remove-sync", TRAINER, {AT("transformers", "_maybe_log_save_evaluate")},
     "The Trainer reads the loss to log it. Raise logging_steps in TrainingArguments."},
    {"remove-sync", TRAINER, {AT("accelerate", "send_to_device"), USES("transformers", TRAINER_LOOP)},
     "Each batch's upload waits for the GPU. Give TrainingArguments "
     "accelerator_config={\"non_blocking\": True}, and keep dataloader_pin_memory on."},
    {"remove-sync", "Accelerate: DataLoaderConfiguration", {AT("accelerate", "send_to_device")},
     "Each batch's upload waits for the GPU. Give the Accelerator "
     "DataLoaderConfiguration(non_blocking=True), and the loader pin_memory=True."},
    {"remove-sync", GENERATE, {AT("transformers", "_sample|_beam_search|_has_unfinished_sequences")},
     STOP_CHECK},
    {"remove-sync", GENERATE, {AT("transformers", "__call__|StopCheck.__call__"), IF(only_generates)},
     STOP_CHECK},
    METRIC_ROWS("remove-sync"),
    {"remove-sync", "PyTorch Geometric: GCNConv", {AT("torch_geometric", "add_remaining_self_loops"), USES("torch_geometric", "gcn_norm")},
     "GCNConv normalises its edges on each call. If they never change, give it "
     "cached=True."},
    {"remove-sync", "vLLM: SchedulerConfig", {AT("vllm", "")},
     "vLLM reads each step's tokens before it plans the next. Asynchronous scheduling plans "
     "meanwhile. Recent versions use it by default, so see in the log whether a feature turned it "
     "off; older ones need --async-scheduling."},
    IN_LIBRARY("remove-sync", "spares this check or read-back"),
    {"remove-sync", TORCH_TUNING, {AT("", "aten::item|aten::is_nonzero|aten::equal|aten::_local_scalar_dense|_local_scalar_dense")},
     ".item(), or a tensor in an if or a print, waits for the GPU. Keep the value as a tensor, and "
     "read it every N steps."},
    {"remove-sync", TORCH_PINNING, {AT("", "aten::index|aten::index_put_"), IF(uploads)},
     "The index is a list or a CPU tensor, and its upload waits for the queue. Put it on the GPU "
     "once, before the loop; or gather a loop's indices, and index once."},
    {"remove-sync", TORCH_TUNING, {AT("", "aten::index|aten::index_put_|aten::nonzero|aten::masked_select|aten::_unique*|aten::unique_*")},
     "A boolean mask, nonzero() or unique() waits to learn its result's size. Use "
     "torch.where(mask, a, b), or turn a mask that never changes into indices once."},
    {"remove-sync", TORCH_PINNING, {AT("", "aten::to|aten::copy_|aten::_to_copy"), IF(uploads)},
     "An upload waits for the queue. Make the tensor on the GPU, or pass non_blocking=True, and "
     "then leave a pinned source unchanged until the copy is done."},
    {"remove-sync", TORCH_PINNING, {AT("", "aten::to|aten::copy_|aten::_to_copy")},
     "A copy to the host waits for the queue. Keep the tensor on the GPU and move many at once; or "
     "pass non_blocking=True, record an event, and synchronize on it before reading the result."},
    {"remove-sync", "Open MPI: CUDA-aware support", {IF(uses_mpi)},
     "MPI knows nothing of streams, so keep any wait that comes before an MPI call on the kernels' "
     "data. Queue other work first and wait on an event instead, or exchange with NCCL on the "
     "stream. Drop only waits that no MPI call or host read relies on."},
    {"remove-sync", THRUST, {AT("", THRUST_ELEMENT)},
     "Each access to a device_vector element waits for the GPU. Copy all that you need at once, or "
     "use the values in a kernel."},
    {"remove-sync", THRUST, {IF(is_in_thrust)},
     "Thrust waits after each algorithm. Use thrust::cuda::par_nosync, and synchronize before the "
     "host reads a result. Those that return a value or a count still wait: use CUB there."},
    {"remove-sync", TORCH_CUDA, {IF(is_pytorch), FIRST("cudaDeviceSynchronize|hipDeviceSynchronize")},
     "Take torch.cuda.synchronize() out of the loop. To time a step, record events made with "
     "enable_timing=True, and read them later."},
    {"remove-sync", "PyTorch: torch.cuda.set_sync_debug_mode", {IF(is_pytorch)},
     "PyTorch waits in .item(), .cpu(), boolean masks and plain uploads; "
     "torch.cuda.set_sync_debug_mode(1) warns at most of them. Do those every N steps."},
    {"remove-sync", "CuPy: cupy.ndarray.get", {USES("cupy", "")},
     "float(), .get(), or an array in an if or a print, waits for the GPU. Keep the value as an "
     "array, and read it every N steps."},
    {"remove-sync", "cuBLAS: Scalar Parameters", {AT("", "cublas?dot*|cublas*nrm2*|cublas*asum*|cublasI?am*|cublasDot*|cublasNrm2*|cublasAsum*|cublasIam*")},
     "cuBLAS waits to return a scalar to the host. Set CUBLAS_POINTER_MODE_DEVICE, and keep all of "
     "that handle's scalars on the device."},
    {"remove-sync", OPENACC, {OPENACC_KERNELS},
     "OpenACC waits after each compute region. Give them and their updates the same async(1), and "
     "wait before the host uses their data or a data region ends."},
    {"remove-sync", CUDA_SYNC, {FIRST("*Memset*")},
     "A memset of pinned or managed memory waits for the GPU. Use cudaMemsetAsync, and wait for it "
     "before the host touches that memory."},
    {"remove-sync", CUDA_SYNC, {FIRST("*Memcpy*"), IF(uploads)},
     "A synchronous upload of any size waits for its stream. Use cudaMemcpyAsync from pinned memory, "
     "and leave that alone until the copy is done; or pass a small value as a kernel argument."},
    {"remove-sync", CUDA_SYNC, {FIRST("*Memcpy*")},
     "Copy with cudaMemcpyAsync into pinned memory and read it a step later, after waiting for an "
     "event; or keep the value on the device."},
    {"remove-sync", CUDA_API, {ALWAYS},
     "Drop the wait, unless the host or a library such as MPI uses the result next; or move it "
     "after the next launches. Order streams with cudaStreamWaitEvent."},

    {"pin-memory", TORCH_PINNING, {IF(is_pytorch), IF(downloads)},
     "Make a tensor once with pin_memory=True and copy_ into it. With non_blocking=True, "
     "synchronize before reading it."},
    {"pin-memory", TORCH_DATA, {IF(has_loader)},
     "If those are the DataLoader's batches, give it pin_memory=True, and move them with "
     "non_blocking=True."},
    {"pin-memory", TORCH_PINNING, {IF(is_pytorch)},
     "Pin the tensor once, not at each copy. With non_blocking=True, leave it unchanged until the "
     "copy is done."},
    {"pin-memory", "JAX: jax.device_put", {IF(is_jax)},
     "Put the data on the device once, or each batch a step ahead, with jax.device_put."},
    {"pin-memory", "CuPy: cupyx.empty_pinned", {USES("cupy", "")},
     "Make the NumPy array once with cupyx.empty_pinned, and copy with set() and get(out=). set() "
     "may return early: wait for its stream before changing the array."},
    {"pin-memory", CUDA_TRANSFERS, {ALWAYS},
     "Allocate the buffer once with cudaMallocHost, or register it once; pinning it for each copy "
     "costs more than it saves. An Async copy then returns before it has used the buffer."},

    {"batch-copies", THRUST, {IF(is_in_thrust), IF(downloads)},
     "Each read of a device_vector element is a copy. Assign the vector to a host_vector once and "
     "read that, or gather the elements on the device first."},
    {"batch-copies", THRUST, {IF(is_in_thrust)},
     "Each access to a device_vector element is a copy. Fill a host_vector and assign it once."},
    METRIC_ROWS("batch-copies"),
    IN_LIBRARY("batch-copies", "moves its data at once"),
    {"batch-copies", CUDA_TRANSFERS, {IF(is_pytorch)},
     "Stack the small tensors and move them at once; read results with one .tolist()."},
    {"batch-copies", CUDA_TRANSFERS, {ALWAYS}, "Gather the data in one buffer and copy it once."},

    {"use-graph", "vLLM: ModelConfig and CompilationConfig", {USES("vllm", "")},
     "vLLM ran this step with no graph. Drop enforce_eager if it is set; else see that "
     "cudagraph_capture_sizes reaches this batch, and that cudagraph_mode covers its kind."},
    METRIC_ROWS("use-graph"),
    {"use-graph", JAX_DISPATCH, {IF(is_jax)},
     "Put the whole step under one jax.jit, or run several steps in one jax.lax.scan."},
    {"use-graph", "Keras: Model.compile; TensorFlow: tf.function", {USES("tensorflow", "")},
     "Let XLA fuse the step: pass jit_compile=True to its tf.function, or to compile() in Keras. "
     "Each new shape is compiled again."},
    {"use-graph", CUDA_GRAPHS, {CALLS(GRAPH_LAUNCHES)},
     "The program launches graphs, and these operations lie outside them. Bring them into a "
     "capture, or fuse them."},
    {"use-graph", GENERATE, {IF(only_generates)},
     "Pass cache_implementation=\"static\" to generate(), which then compiles the step into a "
     "graph. The first call, and each new size, pays for compiling."},
    {"use-graph", TRAINER, {USES("transformers", TRAINER_LOOP)},
     "Use a larger batch. Or, if gradient_accumulation_steps is 1, set "
     "torch_compile_mode=\"reduce-overhead\" in TrainingArguments, and pad batches to one shape."},
    {"use-graph", TORCH_COMPILE, {IF(is_compiled)},
     "Some of the model is compiled already. Add mode=\"reduce-overhead\" there, and cover the "
     "modules that are not; shapes must stay fixed." CLONE ACCUMULATING},
    {"use-graph", TORCH_COMPILE, {USES(LIGHTNING, "")},
     "Use a larger batch. Or, if accumulate_grad_batches is 1 and shapes stay fixed, give the "
     "module's network to torch.compile(mode=\"reduce-overhead\")." CLONE},
    {"use-graph", TORCH_CUDA, {IF(is_pytorch)},
     "Use torch.compile(mode=\"reduce-overhead\"), or capture the step with torch.cuda.graph and "
     "copy each input into the captured tensor. Shapes and control flow must stay fixed."
     ACCUMULATING},
    {"use-graph", "CuPy: cupy.fuse and Stream.begin_capture", {USES("cupy", "")},
     "Join elementwise operations with cupy.fuse, or capture them with Stream.begin_capture(), writing "
     "into arrays that you keep. A capture allows no cuBLAS, cuSPARSE, cuSOLVER, cuRAND or "
     "plain transfer."},
    {"use-graph", THRUST, {IF(is_in_thrust)},
     "Call CUB, or Thrust with par_nosync(allocator).on(stream), and capture each run of launches in "
     "a CUDA graph. Thrust's algorithms that return a value or a count cannot be captured."},
    {"use-graph", OPENACC, {OPENACC_KERNELS},
     "Join neighbouring loops into one compute region, and give the regions the same async(1)."},
    {"use-graph", CUDA_GRAPHS, {ALWAYS},
     "Capture each run of launches once (cudaStreamBeginCapture, on a stream that you created) and "
     "launch the graph, or fuse the kernels. A graph keeps the arguments that it was captured with."},

    {"reuse-graph", CUDA_GRAPHS, {ALWAYS},
     "Instantiate the graph once. Pass what changes through device memory, or "
     "cudaGraphExecKernelNodeSetParams."},

    IN_LIBRARY("cache-query", "spares this call"),
    {"cache-query", CUDA_API, {IF(creates_objects)}, "Create the object once and reuse it."},
    {"cache-query", CUDA_API, {IF(answer_varies)},
     "Its answer changes, so ask less often: every N steps, or when it is needed."},
    {"cache-query", CUDA_API, {ALWAYS}, "Ask once and keep the answer."},

    {"move-callback", CUDA_API, {ALWAYS},
     "Record an event, and run the host function on a second stream that waits for it; or hand its "
     "work to a thread. Later work must then not need its result or overwrite its input."},

    {"overlap-copies", TORCH_CUDA, {IF(is_pytorch)},
     "Copy the next batch on a second torch.cuda.Stream while this one is computed. Call "
     "wait_stream before using it, and record_stream on it."},
    {"overlap-copies", CUDA_TRANSFERS, {ALWAYS},
     "Copy the next chunk into a second buffer on another stream while this one is computed, tied by "
     "events. Neither may be the legacy default stream."},

    {"use-own-streams", CUDA_API, {FIRST("*Memset*|*Memcpy*"), {CLUE_FIRST, "", "*Async", .is_negated = true}},
     "Use the call's Async form in the stream that needs it, or create the streams with "
     "cudaStreamNonBlocking."},
    {"use-own-streams", CUDA_API, {ALWAYS},
     "Give that work a stream of its own, or create the other streams with "
     "cudaStreamNonBlocking."},

    {"overlap-communication", "vLLM: Parallelism and Scaling", {USES("vllm|sglang", "")},
     "A server's all-reduces lie between its layers, where little can hide them. Spread the model "
     "over fewer GPUs if it fits."},
    {"overlap-communication", "PyTorch: DistributedDataParallel", {IF(uses_ddp)},
     "DistributedDataParallel hides its all-reduces under the backward pass where it can. Use a "
     "larger batch, accumulate gradients with all but the last pass under no_sync(), or compress "
     "them with a communication hook."},
    {"overlap-communication", "PyTorch: torch.distributed", {IF(is_pytorch)},
     "Start each collective early with async_op=True, and wait only where its result is needed; or "
     "do more work for each exchange."},
    {"overlap-communication", "NCCL: CUDA Stream Semantics", {ALWAYS},
     "Give the exchanges a stream of their own, tied by events, and compute what does not need "
     "them meanwhile."},

    {"stop-sharing-gpu", "NVIDIA: Multi-Process Service", {ALWAYS},
     "Processes take turns on a GPU. Choose a free one with CUDA_VISIBLE_DEVICES, or let them run "
     "side by side under MPS."},
    {0},
};
/* clang-format on */
