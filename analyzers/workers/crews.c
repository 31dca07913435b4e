#include "crews.h"

#include "src/trace/stacks.h"

bool sample_works(const struct sample *sample)
{
    return (sample->activity >= ACTIVITY_RUNNING && sample->activity <= ACTIVITY_CPU) ||
           sample->activity == ACTIVITY_FILE_READ || sample->activity == ACTIVITY_FILE_WRITE;
}

/* By frame: the outermost function under it that is not the system's or Python's own. */
struct roots {
    uint32_t function, outermost;
};

static struct roots *find_roots(const struct trace *trace)
{
    struct roots *roots = allocate(trace->frames.count, sizeof *roots);
    for (uint32_t at = 1; at < trace->frames.count; at++) {
        const struct frame *frame = &trace->frames.items[at];
        roots[at] = frame->caller ? roots[frame->caller] : (struct roots){0, at};
        if (!roots[at].function && frame->function &&
            !(frame->package && is_among(trace_name(trace, frame->package), "python|system")))
            roots[at].function = at;
    }
    return roots;
}

/* multiprocessing calls a worker's function from this one. Before that, a spawned one imports. */
static const struct sample *first_settled(const struct trace *trace, const struct roots *roots,
                                          const struct crew_thread *thread)
{
    for (const struct sample *sample = thread->samples; sample < thread->end; sample++) {
        const struct frame *frame = &trace->frames.items[roots[sample->stack].outermost];
        if (strcmp(trace_name(trace, frame->function), "_bootstrap") == 0)
            return sample;
    }
    return thread->samples;
}

static struct crew_thread describe(const struct trace *trace, const struct roots *roots,
                                   uint32_t row)
{
    struct thread_samples samples = trace_samples_of(trace, row);
    struct crew_thread found = {row, trace->threads.items[row].process, samples.first, samples.end};
    found.settled = first_settled(trace, roots, &found);
    return found;
}

static const struct frame *role_of(const struct trace *trace, const struct roots *roots,
                                   const struct crew_thread *thread)
{
    for (const struct sample *sample = thread->settled; sample < thread->end; sample++)
        if (roots[sample->stack].function)
            return &trace->frames.items[roots[sample->stack].function];
    return trace->frames.items;
}

static unsigned signs_of(const struct trace *trace, const struct crew_thread *thread)
{
    unsigned signs = 0;
    WORKER_SAMPLES_OF (sample, trace, thread->thread)
        signs |= sample->signs;
    return signs;
}

/*
 * Launchers and the threads of NCCL, MPI and gloo listen on sockets and spin, and feed nobody. What
 * listens in a framework's native code is the store through which its ranks meet.
 */
static bool is_of_runtime(const struct host_index *host, const struct roots *roots,
                          const struct crew_thread *thread)
{
    const struct trace *trace = host->trace;
    const struct frame *role = role_of(trace, roots, thread);
    const char *function = trace_name(trace, role->function),
               *package = trace_name(trace, role->package);
    if (is_among(trace_name(trace, trace->processes.items[thread->process].program),
                 "torchrun|mpirun*|mpiexec*|orterun|orted|prterun|prted|hydra_pmi_proxy|srun"))
        return true;
    return role->module &&
           (is_among(package, "nccl|gloo|mpi|ucx|cuda") ||
            (is_among(package, "torch|jax*") && signs_of(trace, thread) & SIGN_SERVES) ||
            host->samples.stacks[role - trace->frames.items].rank_call ||
            strstr(function, "c10d::") || strstr(function, "gloo::") ||
            starts_with(function, "nccl"));
}

struct process_row {
    int64_t pid;
    uint32_t process;
};

/* Of several processes with a pid, the one that used CUDA is taken, or else the last. */
static void find_parents(struct crews *crews, const bool *is_traced)
{
    const struct trace *trace = crews->host->trace;
    CLEANUP(table_deinit) TABLE(struct process_row) by_pid = {0};
    for (uint32_t process = 0; process < trace->processes.count; process++) {
        size_t known = by_pid.count;
        struct process_row *row = TABLE_ROW(&by_pid, &trace->processes.items[process].pid);
        if (by_pid.count > known || !is_traced[row->process])
            row->process = process;
        crews->parents[process] = NONE;
    }
    ARRAY_EACH (worker, &trace->workers) {
        uint32_t row = TABLE_FIND(&by_pid, &worker->parent);
        crews->parents[worker->process] = row == NONE ? NONE : by_pid.items[row].process;
    }
}

/* A process that is not traced has the role of its main thread. */
static void sort_threads(struct crews *crews, const bool *is_traced, const uint32_t *cpus)
{
    const struct trace *trace = crews->host->trace;
    OWNED struct roots *roots = find_roots(trace);
    OWNED const struct frame **roles = allocate(trace->processes.count, sizeof *roles);
    CLEANUP(array_deinit) ARRAY(struct crew_thread) threads = {0};
    for (uint32_t row = 0; row < trace->threads.count; row++) {
        struct crew_thread thread = describe(trace, roots, row);
        if (thread.samples == thread.end || is_of_runtime(crews->host, roots, &thread))
            continue;
        *ARRAY_PUSH(&threads) = thread;
        if (!roles[thread.process] ||
            trace->threads.items[row].tid == trace->processes.items[thread.process].pid)
            roles[thread.process] = role_of(trace, roots, &thread);
    }
    ARRAY_EACH (thread, &threads) {
        uint32_t process = thread->process;
        const struct frame *role =
            is_traced[process] ? role_of(trace, roots, thread) : roles[process];
        struct crew_key key = {is_traced[process] ? process : NONE, crews->parents[process],
                               trace->processes.items[process].program, role->function, role->file};
        struct crew *crew = TABLE_ROW(&crews->all, &key);
        *ARRAY_PUSH(&crew->threads) = *thread;
        crew->cpu_hundredths =
            cpus[process] > crew->cpu_hundredths ? cpus[process] : crew->cpu_hundredths;
        crew->signs |= signs_of(trace, thread);
        crews->signs |= crew->signs;
    }
}

void crews_init(struct crews *crews, struct host_index *host)
{
    const struct trace *trace = host->trace;
    *crews = (struct crews){host};
    host->crews = crews;
    if (!host->samples.stacks)
        return;
    crews->parents = allocate(trace->processes.count, sizeof *crews->parents);
    OWNED bool *is_traced = allocate(trace->processes.count, sizeof *is_traced);
    OWNED uint32_t *cpus = allocate(trace->processes.count, sizeof *cpus);
    ARRAY_EACH (stream, &trace->streams)
        is_traced[stream->process] = true;
    ARRAY_EACH (worker, &trace->workers)
        cpus[worker->process] = worker->cpu_hundredths;
    find_parents(crews, is_traced);
    sort_threads(crews, is_traced, cpus);
}

void crews_deinit(struct crews *crews)
{
    ARRAY_EACH (crew, &crews->all)
        array_deinit(&crew->threads);
    table_deinit(&crews->all);
    release(crews->parents);
}

bool crew_is_under(const struct crews *crews, const struct crew *crew, uint32_t process)
{
    enum { DEEPEST = 64 }; /* pids that were used twice can make a ring */
    if (crew->key.process != NONE)
        return crew->key.process == process;
    uint32_t at = crew->key.parent;
    for (int depth = 0; at != NONE && at != process && depth < DEEPEST; depth++)
        at = crews->parents[at];
    return at == process;
}
