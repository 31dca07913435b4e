#include "stack_index.h"

#include "src/result/place.h"
#include "src/trace/packages.h"
#include "src/trace/stacks.h"

/*
 * From each library's source: torch/autograd/graph.py, torch/utils/data/dataloader.py,
 * torch/multiprocessing/reductions.py, jax/_src/array.py and compiler.py, CPython's subprocess.py
 * and http/client.py, urllib3/connectionpool.py, the Ray files named, and the modules that save,
 * compile and log. The outermost under the user's code holds, unless an inner one is an exception
 * to it.
 */
static const struct known_function {
    const char *package;
    const char *names[12];
    enum purpose purpose;
    bool is_exception;
    const char *file; /* how its path ends, where the name alone is a common one */
} known_functions[] = {
    {"torch", {"backward", "_engine_run_backward"}, PURPOSE_OWN_WORK},
    {"torch", {"rebuild_storage_fd", "rebuild_storage_filename"}, PURPOSE_HANDOVER, true},
    {"jax",
     {"trace_to_jaxpr", "trace_to_jaxpr_dynamic", "lower_sharding_computation",
      "compile_or_get_cached", "backend_compile", "backend_compile_and_load"},
     PURPOSE_COMPILE},
    {"torch", {"_compile"}, PURPOSE_COMPILE, true, "_dynamo/convert_frame.py"},
    {"torch", {"compile_fx", "compile_fx_inner", "autotune_to_one_config"}, PURPOSE_COMPILE, true},
    {"triton", {"compile"}, PURPOSE_COMPILE, true, "compiler.py"},
    {"triton", {"_bench"}, PURPOSE_COMPILE, true, "autotuner.py"},
    {"cupy", {"_compile_module_with_cache"}, PURPOSE_COMPILE},
    {"numba", {"_compile_for_args"}, PURPOSE_COMPILE},
    {"numba_cuda", {"_compile_for_args"}, PURPOSE_COMPILE},
    {"nvrtc", {"nvrtcCompileProgram"}, PURPOSE_COMPILE, true},
    {"torchmetrics", {"forward", "update", "compute"}, PURPOSE_METRICS},
    {"lightning", {"log", "log_dict", "update_train_step_metrics"}, PURPOSE_METRICS},
    {"pytorch_lightning", {"log", "log_dict", "update_train_step_metrics"}, PURPOSE_METRICS},
    {"python", {"_find_and_load"}, PURPOSE_IMPORT, true},
    {"system", {"GOMP_parallel", "GOMP_barrier", "dlopen"}, PURPOSE_OWN_WORK},
    {"python", {"map", "starmap", "apply"}, PURPOSE_POOL, .file = "multiprocessing/pool.py"},
    {"system", {"read", "fread", "pread", "readv", "preadv"}, PURPOSE_READ},
    {"system", {"write", "fwrite", "pwrite", "writev", "fflush", "fsync"}, PURPOSE_WRITE},
    {"system", {"std::endl", "std::ostream::flush"}, PURPOSE_WRITE},
    {"system", {"system", "do_system"}, PURPOSE_REQUEST},
    {"python", {"run", "call"}, PURPOSE_REQUEST, .file = "subprocess.py"},
    {"python", {"getresponse", "connect"}, PURPOSE_REQUEST, .file = "http/client.py"},
    {"urllib3", {"urlopen"}, PURPOSE_REQUEST},
    {"numpy", {"load"}, PURPOSE_READ},
    {"torch", {"save"}, PURPOSE_WRITE},
    {"numpy", {"save", "savez", "savez_compressed", "savetxt"}, PURPOSE_WRITE},
    {"safetensors", {"save_file", "save_model"}, PURPOSE_WRITE},
    {"transformers", {"_save_checkpoint", "save_pretrained"}, PURPOSE_WRITE},
    {"lightning", {"save_checkpoint"}, PURPOSE_WRITE},
    {"pytorch_lightning", {"save_checkpoint"}, PURPOSE_WRITE},
    {"torch",
     {"_try_get_data", "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__"},
     PURPOSE_NEXT_BATCH},
    {"torch", {"_get_iterator", "_shutdown_workers"}, PURPOSE_RESTART, .file = "dataloader.py"},
    {"ray", {"get", "wait"}, PURPOSE_NEXT_BATCH, .file = "ray/_private/worker.py"},
    {"ray", {"_create_iterator"}, PURPOSE_NEXT_BATCH, .file = "ray/data/iterator.py"},
    {"jax", {"_value", "block_until_ready", "device_get"}, PURPOSE_GPU_RESULT},
    {"tensorflow",
     {"IteratorGetNextOp::DoCompute", "IteratorGetNextAsOptionalOp::DoCompute"},
     PURPOSE_NEXT_BATCH},
    {"tensorflow", {"_numpy"}, PURPOSE_GPU_RESULT},
    {"jaxlib",
     {"np.asarray(jax.Array)", "jax::BlockUntilReadyWithCancel", "jax::PyArray::BlockUntilReady",
      "xla::PyArray::BlockUntilReady"},
     PURPOSE_GPU_RESULT,
     true},
};

