#include "transfers.h"

#include "places.h"

enum { MOST_ROWS = 20 };

struct by_site {
    struct {
        uint32_t type, site;
    } key;
    int64_t count, bytes, total;
};

void transfers_report(const struct timeline *timeline, int64_t device, struct result *result)
{
    const struct trace *trace = timeline->trace;
    CLEANUP(table_deinit) TABLE(struct by_site) sites = {0};
    for (const struct operation *copy = timeline->operations;
         copy < timeline->operations + timeline->count; copy++) {
        enum direction direction = operation_type(trace, copy)->direction;
        if ((direction != COPY_TO_DEVICE && direction != COPY_TO_HOST && direction != COPY_PEER) ||
            !timeline_in_window(timeline, copy))
            continue;
        const struct call *launch = timeline_launch(timeline, copy);
        const uint32_t key[] = {copy->type, launch ? launch->site : 0};
        struct by_site *row = TABLE_ROW(&sites, &key);
        *row = (struct by_site){row->key, row->count + 1, row->bytes + copy->amount,
                                row->total + copy->end - copy->start};
    }
    /* Sites with different stacks may share a line. */
    CLEANUP(table_deinit) TABLE(struct transfer_result) lines = {0};
    ARRAY_EACH (site, &sites) {
        TEXT(name);
        operation_type_describe(&name, trace, site->key.type);
        struct transfer_result key = {
            device, names_keep(&result->names, name.data),
            place_of(timeline->host, site->key.site, (struct enclosing){0}, &result->names)};
        struct transfer_result *line =
            table_row(&lines.table, sizeof key, &key, offsetof(struct transfer_result, count));
        line->count += site->count;
        line->bytes += site->bytes;
        line->total_ns += site->total;
    }
    ARRAY_SORT(&lines, compare_transfers, NULL);
    for (size_t i = 0; i < lines.count && i < MOST_ROWS; i++)
        *ARRAY_PUSH(&result->transfers) = lines.items[i];
}
