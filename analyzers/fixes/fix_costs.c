#include "fix_costs.h"

#include "fix.h"

static change_set concerned_with(const struct fix_costs *fix_costs, enum concern concern)
{
    return fix_costs->concerned[__builtin_ctz(concern)];
}

void fix_costs_init(struct fix_costs *fix_costs, struct tally *tally, struct plan *plan)
{
    *fix_costs = (struct fix_costs){
        tally, plan, .costs = allocate(fix_count, sizeof *fix_costs->costs),
        .phase_costs = allocate(tally->iterations->phases.count * fix_count, sizeof(int64_t)),
        .profile.host = tally->timeline->host};
    for (size_t fix = 0; fix < fix_count; fix++) {
        for (size_t bit = 0; bit < CONCERN_LIMIT; bit++)
            fix_costs->concerned[bit] |= fixes[fix]->concerns >> bit & 1 ? CHANGE(fix) : 0;
        fix_costs->launch_bound |= fixes[fix]->is_launch_bound ? CHANGE(fix) : 0;
    }
}

void fix_costs_deinit(struct fix_costs *fix_costs)
{
    array_deinit(&fix_costs->idle);
    host_profile_deinit(&fix_costs->profile);
    table_deinit(&fix_costs->waits);
    release(fix_costs->costs);
    release(fix_costs->phase_costs);
}

static change_set editors_of(const struct fix_costs *fix_costs, uint32_t call)
{
    return fix_costs->plan->changes.items[fix_costs->plan->row_of[call]];
}

/* `size` is that of the event that `time` is part of. */
static void add_cost(struct fix_costs *fix_costs, uint32_t fix, bool steady, int64_t time,
                     int64_t size, const struct gap *gap, uint32_t waited_on)
{
    struct fix_cost *cost = &fix_costs->costs[fix][steady];
    cost->total += time;
    cost->between_steps += fix_costs->is_between_steps ? time : 0;
    fix_costs->phase_costs[fix_costs->phase * fix_count + fix] += time;
    if (size > cost->worst) {
        cost->worst = size;
        cost->worst_gap = gap->stretch;
    }
    if (waited_on != NONE) {
        const uint32_t key[] = {fix, steady,
                                fix_costs->tally->timeline->trace->calls.items[waited_on].api};
        TABLE_ROW(&fix_costs->waits, &key)->idle += time;
    }
}

static void charge_call(struct fix_costs *fix_costs, uint32_t call, change_set charged,
                        int64_t time, const struct gap *gap, uint32_t waited_on)
{
    if (!charged)
        return;
    size_t usage = tally_usage_of(fix_costs->tally, call);
    while (fix_costs->idle.count < (usage + 1) * fix_count)
        ARRAY_PUSH(&fix_costs->idle);
    bool steady = plan_scope(fix_costs->plan, fix_costs->plan->row_of[call]) & FACT_STEADY;
    for (; charged; charged &= charged - 1) {
        uint32_t fix = (uint32_t)__builtin_ctzll(charged);
        fix_costs->idle.items[usage * fix_count + fix] += time;
        add_cost(fix_costs, fix, steady, time, time, gap, waited_on);
    }
}

/* The call's editors that have the concern. One that drops the time is about it all the same. */
static change_set about_call(const struct fix_costs *fix_costs, uint32_t call, enum concern concern,
                             enum edit drop)
{
    change_set editors = editors_of(fix_costs, call);
    change_set found = editors & concerned_with(fix_costs, concern);
    const uint32_t *edits = plan_row(fix_costs->plan, fix_costs->plan->row_of[call]) + 1;
    for (change_set left = editors & ~found; left; left &= left - 1)
        found |= edits[__builtin_ctzll(left)] & drop ? left & -left : 0;
    return found;
}

static change_set about_piece(const struct fix_costs *fix_costs, const struct piece *piece)
{
    if (piece->cause == CAUSE_LOADING)
        return concerned_with(fix_costs, ABOUT_LOADING);
    if (piece->cause == CAUSE_CALLBACK)
        return concerned_with(fix_costs, ABOUT_CALLBACKS);
    if (piece->cause == CAUSE_TRACER || piece->cause == CAUSE_QUEUED)
        return 0;
    if (piece->kind == PIECE_IN_CALL)
        return about_call(fix_costs, piece->call, ABOUT_CALLS, EDIT_DROP_CALL);
    return about_call(fix_costs, piece->call, ABOUT_SURROUNDINGS, EDIT_DROP_HOST_TIME);
}

