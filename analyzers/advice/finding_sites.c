#include "finding_sites.h"

#include <math.h>

#include "analyzers/fixes/fix.h"
#include "site_costs.h"

enum {
    MOST_SITES = 10,      /* we judge that nobody edits more lines before measuring again */
    LEAST_NAMED_PART = 5, /* sites that hold under one part in this many would mislead */
    /* A call or site that costs this many times less than the costliest is noise beside it. */
    SLIGHT_FACTOR = 100 / LEAST_PERCENT,
};

struct api_cost {
    const char *name;
    int64_t cost, total;
};

COMPARE(compare_api_costs, struct api_cost)
{
    ORDER_BY(b->cost, a->cost);
    ORDER_BY(b->total, a->total);
    return strcmp(a->name, b->name);
}

static void list_apis(const struct trial *trial, struct finding *finding, struct names *names)
{
    CLEANUP(table_deinit) TABLE(struct api_cost) apis = {0};
    ARRAY_EACH (charge, &trial->charges.all) {
        const char *name = names_keep(names, trace_api_name(trial->model->trace, charge->key.api));
        struct api_cost *api = TABLE_ROW(&apis, &name);
        *api = (struct api_cost){name, api->cost + charge_at_stake(charge, trial),
                                 api->total + charge->total};
    }
    ARRAY_SORT(&apis, compare_api_costs, NULL);
    ARRAY_EACH (api, &apis)
        if (api == apis.items || api->cost * SLIGHT_FACTOR >= apis.items[0].cost)
            *ARRAY_PUSH(&finding->apis) = api->name;
}

/* A wait that costs nothing now would take over from those that go, so its line is needed too. */
static bool is_needed(const struct trial *trial, const struct site_result *site)
{
    return (trial->fix->concerns & ABOUT_DRAINS) && trial_steps(trial) &&
           is_regular(site->count, trial_steps(trial));
}

/* Returns whether they hold most of its idle time. */
static bool list_sites(const struct trial *trial, const struct trial *after,
                       struct finding *finding, struct names *names)
{
    CLEANUP(site_costs_deinit) struct site_costs costs;
    site_costs_init(&costs, trial, after, finding->device, names);
    bool would_mislead = trial->fix->weight < BY_CAPTURE && !after &&
                         costs.named < trial->cost.total / LEAST_NAMED_PART;
    ARRAY_EACH (site, &costs.sites) {
        if (would_mislead || finding->sites.count == MOST_SITES ||
            !(site->saving_ns || site == costs.sites.items || is_needed(trial, site)))
            continue;
        *ARRAY_PUSH(&finding->sites) = *site;
        site->callers.raw = (struct array){0};
    }
    ARRAY_EACH (site, &finding->sites)
        site->saving_ns =
            (int64_t)(share_of(site->saving_ns, costs.all) * (double)TOLD_SAVING(finding));
    return is_most_of(costs.named, trial->cost.total);
}

/* The call on another thread that most of the fix's idle time was spent waiting for. */
static const char *find_waited_on(const struct trial *trial, struct names *names)
{
    const struct trace *trace = trial->model->trace;
    OWNED int64_t *by_api = allocate(trace->apis.count, sizeof *by_api);
    ARRAY_EACH (wait, &trial->fix_costs->waits)
        if (wait->key.fix == trial->change && (trial->scope->parts >> wait->key.steady & 1) &&
            is_most_of(by_api[wait->key.api] += wait->idle, trial->cost.total))
            return names_keep(names, trace_api_name(trace, wait->key.api));
    return "";
}

static bool names_a_line(const struct finding *finding)
{
    return finding->sites.count && place_line(&finding->sites.items[0].place).file[0];
}

/* For the GIL, the line to edit is its holder's. */
static void list_sampled_sites(const struct trial *trial, struct finding *finding,
                               struct names *names)
{
    CLEANUP(array_deinit) struct host_sites sites = {0};
    struct share_filter filter = fix_costs_filter(trial->change, trial->scope->parts);
    filter.by_holder = filter.bottlenecks == BOTTLENECK(GIL);
    host_sites_gather(&trial->fix_costs->profile, filter, finding->device, names, &sites);
    if (filter.by_holder && sites.all.count == 0) {
        filter.by_holder = false;
        host_sites_gather(&trial->fix_costs->profile, filter, finding->device, names, &sites);
    }
    if (finding->sites.count &&
        !(sites.all.count && place_line(&sites.all.items[0].place).function[0]))
        return;
    int64_t named = 0;
    ARRAY_EACH (site, &sites.all)
        named += place_compare(&site->place, &nowhere) != 0 ? site->idle_ns : 0;
    if (named < trial->cost.total / LEAST_NAMED_PART)
        return;
    ARRAY_EACH (site, &finding->sites)
        array_deinit(&site->callers);
    finding->sites.count = 0;
    ARRAY_EACH (site, &sites.all)
        if (finding->sites.count < MOST_SITES &&
            site->idle_ns >= sites.all.items[0].idle_ns / SLIGHT_FACTOR &&
            place_compare(&site->place, &nowhere) != 0)
            *ARRAY_PUSH(&finding->sites) = (struct site_result){
                finding->device,
                "",
                site->place,
                site->samples,
                site->idle_ns,
                site->idle_ns,
                .saving_ns = (int64_t)(share_of(site->idle_ns, max64(named, trial->cost.total)) *
                                       (double)TOLD_SAVING(finding)),
                .state = site->samples ? state_names[site->state] : ""};
}

