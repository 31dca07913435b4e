/* result_order. Ties go by name, so that the same content always gives the same report. */
#include "fields.h"
#include "rank_log.h"
#include "src/base/sort.h"

#define ORDER_BY_TEXT(a, b) ORDER_BY(strcmp(a, b), 0)

int place_compare(const struct place *a, const struct place *b)
{
    ORDER_BY_TEXT(a->file, b->file);
    ORDER_BY(a->line, b->line);
    ORDER_BY_TEXT(a->function, b->function);
    ORDER_BY_TEXT(a->module, b->module);
    ORDER_BY_TEXT(a->via, b->via);
    ORDER_BY_TEXT(a->range, b->range);
    ORDER_BY_TEXT(a->package, b->package);
    ORDER_BY_TEXT(a->own.file, b->own.file);
    ORDER_BY(a->own.line, b->own.line);
    return strcmp(a->own.function, b->own.function);
}

static int compare_devices(const void *left, const void *right, const void *context)
{
    const struct device_result *devices = context;
    const struct device_result *a = &devices[*(const size_t *)left],
                               *b = &devices[*(const size_t *)right];
    ORDER_BY(a->rank, b->rank);
    ORDER_BY(strverscmp(a->host, b->host), 0);
    ORDER_BY(a->id, b->id);
    ORDER_BY(a->start_ns, b->start_ns);
    return 0;
}

COMPARE(compare_findings, struct finding)
{
    ORDER_BY(b->job_saving_ns, a->job_saving_ns);
    ORDER_BY(b->recurring, a->recurring);
    ORDER_BY(a->same_as[0] != 0, b->same_as[0] != 0);
    ORDER_BY(likely_saving(b), likely_saving(a));
    ORDER_BY(a->device, b->device);
    return 0;
}

static void move_before(struct finding *place, const struct finding *later)
{
    struct finding moved = *later;
    memmove(place + 1, place, (size_t)(later - place) * sizeof *place);
    *place = moved;
}

/* By finding: the next one of its device, or 0. The caller frees it. */
static size_t *link_by_device(const struct result *result)
{
    size_t *next = allocate(result->findings.count, sizeof *next);
    OWNED size_t *earliest = allocate(result->devices.count, sizeof *earliest);
    for (size_t i = result->findings.count; i-- > 0;) {
        next[i] = earliest[result->findings.items[i].device];
        earliest[result->findings.items[i].device] = i;
    }
    return next;
}

/* A fix stands before one whose saving assumes it, even if that saves more. */
static void put_assumed_first(struct result *result)
{
    OWNED size_t *next = link_by_device(result);
    OWNED bool *is_placed = allocate(result->findings.count, sizeof *is_placed);
    CLEANUP(array_deinit) ARRAY(struct finding) all = {.raw = result->findings.raw};
    result->findings.raw = (struct array){0};
    for (size_t i = 0; i < all.count; i++) {
        const struct finding *finding = &all.items[i];
        if (is_placed[i])
            continue;
        for (size_t later = next[i]; later && finding->after[0]; later = next[later])
            if (!is_placed[later] && all.items[later].recurring == finding->recurring &&
                strcmp(all.items[later].fix, finding->after) == 0) {
                *ARRAY_PUSH(&result->findings) = all.items[later];
                is_placed[later] = true;
            }
        *ARRAY_PUSH(&result->findings) = *finding;
    }
}

/*
 * Small savings that recur do not outrank one of half the window. Beside a loop, that one must far
 * pass all the idle time, as only copies do: a slow start may just be that of a run cut short. A
 * stall is no start, and needs only a tenth.
 */
