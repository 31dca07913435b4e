#include "html_ranks.h"

#include "report_words.h"

enum { MOST_ROWS = 32, MOST_MARKS = 100000 };

COMPARE(longest_first, struct collective_mark)
{
    ORDER_BY(b->wait_ns + b->transfer_ns, a->wait_ns + a->transfer_ns);
    return 0;
}

COMPARE(by_device_and_start, struct collective_mark)
{
    ORDER_BY(a->device, b->device);
    ORDER_BY(a->start_ns, b->start_ns);
    return 0;
}

/* By device. Half of the rows go to the latest ranks, and the rest to the first. The caller frees
 * it. */
static bool *choose_rows(const struct result *result)
{
    bool *is_shown = allocate(result->devices.count, sizeof *is_shown);
    size_t count = 0;
    for (; count < result->job.late.count && count < MOST_ROWS / 2; count++)
        is_shown[result->job.late.items[count].device] = true;
    for (size_t device = 0; device < result->devices.count && count < MOST_ROWS; device++) {
        count += !is_shown[device];
        is_shown[device] = true;
    }
    return is_shown;
}

/* Five numbers a mark: its start on its own device's clock, waiting, transfer, line and late
 * device. */
static void put_row(struct json_writer *json, const struct collective_mark *first,
                    const struct collective_mark *end)
{
    json_open_object(json, NULL);
    json_put_integer(json, "device", first->device);
    json_open_array(json, "marks");
    for (const struct collective_mark *mark = first; mark < end; mark++) {
        const int64_t row[] = {mark->start_ns, mark->wait_ns, mark->transfer_ns, mark->line,
                               mark->late_device};
        for (size_t i = 0; i < COUNT_OF(row); i++)
            json_put_integer(json, NULL, row[i]);
    }
    json_close_array(json);
    json_close_object(json);
}

void html_put_ranks(struct json_writer *json, const struct result *result)
{
    OWNED bool *is_shown = choose_rows(result);
    CLEANUP(array_deinit) ARRAY(struct collective_mark) marks = {0};
    ARRAY_EACH (mark, &result->collectives)
        if (is_shown[mark->device])
            *ARRAY_PUSH(&marks) = *mark;
    keep_first(&marks.raw, sizeof *marks.items, 0, MOST_MARKS, longest_first);
    ARRAY_SORT(&marks, by_device_and_start, NULL);
    json_open_array(json, "ranks");
    for (size_t first = 0, end = 0; first < marks.count; first = end) {
        while (end < marks.count && marks.items[end].device == marks.items[first].device)
            end++;
        put_row(json, &marks.items[first], &marks.items[end]);
    }
    json_close_array(json);
    json_open_array(json, "collectives");
    ARRAY_EACH (line, &result->job.lines) {
        TEXT(words);
        add_collective_line(&words, line);
        json_put_string(json, NULL, text_string(&words));
    }
    json_close_array(json);
}
