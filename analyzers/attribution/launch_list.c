#include "launch_list.h"

#include "places.h"

/* A thread's last launch so far, and in the end the seam that follows it. */
struct thread_end {
    uint32_t thread, kernel;
    uint32_t seam, pass;
};

struct named_kernel {
    const char *name;
    int64_t count;
    struct phase_poll poll;
    uint32_t site; /* a majority's, by Boyer and Moore's vote */
    int64_t lead;
};

struct typed_kernel {
    uint32_t type, kernel; /* the row + 1 */
};

struct kernel_list {
    struct names *names;
    TABLE(struct named_kernel) all;
    TABLE(struct typed_kernel) by_type;
};

static const struct call *call_of(const struct launch_list *list, size_t launch)
{
    return &list->trace->calls.items[list->launches.items[launch].call];
}

static bool computes(const struct trace *trace, const struct operation *operation)
{
    uint8_t kind = operation_type(trace, operation)->kind;
    return kind == OP_KERNEL || kind == OP_GRAPH;
}

/* A graph is one launch under one name, whether or not its nodes were recorded. */
static uint32_t kernel_of(struct kernel_list *kernels, const struct trace *trace, uint32_t type)
{
    struct typed_kernel *known = TABLE_ROW(&kernels->by_type, &type);
    if (!known->kernel) {
        TEXT(label);
        if (type != NONE)
            operation_type_describe(&label, trace, type);
        const char *name = names_keep(kernels->names, type == NONE ? GRAPH_KERNEL : label.data);
        known->kernel = TABLE_INTERN(&kernels->all, &name) + 1;
    }
    return known->kernel - 1;
}

/* Copies are what the gate counts, so they measure its work only where there is nothing else. */
static void list_launches(struct launch_list *list, const struct timeline *timeline,
                          const struct iterations *iterations, bool with_copies,
                          struct kernel_list *kernels)
{
    const struct trace *trace = list->trace;
    uint32_t last = NONE, phase = 0;
    for (size_t position = 0; position < timeline->count; position++) {
        const struct operation *operation = timeline_launched(timeline, position);
        const struct call *call = timeline_launch(timeline, operation);
        bool is_graph = call && (call_kind_of(trace, call).flags & CALL_GRAPH);
        if (!call || operation->launch == last || !timeline_in_window(timeline, operation) ||
            !(is_graph || with_copies || computes(trace, operation)))
            continue;
        last = operation->launch;
        phase = (uint32_t)max64(phase, (int64_t)iterations_phase_at(iterations, operation->start));
        uint32_t kernel = kernel_of(kernels, trace, is_graph ? NONE : operation->type);
        struct named_kernel *named = &kernels->all.items[kernel];
        *ARRAY_PUSH(&list->launches) =
            (struct listed_launch){last, kernel, phase, (uint32_t)named->count++};
        phase_poll_vote(&named->poll, phase);
        named->site = named->lead ? named->site : call->site;
        named->lead += named->site == call->site ? 1 : -1;
        list->device->phases.items[phase].launches++;
        list->device->phases.items[phase].graph_launches += is_graph;
    }
}

static void pass_seam(struct launch_list *list, struct seam_key key, uint32_t *seam, uint32_t *pass)
{
    *seam = TABLE_INTERN(&list->seams, &key);
    *pass = (uint32_t)list->seams.items[*seam].count++;
}

static void join_launches(struct launch_list *list)
{
    ARRAY_EACH (launch, &list->launches) {
        size_t known = list->ends.count;
        struct thread_end *end =
            TABLE_ROW(&list->ends, &list->trace->calls.items[launch->call].thread);
        uint32_t before = list->ends.count > known ? NONE : end->kernel;
        pass_seam(list, (struct seam_key){before, launch->kernel}, &launch->seam, &launch->pass);
        end->kernel = launch->kernel;
    }
    ARRAY_EACH (end, &list->ends)
        pass_seam(list, (struct seam_key){end->kernel, NONE}, &end->seam, &end->pass);
}

static int compare_calls(const void *left, const void *right, const void *context)
{
    const struct listed_launch *launches = context;
    ORDER_BY(launches[*(const uint32_t *)left].call, launches[*(const uint32_t *)right].call);
    return 0;
}

