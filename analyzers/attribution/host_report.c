#include "host_report.h"

#include "behind.h"
#include "places.h"

/* These keep a saved report small enough to commit. */
enum {
    COVERED_PERCENT = 95,
    SLIGHT_PARTS =
        200,          /* a stack with less than one of these ends where it leaves the user's code */
    MOST_BEHIND = 30, /* stacks of workers, under one wait */
    MOST_SITES = 50,  /* in the iterations, and as many outside them */
};

struct row {
    struct row_key {
        uint32_t stack, under, holder, reason, range, state;
    } key;
    int64_t idle, samples;
};

struct rows {
    TABLE(struct row) all;
};

static void add_row(struct rows *rows, struct row added)
{
    struct row *row = TABLE_ROW(&rows->all, &added.key);
    row->idle += added.idle;
    row->samples += added.samples;
}

/* It keeps the frame that the user's code calls, or the one that enters a library. */
static uint32_t shortened(const struct host_index *host, uint32_t stack)
{
    struct stack_facts facts = host->samples.stacks[stack];
    if (facts.library || facts.own == stack)
        return facts.library ? facts.library : stack;
    for (size_t depth = 0;
         depth < DEEPEST_STACK && host->trace->frames.items[stack].caller != facts.own; depth++)
        stack = host->trace->frames.items[stack].caller;
    return stack;
}

static void add_frames(const struct trace *trace, uint32_t at, struct array *frames,
                       struct names *names)
{
    for (; at && frames->count < DEEPEST_STACK; at = trace->frames.items[at].caller)
        *(struct frame_result *)array_push(frames, sizeof(struct frame_result)) =
            frame_report(trace, at, names);
}

/* A range stands outermost in a stack that has no code of the user's. */
static void report_row(const struct host_index *host, const struct row *row, int64_t device,
                       struct result *result)
{
    struct names *names = &result->names;
    struct host_stack *added = ARRAY_PUSH(&result->host);
    *added =
        (struct host_stack){device, row->key.state, row->idle, row->samples,
                            .reason = names_keep(names, trace_name(host->trace, row->key.reason))};
    add_frames(host->trace, row->key.stack, &added->stack.raw, names);
    add_frames(host->trace, row->key.under, &added->stack.raw, names);
    add_frames(host->trace, row->key.holder, &added->holder.raw, names);
    if (row->key.range)
        *ARRAY_PUSH(&added->stack) = (struct frame_result){
            names_keep(names, range_label(&host->ranges, row->key.range)), "", 0, "", ""};
}

static int64_t gather_rows(const struct host_profile *profile, struct rows *rows)
{
    int64_t seen = 0;
    ARRAY_EACH (share, &profile->shares) {
        const struct share_key *key = &share->key;
        if (!share_passes(share, (struct share_filter){TRAIT_HOST}) ||
            !(share_is_seen(share) || key->range))
            continue;
        bool is_placed = key->under || profile->host->samples.stacks[key->stack].own;
        add_row(rows, (struct row){{key->stack, key->under, key->holder, key->reason,
                                    is_placed ? 0 : key->range, share_state(share)},
                                   share->idle,
                                   share->samples});
        seen += share->idle;
    }
    return seen;
}

static int compare_rows(const void *left, const void *right, const void *trace)
{
    const struct row *a = left, *b = right;
    ORDER_BY(b->idle, a->idle);
    ORDER_BY(a->key.state, b->key.state);
    return compare_stacks(trace, a->key.stack, b->key.stack);
}

