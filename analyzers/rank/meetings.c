#include "meetings.h"

#include "analyzers/attribution/places.h"

/* The last kernel of a type in a stream that had a known call. */
struct precedent {
    struct {
        uint32_t type, stream;
    } key;
    int64_t channel;
    const char *call;
};

struct borrowed_line {
    uint32_t key[2]; /* a thread and a site */
    uint32_t frame;
    int64_t votes;
};

struct finder {
    struct meetings *meetings;
    const struct timeline *timeline;
    const struct trace *trace;
    size_t *next_exchange; /* by thread: its first that no kernel has taken, + 1 */
    TABLE(struct {
        uint32_t key[2];
        size_t exchange;
    })
    by_correlation;
    TABLE(struct precedent) precedents;
    TABLE(struct borrowed_line) borrowed;
    TABLE(struct {
        uint32_t key[3];
        int64_t count;
    })
    votes; /* for each frame there */
};

static void finder_deinit(struct finder *finder)
{
    release(finder->next_exchange);
    table_deinit(&finder->by_correlation);
    table_deinit(&finder->precedents);
    table_deinit(&finder->borrowed);
    table_deinit(&finder->votes);
}

int64_t meetings_line(struct meetings *meetings, const char *call, struct place place)
{
    bool has_line = place_line(&place).file[0];
    if (has_line || strcmp(place.via, call) == 0 || starts_with(place.via, "nccl"))
        place.via = "";
    if (has_line || starts_with(place.range, "nccl:") || starts_with(place.range, "ProfilerStep"))
        place.range = "";
    struct meeting_line line = {call, place};
    /* Equal lines must have equal pointers. */
    const char **strings[] = {&line.call,          &line.place.file,     &line.place.function,
                              &line.place.module,  &line.place.via,      &line.place.range,
                              &line.place.package, &line.place.own.file, &line.place.own.function};
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        *strings[i] = names_keep(meetings->names, *strings[i]);
    return TABLE_INTERN(&meetings->lines, &line);
}

static size_t first_exchange_of(const struct trace *trace, uint32_t thread)
{
    size_t first = 0;
    SKIP_WHILE(first, trace->exchanges.count, trace->exchanges.items[at].thread < thread);
    return first;
}

/* The thread's next call that began by then and still lacks its kernel, or NULL. */
static const struct exchange *take_exchange(struct finder *finder, uint32_t thread, int64_t time)
{
    const struct trace *trace = finder->trace;
    size_t *next = &finder->next_exchange[thread];
    for (*next = *next ? *next : first_exchange_of(trace, thread) + 1;
         *next <= trace->exchanges.count;) {
        const struct exchange *exchange = &trace->exchanges.items[*next - 1];
        if (exchange->thread != thread || exchange->start > time)
            break;
        ++*next;
        if (!exchange->blocks && !exchange->correlation && exchange->size != 1)
            return exchange;
    }
    return NULL;
}

/* Ties the last meeting to the calls that the launch is for. Returns the first, or NULL. */
static const struct exchange *tie_to_calls(struct finder *finder, const struct call *launch)
{
    const uint32_t key[] = {call_process(finder->trace, launch), launch->correlation};
    uint32_t row = TABLE_FIND(&finder->by_correlation, &key);
    const struct exchange *first =
        row != NONE ? &finder->trace->exchanges.items[finder->by_correlation.items[row].exchange]
                    : take_exchange(finder, launch->thread, launch->start);
    for (const struct exchange *exchange = first; exchange;
         exchange = take_exchange(finder, launch->thread, launch->start))
        tie_to_exchange(finder->meetings, exchange);
    ties_close(finder->meetings);
    return first;
}

/* "ncclAllReduce" for ncclDevKernel_AllReduce_Sum_f32_RING_LL; for others, the kernel's name. */
static const char *call_of_kernel(const struct finder *finder, const struct operation *kernel)
{
    TEXT(name);
    operation_type_describe(&name, finder->trace, kernel->type);
    const char *kind = starts_with(name.data, "nccl") ? strstr(name.data, "Kernel_") : NULL;
    kind = kind ? kind + strlen("Kernel_") : NULL;
    return kind ? names_format(finder->meetings->names, "nccl%.*s", (int)strcspn(kind, "_"), kind)
                : names_format(finder->meetings->names, "%.*s", (int)strcspn(name.data, "<"),
                               name.data);
}

/*
 * A kernel with no record of its call, as in a graph, is taken for another like the last of its
 * kind. With none before it, kernels of one name are one channel.
 */