static const struct known_function *find_function(const char *package, const char *name,
                                                  const char *file)
{
    for (const struct known_function *known = known_functions;
         known < known_functions + COUNT_OF(known_functions); known++)
        for (size_t i = 0; known->names[i] && strcmp(known->package, package) == 0; i++)
            if (strcmp(known->names[i], name) == 0 &&
                (!known->file || ends_with(file, known->file)))
                return known;
    return NULL;
}

/* In these runtimes a thread waits only for their own threads, and reads only their own files. */
static enum purpose purpose_of_runtime(const struct frame *frame, const char *package)
{
    static const char *const runtimes[] = {
        "jaxlib", "jax_plugins", "jax_cuda", "tensorflow", "cuda",     "cublas",     "cudnn",
        "cufft",  "cusolver",    "cusparse", "nvrtc",      "tensorrt", "tokenizers", NULL};
    return frame->module && starts_with_any(package, runtimes) ? PURPOSE_OWN_WORK : PURPOSE_UNKNOWN;
}

/* Rayon, TBB and LLVM's OpenMP run a call on a pool of threads, and return when it is done. */
static bool is_in_thread_pool(const struct trace *trace, const struct frame *frame)
{
    const char *function = trace_name(trace, frame->function);
    return frame->module && (strstr(function, "rayon_core") || starts_with(function, "tbb::") ||
                             starts_with(function, "__kmpc_fork_call"));
}

static bool is_idle_event_loop(const struct trace *trace, const struct frame *frame)
{
    return frame_is_among(trace, frame, "python", "select") &&
           frame_is_among(trace, &trace->frames.items[frame->caller], "python", "_run_once");
}

/* A framework that waits for a page is loading its own code; other code may be reading a map. */
static bool pages_code_in(const struct trace *trace, const struct frame *frame)
{
    static const char *const frameworks[] = {"torch", "jax", "triton", "cupy", NULL};
    return strcmp(trace_name(trace, frame->function), "page fault") == 0 &&
           starts_with_any(trace_name(trace, trace->frames.items[frame->caller].package),
                           frameworks);
}

const char *frame_torch_part(const struct trace *trace, const struct frame *frame)
{
    static const struct {
        const char *function, *file, *name;
    } parts[] = {{"__next__", "torch/utils/data/dataloader.py", LOADER_NAME},
                 {"step", "torch/optim/", "optimizer"},
                 {"backward", "torch/_tensor.py", "autograd"}};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strcmp(trace_name(trace, frame->function), parts[i].function) == 0 &&
            strstr(trace_name(trace, frame->file), parts[i].file))
            return parts[i].name;
    return NULL;
}

struct package_row {
    uint32_t name;
    enum { NOT_ASKED, INTERNAL, ORDINARY } kind;
};

struct stack_facts *stack_index_create(const struct trace *trace)
{
    struct stack_facts *all = allocate(trace->frames.count, sizeof *all);
    CLEANUP(table_deinit) TABLE(struct package_row) packages = {0};
    for (uint32_t at = 1; at < trace->frames.count; at++) {
        const struct frame *frame = &trace->frames.items[at];
        struct stack_facts *facts = &all[at];
        *facts = all[frame->caller];
        facts->has_python |= frame_is_python(frame);
        enum rank_call call = rank_call_of(trace, frame);
        if (call && (!facts->rank_call ||
                     (facts->rank_call == RANK_CALL_INSIDE && call > RANK_CALL_INSIDE))) {
            facts->rank_call = (uint8_t)call;
            facts->rank_frame = at;
        }
        /* A library's frames may seem the user's, where it was built or linked in by the user. */
        if (facts->rank_call && !frame_is_python(frame))
            continue;
        if (!frame->package) {
            /* A compiler runs the user's function to trace it. */
            uint8_t kept = facts->purpose == PURPOSE_COMPILE ? PURPOSE_COMPILE : PURPOSE_UNKNOWN;
            if (frame->file || frame->function)
                *facts = (struct stack_facts){at, 0, kept, facts->has_python};
            continue;
        }
        if (facts->own == frame->caller && is_launch_stub(trace_name(trace, frame->function)))
            *facts = all[trace->frames.items[frame->caller].caller];
        const char *package = trace_name(trace, frame->package);
        struct package_row *row = TABLE_ROW(&packages, &frame->package);
        if (!row->kind)
            row->kind = is_internal_package(package) ? INTERNAL : ORDINARY;
        if (facts->purpose == PURPOSE_IMPORT)
            continue;
        /* Only some samples of a Python line have native frames, so those must not part them. */
        if (row->kind == ORDINARY && frame_is_python(frame) == facts->has_python &&
            trace->frames.items[facts->library].package != frame->package)
            facts->library = at;
        if (facts->library && frame_torch_part(trace, frame))
            facts->library = at;
        if (facts->purpose == PURPOSE_COMPILE)
            continue;
        const struct known_function *known = find_function(
            package, trace_name(trace, frame->function), trace_name(trace, frame->file));
        if (known && (!facts->purpose || known->is_exception))
            facts->purpose = (uint8_t)known->purpose;
        else if (!facts->purpose && is_idle_event_loop(trace, frame))
            facts->purpose = PURPOSE_EVENT_LOOP;
        else if (!facts->purpose)
            facts->purpose = pages_code_in(trace, frame) || is_in_thread_pool(trace, frame)
                                 ? PURPOSE_OWN_WORK
                                 : purpose_of_runtime(frame, package);
    }
    return all;
}