static void put_dominant_first(struct result *result)
{
    if (result->devices.count != 1)
        return;
    struct finding *first = result->findings.items;
    const struct device_result *device = result->devices.items;
    int64_t window = told_time_of(device, false).length,
            least = max64(window / 2, device->iterations.count ? device->idle_ns + window / 10 : 0);
    ARRAY_EACH (finding, &result->findings) {
        if (finding->recurring && TOLD_SAVING(finding) < window / 10)
            continue;
        if (!finding->recurring && device->stall_ns >= 0 &&
            finding->worst_gap_ns == device->stall_ns)
            least = window / 10;
        if (!finding->recurring && TOLD_SAVING(finding) > least && !finding->after[0])
            move_before(first, finding);
        return;
    }
}

COMPARE(compare_calls, struct call_result)
{
    ORDER_BY(b->idle_ns, a->idle_ns);
    ORDER_BY(b->total_ns, a->total_ns);
    ORDER_BY(a->device, b->device);
    return strcmp(a->api, b->api);
}

int compare_site_results(const void *left, const void *right, const void *context)
{
    (void)context;
    const struct site_result *a = left, *b = right;
    ORDER_BY(b->idle_ns, a->idle_ns);
    ORDER_BY(b->total_ns, a->total_ns);
    ORDER_BY(a->device, b->device);
    ORDER_BY(place_compare(&a->place, &b->place), 0);
    /* A finding's sites have no call, and a saved report leaves the field out. */
    return a->api && b->api ? strcmp(a->api, b->api) : 0;
}

int compare_finding_sites(const void *left, const void *right, const void *context)
{
    const struct site_result *a = left, *b = right;
    ORDER_BY(b->saving_ns, a->saving_ns);
    return compare_site_results(a, b, context);
}

int compare_transfers(const void *left, const void *right, const void *context)
{
    (void)context;
    const struct transfer_result *a = left, *b = right;
    ORDER_BY(b->total_ns, a->total_ns);
    ORDER_BY(a->device, b->device);
    ORDER_BY(place_compare(&a->place, &b->place), 0);
    return strcmp(a->name, b->name);
}

int compare_range_results(const void *left, const void *right, const void *context)
{
    (void)context;
    const struct range_result *a = left, *b = right;
    ORDER_BY(b->idle_ns, a->idle_ns);
    ORDER_BY(a->device, b->device);
    return strcmp(a->name, b->name);
}

int compare_host_results(const void *left, const void *right, const void *context)
{
    (void)context;
    const struct host_result *a = left, *b = right;
    ORDER_BY(b->idle_ns, a->idle_ns);
    ORDER_BY(a->device, b->device);
    ORDER_BY_TEXT(a->range, b->range);
    ORDER_BY_TEXT(a->after, b->after);
    ORDER_BY_TEXT(a->before, b->before);
    return strcmp(a->waited_on, b->waited_on);
}

static int compare_frames(const struct array *one, const struct array *other)
{
    const struct frame_result *a = one->items, *b = other->items;
    ORDER_BY(one->count, other->count);
    for (size_t i = 0; i < one->count; i++) {
        ORDER_BY_TEXT(a[i].function, b[i].function);
        ORDER_BY_TEXT(a[i].file, b[i].file);
        ORDER_BY(a[i].line, b[i].line);
        ORDER_BY_TEXT(a[i].module, b[i].module);
    }
    return 0;
}

int compare_host_stacks(const void *left, const void *right, const void *context)
{
    (void)context;
    const struct host_stack *a = left, *b = right;
    ORDER_BY(b->idle_ns, a->idle_ns);
    ORDER_BY(a->device, b->device);
    ORDER_BY(a->state, b->state);
    ORDER_BY(compare_frames(&a->stack.raw, &b->stack.raw), 0);
    return compare_frames(&a->holder.raw, &b->holder.raw);
}

int compare_host_sites(const void *left, const void *right, const void *context)
{
    (void)context;
    const struct host_site *a = left, *b = right;
    ORDER_BY(b->idle_ns, a->idle_ns);
    ORDER_BY(a->device, b->device);
    ORDER_BY(a->state, b->state);
    return place_compare(&a->place, &b->place);
}