static void report_behind(const struct host_profile *profile, const struct row *row,
                          struct result *result)
{
    const struct host_index *host = profile->host;
    struct waits waits = {0};
    ARRAY_EACH (wait, &profile->waits)
        if (profile->shares.items[wait->share].key.stack == row->key.stack &&
            share_state(&profile->shares.items[wait->share]) == row->key.state) {
            intervals_add(&waits.times, wait->start, wait->end);
            waits.thread = wait->thread;
        }
    intervals_normalise(&waits.times);
    CLEANUP(supply_deinit) struct supply supply;
    CLEANUP(host_profile_deinit) struct host_profile workers = {profile->host};
    supply_find(&supply, host->crews, &waits);
    behind_profile(&supply, &waits, &workers);
    intervals_deinit(&waits.times);
    CLEANUP(table_deinit) struct rows rows = {0};
    int64_t all = 0;
    ARRAY_EACH (share, &workers.shares)
        if (share_passes(share, (struct share_filter){TRAIT_STEADY})) {
            add_row(&rows,
                    (struct row){{share->key.stack, .state = share_state(share)}, share->idle});
            all += share->idle;
        }
    ARRAY_SORT(&rows.all, compare_rows, host->trace);
    for (size_t i = 0; i < rows.all.count && i < MOST_BEHIND; i++) {
        struct worker_stack *added = ARRAY_PUSH(&ARRAY_LAST(&result->host)->behind);
        *added = (struct worker_stack){rows.all.items[i].key.state,
                                       share_of(rows.all.items[i].idle, all)};
        add_frames(host->trace, rows.all.items[i].key.stack, &added->stack.raw, &result->names);
    }
}

static void report_stacks(const struct host_profile *profile, bool whole, int64_t device,
                          struct result *result)
{
    const struct host_index *host = profile->host;
    CLEANUP(table_deinit) struct rows exact = {0};
    CLEANUP(table_deinit) struct rows rows = {0};
    int64_t seen = gather_rows(profile, &exact), covered = 0;
    ARRAY_EACH (row, &exact.all) {
        struct row kept = *row;
        if (!whole && row->idle < seen / SLIGHT_PARTS) {
            kept.key.stack = row->key.under ? 0 : shortened(host, row->key.stack);
            kept.key.under = shortened(host, row->key.under);
            kept.key.holder = shortened(host, row->key.holder);
        }
        add_row(&rows, kept);
    }
    ARRAY_SORT(&rows.all, compare_rows, host->trace);
    ARRAY_EACH (row, &rows.all) {
        if (!whole && covered > (seen / 100 + 1) * COVERED_PERCENT)
            break;
        report_row(host, row, device, result);
        if (profile->waits.count && row->idle >= seen / SLIGHT_PARTS * 2)
            report_behind(profile, row, result);
        covered += row->idle;
    }
}

void host_report(const struct host_profile *profile, bool whole, int64_t device,
                 struct result *result)
{
    struct device_result *summary = &result->devices.items[device];
    move_to_sync(summary->causes, profile->syncs[0] + profile->syncs[1]);
    move_to_sync(summary->iterations.causes,
                 profile->syncs[1] / max64(1, summary->iterations.count));
    ARRAY_EACH (share, &profile->shares) {
        if (share->key.traits & TRAIT_HOST)
            summary->host_states[share_state(share)] += share->idle;
        if (share_passes(share, (struct share_filter){TRAIT_HOST | TRAIT_STEADY}))
            summary->iterations.host_states[share_state(share)] += share->idle;
        summary->cpu_wait_ns += share->key.activity == ACTIVITY_CPU ? share->idle : 0;
    }
    for (enum host_state state = 0; state < STATE_COUNT; state++)
        summary->iterations.host_states[state] =
            idle_a_step(&summary->iterations, summary->iterations.host_states[state]);
    if (!profile->host->samples.stacks)
        return;
    report_stacks(profile, whole, device, result);
    CLEANUP(array_deinit) struct host_sites sites = {0};
    host_sites_gather(profile,
                      (struct share_filter){TRAIT_HOST, .by_state = true,
                                            .by_phase = start_up_is_long(
                                                summary->iterations.span_ns, summary->window_ns)},
                      device, &result->names, &sites);
    size_t counts[2] = {0};
    ARRAY_EACH (site, &sites.all)
        if (counts[site->iterations_ns > 0]++ < MOST_SITES || whole)
            *ARRAY_PUSH(&result->host_sites) = *site;
}
