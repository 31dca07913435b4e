#include "recording.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "child.h"
#include "collectors/import/spool/spool_exit.h"
#include "conversion.h"
#include "reports/escape.h"
#include "src/base/temporary.h"
#include "src/base/units.h"
#include "src/cli/installation.h"
#include "src/cli/sampling_probe.h"
#include "src/cli/terminal.h"
#include "src/cli/verb.h"
#include "trace_path.h"

#define TICK (100 * MILLISECOND)
/* After a limit, collectors get this long to finish; one in a stopped process never does. */
#define LIMIT_PATIENCE (5 * SECOND)
#define LEAST_MAX_SIZE (64 << 10)
#define USUAL_SAMPLE_RATE 1000

void recorder_init(struct recorder *recorder)
{
    *recorder = (struct recorder){
        .delay = -1,
        .duration = -1,
        .max_size = -1,
        .device_buffers = -1,
        .sample_rate = USUAL_SAMPLE_RATE,
        .program_output = -1,
        .options = {
            {OPTION_TEXT, "output", &recorder->output, "FILE",
             "the trace; %p is the pid, %h the host, %q{VAR} a variable"},
            {OPTION_FLAG, "force", &recorder->force, NULL, "replace FILE if it exists"},
            {OPTION_TIME, "delay", &recorder->delay, "TIME",
             "start recording this long after the program, such as 30s"},
            {OPTION_TIME, "duration", &recorder->duration, "TIME",
             "record for this long; the program goes on"},
            {OPTION_BYTES, "max-size", &recorder->max_size, "SIZE",
             "record about this much, such as 500MB; the program goes on"},
            {OPTION_FLAG, "graph-nodes", &recorder->graph_nodes, NULL,
             "record each node of a CUDA graph, at a higher cost"},
            {OPTION_FLAG, "no-call-sites", &recorder->no_call_sites, NULL,
             "do not record where calls came from"},
            {OPTION_COUNT, "sample-rate", &recorder->sample_rate, "HZ",
             "looks a second at what host threads do (default 1000; 0 is off)"},
            {OPTION_COUNT, "device-buffers", &recorder->device_buffers, "N",
             "limit CUPTI's own buffers, 3.2 MB each (default 250)"},
        }};
}

struct job {
    const struct recorder *recorder;
    struct trace_path path;
    struct conversion conversion;
    struct child child;
    int64_t until; /* when the recording ends or ended; INT64_MAX until that is known */
    bool stepped_aside, has_spools;
};

static int64_t real_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

static void add_number(struct path_list *settings, const char *name, int64_t value)
{
    /* An empty value overrides one that was inherited. */
    *ARRAY_PUSH(&settings->paths) = value > 0 && value < INT64_MAX
                                        ? format_string("%s=%" PRId64, name, value)
                                        : format_string("%s=", name);
}

