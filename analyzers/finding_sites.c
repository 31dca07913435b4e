#include "finding_sites.h"

enum { MOST_SITES = 10 };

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

static void list_sites(const struct tally *tally, bool steady_only, struct finding *finding,
                       struct names *names)
{
    const struct trace *trace = tally->timeline->trace;
    CLEANUP(table_deinit) TABLE(struct site_result) sites = {0};
    CLEANUP(table_deinit) TABLE(struct api_cost) apis = {0};
    ARRAY_EACH (usage, &tally->usages) {
        int64_t cost = usage->cost[finding->fix];
        if ((!cost && !(usage->key.marks & FIX_BIT(finding->fix))) ||
            !usage_in_scope(usage, steady_only))
            continue;
        struct enclosing ranges = {usage->key.range, usage->key.library_range, 0};
        struct site_result key = {
            .device = finding->device,
            .api = "",
            .place = place_of(tally->timeline->host, usage->key.site, ranges, names)};
        struct site_result *site =
            table_row(&sites.table, sizeof key, &key, offsetof(struct site_result, count));
        site->count += usage->count;
        site->idle_ns += cost;
        site->total_ns += usage->total;
        if (usage->key.api != NONE) {
            const char *name = names_keep(names, trace_api_name(trace, usage->key.api));
            struct api_cost *api = TABLE_ROW(&apis, &name);
            *api = (struct api_cost){name, api->cost + cost, api->total + usage->total};
        }
    }
    ARRAY_SORT(&sites, compare_site_results, NULL);
    ARRAY_EACH (site, &sites)
        if (finding->sites.count < MOST_SITES && place_compare(&site->place, &nowhere) != 0 &&
            (site->idle_ns || !sites.items[0].idle_ns))
            *ARRAY_PUSH(&finding->sites) = *site;
    ARRAY_SORT(&apis, compare_api_costs, NULL);
    ARRAY_EACH (api, &apis)
        if (api == apis.items || api->cost * 50 >= apis.items[0].cost)
            *ARRAY_PUSH(&finding->apis) = api->name;
}

/* The call on another thread that at least half of the fix's idle time was spent waiting for. */
static const char *find_waited_on(const struct tally *tally, enum fix fix, bool steady_only,
                                  int64_t idle, struct names *names)
{
    const struct trace *trace = tally->timeline->trace;
    OWNED int64_t *by_api = allocate(trace->apis.count, sizeof *by_api);
    ARRAY_EACH (waited, &tally->waited)
        if (waited->key.fix == fix && (!steady_only || waited->key.steady) &&
            (by_api[waited->key.api] += waited->idle) * 2 > idle)
            return names_keep(names, trace_api_name(trace, waited->key.api));
    return "";
}

void finding_locate(const struct tally *tally, bool steady_only, int64_t idle,
                    struct finding *finding, struct names *names)
{
    finding->waited_on = find_waited_on(tally, finding->fix, steady_only, idle, names);
    list_sites(tally, steady_only, finding, names);
}
