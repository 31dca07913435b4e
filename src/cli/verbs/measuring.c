#include "measuring.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collectors/call_counts.h"
#include "src/cli/installation.h"
#include "src/cli/record/child.h"
#include "src/cli/terminal.h"
#include "src/trace/store.h"

/* Half of the slots are spare, for a second run that makes more calls. */
enum { PLANNED_SLOTS = COUNT_SLOTS / 2 };
/* A loop whose calls differ by more than one part in this many did other work the second time. */
enum { DIFFERENT_PART = 10 };
/* Whoever subscribes to CUPTI slows each capture of a graph by about 6 us: 3% of such a step. */
#define SHORTEST_CAPTURING_STEP (200 * MICROSECOND)

struct counted {
    uint32_t api; /* or NONE */
    int64_t stride;
};

/* The longest loop of one device, as its process launched it. */
struct launched_loop {
    uint32_t process;
    int64_t steps, start, end;
};

struct times {
    ARRAY(int64_t) all;
};

struct error *measuring_check(const struct recorder *recorder)
{
    static const char *const sizes[] = {SPOOL_SIZE_VARIABLES};
    if (recorder->delay >= 0 || recorder->duration >= 0 || recorder->max_size >= 0)
        return error_create(
            "--measure compares two whole runs; leave out --delay, --duration and --max-size");
    struct stat input;
    if (fstat(STDIN_FILENO, &input) == 0 && (S_ISFIFO(input.st_mode) || S_ISSOCK(input.st_mode)))
        return error_create("--measure runs the command twice, and its input is a pipe that can be "
                            "read only once; add '< FILE', or '< /dev/null' if it reads nothing");
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const char *ranks = getenv(sizes[i]);
        if (ranks && strtol(ranks, NULL, 10) > 1)
            return error_create("--measure cannot run one rank again, and %s says that this is "
                                "one; put gpugap before the launcher",
                                sizes[i]);
    }
    return NULL;
}

static struct launched_loop loop_of(const struct trace *trace, const struct device_result *device)
{
    struct launched_loop loop = {NONE, device->iterations.count, INT64_MAX, INT64_MIN};
    if (!loop.steps)
        return loop;
    const struct phase_result *phase = &device->phases.items[device->main_phase];
    ARRAY_EACH (operation, &trace->operations) {
        int64_t start = operation->start - trace->facts.origin;
        if (operation_stream(trace, operation)->device != device->in_trace ||
            operation->launch == NONE || start < phase->start_ns || start >= phase->end_ns)
            continue;
        const struct call *launch = &trace->calls.items[operation->launch];
        loop = (struct launched_loop){call_process(trace, launch), loop.steps,
                                      min64(loop.start, launch->start),
                                      max64(loop.end, launch->start)};
    }
    return loop;
}

COMPARE(earliest_first, int64_t)
{
    ORDER_BY(*a, *b);
    return 0;
}

/* When the process's calls of that kind returned, in order. */
static void find_returns(const struct trace *trace, uint32_t process, uint32_t api,
                         struct times *returns)
{
    ARRAY_EACH (call, &trace->calls)
        if (call->api == api && call_process(trace, call) == process)
            *ARRAY_PUSH(&returns->all) = call->end;
    ARRAY_SORT(&returns->all, earliest_first, NULL);
}

