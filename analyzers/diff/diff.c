#include "diff.h"

#include <inttypes.h>
#include <math.h>

#include "analyzers/compare/site_match.h"
#include "outcome.h"

/*
 * With fewer than three runs a side the spread is unknown. Identical runs have differed by half in
 * host-side times, and by a few percent in kernel times; less than that is taken for noise.
 */
#define HOST_NOISE 0.5
#define DEVICE_NOISE 0.1
#define USUAL_NOISE (HOST_NOISE / 2)
/* A count of n samples varies by its square root. */
#define SAMPLING_SIGMAS 3

struct series {
    struct {
        const char *name;
        uint64_t section;
    } key;
    const char *label;
    bool counted;
    int64_t grain; /* the time that a sample stands for, where it comes from samples */
    int64_t *times, *counts, *bytes; /* by run, the earlier side first; counts in thousandths */
};

struct differ {
    struct comparison *comparison;
    TABLE(struct series) all;
    size_t run, run_count;
    const struct result *result;
    bool with_job;          /* every run is one */
    bool with_host;         /* every run has samples, or next to no host time */
    struct site_sums known; /* each site of the runs so far, as it first was; no key finds them */
};

static struct series *add(struct differ *differ, enum section section, const char *name,
                          int64_t device, int64_t time, int64_t count)
{
    struct series key = {.key = {names_keep(&differ->comparison->names, name), section}};
    struct series *series = TABLE_ROW(&differ->all, &key.key);
    if (!series->times) {
        series->times = allocate(3 * differ->run_count, sizeof(int64_t));
        series->counts = series->times + differ->run_count;
        series->bytes = series->counts + differ->run_count;
        series->label = series->key.name;
    }
    int64_t divisor = differ->comparison->per_iteration && device >= 0
                          ? differ->result->devices.items[device].iterations.count
                          : 1;
    series->counted = count >= 0;
    series->times[differ->run] += time / divisor;
    series->counts[differ->run] += max64(count, 0) * 1000 / divisor;
    return series;
}

static void add_site(struct differ *differ, const struct site_result *site,
                     const struct site_sum *sum)
{
    TEXT(name);
    text_format(&name, "%" PRIu32, sum->earlier);
    struct series *series = add(differ, SECTION_SITES, name.data, site->device, site->idle_ns,
                                site->count - site->repeats);
    text_clear(&name);
    culprit_describe(&name, &(struct culprit){site->api, sum->place, false});
    series->label = names_keep(&differ->comparison->names, name.data);
}

static void add_sites(struct differ *differ)
{
    const struct result *result = differ->result;
    CLEANUP(site_sums_deinit)
    struct site_sums now = {differ->known.by_own_line};
    OWNED uint32_t *rows = allocate(result_site_count(result), sizeof *rows);
    for (size_t i = 0; i < result_site_count(result); i++)
        rows[i] = site_sums_add(&now, &result->devices.items[result_site(result, i)->device],
                                result_site(result, i));
    ARRAY_EACH (device, &result->devices)
        site_sums_add_kernels(&now, device);
    sites_match(&differ->known, &now);
    ARRAY_EACH (site, &now.all)
        if (site->earlier == NONE) {
            site->earlier = (uint32_t)differ->known.all.count;
            *ARRAY_PUSH(&differ->known.all) = *site;
        }
    for (size_t i = 0; i < result_site_count(result); i++)
        if (place_compare(&result_site(result, i)->place, &nowhere) != 0)
            add_site(differ, result_site(result, i), &now.all.items[rows[i]]);
}

/* Lines move with every edit, so host code goes by its function. */
static void add_host_site(struct differ *differ, const struct host_site *site)
{
    struct source_line line = site->place.own.function[0]
                                  ? site->place.own
                                  : (struct source_line){site->place.file, 0, site->place.function};
    TEXT(name);
    text_format(&name, "%s: %s", state_names[site->state],
                line.function[0] ? line.function : "no stack");
    if (line.file[0])
        text_format(&name, " in %s", base_name(line.file));
    if (site->place.package[0] && site->place.own.function[0])
        text_format(&name, " > %s", site->place.package);
    struct series *series = add(differ, SECTION_HOST, name.data, site->device, site->idle_ns, -1);
    int64_t iterations = differ->comparison->per_iteration
                             ? differ->result->devices.items[site->device].iterations.count
                             : 1;
    if (site->state == STATE_RUNNING)
        series->grain = max64(series->grain, site->idle_ns / site->samples / iterations);
}

static bool have_host_code(const struct runs *runs)
{
    ARRAY_EACH (run, &runs->all) {
        int64_t unnamed = 0, window = 0;
        ARRAY_EACH (device, &run->result.devices) {
            unnamed += device->causes[CAUSE_HOST];
            window += device->window_ns;
        }
        if (run->result.host_sites.count == 0 && unnamed > window / 100)
            return false;
    }
    return true;
}

