#include "ledger.h"

#include "fix.h"

static change_set concerned_with(const struct ledger *ledger, enum concern concern)
{
    return ledger->concerned[__builtin_ctz(concern)];
}

void ledger_init(struct ledger *ledger, struct tally *tally, const struct plan *plan)
{
    *ledger = (struct ledger){tally, plan, .costs = allocate(fix_count, sizeof *ledger->costs)};
    for (size_t fix = 0; fix < fix_count; fix++)
        for (size_t bit = 0; bit < CONCERN_LIMIT; bit++)
            ledger->concerned[bit] |= fixes[fix]->concerns >> bit & 1 ? CHANGE(fix) : 0;
}

void ledger_deinit(struct ledger *ledger)
{
    array_deinit(&ledger->idle);
    table_deinit(&ledger->host_work);
    table_deinit(&ledger->waits);
    free(ledger->costs);
}

static change_set editors_of(const struct ledger *ledger, uint32_t call)
{
    return ledger->plan->changes.items[ledger->plan->row_of[call]];
}

/* `size` is that of the event that `time` is part of. */
static void add_cost(struct ledger *ledger, uint32_t fix, bool steady, int64_t time, int64_t size,
                     const struct gap *gap, uint32_t waited_on)
{
    struct fix_cost *cost = &ledger->costs[fix][steady];
    cost->total += time;
    if (size > cost->worst) {
        cost->worst = size;
        cost->worst_gap = gap->stretch;
    }
    if (waited_on != NONE) {
        const uint32_t key[] = {fix, steady,
                                ledger->tally->timeline->trace->calls.items[waited_on].api};
        TABLE_ROW(&ledger->waits, &key)->idle += time;
    }
}

static void charge_call(struct ledger *ledger, uint32_t call, change_set charged, int64_t time,
                        const struct gap *gap, uint32_t waited_on)
{
    if (!charged)
        return;
    size_t usage = tally_usage_of(ledger->tally, call);
    while (ledger->idle.count < (usage + 1) * fix_count)
        ARRAY_PUSH(&ledger->idle);
    bool steady = plan_scope(ledger->plan, ledger->plan->row_of[call]) & FACT_STEADY;
    for (; charged; charged &= charged - 1) {
        uint32_t fix = (uint32_t)__builtin_ctzll(charged);
        ledger->idle.items[usage * fix_count + fix] += time;
        add_cost(ledger, fix, steady, time, time, gap, waited_on);
    }
}

/* A fix that takes the time before a call away is about that time, whatever its concerns. */
static change_set about_lead(const struct ledger *ledger, uint32_t call)
{
    change_set editors = editors_of(ledger, call);
    change_set found = editors & concerned_with(ledger, ABOUT_SURROUNDINGS);
    const uint32_t *edits = plan_row(ledger->plan, ledger->plan->row_of[call]) + 1;
    for (change_set left = editors & ~found; left; left &= left - 1)
        found |= edits[__builtin_ctzll(left)] & EDIT_DROP_LEAD ? left & -left : 0;
    return found;
}

static change_set about_piece(const struct ledger *ledger, const struct piece *piece)
{
    if (piece->cause == CAUSE_LOADING)
        return concerned_with(ledger, ABOUT_LOADING);
    if (piece->cause == CAUSE_CALLBACK)
        return concerned_with(ledger, ABOUT_CALLBACKS);
    if (piece->cause == CAUSE_TRACER || piece->cause == CAUSE_QUEUED)
        return 0;
    if (piece->kind == PIECE_IN_CALL)
        return editors_of(ledger, piece->call) & concerned_with(ledger, ABOUT_CALLS);
    return about_lead(ledger, piece->call);
}

/* Time spent waiting for another thread's call goes to the fix for that call, if it has one. */
static bool charge_other_thread(struct ledger *ledger, const struct gap *gap,
                                const struct piece *piece)
{
    const struct timeline *timeline = ledger->tally->timeline;
    if (piece->waited_on == NONE || piece->call == NONE)
        return false;
    const struct call *call = &timeline->trace->calls.items[piece->call];
    bool silent = piece->kind == PIECE_BETWEEN_CALLS;
    int64_t start = !silent ? call->start : piece->previous != NONE ? call[-1].end : piece->start;
    if (host_holding_call(timeline->host, gap->thread, start, silent ? call->start : call->end) !=
        piece->waited_on)
        return false;
    change_set charged =
        editors_of(ledger, piece->waited_on) & concerned_with(ledger, ABOUT_HELD_THREADS);
    charge_call(ledger, piece->waited_on, charged, piece->end - piece->start, gap,
                piece->waited_on);
    return charged != 0;
}

