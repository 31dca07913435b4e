#include "slow_steps.h"

#include "analyzers/attribution/places.h"
#include "ledger.h"

enum { MOST_SITES = 10, LEAST_SITE_PART = 100, MOST_LISTED = 20 };

/* An item that made steps longer. */
struct growth {
    struct entry entry;     /* its item is the key, and its time is the extra time */
    struct step_list leads; /* the steps in which it grew most */
    uint32_t slowest;       /* of those */
};

struct growths {
    TABLE(struct growth) all;
};

static void growths_deinit(struct growths *growths)
{
    ARRAY_EACH (growth, &growths->all)
        array_deinit(&growth->leads);
    table_deinit(&growths->all);
}

static bool is_work(const struct entry *entry)
{
    return entry->type != NONE && entry->item.kind != SLOW_RANK;
}

/* Leaves in each entry what it has grown by in a step, and says of GPU work in which way. */
static void subtract(struct ledger *ledger, const struct ledger *usual)
{
    ARRAY_EACH (entry, &ledger->entries) {
        uint32_t row = TABLE_FIND(&usual->entries, &entry->item);
        struct entry before = row == NONE ? (struct entry){0} : usual->entries.items[row];
        double count = share_of(entry->count, ledger->steps),
               usual_count = share_of(before.count, usual->steps);
        entry->time = max64(0, entry->time / ledger->steps - before.time / max64(1, usual->steps));
        if (is_work(entry) &&
            (!before.count ||
             (count - usual_count) * share_of(before.time, before.count) * 2 > (double)entry->time))
            entry->site.kind = SLOW_MORE_WORK;
    }
}

/* Many kernels slow down or come together, so the one that grew most stands for them all. */
static void unite_work(struct ledger *ledger, enum slow_kind kind)
{
    struct entry *most = NULL;
    int64_t all = 0;
    ARRAY_EACH (entry, &ledger->entries)
        if (is_work(entry) && entry->site.kind == kind) {
            all += entry->time;
            most = !most || entry->time > most->time ? entry : most;
        }
    ARRAY_EACH (entry, &ledger->entries)
        if (is_work(entry) && entry->site.kind == kind)
            entry->time = entry == most ? all : 0;
}

/* Shares `extra` out. Returns the row that gets most, or NONE. */
static uint32_t add_contrast(struct growths *growths, struct ledger *ledger,
                             const struct ledger *usual, int64_t extra)
{
    subtract(ledger, usual);
    unite_work(ledger, SLOW_SLOWER_WORK);
    unite_work(ledger, SLOW_MORE_WORK);
    int64_t all = 0, most = 0;
    ARRAY_EACH (entry, &ledger->entries)
        all += entry->time;
    uint32_t chief = NONE;
    ARRAY_EACH (entry, &ledger->entries) {
        int64_t part =
            all > extra ? (int64_t)(share_of(extra, all) * (double)entry->time) : entry->time;
        if (!part)
            continue;
        struct item item = entry->item;
        item.kind = entry->site.kind;
        struct growth *growth = TABLE_ROW(&growths->all, &item);
        if (part > growth->entry.largest)
            growth->entry =
                (struct entry){item, growth->entry.time, 0, entry->site, part, entry->type};
        growth->entry.time += part;
        chief = part > most ? (uint32_t)(growth - growths->all.items) : chief;
        most = max64(most, part);
    }
    return chief;
}

static bool is_of_kernel(const struct trace *trace, const struct operation *work, uint32_t type)
{
    return work->launch != NONE && operation_identity(trace, work) ==
                                       operation_identity(trace, &(struct operation){.type = type});
}

static const struct call *longest_launch(const struct timeline *timeline, uint32_t type,
                                         size_t first, size_t end)
{
    const struct operation *longest = NULL;
    for (const struct operation *work = timeline->operations + first;
         work < timeline->operations + end; work++)
        if (is_of_kernel(timeline->trace, work, type) &&
            (!longest || work->end - work->start > longest->end - longest->start))
            longest = work;
    return longest ? &timeline->trace->calls.items[longest->launch] : NULL;
}

/* The place of a kernel's launches, if all that have a stack are at one line. */
static struct place only_place(const struct timeline *timeline, uint32_t type, struct names *names)
{
    struct place found = nowhere;
    uint32_t last_site = 0;
    for (const struct operation *work = timeline->operations;
         work < timeline->operations + timeline->count; work++) {
        const struct call *launch = is_of_kernel(timeline->trace, work, type)
                                        ? &timeline->trace->calls.items[work->launch]
                                        : NULL;
        if (!launch || !launch->site || launch->site == last_site)
            continue;
        struct place place = place_of_call(timeline->host, launch, names);
        if (last_site && !source_lines_match(place_line(&place), place_line(&found)))
            return nowhere;
        found = place;
        last_site = launch->site;
    }
    return found;
}

static size_t operations_before(const struct timeline *timeline, int64_t time)
{
    size_t count = 0;
    SKIP_WHILE(count, timeline->count, timeline->operations[at].start < time);
    return count;
}

/* Few launches have a stack, so that of the slow one is often missing. */
static struct place place_work(const struct bookkeeper *keeper, const struct growth *growth)
{
    const struct timeline *timeline = keeper->attribution->timeline;
    const int64_t *start = &keeper->iterations->starts.items[growth->slowest];
    if (timeline->trace->sites.count <= 1)
        return nowhere;
    const struct call *launch =
        longest_launch(timeline, growth->entry.type, operations_before(timeline, start[0]),
                       operations_before(timeline, start[1]));
    return launch && launch->site ? place_of_call(timeline->host, launch, keeper->names)
                                  : only_place(timeline, growth->entry.type, keeper->names);
}