void launch_list_init(struct launch_list *list, const struct timeline *timeline,
                      const struct iterations *iterations, struct device_result *device,
                      struct names *names)
{
    *list = (struct launch_list){.trace = timeline->trace, .device = device};
    struct kernel_list kernels = {names};
    list_launches(list, timeline, iterations, false, &kernels);
    if (!list->launches.count)
        list_launches(list, timeline, iterations, true, &kernels);
    ARRAY_EACH (kernel, &kernels.all) {
        struct place place = place_of(timeline->host, kernel->site, (struct enclosing){0}, names);
        *ARRAY_PUSH(&device->kernels) = (struct kernel_count){
            kernel->name, kernel->count, kernel->poll.leader, place_own_line(&place)};
    }
    table_deinit(&kernels.all);
    table_deinit(&kernels.by_type);
    join_launches(list);
    list->by_thread = allocate(list->launches.count, sizeof *list->by_thread);
    for (uint32_t i = 0; i < list->launches.count; i++)
        list->by_thread[i] = i;
    sort_items(list->by_thread, list->launches.count, sizeof *list->by_thread, compare_calls,
               list->launches.items);
    list->phase_starts = allocate(device->phases.count + 1, sizeof *list->phase_starts);
    for (size_t i = 0; i < device->phases.count; i++)
        list->phase_starts[i + 1] =
            list->phase_starts[i] + (uint32_t)device->phases.items[i].launches;
}

static int64_t kernel_or_none(uint32_t kernel)
{
    return kernel == NONE ? -1 : (int64_t)kernel;
}

void launch_list_close(struct launch_list *list)
{
    ARRAY_EACH (seam, &list->seams)
        *ARRAY_PUSH(&list->device->seams) =
            (struct seam){kernel_or_none(seam->key.before), kernel_or_none(seam->key.after),
                          seam->key.aside, seam->count};
    array_deinit(&list->launches);
    free(list->by_thread);
    free(list->phase_starts);
    table_deinit(&list->seams);
    table_deinit(&list->ends);
}

bool launch_list_has_thread(const struct launch_list *list, uint32_t thread)
{
    return TABLE_FIND(&list->ends, &thread) != NONE;
}

static struct seam_pass pass_near(const struct launch_list *list, uint32_t launch, uint32_t seam,
                                  uint32_t pass)
{
    uint32_t phase = list->launches.items[launch].phase;
    return (struct seam_pass){seam, pass, phase,
                              (float)share_of(launch - list->phase_starts[phase],
                                              list->device->phases.items[phase].launches)};
}

/* A thread that launches nothing is placed by the latest launch of any other. */
static struct seam_pass locate_aside(struct launch_list *list, int64_t time)
{
    uint32_t next = 0;
    SKIP_WHILE(next, (uint32_t)list->launches.count, call_of(list, at)->start <= time);
    const struct listed_launch *last = next ? &list->launches.items[next - 1] : NULL;
    struct seam_key key = {last ? last->kernel : NONE, NONE, true};
    uint32_t seam = TABLE_INTERN(&list->seams, &key);
    list->seams.items[seam].count = last ? list->device->kernels.items[last->kernel].count : 1;
    return last ? pass_near(list, next - 1, seam, last->turn) : (struct seam_pass){seam};
}

struct seam_pass launch_list_locate(struct launch_list *list, uint32_t thread, int64_t time)
{
    uint32_t end = TABLE_FIND(&list->ends, &thread);
    if (end == NONE)
        return locate_aside(list, time);
    const uint32_t *order = list->by_thread;
    size_t next = 0, count = list->launches.count;
    SKIP_WHILE(
        next, count,
        call_of(list, order[at])->thread < thread ||
            (call_of(list, order[at])->thread == thread && call_of(list, order[at])->start < time));
    if (next == count || call_of(list, order[next])->thread != thread)
        return pass_near(list, order[next - 1], list->ends.items[end].seam,
                         list->ends.items[end].pass);
    const struct listed_launch *launch = &list->launches.items[order[next]];
    bool is_first = !next || call_of(list, order[next - 1])->thread != thread;
    return pass_near(list, order[next - !is_first], launch->seam, launch->pass);
}