static bool are_jobs(const struct runs *runs)
{
    ARRAY_EACH (run, &runs->all)
        if (!run->result.job.collectives || !run->result.job.steps)
            return false;
    return true;
}

enum { JOB_ROWS = 3 };

/* The other totals are sums over the ranks, with start-up in them. */
static void add_job(struct differ *differ, const struct job_result *job)
{
    int64_t rank_steps = job->steps * max64(1, job->ranks - (int64_t)job->missing_ranks.count);
    add(differ, SECTION_TOTALS, "the job's step", -1, job->step_ns, -1);
    add(differ, SECTION_TOTALS, "waiting for ranks, a step", -1, job->exposed_wait_ns / rank_steps,
        -1);
    add(differ, SECTION_TOTALS, "transfer, a step", -1, job->exposed_transfer_ns / rank_steps, -1);
}

static void add_run(struct differ *differ, const struct result *result)
{
    differ->result = result;
    if (differ->with_job)
        add_job(differ, &result->job);
    else if (differ->comparison->step.time[0])
        add(differ, SECTION_TOTALS, "a step, as traced", -1, step_of(result, true), -1);
    for (int64_t i = 0; i < (int64_t)result->devices.count; i++) {
        const struct device_result *device = &result->devices.items[i];
        const struct iteration_summary *steps = &device->iterations;
        bool of_steps = differ->comparison->per_iteration;
        int64_t length = of_steps ? steps->span_ns + steps->outside_ns : device->window_ns,
                idle = of_steps ? steps->idle_ns + steps->outside_ns : device->idle_ns;
        add(differ, SECTION_TOTALS, "window", i, length, -1);
        add(differ, SECTION_TOTALS, "idle", i, idle, -1);
        add(differ, SECTION_TOTALS, "busy", i, length - idle, -1);
        for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
            add(differ, SECTION_CAUSES, cause_names[cause], i,
                of_steps ? steps->causes[cause] * steps->count : device->causes[cause], -1);
    }
    ARRAY_EACH (call, &result->calls)
        add(differ, SECTION_CALLS, call->api, call->device, call->idle_ns,
            call->count - call->repeats);
    add_sites(differ);
    ARRAY_EACH (site, &result->host_sites)
        if (differ->with_host && site->samples > 0 && site->device >= 0)
            add_host_site(differ, site);
    ARRAY_EACH (work, &result->work)
        add(differ, strcmp(work->kind, "kernel") == 0 ? SECTION_KERNELS : SECTION_TRANSFERS,
            work->name, work->device, work->total_ns, work->count)
            ->bytes[differ->run] += work->bytes;
    differ->run++;
}

static struct compared compare(const struct comparison *comparison, const struct series *series,
                               int64_t window)
{
    struct compared row = {.section = (enum section)series->key.section,
                           .name = series->label,
                           .counted = series->counted};
    struct spread times[2];
    for (size_t side = 0, first = 0; side < 2; first += comparison->runs[side++]) {
        times[side] = spread_of(series->times + first, comparison->runs[side]);
        row.time[side] = times[side].median;
        row.count[side] =
            (double)spread_of(series->counts + first, comparison->runs[side]).median / 1000;
        row.bytes[side] = spread_of(series->bytes + first, comparison->runs[side]).median;
    }
    int64_t change = llabs(row.time[1] - row.time[0]);
    bool on_device = row.section >= SECTION_KERNELS || strcmp(row.name, "busy") == 0;
    bool measured = comparison->runs[0] >= 3 && comparison->runs[1] >= 3;
    double larger = (double)max64(row.time[0], row.time[1]);
    double noise = larger * (on_device ? DEVICE_NOISE : HOST_NOISE);
    bool may_stand_out = spreads_differ(times[0], times[1]) && change * 100 > window &&
                         (double)change > SAMPLING_SIGMAS * sqrt(larger * (double)series->grain) &&
                         (double)change > noise / 4;
    bool stands_out = may_stand_out && (measured || (double)change > noise);
    /* A call at the window's very edge may fall on either side of it. */
    bool recounted = fabs(row.count[1] - row.count[0]) >
                     (comparison->per_iteration ? 0.1 : row.section < SECTION_KERNELS) +
                         0.02 * row.count[0] * comparison->per_iteration;
    row.within_noise = !stands_out && !recounted;
    row.too_few_runs = row.within_noise && may_stand_out;
    return row;
}

COMPARE(largest_change_first, struct compared)
{
    ORDER_BY(a->section, b->section);
    if (a->section == SECTION_TOTALS)
        return 0;
    ORDER_BY(llabs(b->time[1] - b->time[0]), llabs(a->time[1] - a->time[0]));
    ORDER_BY(fabs(b->count[1] - b->count[0]), fabs(a->count[1] - a->count[0]));
    return strcmp(a->name, b->name);
}

