/* What orders work besides events: its own stream, the legacy stream, and a full queue. */
#include "pass.h"

/* Each modelled queue takes over 100 KB, and a program that fills one has few streams. */
enum { MOST_QUEUES = 64 };

struct stream_state *order_stream_of(struct pass *pass, uint32_t domain,
                                     const struct operation *operation)
{
    uint32_t stream = timeline_stream_of(pass->timeline, operation);
    uint32_t *known = &pass->stream_states[stream];
    if (*known && pass->streams.items[*known - 1].domain == domain)
        return &pass->streams.items[*known - 1];
    const uint32_t key[] = {domain, operation_stream(pass->trace, operation)->id};
    *known = TABLE_INTERN(&pass->streams, &key) + 1;
    struct stream_state *state = &pass->streams.items[*known - 1];
    const struct streams *streams = &pass->model->streams;
    state->kind = streams->facts[stream].kind;
    if (state->kind == STREAM_UNTOLD)
        state->kind = pass->is_hopeful ? STREAM_NON_BLOCKING : STREAM_BLOCKING;
    const struct operation *in_flight = streams->facts[stream].in_flight;
    if (in_flight) {
        struct moment done = {
            true, in_flight->end, {0}, operation_type(pass->trace, in_flight)->kind};
        for (size_t i = 0; i < pass->count; i++)
            done.lanes[i] = done.recorded;
        moment_raise(pass, &state->ready, &done);
    }
    if (!state->queue.ends && streams->facts[stream].launches > queue_of(pass)->depth &&
        (!pass->is_hopeful || (queue_of(pass)->filled && !pass->by_actor)) &&
        pass->queue_count++ < MOST_QUEUES)
        state->queue.ends =
            reallocate(NULL, queue_of(pass)->depth, (1 + pass->count) * sizeof(int64_t));
    return state;
}

const struct moment *order_before(struct pass *pass, const struct replayed_call *call,
                                  const struct stream_state *stream, struct moment *spare)
{
    const struct domain *domain = &pass->domains[call->domain];
    const struct moment *other = stream->kind == STREAM_LEGACY     ? &domain->blocking_done
                                 : stream->kind == STREAM_BLOCKING ? &domain->barrier
                                                                   : NULL;
    if (!other || !other->known)
        return &stream->ready;
    pass->has_doubts = true;
    spare->known = false;
    moment_raise(pass, spare, other);
    for (size_t i = 0; i < pass->count; i++)
        if (call->edits[i] & EDIT_LEAVE_LEGACY)
            spare->lanes[i] = -TIME_LIMIT;
    moment_raise(pass, spare, &stream->ready);
    return spare;
}

static void raise_barrier(const struct pass *pass, const struct replayed_call *call,
                          struct moment *barrier, struct moment done)
{
    for (size_t i = 0; i < pass->count; i++)
        if (call->edits[i] & EDIT_LEAVE_LEGACY)
            done.lanes[i] = -TIME_LIMIT;
    moment_raise(pass, barrier, &done);
}

void order_after(struct pass *pass, const struct replayed_call *call, struct stream_state *stream,
                 const struct moment *done)
{
    struct domain *domain = &pass->domains[call->domain];
    stream->callback_edits = NULL;
    moment_raise(pass, &stream->ready, done);
    moment_raise(pass, &domain->done, done);
    if (stream->kind == STREAM_BLOCKING)
        moment_raise(pass, &domain->blocking_done, done);
    else if (stream->kind == STREAM_LEGACY && pass->model->room.several_streams)
        raise_barrier(pass, call, &domain->barrier, *done);
}

static int64_t *queue_slot(const struct pass *pass, const struct launch_queue *queue)
{
    return &queue->ends[queue->launches % queue_of(pass)->depth * (1 + pass->count)];
}

void order_enter_queue(struct pass *pass, struct replayed_call *call, struct stream_state *stream)
{
    if (!stream->queue.ends || stream->queue.launches < queue_of(pass)->depth)
        return;
    const int64_t *oldest = queue_slot(pass, &stream->queue);
    int64_t usual = queue_of(pass)->quick_launch;
    bool waited = oldest[0] > call->start.recorded && !(call->facts & FACT_LOADS);
    int64_t tail = min64(call->end.recorded - oldest[0], usual);
    for (size_t i = 0; i < pass->count; i++) {
        if (waited)
            call->end.lanes[i] = min64(call->end.lanes[i], call->start.lanes[i] + usual);
        if (oldest[1 + i] + tail > call->end.lanes[i] && !(call->edits[i] & EDIT_DROP_CALL)) {
            call->end.lanes[i] = oldest[1 + i] + tail;
            pass->has_doubts |= !queue_of(pass)->filled;
        }
    }
}

void order_note_queued(const struct pass *pass, struct stream_state *stream,
                       const struct moment *end)
{
    if (!stream->queue.ends)
        return;
    int64_t *slot = queue_slot(pass, &stream->queue);
    slot[0] = end->recorded;
    memcpy(slot + 1, end->lanes, pass->count * sizeof *slot);
    stream->queue.launches++;
}
