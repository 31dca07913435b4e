#include "stream_holds.h"

/* A call whose stream is not on record waits under its thread, for that thread's next launch. */
struct pending {
    struct {
        uint32_t process, stream_id, thread;
    } key;
    struct stream_hold hold;
    bool open;
};

static void claim(struct stream_holds *holds, struct pending *pending, uint32_t operation)
{
    if (!pending->open)
        return;
    pending->open = false;
    size_t known = holds->all.count;
    struct stream_hold *hold = TABLE_ROW(&holds->all, &operation);
    if (holds->all.count > known || pending->hold.callback != NONE)
        hold->callback = pending->hold.callback;
    hold->waits |= pending->hold.waits;
}

static bool may_hold(struct call_kind kind)
{
    return kind.class == CALL_HOST_FUNCTION || kind.class == CALL_STREAM_WAIT;
}

static void list_holding(const struct timeline *timeline, struct call_list *holding)
{
    const struct trace *trace = timeline->trace;
    bool has_any = false;
    ARRAY_EACH (api, &trace->apis)
        has_any |= may_hold(api->kind);
    EACH_THREAD (thread, trace, &timeline->threads)
        for (uint32_t call = thread->first_call; has_any && call < thread->end_call; call++)
            if (may_hold(call_kind_of(trace, &trace->calls.items[call])))
                *ARRAY_PUSH(&holding->calls) = call;
    call_list_sort(holding, trace);
}

void stream_holds_init(struct stream_holds *holds, const struct timeline *timeline)
{
    const struct trace *trace = timeline->trace;
    *holds = (struct stream_holds){0};
    CLEANUP(array_deinit) struct call_list holding = {0};
    list_holding(timeline, &holding);
    CLEANUP(table_deinit) TABLE(struct pending) pending = {0};
    size_t next = 0;
    for (size_t position = 0; position < timeline->count && holding.calls.count; position++) {
        const struct operation *operation = timeline_launched(timeline, position);
        if (operation->launch == NONE)
            continue;
        for (; next < holding.calls.count &&
               compare_call_times(trace, holding.calls.items[next], operation->launch) < 0;
             next++) {
            const struct call *call = &trace->calls.items[holding.calls.items[next]];
            const struct link *link = trace_link_of(trace, holding.calls.items[next]);
            uint32_t stream_id = link ? link->stream_id : NONE;
            const uint32_t key[] = {call_process(trace, call), stream_id,
                                    stream_id == NONE ? call->thread : NONE};
            struct pending *row = TABLE_ROW(&pending, &key);
            if (!row->open)
                *row = (struct pending){
                    .key = {key[0], key[1], key[2]}, .hold.callback = NONE, .open = true};
            if (call_kind_of(trace, call).class == CALL_HOST_FUNCTION)
                row->hold.callback = holding.calls.items[next];
            else
                row->hold.waits = true;
        }
        const struct stream *stream = operation_stream(trace, operation);
        const uint32_t keys[][3] = {
            {stream->process, NONE, timeline_launch(timeline, operation)->thread},
            {stream->process, stream->id, NONE}};
        for (size_t i = 0; i < COUNT_OF(keys); i++) {
            uint32_t row = TABLE_FIND(&pending, &keys[i]);
            if (row != NONE)
                claim(holds, &pending.items[row], timeline->launch_order[position]);
        }
    }
}

void stream_holds_deinit(struct stream_holds *holds)
{
    table_deinit(&holds->all);
}
