#include "kernel_counts.h"

#include "places.h"

struct counted_kernel {
    struct {
        const char *name;
        int64_t phase;
    } key;
    int64_t count;
    struct majority sites;
};

struct kernel_counter {
    const struct timeline *timeline;
    struct names *names;
    const char **name_of; /* by type */
    TABLE(struct counted_kernel) all;
};

static const char *name_of(struct kernel_counter *counter, uint32_t type)
{
    if (!counter->name_of[type]) {
        TEXT(name);
        operation_type_describe(&name, counter->timeline->trace, type);
        counter->name_of[type] = names_keep(counter->names, name.data);
    }
    return counter->name_of[type];
}

/* A graph is one launch under one name, whether or not its nodes were recorded. */
static void count_launches(struct kernel_counter *counter, const struct iterations *iterations,
                           bool with_copies, struct device_result *device)
{
    const struct timeline *timeline = counter->timeline;
    const char *graph = names_keep(counter->names, GRAPH_KERNEL);
    uint32_t last = NONE;
    size_t phase = 0;
    for (size_t position = 0; position < timeline->count; position++) {
        const struct operation *operation = timeline_launched(timeline, position);
        const struct call *call = timeline_launch(timeline, operation);
        bool is_graph = call && (call_kind_of(timeline->trace, call).flags & CALL_GRAPH);
        if (!call || operation->launch == last || !timeline_in_window(timeline, operation) ||
            !(is_graph || with_copies ||
              operation_type(timeline->trace, operation)->kind == OP_KERNEL))
            continue;
        last = operation->launch;
        phase = (size_t)max64((int64_t)phase,
                              (int64_t)iterations_phase_at(iterations, operation->start));
        struct counted_kernel key = {
            {is_graph ? graph : name_of(counter, operation->type), (int64_t)phase}};
        struct counted_kernel *kernel = TABLE_ROW(&counter->all, &key.key);
        kernel->count++;
        if (call->site)
            majority_vote(&kernel->sites, call->site);
        device->phases.items[phase].launches += !with_copies;
        device->phases.items[phase].graph_launches += is_graph;
    }
}

void kernel_counts_report(const struct timeline *timeline, const struct iterations *iterations,
                          struct device_result *device, struct names *names)
{
    OWNED const char **name_of = allocate(timeline->trace->types.count, sizeof *name_of);
    struct kernel_counter counter = {timeline, names, name_of};
    count_launches(&counter, iterations, false, device);
    /* Copies are what the gate counts, so they measure the work only where there is nothing else.
     */
    if (!counter.all.count)
        count_launches(&counter, iterations, true, device);
    ARRAY_EACH (kernel, &counter.all) {
        struct place place =
            place_of(timeline->host, kernel->sites.choice, (struct enclosing){0}, names);
        *ARRAY_PUSH(&device->kernels) = (struct kernel_count){
            kernel->key.name, kernel->count, kernel->key.phase, place_own_line(&place)};
    }
    table_deinit(&counter.all);
}
