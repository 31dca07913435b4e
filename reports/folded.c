#include "folded.h"

#include <inttypes.h>

#include "escape.h"
#include "src/base/sort.h"

/* The format has no way to quote its separator. */
static void put_frame(const char *name, FILE *out)
{
    TEXT(safe);
    escape_terminal(&safe, name);
    for (const char *at = text_string(&safe); *at; at++)
        fputc(*at == ';' ? ',' : *at, out);
    fputc(';', out);
}

static void put_stack(const struct result *result, const struct host_stack *row, FILE *out)
{
    TEXT(name);
    if (result->devices.count > 1) {
        device_describe(&name, result, &result->devices.items[row->device]);
        put_frame(name.data, out);
    }
    for (size_t at = row->stack.count; at-- > 0;) {
        const struct frame_result *frame = &row->stack.items[at];
        text_clear(&name);
        text_add(&name, frame->function[0] && frame->function[0] != '+' ? "" : frame->module);
        text_add(&name, frame->function);
        if (frame->file[0])
            text_format(&name, " (%s:%" PRId64 ")", base_name(frame->file), frame->line);
        put_frame(text_string(&name), out);
    }
    fprintf(out, "[%s] %" PRId64 "\n", state_names[row->state], row->idle_ns);
}

COMPARE(by_device, struct host_stack)
{
    ORDER_BY(a->device, b->device);
    return 0;
}

void folded_write(const struct result *result, FILE *out)
{
    CLEANUP(array_deinit) ARRAY(struct host_stack) rows = {0};
    ARRAY_EACH (row, &result->host)
        *ARRAY_PUSH(&rows) = *row;
    ARRAY_SORT(&rows, by_device, NULL);
    size_t next = 0;
    for (int64_t device = 0; device < (int64_t)result->devices.count; device++) {
        struct host_stack rest = {device, STATE_UNSEEN,
                                  result->devices.items[device].causes[CAUSE_HOST]};
        for (; next < rows.count && rows.items[next].device == device; next++) {
            put_stack(result, &rows.items[next], out);
            rest.idle_ns -= rows.items[next].idle_ns;
        }
        if (rest.idle_ns > 0)
            put_stack(result, &rest, out);
    }
}