static struct error *choose_settings(struct job *job, struct path_list *settings)
{
    const struct recorder *recorder = job->recorder;
    OWNED char *collector = NULL;
    TRY(installation_find_collector(&collector));
    const char *other = other_profiler();
    job->stepped_aside = other != NULL;
    if (job->stepped_aside) {
        trace_note(&job->conversion.trace, "other-profiler",
                   "another profiler (%s) is attached, so gpugap stepped aside; run without it, or "
                   "unset CUDA_INJECTION64_PATH",
                   base_name(other));
        job->conversion.trace.facts.complete = false;
        return NULL;
    }
    int64_t from = real_time() + max64(recorder->delay, 0);
    job->until = recorder->duration > 0 ? from + recorder->duration : INT64_MAX;
    *ARRAY_PUSH(&settings->paths) = format_string("CUDA_INJECTION64_PATH=%s", collector);
    *ARRAY_PUSH(&settings->paths) = format_string("NVTX_INJECTION64_PATH=%s", collector);
    *ARRAY_PUSH(&settings->paths) = format_string(SPOOL_ENV_FOLDER "=%s", job->path.spools);
    add_number(settings, SPOOL_ENV_FROM, recorder->delay > 0 ? from : 0);
    add_number(settings, SPOOL_ENV_UNTIL, job->until);
    add_number(settings, SPOOL_ENV_MAX_BYTES, recorder->max_size);
    add_number(settings, SPOOL_ENV_GRAPH_NODES, recorder->graph_nodes);
    add_number(settings, SPOOL_ENV_NO_SITES, recorder->no_call_sites);
    add_number(settings, SPOOL_ENV_DEVICE_BUFFERS, recorder->device_buffers);
    add_number(settings, SPOOL_ENV_SAMPLE_RATE, recorder->sample_rate);
    /* Only a seccomp filter can make a system call fatal, and the program inherits ours. */
    bool is_filtered = recorder->sample_rate && prctl(PR_GET_SECCOMP) > 0;
    add_number(settings, SPOOL_ENV_AVOID, is_filtered ? probe_sampling().fatal : 0);
    return NULL;
}

static void stop_collectors(struct job *job)
{
    OWNED char *stop_file = format_string("%s/" SPOOL_STOP_FILE, job->path.spools);
    int descriptor = open(stop_file, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor >= 0)
        close(descriptor);
    job->until = min64(job->until, real_time());
}

/* The status goes beside the spools at once, in case they are all that is left. */
static void await(struct job *job, int64_t timeout)
{
    bool was_running = job->child.running;
    child_wait(&job->child, timeout);
    if (was_running && !job->child.running && job->has_spools)
        spool_exit_write(job->path.spools, job->child.status, job->child.signal);
}

/* Until every collector is done: because its process has ended, or because a limit was reached. */
static void follow(struct job *job)
{
    struct child *child = &job->child;
    int64_t max_size = job->recorder->max_size;
    for (int quiet_ticks = 0;;) {
        await(job, conversion_keep_up(&job->conversion) ? 0 : TICK);
        int64_t now = real_time();
        bool full = max_size > 0 && (job->conversion.total >= max_size ||
                                     conversion_reached_limit(&job->conversion));
        if (now < job->until && (full || child->interrupted))
            stop_collectors(job);
        if (child->running && now < job->until)
            continue;
        int64_t writer = conversion_find_writer(&job->conversion);
        if (!writer || (now > job->until && now - job->until > LIMIT_PATIENCE))
            return;
        if (!child->running && !child->interrupted && ++quiet_ticks == 20)
            terminal_say("the command has ended, but its process %" PRId64
                         " still uses CUDA; waiting for it (Ctrl-C ends the recording)",
                         writer);
    }
}

/* Why the recording is incomplete or empty. A fault comes first: the rest follows from it. */
static const char *first_problem(const struct trace *trace)
{
    static const char *const codes[] = {"device-fault", "other-profiler", "no-cupti",
                                        "cupti-failed", "no-driver",      "incomplete"};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        ARRAY_EACH (note, &trace->notes)
            if (strcmp(trace_name(trace, note->code), codes[i]) == 0)
                return trace_name(trace, note->message);
    return NULL;
}

static void announce(const struct job *job)
{
    const struct trace *trace = &job->conversion.trace;
    const char *file = job->path.file, *problem = first_problem(trace);
    if (job->conversion.operations == 0)
        terminal_say(
            "no GPU work was recorded in %s: %s", file,
            problem ? problem
            : job->recorder->delay > 0 || job->recorder->duration > 0
                ? "none fell in the time to record; check --delay and --duration"
            : job->conversion.total
                ? "the program started CUDA but launched nothing; check its input and its errors"
                : "the program never used CUDA; check the command, or run 'gpugap doctor'");
    else if (!trace->facts.complete)
        terminal_say("wrote %s, which is incomplete: %s", file,
                     problem ? problem : "records were lost");
    else if (!job->recorder->quiet)
        terminal_say("wrote %s (%s GPU operations)%s", file,
                     format_count(job->conversion.operations).text,
                     job->child.running ? "; the program goes on" : "");
}

