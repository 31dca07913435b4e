/* Advice on launches that are too many, or too small. */
#include "advice_rows.h"

/* clang-format off */
#define CLONE " Clone any output that is kept past the next call."
#define ACCUMULATING \
    " If gradients accumulate, first set each p.grad = torch.zeros_like(p), and use " \
    "zero_grad(set_to_none=False)."
#define INDEPENDENT "If the launches do not depend on each other, "

const struct advice launch_advice[] = {
    {"use-graph|batch-operations", "vLLM: ModelConfig and CompilationConfig", {USES("vllm", "")},
     "vLLM ran this step with no graph. Drop enforce_eager if it is set; else see that "
     "cudagraph_capture_sizes reaches this batch, and that cudagraph_mode covers its kind.", UNTESTED},
    METRIC_ROWS("use-graph|batch-operations"),
    {"use-graph", CUDA_GRAPHS, {CALLS(GRAPH_LAUNCHES)},
     "The program launches graphs, and these operations lie outside them. Bring them into a "
     "capture, or fuse them.", "cuda_graph"},
    {"use-graph", GENERATE, {IF(only_generates)},
     "Pass cache_implementation=\"static\" to generate(), which then compiles the step into a "
     "graph. The first call pays for compiling, as does a new batch size or a longer length.",
     "generate_static_cache"},
    {"use-graph", TRAINER, {USES("transformers", TRAINER_LOOP)},
     "Use a larger batch. Or, if gradient_accumulation_steps is 1, pad batches to one shape and set "
     "torch_compile_mode=\"reduce-overhead\" in TrainingArguments, which also turns TF32 on.",
     "trainer_torch_compile_mode"},
    {"use-graph", TORCH_COMPILE, {IF(is_compiled)},
     "Add mode=\"reduce-overhead\" to torch.compile, and keep shapes fixed." CLONE ACCUMULATING,
     "torch_compiled_reduce_overhead torch_reduce_overhead_accumulating"},
    {"use-graph", TORCH_COMPILE, {USES(LIGHTNING, "")},
     "Use a larger batch. Or, if accumulate_grad_batches is 1 and shapes stay fixed, give the "
     "module's network to torch.compile(mode=\"reduce-overhead\")." CLONE, "lightning_reduce_overhead"},
    {"use-graph", TORCH_CUDA, {IN(PYTORCH)},
     "With fixed shapes, use torch.compile(mode=\"reduce-overhead\"). Or warm up, capture the "
     "step with torch.cuda.graph (Adam needs capturable=True), and copy each input into the "
     "captured tensor." ACCUMULATING,
     "torch_reduce_overhead torch_cuda_graph torch_reduce_overhead_accumulating"},
    {"use-graph", "CuPy: cupy.fuse and Stream.begin_capture", {IN(CUPY)},
     "Join elementwise operations with cupy.fuse, or capture the step with Stream.begin_capture(), "
     "writing into arrays that you keep. A capture allows no transfer.", "cupy_fuse cupy_begin_capture"},
    {"use-graph", THRUST, {IN(THRUST)},
     "Call CUB, or Thrust with par_nosync(allocator).on(stream), and capture each run of launches in "
     "a CUDA graph. Thrust's algorithms that return a value or a count cannot be captured.",
     "thrust_graph"},
    {"use-graph", CUDA_GRAPHS, {ALWAYS},
     "Capture each run of launches once (cudaStreamBeginCapture, on a stream that you created) and "
     "launch the graph, or fuse the kernels. A graph keeps the arguments that it was captured with.",
     "cuda_graph"},

    {"batch-operations", TORCH_TUNING, {IF(reads_group_sizes)},
     "For many groups of rows, read all the counts with one .tolist() and cut the rows with "
     "argsort().split(counts). Groups that are padded to one size can share a torch.bmm.",
     "torch_expert_split torch_bmm"},
    {"batch-operations", TORCH_TUNING, {IN(PYTORCH)},
     "Make each operation do more: use a larger batch, stack tensors for torch.bmm in place of a "
     "Python loop, and give the optimizer fused=True.", "torch_bmm torch_fused_optimizer"},
    {"batch-operations", JAX_DISPATCH, {IN(JAX)},
     "Put the whole step under one jax.jit, or run several steps in one jax.lax.scan.",
     "jax_jit jax_scan"},
    {"batch-operations", "Keras: Model.compile; TensorFlow: tf.function", {IN(TENSORFLOW)},
     "Let XLA fuse the step: pass jit_compile=True to its tf.function, or to compile() in Keras. "
     "Each new shape is compiled again.", UNTESTED},
    {"batch-operations", CUPY, {IN(CUPY)},
     "Join elementwise operations with cupy.fuse, or work on many items at once along a new axis.",
     "cupy_fuse cupy_batch_dimension"},
    {"batch-operations", NUMBA, {IN(NUMBA)},
     "Join the kernels into one, or give one launch the work of several.", "numba_one_kernel"},
    {"batch-operations", OPENACC, {IN(OPENACC)},
     "Join neighbouring loops into one compute region, and give the regions the same async(1).",
     UNTESTED},
    {"batch-operations", OPENMP, {IN(OPENMP)},
     "Join neighbouring loops into one target region, or give each region the work of several.",
     UNTESTED},
    {"batch-operations", KOKKOS, {IN(KOKKOS)},
     "Join neighbouring loops into one parallel_for, or give each the work of several.", UNTESTED},
    {"batch-operations", MEASURED, {ALWAYS},
     "Fuse neighbouring kernels, or give one launch the work of several."},

    {"fill-gpu", TORCH_TUNING, {IN(PYTORCH)},
     "Give each operation more to do: use a larger batch, or stack the tensors of a Python loop and "
     "work on all at once, as torch.bmm does.", "torch_bmm"},
    {"fill-gpu", "JAX: jax.vmap", {IN(JAX)},
     "Give each operation more to do: use a larger batch, or jax.vmap in place of a loop over items.",
     "jax_vmap"},
    {"fill-gpu", CUPY, {IN(CUPY), IF(launches_many)},
     INDEPENDENT "stack their arrays along a new axis and make one call; in a RawKernel, give each "
     "item its own blocks.", "cupy_batch_dimension"},
    {"fill-gpu", NUMBA, {IN(NUMBA), IF(launches_many)},
     INDEPENDENT "make one launch with blocks for every item, and find the item from cuda.blockIdx.",
     "numba_block_for_each_item"},
    {"fill-gpu", OPENACC, {IN(OPENACC)},
     "Make the outer loop the gang loop, or collapse the loops, so that there are more gangs.", UNTESTED},
    {"fill-gpu", OPENMP, {IN(OPENMP)},
     "Use target teams distribute parallel for on the outer loop, or collapse the loops, so that "
     "there are more teams.", UNTESTED},
    {"fill-gpu", KOKKOS, {IN(KOKKOS)},
     "Bring the outer loop into the policy, with an MDRangePolicy or a team for each item.", UNTESTED},
    {"fill-gpu", CUDA_API, {IF(launches_many)},
     INDEPENDENT "make one launch with blocks for every item, or put them in several streams.",
     "cuda_many_blocks cuda_several_streams"},
    {"fill-gpu", MEASURED, {ALWAYS},
     "Cut the kernel's work into more blocks, at least one for each multiprocessor; or give one "
     "launch the work of several steps, if those do not depend on each other."},

    {"reuse-graph", CUDA_GRAPHS, {MAKES("*GraphExecUpdate")},
     "Capture the graph once, and launch it as it is. Pass what changes through device memory.",
     "cuda_graph_no_update"},
    {"reuse-graph", CUDA_GRAPHS, {ALWAYS},
     "Instantiate the graph once. Pass what changes through device memory, or "
     "cudaGraphExecKernelNodeSetParams.", "cuda_graph_instantiate_once cuda_graph_set_params"},
    {0},
};
/* clang-format on */
