/* tally_report: a tally's sums, by name. */
#include "src/base/sort.h"
#include "tally.h"

/* Keeps a saved report small enough to commit. Calls are never left out. */
enum { MOST_RANGES = 50, MOST_HOST_ROWS = 20, MOST_SITES = 500, MOST_STACKS = 32 };

static const char *api_name(const struct trace *trace, uint32_t api, struct result *result)
{
    return api == NONE ? "" : names_keep(&result->names, trace_api_name(trace, api));
}

static double per_iteration(const struct tally *tally, double count)
{
    return tally->iterations->measured ? count / (double)tally->iterations->measured : 0;
}

static void report_calls(const struct tally *tally, int64_t device, struct result *result)
{
    const struct trace *trace = tally->timeline->trace;
    OWNED struct call_result *calls = allocate(trace->apis.count, sizeof *calls);
    ARRAY_EACH (usage, &tally->usages) {
        struct call_result *call = &calls[usage->key.api];
        call->count += usage->count;
        call->idle_ns += usage->idle;
        call->total_ns += usage->total;
        call->busy_ns += usage->busy;
        call->drains += usage->drains;
        call->exposed_ns += usage->exposed;
        call->per_iteration += (double)usage->measured_count;
    }
    for (uint32_t api = 0; api < trace->apis.count; api++)
        if (calls[api].count || calls[api].idle_ns || calls[api].per_iteration > 0) {
            calls[api].device = device;
            calls[api].api = api_name(trace, api, result);
            calls[api].per_iteration = per_iteration(tally, calls[api].per_iteration);
            *ARRAY_PUSH(&result->calls) = calls[api];
        }
}

/* The calls of one site that share a stack. */
struct way {
    uint32_t site, stack; /* the key; `site` is a row among the sites */
    int64_t count, measured_count;
};

struct site_list {
    const struct trace *trace;
    TABLE(struct site_result) sites;
    TABLE(struct way) ways;
};

static int compare_sites(const void *left, const void *right, const void *context)
{
    const struct site_list *list = context;
    const struct site_result *a = &list->sites.items[*(const uint32_t *)left],
                             *b = &list->sites.items[*(const uint32_t *)right];
    ORDER_BY(b->count, a->count);
    ORDER_BY(place_compare(&a->place, &b->place), 0);
    return strcmp(a->api, b->api);
}

static int compare_ways(const void *left, const void *right, const void *context)
{
    const struct way *a = left, *b = right;
    if (a->site != b->site)
        return compare_sites(&a->site, &b->site, context);
    ORDER_BY(b->count, a->count);
    return compare_stacks(((const struct site_list *)context)->trace, a->stack, b->stack);
}

/* The sites of the calls that the gate watches. Pointers into one pool can serve as a key. */
static void gather_sites(const struct tally *tally, int64_t device, struct site_list *list,
                         struct result *result)
{
    const struct trace *trace = list->trace;
    ARRAY_EACH (usage, &tally->usages) {
        if (!(usage->count + usage->measured_count) ||
            !call_is_watched(trace->apis.items[usage->key.api].kind))
            continue;
        struct enclosing ranges = {usage->key.range, usage->key.library_range, 0};
        struct site_result key = {
            .device = device,
            .api = api_name(trace, usage->key.api, result),
            .place = place_of(tally->timeline->host, usage->key.site, ranges, &result->names)};
        const uint32_t way_key[] = {
            table_intern(&list->sites.table, sizeof key, &key, offsetof(struct site_result, count)),
            trace->sites.items[usage->key.site].stack};
        struct site_result *site = &list->sites.items[way_key[0]];
        site->count += usage->count;
        site->idle_ns += usage->idle;
        site->total_ns += usage->total;
        site->per_iteration += (double)usage->measured_count;
        struct way *way = TABLE_ROW(&list->ways, &way_key);
        way->count += usage->count;
        way->measured_count += usage->measured_count;
    }
}

static void report_sites(const struct tally *tally, bool all, int64_t device, struct result *result)
{
    struct site_list list = {tally->timeline->trace};
    CLEANUP(table_deinit) struct frame_numbers numbers = {0};
    gather_sites(tally, device, &list, result);
    ARRAY_SORT(&list.ways, compare_ways, &list);
    size_t count = 0;
    ARRAY_EACH (way, &list.ways) {
        if (way == list.ways.items || way[-1].site != way->site) {
            if (count++ == MOST_SITES && !all)
                break;
            struct site_result *site = &list.sites.items[way->site];
            site->per_iteration = per_iteration(tally, site->per_iteration);
            *ARRAY_PUSH(&result->sites) = *site;
        }
        if (!way->stack || (ARRAY_LAST(&result->sites)->stacks.count == MOST_STACKS && !all))
            continue;
        struct stack_result *stack = ARRAY_PUSH(&ARRAY_LAST(&result->sites)->stacks);
        stack->count = way->count;
        stack->per_iteration = per_iteration(tally, (double)way->measured_count);
        stack_report(list.trace, way->stack, &numbers, stack, result);
    }
    table_deinit(&list.sites);
    table_deinit(&list.ways);
}

static void report_ranges(const struct tally *tally, int64_t device, struct result *result)
{
    const struct range_index *index = &tally->timeline->host->ranges;
    size_t first = result->ranges.count;
    for (uint32_t label = 1; label < names_count(&index->labels); label++)
        if (tally->range_idle[label])
            *ARRAY_PUSH(&result->ranges) =
                (struct range_result){device, names_keep(&result->names, range_label(index, label)),
                                      tally->range_idle[label]};
    keep_first(&result->ranges.raw, sizeof(struct range_result), first, MOST_RANGES,
               compare_range_results);
}

static void report_host_code(const struct tally *tally, int64_t device, struct result *result)
{
    const struct trace *trace = tally->timeline->trace;
    size_t first = result->host_code.count;
    ARRAY_EACH (host, &tally->host_code)
        *ARRAY_PUSH(&result->host_code) = (struct host_result){
            device,
            api_name(trace, host->key.after, result),
            api_name(trace, host->key.before, result),
            names_keep(&result->names,
                       range_label(&tally->timeline->host->ranges, host->key.range)),
            api_name(trace, host->key.waited_on, result),
            host->count,
            host->idle};
    keep_first(&result->host_code.raw, sizeof(struct host_result), first, MOST_HOST_ROWS,
               compare_host_results);
}

void tally_report(const struct tally *tally, bool with_all_sites, int64_t device,
                  struct result *result)
{
    report_calls(tally, device, result);
    report_sites(tally, with_all_sites, device, result);
    report_ranges(tally, device, result);
    report_host_code(tally, device, result);
}