COMPARE(most_first, struct growth)
{
    ORDER_BY(b->entry.time, a->entry.time);
    return 0;
}

/* The growths can no longer be looked up afterwards. */
static void list_sites(struct growths *growths, const struct bookkeeper *keeper,
                       const struct step_times *times, int64_t extra, struct slow_sites *sites)
{
    ARRAY_SORT(&growths->all, most_first, NULL);
    ARRAY_EACH (growth, &growths->all) {
        if (sites->all.count == MOST_SITES || growth->entry.time < extra / LEAST_SITE_PART)
            break;
        struct slow_site *site = ARRAY_PUSH(&sites->all);
        *site = growth->entry.site;
        site->extra_ns = growth->entry.time;
        site->steps = (int64_t)growth->leads.all.count;
        site->period = steps_period(times, &growth->leads);
        if (growth->entry.type != NONE)
            site->place = place_work(keeper, growth);
    }
}

static struct slow_step describe_step(const struct bookkeeper *keeper,
                                      const struct step_times *times, uint32_t step, int64_t site)
{
    return (struct slow_step){step + 1,
                              keeper->iterations->starts.items[step] -
                                  keeper->attribution->timeline->trace->facts.origin,
                              times->lengths[step], step_extra(times, step), site};
}

COMPARE(slowest_first, struct slow_step)
{
    ORDER_BY(b->extra_ns, a->extra_ns);
    ORDER_BY(a->step, b->step);
    return 0;
}

/* Each site's slowest step, and the slowest of the others. */
static void list_steps(const struct growths *growths, const struct bookkeeper *keeper,
                       const struct step_times *times, struct slow_steps *slow)
{
    for (size_t pass = 0; pass < 2; pass++) {
        size_t first = slow->slowest.count;
        for (size_t row = 0; row < growths->all.count; row++) {
            const struct growth *growth = &growths->all.items[row];
            bool is_listed = row < slow->sites.all.count;
            ARRAY_EACH (step, &growth->leads.all)
                if ((is_listed && *step == growth->slowest) == (pass == 0))
                    *ARRAY_PUSH(&slow->slowest) =
                        describe_step(keeper, times, *step, is_listed ? (int64_t)row : -1);
        }
        keep_first(&slow->slowest.raw, sizeof(struct slow_step), first, MOST_LISTED - first,
                   slowest_first);
    }
    ARRAY_SORT(&slow->slowest, slowest_first, NULL);
}

static void fill_typical(struct ledger *ledger, const struct bookkeeper *keeper,
                         const struct step_times *times, size_t first, size_t end)
{
    CLEANUP(array_deinit) struct step_list typical = {0};
    steps_choose_typical(times, first, end, &typical);
    ledger_fill(ledger, keeper, typical.all.items, typical.all.count);
}

static void explain_slow_steps(const struct bookkeeper *keeper, const struct step_times *times,
                               struct slow_steps *slow)
{
    CLEANUP(array_deinit) struct step_list steps = {0};
    for (uint32_t step = 0; step < times->count; step++)
        if (step_extra(times, step))
            *ARRAY_PUSH(&steps.all) = step;
    if (!steps.all.count)
        return;
    CLEANUP(table_deinit) struct ledger usual = {0};
    CLEANUP(growths_deinit) struct growths growths = {0};
    fill_typical(&usual, keeper, times, 0, times->count);
    ARRAY_EACH (step, &steps.all) {
        CLEANUP(table_deinit) struct ledger ledger = {0};
        ledger_fill(&ledger, keeper, step, 1);
        int64_t extra = step_extra(times, *step);
        uint32_t chief = add_contrast(&growths, &ledger, &usual, extra);
        slow->extra_ns += extra;
        if (chief == NONE)
            continue;
        struct growth *growth = &growths.all.items[chief];
        if (!growth->leads.all.count || extra > step_extra(times, growth->slowest))
            growth->slowest = *step;
        *ARRAY_PUSH(&growth->leads.all) = *step;
    }
    slow->count = (int64_t)steps.all.count;
    slow->period = steps_period(times, &steps);
    list_sites(&growths, keeper, times, slow->extra_ns, &slow->sites);
    list_steps(&growths, keeper, times, slow);
    /* A few stray slow steps do not hide the period of those that matter. */
    const struct slow_site *first = slow->sites.all.items;
    if (slow->period.steps < 0 && first && first->extra_ns > slow->extra_ns / 3 * 2)
        slow->period = first->period;
}

static void explain_drift(const struct bookkeeper *keeper, const struct step_times *times,
                          struct drift *drift)
{
    *drift = times->drift;
    if (drift->last_ns <= drift->first_ns)
        return;
    CLEANUP(table_deinit) struct ledger first = {0};
    CLEANUP(table_deinit) struct ledger last = {0};
    CLEANUP(growths_deinit) struct growths growths = {0};
    fill_typical(&first, keeper, times, 0, drift_steps(times));
    fill_typical(&last, keeper, times, times->count - drift_steps(times), times->count);
    add_contrast(&growths, &last, &first, drift->last_ns - drift->first_ns);
    list_sites(&growths, keeper, times, drift->last_ns - drift->first_ns, &drift->sites);
}

void slow_steps_report(struct attribution *attribution, const struct iterations *iterations,
                       struct device_result *device, struct names *names)
{
    const struct timeline *timeline = attribution->timeline;
    CLEANUP(step_times_deinit) struct step_times times;
    step_times_init(&times, timeline, iterations);
    OWNED const char **type_names = allocate(timeline->trace->types.count, sizeof *type_names);
    const struct bookkeeper keeper = {attribution, iterations, names, type_names};
    explain_slow_steps(&keeper, &times, &device->slow_steps);
    explain_drift(&keeper, &times, &device->drift);
}
