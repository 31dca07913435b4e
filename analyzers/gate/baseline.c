#include "baseline.h"

#include "pair_checks.h"
#include "rules.h"
#include "src/base/table.h"

/* Of the checks with one rule, the one to report. */
struct kept {
    const char *rule; /* the key, in the verdict's pool */
    struct check check;
    size_t baselines; /* that gave such a check */
};

struct kept_checks {
    TABLE(struct kept) all;
};

static bool is_worse(const struct check *a, const struct check *b)
{
    return a->outcome != b->outcome       ? a->outcome > b->outcome
           : a->outcome == OUTCOME_PASSED ? a->measured > b->measured
                                          : a->measured - a->limit > b->measured - b->limit;
}

/* Takes the check. */
static void keep(struct kept_checks *checks, struct check check, bool the_worse)
{
    struct kept *kept = TABLE_ROW(&checks->all, &check.rule);
    if (kept->baselines++ &&
        !(the_worse ? is_worse(&check, &kept->check) : is_worse(&kept->check, &check))) {
        array_deinit(&check.culprits);
        return;
    }
    array_deinit(&kept->check.culprits);
    kept->check = check;
}

/* The checks of a pair are added to the verdict, and taken off it again here. */
static void compare_pair(const struct gate *gate, const struct side *now, const struct side *before,
                         struct kept_checks *mildest)
{
    if (side_lacks_rows(now) || side_lacks_rows(before)) {
        verdict_note(gate->verdict,
                     "a saved report of many ranks keeps the calls of a few kinds of rank, and "
                     "ranks of other kinds were not compared; give the traces to compare all");
        return;
    }
    size_t first = gate->verdict->checks.count;
    CLEANUP(device_pair_deinit) struct device_pair devices;
    device_pair_init(&devices, now, before);
    check_calls(gate, &devices);
    check_launches(gate, &devices.loops);
    check_waits(gate, &devices.loops);
    CLEANUP(table_deinit) struct kept_checks worst = {0};
    for (size_t i = first; i < gate->verdict->checks.count; i++)
        keep(&worst, gate->verdict->checks.items[i], true);
    gate->verdict->checks.count = first;
    ARRAY_EACH (kept, &worst.all)
        keep(mildest, kept->check, false);
}

/* A device that the baseline lacks is held to its first and its last: rank 0 often does more. */
static size_t compare_side(const struct gate *gate, const struct side *side,
                           const struct side *partner, const struct sides *all,
                           struct kept_checks *mildest)
{
    compare_pair(gate, side, partner ? partner : all->all.items, mildest);
    if (partner)
        return 1;
    compare_pair(gate, side, ARRAY_LAST(&all->all), mildest);
    verdict_note(gate->verdict, "there are more GPUs or ranks than in the baseline; each of the "
                                "others is held to the milder of its first and its last");
    return 2;
}

/* Names the first of a baseline's devices that the run lacks. */
static const char *find_missing(const struct gate *gate, const struct program_run *run,
                                const struct program_run *baseline)
{
    OWNED const struct side **partners = sides_pair(&baseline->sides, &run->sides);
    size_t count = 0;
    TEXT(first);
    ARRAY_EACH (side, &baseline->sides.all)
        if (!partners[side - baseline->sides.all.items] && !count++)
            device_describe(&first, side->result, side->device);
    return count
               ? names_format(&gate->verdict->names,
                              "%s lacks %zu of the baseline's %zu GPUs or ranks, such as %s; check "
                              "that every rank ran, or renew the baseline",
                              run->name, count, baseline->sides.all.count, first.data)
               : NULL;
}

static void check_all_there(const struct gate *gate, const struct program_run *run)
{
    const char *missing = NULL;
    ARRAY_EACH (baseline, &gate->baselines->all)
        if (!(missing = find_missing(gate, run, baseline)))
            return;
    struct check *check = verdict_add_check(gate->verdict, "every rank of the baseline");
    check->outcome = OUTCOME_UNDECIDED;
    check->message = missing;
}

static void compare_run(const struct gate *gate, const struct program_run *run,
                        struct kept_checks *worst)
{
    size_t count = gate->baselines->all.count;
    OWNED const struct side ***partners = allocate(count, sizeof *partners);
    for (size_t i = 0; i < count; i++)
        partners[i] = sides_pair(&run->sides, &gate->baselines->all.items[i].sides);
    ARRAY_EACH (side, &run->sides.all) {
        CLEANUP(table_deinit) struct kept_checks mildest = {0};
        size_t compared = 0;
        TEXT(device);
        device_describe(&device, side->result, side->device);
        for (size_t i = 0; i < count; i++) {
            const struct program_run *baseline = &gate->baselines->all.items[i];
            verdict_explain(gate->verdict, "%s of %s is held to %s.", device.data, run->name,
                            baseline->name);
            compared += compare_side(gate, side, partners[i][side - run->sides.all.items],
                                     &baseline->sides, &mildest);
        }
        ARRAY_EACH (kept, &mildest.all) {
            TEXT(message);
            text_add(&message, kept->check.message);
            if (kept->check.outcome != OUTCOME_PASSED)
                side_describe(&message, gate->runs, run, side);
            kept->check.message = names_keep(&gate->verdict->names, message.data);
            /* A baseline that gave no such check found nothing wrong. */
            if (kept->baselines == compared || kept->check.outcome == OUTCOME_PASSED)
                keep(worst, kept->check, true);
            else
                array_deinit(&kept->check.culprits);
        }
    }
    for (size_t i = 0; i < count; i++)
        release(partners[i]);
}

void baseline_compare(const struct gate *gate)
{
    CLEANUP(table_deinit) struct kept_checks worst = {0};
    ARRAY_EACH (run, &gate->runs->all) {
        check_all_there(gate, run);
        compare_run(gate, run, &worst);
    }
    bool has_counts = false;
    ARRAY_EACH (kept, &worst.all) {
        *ARRAY_PUSH(&gate->verdict->checks) = kept->check;
        has_counts |= starts_with(kept->rule, "count ");
    }
    bool lacks_syncs = runs_warn(gate->runs, "no-syncs") || runs_warn(gate->baselines, "no-syncs");
    if (lacks_syncs)
        verdict_note(gate->verdict, "syncs were not compared, since this profiler records none; a "
                                    "rule such as 'sync <= 5%%' limits their time");
    if (!has_counts)
        verdict_add_check(gate->verdict, "counts <= baseline")->message =
            lacks_syncs ? "no allocation or copy was recorded"
            : runs_iterate(gate->runs)
                ? "the steps make no allocation, blocking call, copy or load"
                : "the window has no allocation, blocking call, copy or load";
}
