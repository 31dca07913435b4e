/* Advice for start-up, and for what holds the host up between its calls. */
#include "advice_rows.h"
#include "analyzers/fixes/workers.h"

/* clang-format off */
const struct advice host_advice[] = {
    {"warm-up", "JAX: Just-in-time compilation, and its configuration options", {IF(compiles), UNLESS(is_once), UNDER("jax", "")},
     "JAX compiles again for each new shape, static argument or function object. Pad to a few "
     "shapes, and make jitted functions outside the loop. JAX_EXPLAIN_CACHE_MISSES=1 says why.",
     "jax_padding jax_jit_outside_loop"},
    {"warm-up", TORCH_COMPILE, {IF(compiles), UNLESS(is_once), UNDER("torch", "_compile")},
     "torch.compile compiles again when a guard fails; TORCH_LOGS=recompiles says which. If it is a size, "
     "pad to a few shapes.", "torch_compile_padding"},
    {"warm-up", "JAX: Persistent compilation cache", {IF(compiles), IF(is_once), UNDER("jax", "")},
     ONCE "JAX_COMPILATION_CACHE_DIR keeps compilations for the next run, the quick ones only with "
     "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS=0.", "jax_compilation_cache_dir"},
    {"warm-up", "CuPy: Environment variables", {IF(compiles), IF(is_once), UNDER("cupy", "")},
     ONCE "CuPy saves its kernels in CUPY_CACHE_DIR: keep that folder for the next run.",
     "cupy_cache_dir"},
    {"warm-up", "PyTorch: Compile Time Caching", {IF(compiles), IF(is_once), UNDER("torch", "_compile|compile_fx*")},
     ONCE "Inductor saves its work in TORCHINDUCTOR_CACHE_DIR: keep that folder for the next run.",
     "torch_inductor_cache_dir"},
    {"warm-up", MEASURED, {IF(compiles), UNLESS(is_once)},
     "Make each kernel once, outside the loop, and pass what changes as an argument."},
    {"warm-up", MEASURED, {IF(compiles)}, ONCE "To time the rest, run one untimed pass first."},
    {"warm-up", MEASURED, {UNLESS(is_once)},
     "Load or compile each module once, and keep its handle."},
    {"warm-up", CUDA_API, {FIRST("cudaSetDevice|hipSetDevice")},
     "Each device's context is made when it is first named. Name them all at the start, each on a "
     "thread of its own. That moves the cost; it does not remove it."},
    {"warm-up", CUDA_TRANSFERS, {IF(pins_memory), UNLESS(is_mostly_loading)},
     ONCE "Pinning costs by the byte: pin less, or earlier."},
    {"warm-up", MEASURED, {UNLESS(is_mostly_loading)},
     ONCE "To time the rest, run one untimed pass first."},
    {"warm-up", "CUDA Programming Guide: Lazy Loading", {ALWAYS},
     "Run one untimed pass first, or set CUDA_MODULE_LOADING=EAGER. That moves the cost; it does "
     "not remove it."},

    {"overlap-host-work", MEASURED, {IF(is_held_by_thread)},
     "Make that call less often or ahead of time, or stop this thread from waiting for it."},
    {"overlap-host-work", MEASURED, {IF(is_stall)},
     "The job stalled there. Make that code cheaper, or run it on another thread or process while "
     "the GPU works. If it polls or retries, look at what it waits for."},
    {"overlap-host-work", MEASURED, {IF(is_once), IF(has_steps)},
     ONCE "Leave it out with --steady or --range."},
    {"overlap-host-work", MEASURED, {IF(is_once)},
     ONCE "Queue GPU work before it, or leave it out with --from and --to."},
    LOADER_ROWS("overlap-host-work"),
    {"overlap-host-work", MEASURED, {DOES(SLEEP)},
     "Drop the sleep, or queue GPU work before it. If it stands for a wait, do that on other "
     "threads, ahead of time."},
    {"overlap-host-work", METRICS, {UNDER("torchmetrics", "")},
     "Call the metric's" UPDATE_ONLY},
    {"overlap-host-work", METRICS, {IF(keeps_metrics), IF(touches_torchmetrics)},
     "Call each metric's update() in the step, and compute() and log it once an epoch.",
     "torchmetrics_update"},
    {"overlap-host-work", LOGGING, {UNDER(LIGHTNING, "log|log_dict|update_train_step_metrics")},
     LOG_LESS, LOG_TRIALS},
    {"overlap-host-work", TRAINER, {UNDER("transformers", "_maybe_log_save_evaluate")},
     "Raise logging_steps, eval_steps or save_steps in TrainingArguments.",
     "trainer_logging_steps trainer_eval_steps trainer_save_steps"},
    {"overlap-host-work", "JAX: jax.device_put", {IF(passes_numpy_to_jax)},
     "NumPy arrays that are passed to a jitted step are uploaded at each call. Put the data on the "
     "device once, with jax.device_put.", "jax_device_put_once"},
    {"overlap-host-work", JAX_DISPATCH, {IF(runs_jax_eagerly)},
     "JAX is running one operation at a time. Move those lines into one function under jax.jit. "
     "Use jax.numpy for NumPy inside it, and call float() or print outside it.", "jax_jit"},
    {"overlap-host-work", JAX_DISPATCH, {IF(dispatches_jax)},
     "Some of that is JAX dispatching. Put inputs on the device ahead of time (jax.device_put), "
     "pass fewer arrays, or run several steps in one jax.lax.scan. Mark state that is not read "
     "again with donate_argnums.", "jax_device_put_once jax_fewer_arrays jax_scan jax_donate_argnums"},
    {"overlap-host-work", GENERATE, {IF(has_short_stretches), IF(only_generates), UNLESS(is_compiled)},
     BETWEEN_OPERATORS "Pass cache_implementation=\"static\" to generate(), which "
     "then compiles the step.", "generate_static_cache"},
    {"overlap-host-work", TRAINER, {IF(has_short_stretches), USES("transformers", TRAINER_LOOP), UNLESS(is_compiled)},
     BETWEEN_OPERATORS "torch_compile=True in "
     "TrainingArguments shortens it, and turns TF32 on. A larger batch hides it.",
     "trainer_torch_compile"},
    {"overlap-host-work", TORCH_COMPILE, {IF(has_short_stretches), IF(is_compiled)},
     BETWEEN_OPERATORS "A CUDA graph drops it, and so does "
     "having fewer compiled regions: TORCH_LOGS=graph_breaks lists the breaks.", "torch_graph_breaks"},
    {"overlap-host-work", TORCH_COMPILE, {IF(has_short_stretches), IN(PYTORCH)},
     BETWEEN_OPERATORS "torch.compile shortens it.", "torch_compile"},
    {"overlap-host-work", MEASURED, {IF(bottleneck_has_stacks), IF(is_in_library)},
     "That code is inside PACKAGE. Call it less often or on less, or while the GPU works: after "
     "the step's launches, or ahead of time on other threads or processes."},
    {"overlap-host-work", MEASURED, {IF(bottleneck_has_stacks)},
     "Make that code cheaper or rarer, or run it while the GPU works: after the step's launches, "
     "or ahead of time on other threads or processes."},
    {"overlap-host-work", MEASURED, {ALWAYS},
     "Prepare the next step's input on other threads or processes while the GPU works."},

    {"feed-faster", MEASURED, {IF(is_stall), UNLESS(waits_for_loader)},
     "The job stalled there. Look at what it waits for: a file, a server, a lock, or another thread "
     "or process."},
    {"feed-faster", MEASURED, {IF(is_once), IF(has_steps)},
     ONCE "Start it earlier, or leave it out with --steady or --range."},
    {"feed-faster", MEASURED, {IF(is_once)},
     ONCE "Start it earlier, or leave it out with --from and --to."},
    {"feed-faster", TRAINER, {IF(workers_restart), USES("transformers", TRAINER_LOOP)},
     "Set dataloader_persistent_workers=True in TrainingArguments.",
     "trainer_dataloader_persistent_workers"},
    {"feed-faster", TORCH_DATA, {IF(workers_restart), IN(PYTORCH)},
     "Make the DataLoader once, with persistent_workers=True. Its workers then keep their copy of "
     "the dataset, and do not see changes made to it between epochs.", "loader_persistent_workers"},
    {"feed-faster", MEASURED, {IF(workers_restart)}, "Start the workers once, and keep them."},
    {"feed-faster", MEASURED, {IF(workers_wait_for_files)},
     "Read the data once and keep it in memory, or put it on a faster disk, in fewer and larger "
     "files."},
    {"feed-faster", "Python: threading", {IF(workers_share_gil)},
     "Make that code cheaper, or run it in processes in place of threads."},
    {"feed-faster", MEASURED, {IF(workers_have_slow_line), IF(workers_lack_cpus)},
     "Make that line cheaper, or do its work once, ahead of time."},
    {"feed-faster", MEASURED, {IF(workers_have_slow_line)},
     "Make that line cheaper, or do its work once, ahead of time. Failing that, add workers."},
    {"feed-faster", MEASURED, {IF(workers_lack_cpus)},
     "Make those lines cheaper, move their work to the GPU, or give the job more CPUs."},
    {"feed-faster", TRAINER, {IF(waits_for_loader), UNDER("transformers", TRAINER_LOOP)},
     "The loader's workers do not keep up. Raise dataloader_num_workers in TrainingArguments as "
     "far as there are CPUs, or make each sample cheaper.", "trainer_more_workers"},
    {"feed-faster", TORCH_DATA, {IF(waits_for_loader)},
     "The DataLoader's workers do not keep up. Raise num_workers as far as there are CPUs, or make "
     "each sample cheaper. If the waits come as an epoch starts, set persistent_workers=True.",
     "loader_more_workers loader_persistent_workers"},
    LOADER_ROWS("feed-faster"),
    {"feed-faster", "TensorFlow: tf.data.Dataset", {UNDER("tensorflow", "IteratorGetNext*")},
     "The tf.data pipeline does not keep up. End it with prefetch(tf.data.AUTOTUNE) and give map "
     "num_parallel_calls; if it has those, make each element cheaper, or cache() what never changes.",
     UNTESTED},
    {"feed-faster", MEASURED, {IF(waits_for_answer)},
     "Do that less often, or on another thread while the loop goes on. If the step needs the "
     "answer, ask for it a step ahead."},
    {"feed-faster", "Python: asyncio", {UNDER("python", "_run_once")},
     "The event loop has nothing to run, and the trace does not show which await holds it. Start "
     "the next step's input with asyncio.create_task. That runs only while this task awaits, so "
     "await asyncio.to_thread for a step that blocks.", "python_asyncio_create_task"},
    {"feed-faster", MEASURED, {UNDER("system", "pthread_mutex_lock")},
     "Another thread holds that mutex. Hold it for less time there, and never across a sleep, a "
     "write or a wait; or take it less often here."},
    {"feed-faster", MEASURED, {DOES(LOCK), UNLESS(bottleneck_is_placed)},
     "The trace does not show what it waits for. If that is compiling or loading, do it before the "
     "loop; if it is a producer, speed that up or add more."},
    {"feed-faster", MEASURED, {DOES(LOCK)},
     "Speed up what it waits for: add producers, give each less to do, or start its work a step "
     "ahead. If it is a lock, hold that for less time."},
    {"feed-faster", MEASURED, {DOES(PEER_READ)},
     "If that is a pipe or a socket, speed up the sender or add more of them. If it is a file, "
     "read ahead on another thread."},
    {"feed-faster", MEASURED, {ALWAYS},
     "Read ahead on another thread while the GPU works, or keep the data in memory or on a faster "
     "disk."},

    {"write-behind", TRAINER, {UNDER("transformers", "_save_checkpoint")},
     "The Trainer writes checkpoints in the loop. Raise save_steps in TrainingArguments.",
     "trainer_save_steps"},
    {"write-behind", "Lightning: AsyncCheckpointIO", {UNDER(LIGHTNING, "save_checkpoint")},
     "Save less often, with ModelCheckpoint's every_n_train_steps or every_n_epochs. Use "
     "AsyncCheckpointIO only from Lightning 2.5.4 on, and with GPU memory for a second copy of the "
     "state: earlier versions save weights that are still changing.",
     "lightning_every_n_train_steps lightning_async_checkpoint"},
    {"write-behind", "PyTorch: torch.save", {UNDER("torch", "save")},
     "Copy the state to the CPU and call torch.save on another thread, or save less often.",
     "torch_save_thread"},
    {"write-behind", "C++: std::endl", {UNDER("system", "std::endl")},
     "std::endl flushes, so each line is a system call. Write '\\n' in its place.", "cpp_no_endl"},
    {"write-behind", MEASURED, {DOES(PEER_WRITE)},
     "The reader of that pipe or socket does not keep up. Send less or less often, or queue it for "
     "another thread."},
    {"write-behind", MEASURED, {ALWAYS},
     "Hand a copy of the data to another thread, and go on launching while that writes; or write "
     "and sync less often."},

    {"tame-gc", "Python: gc", {IF(is_once)},
     "A full collection is rare and long. Call gc.freeze() after set-up, so that it has less to walk.",
     "python_gc_freeze"},
    {"tame-gc", "Python: gc", {ALWAYS},
     "Drop any gc.collect() from the step. Call gc.disable(), and collect once in many steps; or "
     "gc.freeze() after set-up, so that a full collection has less to walk.",
     "python_gc_disable python_gc_freeze"},

    {"free-gil", "Python: sys.setswitchinterval", {ALWAYS},
     "Move that thread's Python work to another process, or into code that releases the GIL. A "
     "lower sys.setswitchinterval() shortens each wait meanwhile.", "python_switch_interval"},

    {"add-cpu", "Linux: CFS Bandwidth Control", {IF(is_under_quota)},
     "Raise the container's or the job's CPU limit, or run fewer busy threads and workers than it "
     "allows (OMP_NUM_THREADS, num_workers)."},
    {"add-cpu", "Linux: sched_setaffinity", {IF(is_under_affinity)},
     "Give the process more cores (taskset, mpirun --bind-to, srun --cpus-per-task), or run fewer "
     "busy threads on them."},
    {"add-cpu", MEASURED, {ALWAYS},
     "Run fewer busy threads and processes than there are cores (OMP_NUM_THREADS, num_workers), or "
     "keep a core for this thread."},
    {0},
};
/* clang-format on */