/* Time spent waiting for another thread's call goes to the fix for that call, if it has one. */
static bool charge_other_thread(struct fix_costs *fix_costs, const struct gap *gap,
                                const struct piece *piece)
{
    const struct timeline *timeline = fix_costs->tally->timeline;
    if (piece->waited_on == NONE || piece->call == NONE)
        return false;
    const struct call *call = &timeline->trace->calls.items[piece->call];
    bool silent = piece->kind == PIECE_BETWEEN_CALLS;
    int64_t start = !silent ? call->start : piece->previous != NONE ? call[-1].end : piece->start;
    if (host_holding_call(timeline->host, gap->thread, start, silent ? call->start : call->end) !=
        piece->waited_on)
        return false;
    change_set charged =
        editors_of(fix_costs, piece->waited_on) & concerned_with(fix_costs, ABOUT_HELD_THREADS);
    charge_call(fix_costs, piece->waited_on, charged, piece->end - piece->start, gap,
                piece->waited_on);
    return charged != 0;
}

/*
 * Charges each fix with the concern for its bottleneck's entry in `times`. Calls may cut one event
 * into several pieces, so its size is taken as the same share of the whole gap.
 */
static void charge_bottlenecks(struct fix_costs *fix_costs, enum concern concern,
                               const struct gap *gap, const struct piece *piece,
                               const int64_t *times, bool steady)
{
    for (change_set left = concerned_with(fix_costs, concern); left; left &= left - 1) {
        uint32_t fix = (uint32_t)__builtin_ctzll(left);
        int64_t time = min64(times[fixes[fix]->bottleneck], piece->end - piece->start);
        if (!time)
            continue;
        double part = (double)time / (double)(piece->end - piece->start);
        int64_t size = concern == ABOUT_HOST_WORK
                           ? (int64_t)(part * (double)(gap->stretch.end - gap->stretch.start))
                           : time;
        add_cost(fix_costs, fix, steady, time, size, gap, piece->waited_on);
        fix_costs->costs[fix][steady].stretches++;
    }
}

static unsigned steady_trait(const struct fix_costs *fix_costs, int64_t start, int64_t end)
{
    int64_t middle = start + (end - start) / 2;
    return intervals_touch(&fix_costs->tally->iterations->steady, middle, middle) ? TRAIT_STEADY
                                                                                  : 0;
}

static void add_to_profile(struct fix_costs *fix_costs, const struct gap *gap,
                           const struct piece *piece, bool is_held, change_set charged)
{
    const struct sample_index *samples = &fix_costs->profile.host->samples;
    unsigned traits = piece->cause == CAUSE_HOST ? TRAIT_HOST : 0;
    if ((charged & fix_costs->launch_bound) && samples->threads &&
        samples->threads[host_master_of(fix_costs->profile.host, gap->thread)].period)
        traits |= TRAIT_LAUNCH_BOUND;
    if (!traits && !(samples->bottlenecks & BOTTLENECK(CPU)))
        return;
    if (piece->cause == CAUSE_HOST && !is_held &&
        (piece->call != NONE ? (editors_of(fix_costs, piece->call) &
                                concerned_with(fix_costs, ABOUT_HOST_WORK)) != 0
                             : piece->end - piece->start >= HOST_STRETCH))
        traits |= TRAIT_LONG;
    traits |= steady_trait(fix_costs, piece->start, piece->end);
    host_profile_add(&fix_costs->profile, gap->thread, piece->start, piece->end, traits);
    if (traits & TRAIT_LONG)
        charge_bottlenecks(fix_costs, ABOUT_HOST_WORK, gap, piece, fix_costs->profile.last,
                           traits & TRAIT_STEADY);
    if (samples->bottlenecks & BOTTLENECK(CPU))
        charge_bottlenecks(fix_costs, ABOUT_ANY_PIECE, gap, piece, fix_costs->profile.last,
                           traits & TRAIT_STEADY);
}

static void add_piece(struct fix_costs *fix_costs, const struct gap *gap, const struct piece *piece)
{
    bool is_held = charge_other_thread(fix_costs, gap, piece);
    change_set charged = is_held || piece->call == NONE ? 0 : about_piece(fix_costs, piece);
    charge_call(fix_costs, piece->call, charged, piece->end - piece->start, gap, piece->waited_on);
    add_to_profile(fix_costs, gap, piece, is_held, charged);
}

/* A thread that was blocked on the GPU's result as the queue ran empty has drained it. */
static void charge_block(struct fix_costs *fix_costs, const struct gap *gap)
{
    const struct host_index *host = fix_costs->profile.host;
    struct piece whole = {gap->pieces.items[0].start, ARRAY_LAST(&gap->pieces)->end,
                          .waited_on = NONE};
    const struct sample *sample =
        sample_near(&host->samples, host_master_of(host, gap->thread), whole.start);
    if (!gap->stretch.before || !sample ||
        sample_bottleneck(&host->samples, sample) != BOTTLENECK_GPU)
        return;
    unsigned steady = steady_trait(fix_costs, whole.start, whole.end);
    const int64_t times[BOTTLENECK_COUNT] = {[BOTTLENECK_GPU] = whole.end - whole.start};
    host_profile_charge(&fix_costs->profile, sample, times[BOTTLENECK_GPU], TRAIT_DRAINED | steady);
    charge_bottlenecks(fix_costs, ABOUT_BLOCKS, gap, &whole, times, steady);
}