static const char *tie_kernel(struct finder *finder, const struct operation *kernel)
{
    struct meetings *meetings = finder->meetings;
    const struct call *launch = timeline_launch(finder->timeline, kernel);
    const struct exchange *exchange = launch ? tie_to_calls(finder, launch) : NULL;
    const struct found_meeting *found = ARRAY_LAST(&meetings->all);
    const uint32_t key[] = {operation_identity(finder->trace, kernel), kernel->stream};
    struct precedent *precedent = TABLE_ROW(&finder->precedents, &key);
    if (exchange) {
        const char *call = names_keep(meetings->names, trace_name(finder->trace, exchange->name));
        bool is_collective =
            found->end_tie > found->first_tie &&
            meetings->channels.items[ARRAY_LAST(&meetings->ties)->channel].from < 0;
        precedent->channel = is_collective ? ARRAY_LAST(&meetings->ties)->channel : -1;
        precedent->call = call;
        return found->end_tie - found->first_tie > 1 ? call_of_kernel(finder, kernel) : call;
    }
    if (!precedent->call) {
        precedent->call = call_of_kernel(finder, kernel);
        struct channel channel = {names_keep(meetings->names, ""), precedent->call, -1, -1, 0};
        precedent->channel = TABLE_INTERN(&meetings->channels, &channel);
    }
    if (precedent->channel >= 0)
        tie_to_channel(meetings, precedent->channel, 0, 0);
    return precedent->call;
}

static struct found_meeting *add_meeting(struct meetings *meetings, struct meeting meeting,
                                         int64_t on_host, uint32_t thread)
{
    struct found_meeting *found = ARRAY_PUSH(&meetings->all);
    *found = (struct found_meeting){
        meeting, on_host, thread, NONE, meetings->ties.count, meetings->ties.count};
    return found;
}

static uint32_t master_frame(const struct finder *finder, const struct call *launch)
{
    const struct host_index *host = finder->timeline->host;
    const struct sample *sample =
        sample_near(&host->samples, host_main_thread(host, launch->thread), launch->start);
    return sample ? host->samples.stacks[sample->stack].own : 0;
}

/* A look may miss a short backward pass, so all launches by one stack vote on its line. */
static void vote_on_lines(struct finder *finder)
{
    const struct timeline *timeline = finder->timeline;
    for (const struct operation *kernel = timeline->operations;
         kernel < timeline->operations + timeline->count; kernel++) {
        const struct call *launch = timeline_launch(timeline, kernel);
        if (!launch || !timeline->host->facts.is_communication[kernel->type])
            continue;
        const uint32_t key[] = {launch->thread, launch->site, master_frame(finder, launch)};
        const uint32_t stack[] = {launch->thread, launch->site};
        int64_t votes = key[2] ? ++TABLE_ROW(&finder->votes, &key)->count : 0;
        struct borrowed_line *line = TABLE_ROW(&finder->borrowed, &stack);
        if (votes > line->votes) {
            line->votes = votes;
            line->frame = key[2];
        }
    }
}

/* A launch on a framework's own thread is placed at the line that the main thread is at. */
static struct place place_of_launch(struct finder *finder, const struct call *launch)
{
    struct host_index *host = finder->timeline->host;
    const struct trace *trace = finder->trace;
    struct names *names = finder->meetings->names;
    struct place place = place_of(
        host, launch->site, range_index_at(&host->ranges, launch->thread, launch->start), names);
    const uint32_t stack[] = {launch->thread, launch->site};
    uint32_t frame = place_own_line(&place).file[0] ? 0
                     : host_main_thread(host, launch->thread) == launch->thread
                         ? master_frame(finder, launch)
                         : TABLE_ROW(&finder->borrowed, &stack)->frame;
    return frame ? place_in_frame(trace, frame, trace->frames.items[frame].line, names) : place;
}

static void add_kernel(struct finder *finder, const struct operation *kernel)
{
    struct meetings *meetings = finder->meetings;
    const struct call *launch = timeline_launch(finder->timeline, kernel);
    struct found_meeting *found =
        add_meeting(meetings, (struct meeting){kernel->start, kernel->end, MEETING_KERNEL},
                    timeline_launch_time(finder->timeline, kernel), launch ? launch->thread : NONE);
    found->operation = (uint32_t)(kernel - finder->timeline->operations);
    const char *call = tie_kernel(finder, kernel);
    found->meeting.line =
        meetings_line(meetings, call, launch ? place_of_launch(finder, launch) : nowhere);
    if (!timeline_in_window(finder->timeline, kernel))
        meetings->all.count--;
}

