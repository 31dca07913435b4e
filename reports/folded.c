#include "folded.h"

#include <inttypes.h>
#include <math.h>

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

static void put_frames(const struct frame_result *frames, size_t count, FILE *out)
{
    TEXT(name);
    for (size_t at = count; at-- > 0;) {
        const struct frame_result *frame = &frames[at];
        text_clear(&name);
        text_add(&name, frame->function[0] && frame->function[0] != '+' ? "" : frame->module);
        text_add(&name, frame->function);
        if (frame->file[0])
            text_format(&name, " (%s:%" PRId64 ")", base_name(frame->file), frame->line);
        put_frame(text_string(&name), out);
    }
}

/* `worker` may be NULL. */
static void put_line(const struct result *result, const struct host_stack *row,
                     const struct worker_stack *worker, int64_t time, FILE *out)
{
    if (time <= 0)
        return;
    TEXT(name);
    if (result->devices.count > 1) {
        device_describe(&name, result, &result->devices.items[row->device]);
        put_frame(name.data, out);
    }
    put_frames(row->stack.items, row->stack.count, out);
    if (worker) {
        put_frame("[worker]", out);
        put_frames(worker->stack.items, worker->stack.count, out);
    }
    fprintf(out, "[%s] %" PRId64 "\n", state_names[worker ? worker->state : row->state], time);
}

/* A wait's time goes on into the stacks that were at work on it. */
static void put_stack(const struct result *result, const struct host_stack *row, FILE *out)
{
    int64_t left = row->idle_ns;
    ARRAY_EACH (worker, &row->behind) {
        int64_t time =
            min64(left, (int64_t)(fmin(1, fmax(0, worker->share)) * (double)row->idle_ns));
        put_line(result, row, worker, time, out);
        left -= time;
    }
    put_line(result, row, NULL, left, out);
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
        put_stack(result, &rest, out);
        put_stack(result,
                  &(struct host_stack){device, STATE_REQUEST,
                                       result->devices.items[device].requests.idle_ns},
                  out);
    }
}