/* Each counted call costs a little, so the rarest that still comes in most steps is taken. */
static void choose_calls(const struct trace *trace, struct launched_loop loop,
                         struct counted chosen[COUNTED_CALLS])
{
    OWNED int64_t(*counts)[2] =
        allocate(trace->apis.count, sizeof *counts); /* in all; in the loop */
    const struct call *closing = NULL;
    ARRAY_EACH (call, &trace->calls) {
        enum call_class class = call_kind_of(trace, call).class;
        if (call_process(trace, call) != loop.process ||
            !(call_is_sync(class) || class == CALL_COPY || class == CALL_LAUNCH))
            continue;
        counts[call->api][0]++;
        counts[call->api][1] += call->start >= loop.start && call->start <= loop.end;
        bool waits = call_is_sync(class) ||
                     (class == CALL_COPY && !(call_kind_of(trace, call).flags & CALL_ASYNC));
        if (waits && call->start > loop.end && (!closing || call->start < closing->start))
            closing = call;
    }
    uint32_t pace = NONE;
    for (uint32_t api = 0; api < trace->apis.count; api++)
        if (counts[api][1] * 4 >= loop.steps * 3 &&
            (pace == NONE || counts[api][1] < counts[pace][1]))
            pace = api;
    const uint32_t apis[] = {pace, closing && closing->api != pace ? closing->api : NONE};
    for (size_t i = 0; i < COUNTED_CALLS; i++)
        chosen[i] =
            (struct counted){apis[i], apis[i] == NONE ? 0 : counts[apis[i]][0] / PLANNED_SLOTS + 1};
}

static bool captures_too_often(const struct trace *trace, struct launched_loop loop)
{
    int64_t captures = 0;
    ARRAY_EACH (call, &trace->calls)
        captures += call_kind_of(trace, call).class == CALL_END_CAPTURE &&
                    call->start >= loop.start && call->start <= loop.end;
    return captures * SHORTEST_CAPTURING_STEP > loop.end - loop.start;
}

static struct error *run_again(const struct trace *trace, const struct counted *chosen,
                               const char *folder, char *const *command)
{
    OWNED char *collector = NULL;
    TRY(installation_find_collector(&collector));
    TEXT(calls);
    for (size_t i = 0; i < COUNTED_CALLS && chosen[i].api != NONE; i++)
        text_format(&calls, "%s %" PRId64 " ", trace_api_name(trace, chosen[i].api),
                    chosen[i].stride);
    CLEANUP(path_list_deinit) struct path_list settings = {0};
    *ARRAY_PUSH(&settings.paths) = format_string("CUDA_INJECTION64_PATH=%s", collector);
    *ARRAY_PUSH(&settings.paths) = format_string(SPOOL_ENV_FOLDER "=%s", folder);
    *ARRAY_PUSH(&settings.paths) = format_string(COUNTS_ENV_CALLS "=%s", calls.data);
    terminal_progress(NULL);
    terminal_say("running the command once more, with no tracing, to time its steps");
    struct child child;
    struct error *error = child_start(command, &settings, -1, &child);
    while (child.running)
        child_wait(&child, SECOND);
    child_release(&child);
    return error || !child.status
               ? error
               : error_create("the second run ended with status %d", child.status);
}

/* The counts of that rank's processes with `least` to `most` calls: how many, and one of them. */
static size_t read_counts(const struct path_list *files, int64_t rank, int64_t least, int64_t most,
                          struct call_counts *found)
{
    OWNED struct call_counts *counts = allocate(1, sizeof *counts);
    size_t fitting = 0;
    ARRAY_EACH (path, &files->paths) {
        FILE *file = fopen(*path, "re");
        if (!file)
            continue;
        bool is_whole = fread(counts, sizeof *counts, 1, file) == 1;
        fclose(file);
        int64_t total = (int64_t)counts->of[0].total;
        if (is_whole && counts->rank == rank && total >= max64(1, least) && total <= most) {
            fitting++;
            memcpy(found, counts, sizeof *counts);
        }
    }
    return fitting;
}

/* Calls are paired from the end, since a second start often finds its code compiled and tuned. */
static void add_marks(int64_t pid, const struct times *traced, const struct call_count *count,
                      int64_t stride, struct trace *marks)
{
    assert(stride > 0);
    int64_t total = (int64_t)count->total, surplus = total - (int64_t)traced->all.count;
    for (int64_t slot = 0; slot < min64(COUNT_SLOTS, total / stride); slot++) {
        int64_t call = (slot + 1) * stride - 1 - surplus;
        if (call >= 0 && count->times[slot])
            *ARRAY_PUSH(&marks->untraced_marks) =
                (struct untraced_mark){pid, traced->all.items[call], (int64_t)count->times[slot]};
    }
}