static struct error *save(struct job *job, char *const *command)
{
    struct trace *trace = &job->conversion.trace;
    TEXT(line);
    for (char *const *word = command; *word; word++) {
        text_add(&line, word == command ? "" : " ");
        escape_shell(&line, *word);
    }
    trace->facts.command =
        names_intern(&trace->names, line.data, utf8_prefix(line.data, SPOOL_MAX_STRING));
    trace->facts.exit_status = job->child.running ? -1 : job->child.status;
    trace->facts.exit_signal = job->child.signal;
    if (job->child.signal && !job->conversion.total)
        trace->facts.complete = false;
    if (!job->conversion.total && !job->stepped_aside && !driver_is_installed())
        trace_note(trace, "no-driver",
                   "this machine has no NVIDIA driver (libcuda.so.1); record on one with a GPU, "
                   "and in a container pass --gpus all");
    terminal_progress(job->child.running ? NULL : "writing the trace");
    struct error *error = conversion_finish(&job->conversion);
    error = error ? error : trace_path_publish(&job->path, job->conversion.file);
    if (error && job->conversion.total) {
        conversion_discard(&job->conversion);
        return error_prefix(error, "the recording is kept in %s, which 'gpugap report' reads",
                            job->path.spools);
    }
    remove_tree(job->path.spools);
    job->has_spools = false;
    TRY(error);
    announce(job);
    if (job->child.signal == SIGSYS && job->recorder->sample_rate)
        terminal_say("a seccomp filter killed the program, perhaps for one of the sampler's calls; "
                     "start gpugap inside the sandbox, or pass --sample-rate 0");
    return NULL;
}

/* While the program runs, signals are for it. After that they may end a long report. */
static struct error *hand_over(struct job *job)
{
    const struct recorder *recorder = job->recorder;
    if (!recorder->on_trace)
        return NULL;
    if (!job->child.running)
        child_release(&job->child);
    return recorder->on_trace(job->path.file, job->conversion.operations > 0, recorder->context);
}

static struct error *record(struct job *job, char *const *command, int *status)
{
    CLEANUP(path_list_deinit) struct path_list settings = {0};
    TRY(choose_settings(job, &settings));
    struct error *error =
        child_start(command, &settings, job->recorder->program_output, &job->child);
    if (error) {
        *status = job->child.status;
        child_release(&job->child);
        return error;
    }
    temporary_keep(job->path.spools);
    job->has_spools = true;
    follow(job);
    error = save(job, command);
    error = error ? error : hand_over(job);
    terminal_progress(NULL);
    while (job->child.running)
        await(job, SECOND);
    child_release(&job->child);
    *status = error && job->child.status == 0 ? STATUS_OWN_FAILURE : job->child.status;
    return error;
}

struct error *recorder_run(const struct recorder *recorder, char *const *command, int *status)
{
    if (recorder->duration == 0 || (recorder->max_size >= 0 && recorder->max_size < LEAST_MAX_SIZE))
        return error_create("that would record nothing; give --duration more than 0, and "
                            "--max-size at least 64KiB");
    if (recorder->sample_rate > SPOOL_MOST_SAMPLE_RATE)
        return error_create("that would slow the program; give --sample-rate at most %d",
                            SPOOL_MOST_SAMPLE_RATE);
    struct job job = {.recorder = recorder, .until = INT64_MAX};
    struct error *error =
        trace_path_reserve(recorder->output, command[0], recorder->force, &job.path);
    if (!error) {
        conversion_init(&job.conversion, job.path.spools);
        error = record(&job, command, status);
        conversion_deinit(&job.conversion);
    }
    trace_path_deinit(&job.path);
    return error;
}
