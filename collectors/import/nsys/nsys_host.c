#include "nsys_host.h"

#include "collectors/import/symbols/sampled_stack.h"
#include "nsys_chains.h"
#include "nsys_libc.h"
#include "nsys_switches.h"
#include "src/base/sort.h"
#include "src/base/units.h"

/* Whatever their spacing, samples stand for no more than this each. */
#define LONGEST_PERIOD (10 * MILLISECOND)

void nsys_host_deinit(struct nsys_host *host)
{
    array_deinit(&host->call_chains);
    names_deinit(&host->texts);
    array_deinit(&host->python);
}

void nsys_host_add_mark(struct nsys_host *host, int64_t time, int64_t global, const char *json)
{
    if (strstr(json, "\"Python Periodic Sampling\""))
        *ARRAY_PUSH(&host->python) = (struct nsys_python_sample){
            global & 0xffffffffffff, max64(-TIME_LIMIT, min64(time, TIME_LIMIT)),
            names_keep(&host->texts, json)};
}

struct known_stack {
    struct {
        uint64_t chain;
        const char *python, *call;
    } key;
    uint32_t found; /* a stack or a site, + 1 */
};

struct watched_thread {
    int64_t global; /* without the bits above the pid */
    uint32_t thread;
};

struct reader {
    struct nsys_host *host;
    struct trace *trace;
    struct nsys_chains chains;
    TABLE(struct known_stack) stacks;
    TABLE(struct watched_thread) watched;
};

static void reader_deinit(struct reader *reader)
{
    nsys_chains_deinit(&reader->chains);
    table_deinit(&reader->stacks);
    table_deinit(&reader->watched);
}

/* With no `call`, not even "", it makes a site. */
static uint32_t resolve(struct reader *reader, int64_t chain, const char *python, const char *call)
{
    struct known_stack key = {.key = {nsys_chains_digest(&reader->chains, chain), python, call}};
    struct known_stack *known = TABLE_ROW(&reader->stacks, &key.key);
    if (!known->found) {
        CLEANUP(thread_stack_deinit) struct thread_stack stack = {0};
        nsys_chains_name(&reader->chains, chain, python, &stack);
        known->found = 1 + (call ? sampled_stack_add(&stack, call, reader->trace)
                                 : call_site_add(&stack, reader->trace));
    }
    return known->found - 1;
}

static struct error *add_sites(struct reader *reader, struct database *database)
{
    if (reader->host->call_chains.count == 0)
        return NULL;
    TRY(nsys_chains_read(&reader->chains, database, "CUDA_CALLCHAINS"));
    CLEANUP(table_deinit) TABLE(struct nsys_call_chain) by_call = {0};
    ARRAY_EACH (row, &reader->host->call_chains)
        TABLE_ROW(&by_call, &row->call)->chain = row->chain;
    ARRAY_EACH (call, &reader->trace->calls) {
        const uint32_t key[] = {call->thread, call->correlation};
        uint32_t row = TABLE_FIND(&by_call, &key);
        if (row != NONE)
            call->site = resolve(reader, by_call.items[row].chain, "", NULL);
    }
    return NULL;
}

static int64_t global_of(const struct trace *trace, uint32_t thread)
{
    const struct thread *found = &trace->threads.items[thread];
    return trace->processes.items[found->process].pid << 24 | found->tid;
}

/* As in our own recordings: the threads that make calls, and their main threads. */
static void choose_threads(struct reader *reader)
{
    struct trace *trace = reader->trace;
    ARRAY_EACH (call, &trace->calls) {
        if (call > trace->calls.items && call[-1].thread == call->thread)
            continue;
        int64_t global = global_of(trace, call->thread),
                leader = nsys_pid(global) << 24 | nsys_pid(global);
        TABLE_ROW(&reader->watched, &global)->thread = call->thread;
        if (TABLE_FIND(&reader->watched, &leader) == NONE)
            TABLE_ROW(&reader->watched, &leader)->thread = NONE;
    }
}

static uint32_t watched_thread(struct reader *reader, int64_t global)
{
    global &= 0xffffffffffff;
    uint32_t row = TABLE_FIND(&reader->watched, &global);
    if (row == NONE)
        return NONE;
    uint32_t *thread = &reader->watched.items[row].thread;
    if (*thread == NONE)
        *thread = trace_thread(reader->trace, trace_process(reader->trace, nsys_pid(global)),
                               nsys_tid(global));
    return *thread;
}

COMPARE(compare_python, struct nsys_python_sample)
{
    ORDER_BY(a->global, b->global);
    ORDER_BY(a->time, b->time);
    return 0;
}

/* The thread's first Python sample in the stretch, or "". */
static const char *python_in(const struct reader *reader, int64_t global, int64_t start,
                             int64_t end)
{
    const struct nsys_python_sample *all = reader->host->python.items;
    size_t low = 0, count = reader->host->python.count;
    global &= 0xffffffffffff;
    SKIP_WHILE(low, count,
               all[at].global < global || (all[at].global == global && all[at].time < start));
    return low < count && all[low].global == global && all[low].time <= end ? all[low].json : "";
}

static void add_span(struct reader *reader, int64_t global, struct sample span, int64_t chain,
                     const char *call)
{
    if ((span.thread = watched_thread(reader, global)) == NONE)
        return;
    span.stack = resolve(reader, chain, python_in(reader, global, span.start, span.end), call);
    *ARRAY_PUSH(&reader->trace->samples) = span;
}