/* Tracing can make a loop a little faster, but never this much. */
static bool is_far_slower(const struct trace *marks, size_t from, struct launched_loop loop)
{
    enum { MOST_TIMES = 2 };
    const struct untraced_mark *first = NULL, *last = NULL;
    for (size_t i = from; i < marks->untraced_marks.count; i++) {
        const struct untraced_mark *mark = &marks->untraced_marks.items[i];
        if (mark->traced >= loop.start && mark->traced <= loop.end) {
            first = first ? first : mark;
            last = mark;
        }
    }
    return first && last->untraced - first->untraced > MOST_TIMES * (loop.end - loop.start);
}

static struct error *pair_calls(const struct trace *trace, struct launched_loop loop,
                                const struct counted *chosen, const struct path_list *files,
                                struct trace *marks)
{
    const struct process *process = &trace->processes.items[loop.process];
    const char *name = trace_api_name(trace, chosen->api);
    CLEANUP(array_deinit) struct times pace = {0}, closing = {0};
    find_returns(trace, loop.process, chosen[0].api, &pace);
    find_returns(trace, loop.process, chosen[1].api, &closing);
    OWNED struct call_counts *counts = allocate(1, sizeof *counts);
    int64_t expected = (int64_t)pace.all.count, before = 0;
    SKIP_WHILE(before, expected, pace.all.items[at] < loop.start);
    int64_t slack = (expected - before) / DIFFERENT_PART;
    size_t fitting =
        read_counts(files, process->rank, expected - before - slack, expected + slack, counts);
    if (!fitting)
        return error_create("the first run made %s calls of %s, and no process of the second made "
                            "about as many, so they did not do the same work",
                            format_count(expected).text, name);
    if (fitting > 1)
        return error_create("%zu processes made about as many calls of %s; measure one at a time",
                            fitting, name);
    size_t first = marks->untraced_marks.count;
    add_marks(process->pid, &pace, &counts->of[0], chosen[0].stride, marks);
    if (is_far_slower(marks, first, loop))
        return error_create("the second run was over twice as slow as the recorded one, so it did "
                            "other work or was disturbed");
    if (closing.all.count)
        add_marks(process->pid, &closing, &counts->of[1], chosen[1].stride, marks);
    return NULL;
}

struct error *measure(const struct loader *loader, const char *path, char *const *command)
{
    CLEANUP(trace_deinit) struct trace trace, marks;
    CLEANUP(result_deinit) struct result result;
    trace_init(&trace);
    trace_init(&marks);
    result_init(&result);
    struct loader quick = *loader;
    quick.analysis.without_findings = true;
    TRY(load_trace(&quick, path, &trace));
    if (trace.facts.exit_status || !trace.facts.complete)
        return error_create("the first run failed, or was not recorded to its end");
    TRY(loader_analyze(&quick, &trace, &result));

    CLEANUP(table_deinit) TABLE(struct launched_loop) loops = {0};
    ARRAY_EACH (device, &result.devices) {
        struct launched_loop loop = loop_of(&trace, device);
        if (loop.process != NONE)
            *TABLE_ROW(&loops, &loop.process) = loop;
    }
    struct counted chosen[COUNTED_CALLS] = {{NONE}};
    if (loops.count)
        choose_calls(&trace, loops.items[0], chosen);
    if (chosen->api == NONE)
        return error_create("no steps were found to count; name them with --step");
    if (captures_too_often(&trace, loops.items[0]))
        return error_create("they capture graphs so often that even counting would slow them; "
                            "time them in the program itself");

    CLEANUP(scratch_folder_destroy) char *folder = NULL;
    CLEANUP(path_list_deinit) struct path_list files = {0};
    TRY(scratch_folder_create(&folder));
    TRY(run_again(&trace, chosen, folder, command));
    TRY(list_folder(folder, &files));
    ARRAY_EACH (loop, &loops)
        TRY(pair_calls(&trace, *loop, chosen, &files, &marks));
    return store_add_events(path, &marks);
}