/* By whole calls a step, so that one at the loop's edge does not change the order. */
COMPARE(compare_blockers, struct site_result)
{
    ORDER_BY((int64_t)(b->per_iteration + 0.5), (int64_t)(a->per_iteration + 0.5));
    return place_compare(&a->place, &b->place);
}

/* Those that come regularly. */
static void list_blockers(const struct trial *trial, struct finding *finding, struct names *names)
{
    const struct iterations *iterations = trial->model->iterations;
    if (trial->loop != iterations->main_phase || !iterations->measured)
        return;
    CLEANUP(table_deinit) TABLE(struct site_result) sites = {0};
    ARRAY_EACH (blocker, &trial->proposal->blockers) {
        struct enclosing ranges = {blocker->key.range, blocker->key.library_range, 0};
        struct site_result key = {
            .api = "",
            .place = place_of(trial->model->timeline->host, blocker->key.site, ranges, names)};
        struct site_result *site =
            table_row(&sites.table, sizeof key, &key, offsetof(struct site_result, count));
        site->count += blocker->count;
        site->per_iteration = (double)site->count / (double)iterations->measured;
    }
    ARRAY_SORT(&sites, compare_blockers, NULL);
    ARRAY_EACH (site, &sites)
        if (finding->blockers.count < MOST_SITES &&
            is_regular(site->count, (int64_t)iterations->measured) &&
            (site->place.function[0] || site->place.via[0] || site->place.file[0]))
            *ARRAY_PUSH(&finding->blockers) = *site;
}

static void find_behind(const struct trial *trial, const struct place *place, struct behind *behind,
                        struct names *names)
{
    const struct host_profile *profile = &trial->fix_costs->profile;
    struct waits waits;
    behind_gather_waits(profile, fix_costs_filter(trial->change, trial->scope->parts), place,
                        &waits);
    if (intervals_length(&waits.times) >= trial->cost.total / LEAST_NAMED_PART / 2)
        behind_init(behind, profile->host->crews, &waits, names);
    intervals_deinit(&waits.times);
}

static void list_behind(const struct trial *trial, const struct finding *finding,
                        struct site_result *site, struct names *names)
{
    CLEANUP(behind_deinit) struct behind behind = {0};
    find_behind(trial, &site->place, &behind, names);
    ARRAY_EACH (line, &behind.lines)
        if (site->behind.count < MOST_SITES && line->site.idle_ns > behind.work / SLIGHT_FACTOR)
            *ARRAY_PUSH(&site->behind) = (struct behind_result){
                line->site.place, line->site.state,
                round(1000 * share_of(line->site.idle_ns, behind.work)) / 1000,
                min64(line->pace, finding->saving_ns)};
}

void finding_locate(const struct trial *trial, const struct trial *after, struct finding *finding,
                    struct behind *behind, struct names *names)
{
    finding->waited_on = find_waited_on(trial, names);
    /* Where only a few launches have stacks, those are no fair sample. */
    bool is_placed = list_sites(trial, after && after->fix == trial->fix->includes ? after : NULL,
                                finding, names) &&
                     names_a_line(finding);
    list_apis(trial, finding, names);
    list_blockers(trial, finding, names);
    if ((trial->fix->concerns & ABOUT_BOTTLENECK) || (trial->fix->is_launch_bound && !is_placed))
        list_sampled_sites(trial, finding, names);
    if (!(trial->fix->concerns & ABOUT_HOST_WORK) || !trial->fix_costs->profile.waits.count)
        return;
    find_behind(trial, NULL, behind, names);
    ARRAY_EACH (site, &finding->sites)
        if (is_among(site->state, "lock|io"))
            list_behind(trial, finding, site, names);
}