void fix_costs_add_gap(struct fix_costs *fix_costs, const struct gap *gap)
{
    if (gap->thread == NONE)
        return;
    const struct iterations *steps = fix_costs->tally->iterations;
    fix_costs->phase = iterations_phase_at(steps, gap->stretch.start);
    fix_costs->is_between_steps =
        steps->widening.outside && iterations_meet_in(steps, gap->stretch.start, gap->stretch.end);
    fix_costs->between_steps +=
        fix_costs->is_between_steps ? gap->stretch.end - gap->stretch.start : 0;
    ARRAY_EACH (piece, &gap->pieces)
        add_piece(fix_costs, gap, piece);
    if (gap->drained_by != NONE)
        charge_call(fix_costs, gap->drained_by,
                    editors_of(fix_costs, gap->drained_by) &
                        concerned_with(fix_costs, ABOUT_DRAINS),
                    gap->exposed, gap, NONE);
    if ((fix_costs->profile.host->samples.bottlenecks & BOTTLENECK(GPU)) &&
        gap->exposed == gap->stretch.end - gap->stretch.start)
        charge_block(fix_costs, gap);
}

struct share_filter fix_costs_filter(size_t fix, enum part parts)
{
    unsigned concerns = fixes[fix]->concerns;
    struct share_filter filter = {parts == PART_STEPS ? TRAIT_STEADY : 0,
                                  .without = parts == PART_REST ? TRAIT_STEADY : 0};
    if (!(concerns & ABOUT_BOTTLENECK)) {
        filter.traits |= TRAIT_LAUNCH_BOUND;
        filter.only_at_work = true;
        return filter;
    }
    filter.traits |= (concerns & ABOUT_HOST_WORK ? TRAIT_LONG : 0) |
                     (concerns & ABOUT_BLOCKS ? TRAIT_DRAINED : 0);
    filter.bottlenecks = 1u << fixes[fix]->bottleneck;
    return filter;
}

/* Single pieces gave only rough parts; the pooled ones are the right totals. */
void fix_costs_close(struct fix_costs *fix_costs)
{
    host_profile_close(&fix_costs->profile);
    for (size_t fix = 0; fix < fix_count; fix++) {
        if (!(fixes[fix]->concerns & ABOUT_BOTTLENECK))
            continue;
        int64_t own[2] = {0}, all[2] = {0};
        ARRAY_EACH (share, &fix_costs->profile.shares) {
            bool steady = share->key.traits & TRAIT_STEADY;
            own[steady] += share_passes(share, fix_costs_filter(fix, BOTH_PARTS)) ? share->idle : 0;
            all[steady] += share->key.traits & TRAIT_LONG ? share->idle : 0;
        }
        for (size_t steady = 0; steady < 2; steady++) {
            fix_costs->costs[fix][steady].total = own[steady];
            /* A stall may have no call after it to carry the edit. */
            if (own[steady] && (fixes[fix]->concerns & ABOUT_HOST_WORK))
                fix_costs->plan->used[fix] |= EDIT_HIDE_HOST_WORK;
            fix_costs->plan->host_share[fix][steady] =
                all[steady] ? share_of(own[steady], all[steady])
                            : fixes[fix]->bottleneck == BOTTLENECK_WORK;
        }
    }
}

void fix_costs_list(const struct fix_costs *fix_costs, size_t fix, enum part parts,
                    struct charges *list)
{
    if (fixes[fix]->concerns & ABOUT_BOTTLENECK)
        return;
    ARRAY_EACH (usage, &fix_costs->tally->usages) {
        const struct usage_key *key = &usage->key;
        size_t at = (size_t)(usage - fix_costs->tally->usages.items) * fix_count + fix;
        bool steady = plan_scope(fix_costs->plan, key->group) & FACT_STEADY;
        struct charge charge = {
            {key->api, key->site, key->range, key->library_range, steady, (uint32_t)fix},
            (fix_costs->plan->changes.items[key->group] & CHANGE(fix)) != 0,
            usage->count,
            usage->measured_count,
            usage->total,
            at < fix_costs->idle.count ? fix_costs->idle.items[at] : 0,
            usage->busy};
        if (charge.idle && !charge.count) {
            charge.count = charge.borrowed = usage->borrowed;
            charge.measured_count += usage->measured_borrowed;
        }
        if ((charge.edited || charge.idle) && (parts >> steady & 1))
            *ARRAY_PUSH(&list->all) = charge;
    }
}