/* A stretch of host code is placed by its own ranges, and by a call beside it that has a site. */
static void charge_host_work(struct ledger *ledger, const struct gap *gap,
                             const struct piece *piece, uint32_t fix)
{
    const struct call *calls = ledger->tally->timeline->trace->calls.items;
    uint32_t site = piece->call != NONE ? calls[piece->call].site : 0;
    if (!site_has_place(ledger->tally->timeline->trace, site) && piece->previous != NONE)
        site = calls[piece->previous].site;
    for (int64_t start = piece->start, end; start < piece->end; start = end) {
        struct enclosing range = tally_range_at(ledger->tally, gap->thread, start);
        end = min64(piece->end, range.until);
        bool steady = intervals_touch(&ledger->tally->iterations->steady, start, end);
        const uint32_t key[] = {NONE, site, range.own, range.library, steady, fix};
        struct charge *charge = TABLE_ROW(&ledger->host_work, &key);
        charge->edited = true;
        charge->count += start == piece->start;
        charge->total += end - start;
        charge->idle += end - start;
        /* Ranges cut a stretch into parts, but it is one event. */
        add_cost(ledger, fix, steady, end - start, gap->stretch.end - gap->stretch.start, gap,
                 piece->waited_on);
    }
}

static void add_piece(struct ledger *ledger, const struct gap *gap, const struct piece *piece)
{
    int64_t time = piece->end - piece->start;
    if (charge_other_thread(ledger, gap, piece))
        return;
    change_set on_host = piece->cause != CAUSE_HOST ? 0 : concerned_with(ledger, ABOUT_HOST_WORK);
    if (piece->call != NONE)
        on_host &= editors_of(ledger, piece->call);
    else if (time < HOST_STRETCH)
        on_host = 0;
    for (; on_host; on_host &= on_host - 1)
        charge_host_work(ledger, gap, piece, (uint32_t)__builtin_ctzll(on_host));
    if (piece->call != NONE)
        charge_call(ledger, piece->call, about_piece(ledger, piece), time, gap, piece->waited_on);
}

void ledger_add_gap(struct ledger *ledger, const struct gap *gap)
{
    if (gap->thread == NONE)
        return;
    ARRAY_EACH (piece, &gap->pieces)
        add_piece(ledger, gap, piece);
    if (gap->drained_by != NONE)
        charge_call(ledger, gap->drained_by,
                    editors_of(ledger, gap->drained_by) & concerned_with(ledger, ABOUT_DRAINS),
                    gap->stretch.end - gap->stretch.start, gap, NONE);
}

void ledger_list(const struct ledger *ledger, size_t fix, bool steady_only, struct charges *list)
{
    if (fixes[fix]->concerns & ABOUT_HOST_WORK) {
        ARRAY_EACH (charge, &ledger->host_work)
            if (charge->key.fix == fix && (charge->key.steady || !steady_only))
                *ARRAY_PUSH(&list->all) = *charge;
        return;
    }
    ARRAY_EACH (usage, &ledger->tally->usages) {
        const struct usage_key *key = &usage->key;
        size_t at = (size_t)(usage - ledger->tally->usages.items) * fix_count + fix;
        bool steady = plan_scope(ledger->plan, key->group) & FACT_STEADY;
        struct charge charge = {
            {key->api, key->site, key->range, key->library_range, steady, (uint32_t)fix},
            (ledger->plan->changes.items[key->group] & CHANGE(fix)) != 0,
            usage->count,
            usage->measured_count,
            usage->total,
            at < ledger->idle.count ? ledger->idle.items[at] : 0};
        if ((charge.edited || charge.idle) && (steady || !steady_only))
            *ARRAY_PUSH(&list->all) = charge;
    }
}