/* Totals are plainer, and will do unless one side simply ran more of the same iterations. */
static bool needs_scaling(const struct runs *before, const struct runs *after)
{
    const struct result *a = &before->all.items[0].result, *b = &after->all.items[0].result;
    if (!a->devices.count || !b->devices.count || !runs_iterate(before) || !runs_iterate(after))
        return false;
    const struct iteration_summary *first = &a->devices.items[0].iterations,
                                   *second = &b->devices.items[0].iterations;
    bool same_unit = (first->range[0] && strcmp(first->range, second->range) == 0) ||
                     first->operations == second->operations;
    return same_unit &&
           llabs(a->devices.items[0].operations - b->devices.items[0].operations) * 10 >
               a->devices.items[0].operations &&
           llabs(first->count - second->count) * 10 > first->count;
}

/* A call by a library's thread has no line in the rows, so a new line that waits for one is noted.
 */
static void note_waiting_lines(const struct program_run *before, const struct program_run *after,
                               struct comparison *comparison)
{
    if (!before->sides.all.count || !after->sides.all.count || !before->result.host_sites.count)
        return;
    CLEANUP(site_sums_deinit) struct site_sums earlier = {true};
    CLEANUP(site_sums_deinit) struct site_sums now = {true};
    site_sums_add_hints(&earlier, &before->sides.all.items->wait_sites);
    site_sums_add_hints(&now, &after->sides.all.items->wait_sites);
    sites_match(&earlier, &now);
    ARRAY_EACH (wait, &now.all)
        if (wait->earlier == NONE) {
            TEXT(place);
            place_describe(&place, &wait->place);
            *ARRAY_PUSH(&comparison->notes) = names_format(
                &comparison->names, "new: %s, which waits while a library's thread makes the call",
                text_string(&place));
        }
}

void diff_runs(const struct runs *before, const struct runs *after, struct comparison *comparison)
{
    const struct runs *sides[] = {before, after};
    struct differ differ = {.comparison = comparison,
                            .run_count = before->all.count + after->all.count,
                            .with_job = are_jobs(before) && are_jobs(after),
                            .with_host = have_host_code(before) && have_host_code(after),
                            .known = {runs_have_stacks(before) && runs_have_stacks(after)}};
    comparison->per_iteration = needs_scaling(before, after);
    compare_outcomes(before, after, comparison);
    for (size_t side = 0; side < 2; side++) {
        comparison->sides[side] = names_keep(&comparison->names, sides[side]->all.items[0].name);
        comparison->runs[side] = sides[side]->all.count;
        ARRAY_EACH (run, &sides[side]->all) {
            add_run(&differ, &run->result);
            bool is_trimmed = false;
            ARRAY_EACH (device, &run->result.devices)
                is_trimmed |= device->like >= 0;
            if (is_trimmed)
                *ARRAY_PUSH(&comparison->notes) =
                    names_format(&comparison->names,
                                 "%s: it has the calls and kernels of only a few ranks, which "
                                 "stand for those like them",
                                 run->name);
            if (result_doubt(&run->result))
                *ARRAY_PUSH(&comparison->notes) = names_format(
                    &comparison->names, "%s: %s", run->name, result_doubt(&run->result));
        }
    }
    note_waiting_lines(before->all.items, after->all.items, comparison);
    size_t step_rows = differ.with_job ? JOB_ROWS : comparison->step.time[0] != 0;
    int64_t step = step_rows ? differ.all.items[0].times[0] : 0,
            window = differ.all.count ? differ.all.items[step_rows].times[0] : 0;
    ARRAY_EACH (series, &differ.all) {
        struct compared row =
            compare(comparison, series, series < differ.all.items + step_rows ? step : window);
        comparison->step.within_noise |=
            series == differ.all.items && step_rows && row.within_noise && !row.too_few_runs &&
            llabs(comparison->step.time[1] - comparison->step.time[0]) <=
                max64(llabs(row.time[1] - row.time[0]), comparison->step.time[0] / 8);
        if (row.section == SECTION_TOTALS || row.time[0] || row.time[1] ||
            row.count[0] != row.count[1])
            *ARRAY_PUSH(&comparison->rows) = row;
        comparison->too_few_runs |= row.section == SECTION_TOTALS && row.too_few_runs &&
                                    (double)llabs(row.time[1] - row.time[0]) >
                                        (double)max64(row.time[0], row.time[1]) * USUAL_NOISE;
        release(series->times);
    }
    table_deinit(&differ.all);
    site_sums_deinit(&differ.known);
    ARRAY_SORT(&comparison->rows, largest_change_first, NULL);
}
