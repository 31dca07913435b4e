#include "device_index.h"

#include "src/base/sort.h"

COMPARE(compare_rows, uint32_t)
{
    ORDER_BY(*a, *b);
    return 0;
}

void row_list_order(struct row_list *list)
{
    ARRAY_SORT(&list->rows, compare_rows, NULL);
    size_t kept = 0;
    ARRAY_EACH (row, &list->rows)
        if (!kept || list->rows.items[kept - 1] != *row)
            list->rows.items[kept++] = *row;
    list->rows.count = kept;
}

uint32_t row_list_find(const struct row_list *list, uint32_t row)
{
    size_t low = 0;
    SKIP_WHILE(low, list->rows.count, list->rows.items[at] < row);
    return low < list->rows.count && list->rows.items[low] == row ? (uint32_t)low : NONE;
}

static void add_rows(struct row_list *list, const struct row_list *more)
{
    ARRAY_EACH (row, &more->rows)
        *ARRAY_PUSH(&list->rows) = *row;
}

static void find_operations(struct device_index *index)
{
    const struct trace *trace = index->trace;
    for (size_t first = 0, end = 0; first < trace->operations.count; first = end) {
        uint32_t device = operation_stream(trace, &trace->operations.items[first])->device;
        SKIP_WHILE(end, trace->operations.count,
                   operation_stream(trace, &trace->operations.items[at])->device == device);
        index->devices[device].first_operation = first;
        index->devices[device].operation_count = end - first;
    }
}

/* Returns whether any process has several devices. */
static bool find_streams(struct device_index *index)
{
    const struct trace *trace = index->trace;
    bool has_several = false;
    for (uint32_t stream = 0; stream < trace->streams.count; stream++) {
        struct device_users *users = &index->devices[trace->streams.items[stream].device];
        index->stream_places[stream] = (uint32_t)users->streams.rows.count;
        *ARRAY_PUSH(&users->streams.rows) = stream;
        *ARRAY_PUSH(&users->processes.rows) = trace->streams.items[stream].process;
    }
    for (size_t device = 0; device < trace->devices.count; device++) {
        row_list_order(&index->devices[device].processes);
        ARRAY_EACH (process, &index->devices[device].processes.rows)
            has_several |= index->processes[*process].device_count++ > 0;
    }
    return has_several;
}

/* `fed` is by thread: the last device that it was added to, + 1. */
static void add_feeder(struct device_index *index, uint32_t *fed, uint32_t call, uint32_t device)
{
    uint32_t thread = index->trace->calls.items[call].thread;
    if (fed[thread] != device + 1)
        *ARRAY_PUSH(&index->devices[device].feeders.rows) = thread;
    fed[thread] = device + 1;
}

struct numbered_stream {
    uint32_t process, id; /* the key */
    uint32_t device;      /* NONE if several have a stream with that id */
};

/* After a copy between devices, its thread makes the other device's stream wait for it. */
static void add_namers(struct device_index *index, uint32_t *fed)
{
    const struct trace *trace = index->trace;
    CLEANUP(table_deinit) TABLE(struct numbered_stream) streams = {0};
    ARRAY_EACH (stream, &trace->streams) {
        const uint32_t key[] = {stream->process, stream->id};
        size_t known = streams.count;
        struct numbered_stream *row = TABLE_ROW(&streams, &key);
        row->device = streams.count > known ? stream->device : NONE;
    }
    ARRAY_EACH (link, &trace->links) {
        const uint32_t key[] = {link->of.process, link->stream_id};
        uint32_t row = link->call != NONE ? TABLE_FIND(&streams, &key) : NONE;
        if (row != NONE && streams.items[row].device != NONE)
            add_feeder(index, fed, link->call, streams.items[row].device);
    }
}

static void find_feeders(struct device_index *index, uint32_t *fed)
{
    const struct trace *trace = index->trace;
    ARRAY_EACH (operation, &trace->operations)
        if (operation->launch != NONE)
            add_feeder(index, fed, operation->launch, operation_stream(trace, operation)->device);
    add_namers(index, fed);
}

void device_index_init(struct device_index *index, const struct trace *trace,
                       const uint32_t *main_threads)
{
    *index = (struct device_index){trace, allocate(trace->devices.count, sizeof *index->devices),
                                   allocate(trace->processes.count, sizeof *index->processes),
                                   allocate(trace->streams.count, sizeof *index->stream_places)};
    find_operations(index);
    OWNED uint32_t *fed = allocate(trace->threads.count, sizeof *fed);
    if (find_streams(index))
        find_feeders(index, fed);
    for (uint32_t thread = 0; thread < trace->threads.count; thread++) {
        uint32_t process = trace->threads.items[thread].process;
        *ARRAY_PUSH(&index->processes[process].threads.rows) = thread;
        if (!fed[thread] || thread == main_threads[process])
            *ARRAY_PUSH(&index->processes[process].common.rows) = thread;
    }
}

void device_index_deinit(struct device_index *index)
{
    for (size_t device = 0; device < index->trace->devices.count; device++) {
        array_deinit(&index->devices[device].streams.rows);
        array_deinit(&index->devices[device].processes.rows);
        array_deinit(&index->devices[device].feeders.rows);
    }
    for (size_t process = 0; process < index->trace->processes.count; process++) {
        array_deinit(&index->processes[process].threads.rows);
        array_deinit(&index->processes[process].common.rows);
    }
    release(index->devices);
    release(index->processes);
    release(index->stream_places);
}

void device_index_all_threads(const struct device_index *index, uint32_t device,
                              struct row_list *threads)
{
    ARRAY_EACH (process, &index->devices[device].processes.rows)
        add_rows(threads, &index->processes[*process].threads);
    row_list_order(threads);
}

void device_index_own_threads(const struct device_index *index, uint32_t device,
                              struct row_list *threads)
{
    add_rows(threads, &index->devices[device].feeders);
    ARRAY_EACH (process, &index->devices[device].processes.rows)
        add_rows(threads, &index->processes[*process].common);
    row_list_order(threads);
}