static void add_kernels(struct finder *finder)
{
    const struct timeline *timeline = finder->timeline;
    const struct model *model = finder->meetings->model;
    const bool *communicates = timeline->host->facts.is_communication;
    for (struct visit visit = {0}; schedule_next(&model->schedule, &visit);) {
        /* What a capture records gets no kernel now, and a launch's may be missing. */
        if ((model->facts[visit.index] & FACT_CAPTURED) ||
            (visit.kind.class == CALL_LAUNCH && visit.first_position == visit.end_position &&
             timeline->host->users.processes[call_process(finder->trace, visit.call)]
                     .device_count == 1))
            while (take_exchange(finder, visit.call->thread, visit.call->start))
                ;
        for (size_t at = visit.first_position; at < visit.end_position; at++) {
            const struct operation *operation = timeline_launched(timeline, at);
            uint8_t kind = operation_type(finder->trace, operation)->kind;
            finder->meetings->launches_kernels[visit.call->thread] |=
                kind == OP_KERNEL || kind == OP_GRAPH;
            if (communicates[operation->type])
                add_kernel(finder, operation);
        }
    }
    for (size_t i = 0; i < timeline->count; i++)
        if (timeline->operations[i].launch == NONE && communicates[timeline->operations[i].type])
            add_kernel(finder, &timeline->operations[i]);
}

static void add_host_call(struct finder *finder, const struct exchange *exchange)
{
    struct meetings *meetings = finder->meetings;
    struct host_index *host = finder->timeline->host;
    struct found_meeting *found =
        add_meeting(meetings, (struct meeting){exchange->start, exchange->end, MEETING_CALL},
                    exchange->start, exchange->thread);
    tie_to_exchange(meetings, exchange);
    const struct sample *sample =
        sample_near(&host->samples, host_master_of(host, exchange->thread),
                    exchange->start + (exchange->end - exchange->start) / 2);
    uint32_t own = sample ? host->samples.stacks[sample->stack].own : 0;
    struct place place =
        place_in_frame(finder->trace, own, finder->trace->frames.items[own].line, meetings->names);
    found->meeting.line = meetings_line(meetings, trace_name(finder->trace, exchange->name), place);
}

/* A process's calls on the host belong to the device that it gives most work. */
static bool is_chief_device(const struct timeline *timeline, uint32_t process)
{
    const struct device_index *users = &timeline->host->users;
    for (uint32_t device = 0;
         users->processes[process].device_count > 1 && device < timeline->trace->devices.count;
         device++) {
        size_t count = users->devices[device].operation_count;
        if (row_list_find(&users->devices[device].processes, process) != NONE &&
            (count > timeline->count || (count == timeline->count && device < timeline->device)))
            return false;
    }
    return true;
}

static void add_exchanges(struct finder *finder, uint32_t process)
{
    const struct timeline *timeline = finder->timeline;
    const struct trace *trace = finder->trace;
    bool is_chief = is_chief_device(timeline, process);
    ARRAY_EACH (thread, &timeline->host->users.processes[process].threads.rows)
        for (size_t at = first_exchange_of(trace, *thread);
             at < trace->exchanges.count && trace->exchanges.items[at].thread == *thread; at++) {
            const struct exchange *exchange = &trace->exchanges.items[at];
            const uint32_t key[] = {process, exchange->correlation};
            if (exchange->correlation)
                TABLE_ROW(&finder->by_correlation, &key)->exchange = at;
            /* The last step's call may follow the last work at once. */
            else if (exchange->blocks && is_chief && exchange->size != 1 &&
                     exchange->end >= exchange->start &&
                     intervals_touch(&timeline->window, exchange->start - HOST_STRETCH,
                                     exchange->end))
                add_host_call(finder, exchange);
        }
}

COMPARE(compare_starts, struct found_meeting)
{
    ORDER_BY(a->meeting.start, b->meeting.start);
    return 0;
}

static bool may_meet(const struct timeline *timeline)
{
    const struct trace *trace = timeline->trace;
    bool may = trace->exchanges.count || (timeline->host->samples.bottlenecks & BOTTLENECK(RANK));
    for (size_t type = 0; type < trace->types.count; type++)
        may |= timeline->host->facts.is_communication[type];
    return may;
}

void meetings_init(struct meetings *meetings, const struct model *model, struct names *names)
{
    const struct timeline *timeline = model->timeline;
    size_t threads = model->trace->threads.count;
    *meetings = (struct meetings){model, names, allocate(threads, sizeof(bool))};
    if (!may_meet(timeline))
        return;
    CLEANUP(finder_deinit)
    struct finder finder = {meetings, timeline, model->trace, allocate(threads, sizeof(size_t))};
    ARRAY_EACH (process, &timeline->processes->rows)
        add_exchanges(&finder, *process);
    vote_on_lines(&finder);
    add_kernels(&finder);
    ARRAY_SORT(&meetings->all, compare_starts, NULL);
    add_sampled_waits(meetings);
    ARRAY_SORT(&meetings->all, compare_starts, NULL);
    mark_needless_meetings(meetings);
}

void meetings_deinit(struct meetings *meetings)
{
    release(meetings->launches_kernels);
    array_deinit(&meetings->all);
    array_deinit(&meetings->ties);
    table_deinit(&meetings->lines);
    table_deinit(&meetings->channels);
}
