/*
 * A buffer comes back to the host and then goes up again, before the host can have filled it anew.
 * Both copies go, and so do the syncs, allocations and frees between them. Where the trace has no
 * addresses, a buffer is known only by its size, which is a guess.
 */
#include "fix.h"

enum {
    LEAST_BYTES = 1024, /* less is a flag or a few sums, which the host reads and sets again */
    MOST_BUFFERS = 32,  /* on the host at a time; a wrapper or a kernel has fewer arguments */
    FASTEST_FILL = 8,   /* bytes that one thread writes in a nanosecond */
};
/* An interpreter takes up to this long between two copies of one call. */
#define LONGEST_PAUSE (3 * HOST_STRETCH)

struct download {
    uint32_t call, buffer; /* the second is NONE where the trace does not say */
    int64_t bytes;
};

struct state {
    ARRAY(struct download) downloads;
    ARRAY(uint32_t) between; /* since the first of those */
};

static void forget_refilled(struct state *state, int64_t pause)
{
    size_t kept = 0;
    ARRAY_EACH (download, &state->downloads)
        if (pause < max64(LONGEST_PAUSE, download->bytes / FASTEST_FILL))
            state->downloads.items[kept++] = *download;
    state->downloads.count = kept;
    state->between.count = kept ? state->between.count : 0;
}

/* A library's own time at the line, such as wrapping an argument, goes with its call. */
static unsigned dropped(const struct trace *trace, uint32_t index, const struct site *line)
{
    const struct call *call = &trace->calls.items[index];
    const struct site *own = &trace->sites.items[call->site];
    bool is_librarys = own->via && own->file == line->file && own->line == line->line;
    return EDIT_DROP_CALL | (is_librarys ? EDIT_DROP_HOST_TIME : 0);
}

static unsigned edit_upload(const struct candidate *candidate, struct state *state, uint32_t buffer)
{
    const struct trace *trace = candidate->model->trace;
    const struct site *line = &trace->sites.items[candidate->visit.call->site];
    ARRAY_EACH (download, &state->downloads) {
        if (download->bytes != candidate->operation->amount || download->buffer != buffer)
            continue;
        proposal_edit(candidate->proposal, download->call,
                      dropped(trace, download->call, line) | EDIT_DROP_COPY);
        ARRAY_EACH (call, &state->between)
            proposal_edit(candidate->proposal, *call, dropped(trace, *call, line));
        proposal_count(candidate->proposal, candidate->visit.index);
        state->between.count = 0;
        *download = state->downloads.items[--state->downloads.count];
        return dropped(trace, candidate->visit.index, line) | EDIT_DROP_COPY;
    }
    return 0;
}

static unsigned edit(const struct candidate *candidate)
{
    struct state *state = candidate->state;
    const struct operation *copy = candidate->operation;
    enum call_class class = candidate->visit.kind.class;
    if (candidate->host_time >= LONGEST_PAUSE)
        forget_refilled(state, candidate->host_time);
    if (class != CALL_COPY) {
        if (state->downloads.count && state->between.count < MOST_BUFFERS * 4 &&
            (call_is_sync(class) || class == CALL_ALLOCATE || class == CALL_FREE))
            *ARRAY_PUSH(&state->between) = candidate->visit.index;
        return 0;
    }
    const struct copy_ends *ends =
        copy && copy->amount >= LEAST_BYTES
            ? trace_copy_ends_of(candidate->model->trace, candidate->visit.index)
            : NULL;
    if (!copy || (!ends && copy->amount <= SMALL_COPY_BYTES))
        return 0;
    if (candidate->type->direction == COPY_TO_DEVICE)
        return edit_upload(candidate, state, ends ? ends->source : NONE);
    if (candidate->type->direction != COPY_TO_HOST)
        return 0;
    if (state->downloads.count == MOST_BUFFERS)
        state->downloads.count = state->between.count = 0;
    *ARRAY_PUSH(&state->downloads) =
        (struct download){candidate->visit.index, ends ? ends->destination : NONE, copy->amount};
    return 0;
}

static void finish(struct proposal *proposal, void *context)
{
    (void)proposal;
    struct state *state = context;
    array_deinit(&state->downloads);
    array_deinit(&state->between);
}

static bool recurs(const struct trial *trial)
{
    return trial->repeats > FEWEST_REPEATS;
}

static bool is_guess(const struct trial *trial)
{
    return !trial->model->trace->copy_ends.count;
}

static void write_evidence(struct text *out, const struct draft *draft)
{
    int64_t bytes = 0, steps = trial_steps(draft->trial);
    EACH_EDITED_OPERATION (copy, draft->trial)
        bytes += operation_type(draft->trial->model->trace, copy)->direction == COPY_TO_HOST
                     ? copy->amount
                     : 0;
    text_format(out, "%s %s come back to the host and go straight up again",
                format_bytes(bytes / max64(1, steps)).text, steps ? "a step" : "in all");
    if (is_guess(draft->trial))
        text_add(out, ". That they are the same data is a guess from their size");
}

const struct fix keep_on_device_fix = {
    .id = "keep-on-device",
    .title = "Keep the data on the GPU",
    .sees = ALL_CLASSES,
    .state_size = sizeof(struct state),
    .edit = edit,
    .finish = finish,
    .concerns = ABOUT_CALLS,
    .weight = BY_WORK,
    .recurs = recurs,
    .is_promising = promising_if_idle_or_copying,
    .is_bound = is_guess,
    .write_evidence = write_evidence,
};
