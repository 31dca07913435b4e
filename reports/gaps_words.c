/* describe_gaps: single gaps, each with its neighbours and the calls inside it. */
#include "report_words.h"
#include "src/base/units.h"

enum { MOST_CALLS = 6 };

void describe_gap_place(struct text *out, const struct gap_result *gap)
{
    if (gap->cause == CAUSE_HOST && gap->drained_by[0] && place_line(&gap->place).function[0])
        text_add(out, "after ");
    place_describe(out, &gap->place);
}

static void describe_gap(struct document *document, const struct result *result,
                         const struct gap_result *gap)
{
    TEXT(text);
    text_format(&text, "%s at %s", format_time(gap->duration_ns).text,
                format_moment(gap->start_ns).text);
    if (result->devices.count > 1) {
        text_add(&text, " on ");
        device_describe(&text, result, &result->devices.items[gap->device]);
    }
    int64_t left[CAUSE_COUNT];
    memcpy(left, gap->causes, sizeof left);
    const char *separator = ": ";
    for (enum cause cause; left[cause = largest_cause(left)] > 0; left[cause] = 0, separator = ", ")
        text_format(&text, "%s%s %s", separator, cause_names[cause], format_time(left[cause]).text);
    document_add(document, BLOCK_ITEM, "%s", text.data);
    document_add(document, BLOCK_DETAIL, "after %s, before %s",
                 gap->after[0] ? gap->after : "the window's start",
                 gap->before[0] ? gap->before : "the window's end");

    text_clear(&text);
    for (size_t i = 0; i < gap->calls.count && i < MOST_CALLS; i++) {
        const struct gap_call *call = &gap->calls.items[i];
        text_format(&text, "%s%s %s", i ? ", " : "", call->api, format_time(call->idle_ns).text);
        if (call->count > 1)
            text_format(&text, " (%s calls)", format_count(call->count).text);
    }
    if (text.length)
        document_add(document, BLOCK_DETAIL, "inside: %s%s", text.data,
                     gap->calls.count > MOST_CALLS ? ", and others" : "");
    ARRAY_EACH (site, &gap->host) {
        text_clear(&text);
        host_site_describe(&text, site);
        if (site == gap->host.items || site->idle_ns >= gap->duration_ns / 20)
            document_add(document, BLOCK_DETAIL, "%s %s: %s",
                         site->state == STATE_UNSEEN ? "host" : state_names[site->state],
                         format_time(site->idle_ns).text, text.data);
    }
    text_clear(&text);
    describe_gap_place(&text, gap);
    if (text.length && !gap_is_placed_by_samples(gap))
        document_add(document, BLOCK_DETAIL, "%s", text.data);
    if (gap->drained_by[0])
        document_add(document, BLOCK_DETAIL, "the queue ran empty during %s", gap->drained_by);
    if (gap->waited_on[0])
        document_add(document, BLOCK_DETAIL, "probably held up by %s on another thread",
                     gap->waited_on);
    if (gap->reason[0])
        document_add(document, BLOCK_DETAIL, "likely reason: %s", gap->reason);
}

void describe_gaps(struct document *document, const struct result *result)
{
    const char *widened = "";
    ARRAY_EACH (device, &result->devices)
        widened = device->widened_ns ? WIDENED_WORDS : widened;
    if (result->gaps.count == 0)
        document_add(document, BLOCK_TITLE, "No such gap (%s%s)", result->trace.window, widened);
    else
        document_add(document, BLOCK_TITLE, "The %zu longest gap%s (%s%s)", result->gaps.count,
                     plural((int64_t)result->gaps.count), result->trace.window, widened);
    ARRAY_EACH (gap, &result->gaps)
        describe_gap(document, result, gap);
}