static struct error *read_libc_call(void *context, const struct value *values)
{
    struct reader *reader = context;
    const char *call = nsys_string(reader->chains.strings, value_int(values[3]));
    if (watched_thread(reader, value_int(values[2])) != NONE)
        add_span(reader, value_int(values[2]),
                 (struct sample){value_int(values[0]), value_int(values[1]),
                                 .activity = activity_in_libc(call)},
                 value_is_null(values[4]) ? -1 : value_int(values[4]), call);
    return NULL;
}

static void add_absence(void *reader, int64_t global, int64_t start, int64_t end,
                        enum activity activity)
{
    add_span(reader, global, (struct sample){start, end, .activity = activity}, -1, "");
}

/* A thread's Python samples say more than its native ones, and both together would count twice. */
static struct error *read_cpu_sample(void *context, const struct value *values)
{
    int64_t time = value_int(values[1]), global = value_int(values[2]);
    bool is_periodic = value_is_null(values[3]) || value_int(values[3]);
    if (is_periodic && !python_in(context, global, -TIME_LIMIT, TIME_LIMIT)[0])
        add_span(context, global, (struct sample){time, time, .activity = ACTIVITY_RUNNING},
                 value_int(values[0]), "");
    return NULL;
}

COMPARE(compare_looks, struct sample)
{
    ORDER_BY(a->thread, b->thread);
    ORDER_BY(a->start, b->start);
    return 0;
}

/* The export does not give their period, so it is the usual time from one to the next. */
static void weigh_looks(struct trace *trace, size_t first)
{
    if (first == trace->samples.count)
        return;
    struct sample *looks = trace->samples.items + first;
    size_t count = trace->samples.count - first;
    sort_items(looks, count, sizeof *looks, compare_looks, NULL);
    CLEANUP(array_deinit) ARRAY(int64_t) spaces = {0};
    for (size_t i = 1; i < count; i++)
        if (looks[i].thread == looks[i - 1].thread)
            *ARRAY_PUSH(&spaces) =
                (int64_t)((uint64_t)looks[i].start - (uint64_t)looks[i - 1].start);
    int64_t period = select_percentile(spaces.items, spaces.count, 50);
    for (size_t i = 0; i < count; i++)
        looks[i].weight = (uint32_t)(period > 0 ? min64(period, LONGEST_PERIOD) : MILLISECOND);
}

static void add_python_samples(struct reader *reader)
{
    size_t first = reader->trace->samples.count;
    ARRAY_EACH (sample, &reader->host->python) {
        bool runs = strstr(sample->json, "\"Running\"") != NULL;
        add_span(reader, sample->global,
                 (struct sample){sample->time, sample->time,
                                 .activity = runs ? ACTIVITY_RUNNING : ACTIVITY_UNSEEN},
                 -1, "");
    }
    weigh_looks(reader->trace, first);
}

static int compare_gil_ranges(const void *left, const void *right, const void *trace)
{
    const struct range *a = left, *b = right;
    ORDER_BY(nsys_pid(global_of(trace, a->thread)), nsys_pid(global_of(trace, b->thread)));
    ORDER_BY(a->start, b->start);
    return 0;
}

/* The holder is the thread that had the GIL in the middle of the wait. */
static void add_gil_waits(struct reader *reader)
{
    struct trace *trace = reader->trace;
    CLEANUP(array_deinit) ARRAY(struct range) waits = {0};
    CLEANUP(array_deinit) ARRAY(struct range) holds = {0};
    size_t kept = 0;
    ARRAY_EACH (range, &trace->ranges)
        if (strcmp(trace_name(trace, range->domain), "GIL Trace") != 0)
            trace->ranges.items[kept++] = *range;
        else if (starts_with(trace_name(trace, range->name), "Holding"))
            *ARRAY_PUSH(&holds) = *range;
        else if (range->end < TIME_LIMIT)
            *ARRAY_PUSH(&waits) = *range;
    trace->ranges.count = kept;
    ARRAY_SORT(&holds, compare_gil_ranges, trace);
    ARRAY_EACH (wait, &waits) {
        struct range middle = {wait->start / 2 + wait->end / 2, .thread = wait->thread};
        size_t low = 0;
        SKIP_WHILE(low, holds.count, compare_gil_ranges(&holds.items[at], &middle, trace) <= 0);
        const struct range *hold = low ? &holds.items[low - 1] : NULL;
        uint32_t holder = hold && hold->end >= middle.start
                              ? resolve(reader, -1,
                                        python_in(reader, global_of(trace, hold->thread),
                                                  max64(hold->start, wait->start), hold->end),
                                        "")
                              : 0;
        add_span(
            reader, global_of(trace, wait->thread),
            (struct sample){wait->start, wait->end, .holder = holder, .activity = ACTIVITY_GIL}, -1,
            "");
    }
}

struct error *nsys_host_read(struct nsys_host *host, struct database *database,
                             const struct nsys_strings *strings, struct trace *trace)
{
    CLEANUP(reader_deinit) struct reader reader = {host, trace, {strings}};
    TRY(add_sites(&reader, database));
    choose_threads(&reader);
    ARRAY_SORT(&host->python, compare_python, NULL);
    add_gil_waits(&reader);
    add_python_samples(&reader);
    TRY(nsys_read_switches(database, add_absence, &reader));
    TRY(nsys_chains_read(&reader.chains, database, "OSRT_CALLCHAINS"));
    TRY(database_scan_events(database, "OSRT_API", "start? end? globalTid? nameId? callchainId?",
                             NULL, read_libc_call, &reader));
    size_t first = trace->samples.count;
    TRY(nsys_chains_read(&reader.chains, database, "SAMPLING_CALLCHAINS"));
    TRY(database_scan(database, "COMPOSITE_EVENTS", "id? start? globalTid? cpuCycles?",
                      read_cpu_sample, &reader));
    weigh_looks(trace, first);
    return NULL;
}