COMPARE(compare_gaps, struct gap_result)
{
    ORDER_BY(b->duration_ns, a->duration_ns);
    ORDER_BY(a->device, b->device);
    ORDER_BY(a->start_ns, b->start_ns);
    return 0;
}

COMPARE(compare_gap_calls, struct gap_call)
{
    ORDER_BY(b->idle_ns, a->idle_ns);
    return strcmp(a->api, b->api);
}

int compare_work_results(const void *left, const void *right, const void *context)
{
    (void)context;
    const struct work_result *a = left, *b = right;
    ORDER_BY(b->total_ns, a->total_ns);
    ORDER_BY(a->device, b->device);
    return strcmp(a->name, b->name);
}

COMPARE(compare_failures, struct failure_result)
{
    ORDER_BY(b->count, a->count);
    ORDER_BY(a->device, b->device);
    ORDER_BY_TEXT(a->api, b->api);
    ORDER_BY(a->status, b->status);
    return place_compare(&a->place, &b->place);
}

COMPARE(compare_warnings, struct warning)
{
    ORDER_BY_TEXT(a->code, b->code);
    return strcmp(a->message, b->message);
}

COMPARE(compare_logs, struct rank_log)
{
    ORDER_BY(a->device, b->device);
    return 0;
}

static void renumber(int64_t *device, void *numbers)
{
    if (*device >= 0)
        *device = ((const int64_t *)numbers)[*device];
}

static void order_devices(struct result *result)
{
    size_t count = result->devices.count;
    OWNED size_t *order = allocate(count, sizeof *order);
    OWNED int64_t *numbers = allocate(count, sizeof *numbers);
    OWNED struct device_result *before = allocate(count, sizeof *before);
    for (size_t i = 0; i < count; i++) {
        order[i] = i;
        before[i] = result->devices.items[i];
    }
    sort_items(order, count, sizeof *order, compare_devices, before);
    for (size_t i = 0; i < count; i++) {
        result->devices.items[i] = before[order[i]];
        numbers[order[i]] = (int64_t)i;
    }
    fields_each_index(result_fields, result, FIELD_DEVICE, renumber, numbers);
    ARRAY_EACH (slice, &result->slices)
        renumber(&slice->device, numbers);
    ARRAY_EACH (step, &result->steps)
        renumber(&step->device, numbers);
    ARRAY_EACH (mark, &result->collectives) {
        renumber(&mark->device, numbers);
        renumber(&mark->late_device, numbers);
    }
}

void result_order(struct result *result)
{
    order_devices(result);
    ARRAY_SORT(&result->findings, compare_findings, NULL);
    put_assumed_first(result);
    put_dominant_first(result);
    ARRAY_EACH (finding, &result->findings)
        ARRAY_SORT(&finding->sites, compare_finding_sites, NULL);
    ARRAY_SORT(&result->calls, compare_calls, NULL);
    ARRAY_SORT(&result->sites, compare_site_results, NULL);
    ARRAY_SORT(&result->ranges, compare_range_results, NULL);
    ARRAY_SORT(&result->host_code, compare_host_results, NULL);
    ARRAY_SORT(&result->host, compare_host_stacks, NULL);
    ARRAY_SORT(&result->host_sites, compare_host_sites, NULL);
    ARRAY_SORT(&result->gaps, compare_gaps, NULL);
    ARRAY_EACH (gap, &result->gaps)
        ARRAY_SORT(&gap->calls, compare_gap_calls, NULL);
    ARRAY_SORT(&result->work, compare_work_results, NULL);
    ARRAY_SORT(&result->transfers, compare_transfers, NULL);
    ARRAY_SORT(&result->failures, compare_failures, NULL);
    ARRAY_SORT(&result->rank_logs, compare_logs, NULL);
    ARRAY_SORT(&result->warnings, compare_warnings, NULL);
}
