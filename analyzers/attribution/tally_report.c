/* tally_report: a tally's sums, by name. */
#include "src/base/sort.h"
#include "tally.h"

/* Keeps a saved report small enough to commit. Calls are never left out. */
enum { MOST_RANGES = 50, MOST_HOST_ROWS = 20, MOST_SITES = 500 };

struct place place_of(const struct host_index *host, uint32_t site, struct enclosing ranges,
                      struct names *names)
{
    const struct trace *trace = host->trace;
    const struct site *found = &trace->sites.items[site];
    return (struct place){names_keep(names, trace_name(trace, found->file)),
                          found->line,
                          names_keep(names, trace_name(trace, found->function)),
                          names_keep(names, trace_name(trace, found->module)),
                          names_keep(names, found->via
                                                ? trace_name(trace, found->via)
                                                : range_label(&host->ranges, ranges.library)),
                          names_keep(names, range_label(&host->ranges, ranges.own))};
}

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

COMPARE(compare_sites, struct site_result)
{
    ORDER_BY(b->count, a->count);
    ORDER_BY(place_compare(&a->place, &b->place), 0);
    return strcmp(a->api, b->api);
}

/* The sites of the calls that the gate watches. Pointers into one pool can serve as a key. */
static void report_sites(const struct tally *tally, int64_t device, struct result *result)
{
    const struct trace *trace = tally->timeline->trace;
    CLEANUP(table_deinit) TABLE(struct site_result) sites = {0};
    ARRAY_EACH (usage, &tally->usages) {
        if (!(usage->count + usage->measured_count) ||
            !call_is_watched(trace->apis.items[usage->key.api].kind))
            continue;
        struct enclosing ranges = {usage->key.range, usage->key.library_range, 0};
        struct site_result key = {
            .device = device,
            .api = api_name(trace, usage->key.api, result),
            .place = place_of(tally->timeline->host, usage->key.site, ranges, &result->names)};
        struct site_result *site =
            table_row(&sites.table, sizeof key, &key, offsetof(struct site_result, count));
        site->count += usage->count;
        site->idle_ns += usage->idle;
        site->total_ns += usage->total;
        site->per_iteration += (double)usage->measured_count;
    }
    ARRAY_SORT(&sites, compare_sites, NULL);
    for (size_t i = 0; i < sites.count && i < MOST_SITES; i++) {
        sites.items[i].per_iteration = per_iteration(tally, sites.items[i].per_iteration);
        *ARRAY_PUSH(&result->sites) = sites.items[i];
    }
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

void tally_report(const struct tally *tally, int64_t device, struct result *result)
{
    report_calls(tally, device, result);
    report_sites(tally, device, result);
    report_ranges(tally, device, result);
    report_host_code(tally, device, result);
}
