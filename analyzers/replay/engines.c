/* Streams that want the same part of the GPU at the same time. */
#include "pass.h"

/* With too many streams, the one that came first gives up its place. */
static struct engine_user *user_for(struct engine_turns *turns, uint32_t stream)
{
    for (size_t i = 0; i < turns->count && i < ENGINE_USERS; i++)
        if (turns->users[i].stream == stream)
            return &turns->users[i];
    return &turns->users[turns->count++ % ENGINE_USERS];
}

/* Only each stream's latest operation is known, so an earlier one in the way is a doubt. */
static void take_turn(struct pass *pass, const struct replayed_call *call,
                      const struct operation *operation, const int64_t *starts, struct moment *end)
{
    struct demand demand = demand_of(pass->timeline, operation);
    struct engine_turns *turns = &pass->turns[demand.engine];
    struct engine_user *own = user_for(turns, operation->stream);
    const struct engine_user *last = turns->users + min64((int64_t)turns->count, ENGINE_USERS);
    unsigned kind = operation_type(pass->trace, operation)->kind;
    for (size_t i = 0; i < pass->count; i++) {
        int64_t start = starts[i], duration = end->lanes[i] - start, freed = start;
        double share = demand.share;
        bool overtakes = false;
        for (const struct engine_user *user = turns->users; user < last; user++)
            if (user != own && user->freed[i] > start && demand.share > 0) {
                share += user->share;
                freed = max64(freed, user->freed[i]);
                overtakes |= user->taken[i] > start;
            }
        if (share > 1 && !pass->is_hopeful &&
            !(call->edits[i] & (EDIT_HIDE_COPY | EDIT_MERGE_COPY | EDIT_DROP_COPY)))
            start = freed + pass->model->dispatch->between[kind][kind].typical;
        if (overtakes || (freed > start && share <= 1 && turns->count > 2) ||
            turns->count > ENGINE_USERS)
            pass->lanes[i].overtaken += duration;
        own->taken[i] = start;
        own->freed[i] = end->lanes[i] = start + duration;
    }
    own->stream = operation->stream;
    own->share = demand.share;
}

static int64_t slice_length(const struct pass *pass)
{
    return (ARRAY_LAST(&pass->span->list)->end - pass->span->list.items[0].start) / LOAD_SLICES + 1;
}

static void add_load(const struct pass *pass, struct engine_load *load, double share,
                     const int64_t *starts, const struct moment *end)
{
    int64_t first = pass->span->list.items[0].start, length = slice_length(pass);
    for (size_t i = 0; i < pass->count; i++) {
        int64_t work = (int64_t)(share * (double)(end->lanes[i] - starts[i]));
        load->since[i] = load->work[i] ? min64(load->since[i], starts[i]) : starts[i];
        load->work[i] += work;
        load->slices[max64(0, min64((starts[i] - first) / length, LOAD_SLICES - 1))][i] += work;
    }
}

void engines_admit(struct pass *pass, const struct replayed_call *call,
                   const struct operation *operation, const int64_t *starts, struct moment *end)
{
    const struct room *room = &pass->model->room;
    struct demand demand = demand_of(pass->timeline, operation);
    if (demand.engine == NO_ENGINE || operation->start < pass->span->list.items[0].start ||
        operation->end > ARRAY_LAST(&pass->span->list)->end)
        return;
    if (room->contested[demand.engine])
        take_turn(pass, call, operation, starts, end);
    if (!pass->is_hopeful)
        return;
    add_load(pass, &pass->loads[demand.engine], demand.share * room->crowding[demand.engine],
             starts, end);
    if (demand.engine == ENGINE_KERNELS)
        add_load(pass, &pass->loads[SERIAL_KERNELS], room->overlap, starts, end);
}

void engines_drain(struct pass *pass, const struct replayed_call *call, struct moment *done)
{
    for (size_t engine = 0; engine < ENGINE_COUNT && pass->is_hopeful && done->known; engine++) {
        struct engine_load *load = &pass->loads[engine];
        for (size_t i = 0; i < pass->count; i++)
            if (load->work[i] && !(call->edits[i] & (EDIT_DROP_CALL | EDIT_DROP_WAIT))) {
                done->lanes[i] = max64(done->lanes[i], load->since[i] + load->work[i]);
                load->work[i] = 0;
            }
    }
}

/* From any moment on, an engine needs the time of all the work that starts then or later. */
static int64_t end_of_load(const struct pass *pass, const struct engine_load *load, size_t lane)
{
    int64_t work = 0, end = INT64_MIN;
    for (int64_t slice = LOAD_SLICES; slice-- > 0;)
        if ((work += load->slices[slice][lane]))
            end = max64(end, pass->span->list.items[0].start + slice * slice_length(pass) + work);
    return end;
}

void engines_end_span(struct pass *pass)
{
    for (size_t i = 0; i < pass->count; i++) {
        struct lane *lane = &pass->lanes[i];
        for (size_t engine = 0; engine < ENGINE_COUNT && pass->is_hopeful; engine++)
            lane->end = max64(lane->end, end_of_load(pass, &pass->loads[engine], i));
        lane->serial_end =
            pass->is_hopeful ? max64(lane->end, end_of_load(pass, &pass->loads[SERIAL_KERNELS], i))
                             : lane->end;
    }
}

double engines_copy_share(const struct pass *pass)
{
    const struct timeline *timeline = pass->timeline;
    const struct plan *plan = pass->plan;
    int64_t by_direction[DIRECTION_COUNT] = {0}, all = 0, longest = 0;
    for (const struct operation *operation = timeline->operations;
         operation < timeline->operations + timeline->count; operation++)
        if (operation->amount > SMALL_COPY_BYTES && operation->launch != NONE &&
            timeline_in_window(timeline, operation) &&
            (plan_edits(plan, plan->row_of[operation->launch], ~(change_set)0) & EDIT_HIDE_COPY)) {
            int64_t *total = &by_direction[operation_type(timeline->trace, operation)->direction];
            *total += operation->end - operation->start;
            all += operation->end - operation->start;
            longest = max64(longest, *total);
        }
    int64_t kernels = pass->model->totals.busy - pass->model->totals.copy_only;
    return share_of(max64(0, longest - kernels), all);
}
