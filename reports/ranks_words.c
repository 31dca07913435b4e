/* describe_ranks: the summary that leads a report on several devices. */
#include "report_words.h"
#include "src/base/table.h"
#include "src/base/units.h"

enum { MOST_ROWS = 64 };

struct shared_finding {
    uint32_t fix; /* its id, interned */
    const struct finding *largest;
    size_t devices;
    int64_t least, most;
};

struct fix_on_device {
    int64_t fix, device;
};

COMPARE(most_shared_first, struct shared_finding)
{
    ORDER_BY(b->devices, a->devices);
    ORDER_BY(b->most, a->most);
    return 0;
}

static void describe_shared(struct document *document, const struct result *result)
{
    CLEANUP(names_deinit) struct names ids = {0};
    CLEANUP(table_deinit) TABLE(struct shared_finding) shared = {0};
    /* A fix may have two findings on a device; the first counts. */
    CLEANUP(table_deinit) TABLE(struct fix_on_device) counted = {0};
    ARRAY_EACH (finding, &result->findings) {
        uint32_t fix = names_add(&ids, finding->fix);
        const struct fix_on_device key = {fix, finding->device};
        size_t known = counted.count;
        if (TABLE_INTERN(&counted, &key) < known)
            continue;
        struct shared_finding *row = TABLE_ROW(&shared, &fix);
        int64_t low = finding->saving_low_ns;
        row->least = row->devices++ ? min64(row->least, low) : low;
        if (!row->largest || finding->saving_high_ns > row->most) {
            row->largest = finding;
            row->most = finding->saving_high_ns;
        }
    }
    ARRAY_SORT(&shared, most_shared_first, NULL);
    ARRAY_EACH (row, &shared) {
        if (row->devices < 2)
            break;
        if (row == shared.items)
            document_add(document, BLOCK_HEADING, "Findings that they share");
        document_add(document, BLOCK_ITEM, "%s: on %zu of %zu, saving %s each", row->largest->title,
                     row->devices, result->devices.count,
                     format_time_range(row->least, row->most).text);
        TEXT(place);
        if (row->largest->sites.count)
            place_describe(&place, &row->largest->sites.items[0].place);
        if (place.length)
            document_add(document, BLOCK_DETAIL, "%s", place.data);
        document_add(document, BLOCK_DETAIL, "%s", row->largest->advice);
    }
}

static int most_idle_first(const void *left, const void *right, const void *context)
{
    (void)context;
    const struct device_result *a = *(const struct device_result *const *)left,
                               *b = *(const struct device_result *const *)right;
    ORDER_BY(share_of(b->idle_ns, b->window_ns), share_of(a->idle_ns, a->window_ns));
    return 0;
}

static void describe_rows(struct document *document, const struct result *result)
{
    size_t count = result->devices.count;
    OWNED const struct device_result **order = allocate(count, sizeof(void *));
    OWNED const char **top_fixes = allocate(count, sizeof *top_fixes);
    for (size_t i = 0; i < count; i++)
        order[i] = &result->devices.items[i];
    ARRAY_EACH (finding, &result->findings)
        if (!top_fixes[finding->device])
            top_fixes[finding->device] = finding->fix;
    if (count > MOST_ROWS)
        sort_items(order, count, sizeof(void *), most_idle_first, NULL);
    document_table(document, "lrrrrrll",
                   "device|window|computing|copying|communicating|idle|top cause|top fix");
    for (size_t i = 0; i < count && i < MOST_ROWS; i++) {
        const struct device_result *device = order[i];
        const char *fix = top_fixes[device - result->devices.items];
        TEXT(name);
        device_describe(&name, result, device);
        document_row(document, name.data, format_time(device->window_ns).text,
                     format_share(device->busy_ns - device->copy_only_ns - device->comm_only_ns,
                                  device->window_ns)
                         .text,
                     format_share(device->copy_only_ns, device->window_ns).text,
                     format_share(device->comm_only_ns, device->window_ns).text,
                     format_share(device->idle_ns, device->window_ns).text,
                     device->idle_ns ? cause_names[largest_cause(device->causes)] : "",
                     fix ? fix : "");
    }
    if (count > MOST_ROWS)
        document_add(document, BLOCK_PARAGRAPH,
                     "These are the %d most idle; the JSON report has all %zu.", MOST_ROWS, count);
}

/* The summary is untraced only if every device can be. */
void describe_ranks(struct document *document, const struct result *result)
{
    int64_t window = 0, idle = 0, tracing = 0, communicating = 0;
    bool untraced = true;
    ARRAY_EACH (device, &result->devices) {
        window += device->window_ns;
        idle += device->idle_ns;
        tracing += told_time_of(device, false).tracing;
        communicating += device->comm_only_ns;
        untraced &= device->tracing_basis[0] != '\0';
    }
    int64_t left_out = untraced ? tracing : 0;
    TEXT(text);
    text_format(&text, "%zu devices: idle %s", result->devices.count,
                format_share(idle - left_out, window - left_out).text);
    if (tracing_shows(tracing, window - tracing))
        text_format(&text, untraced ? " (%s as traced, as in the table)" : " as traced",
                    format_share(idle, window).text);
    if (communicating)
        text_format(&text, ", only communicating %s",
                    format_share(communicating, window - left_out).text);
    document_add(document, BLOCK_TITLE, "%s%s", text.data,
                 result->trace.complete ? "" : " (some traces are incomplete)");
    describe_rows(document, result);
    if (result->straggler.device >= 0) {
        TEXT(name);
        device_describe(&name, result, &result->devices.items[result->straggler.device]);
        document_add(document, BLOCK_PARAGRAPH, "The straggler is %s: %s.", name.data,
                     result->straggler.reason);
    }
    if (communicating)
        document_add(
            document, BLOCK_PARAGRAPH,
            "Communicating with no other work counts as busy, but may be waiting for other ranks.");
    describe_shared(document, result);
}
