/*
 * The host reads a small value back, and the queue runs empty. The copy goes with its wait, and so
 * do the syncs that only wait: while one of those stays, the queue runs empty all the same.
 *
 * A line's read-backs stay if the program is seen to need them at once. That is so for a server's
 * answer. It is a guess for an array from which the host seems to compute its next upload.
 */
#include "wait_kinds.h"

enum {
    LARGEST_SCALAR = 16,
    MOST_GROWTH = 16, /* a much larger upload is new input, and not made from what was read */
    LEAST_PART = 5,   /* of a line's read-backs, to speak for the rest */
};
/* A framework's own way down to the copy takes less than this. */
#define LONGEST_APPROACH (50 * MICROSECOND)

struct edited_call {
    uint32_t call, site; /* the second is its read-back's */
    unsigned edits;
    bool is_copy;
};

struct site_uses {
    uint32_t site;
    int64_t reads, needed;
};

struct state {
    struct wait_state waits;
    ARRAY(struct edited_call) calls;
    TABLE(struct site_uses) sites;
    struct {
        uint32_t site;
        int64_t bytes; /* 0 once a kernel or an upload has followed */
        bool has_computed;
    } last;
    int64_t last_end; /* of the last call that it was shown */
    bool follows_copy;
};

static void note_use(const struct candidate *candidate, struct state *state)
{
    const struct intervals *window = &candidate->model->timeline->window;
    const struct operation *work = candidate->operation;
    int64_t start = candidate->visit.call->start, pause = start - state->last_end;
    state->last.has_computed |= pause >= HOST_STRETCH;
    bool answers = pause >= HOST_STRETCH && start < ARRAY_LAST(&window->list)->end &&
                   state->last_end > window->list.items[0].start &&
                   intervals_overlap(window, state->last_end, start) < pause / 2;
    bool uploads = work && candidate->type->direction == COPY_TO_DEVICE;
    if (answers ||
        (uploads && state->last.has_computed && state->last.bytes > LARGEST_SCALAR &&
         work->amount > LARGEST_SCALAR && work->amount / MOST_GROWTH <= state->last.bytes))
        TABLE_ROW(&state->sites, &state->last.site)->needed++;
    if (answers || uploads || (work && candidate->type->kind != OP_COPY))
        state->last.bytes = 0;
}

static unsigned edit(const struct candidate *candidate)
{
    struct state *state = candidate->state;
    const struct call *call = candidate->visit.call;
    if (state->last.bytes)
        note_use(candidate, state);
    state->last_end = call->end;
    enum wait_kind kind = wait_kind_of(candidate, &state->waits);
    bool is_approach = candidate->host_time < LONGEST_APPROACH &&
                       language_is_python(host_language(candidate->model->timeline->host));
    unsigned edits = EDIT_DROP_CALL | (is_approach ? EDIT_DROP_HOST_TIME : 0);
    if (kind == READS_BACK) {
        state->last.site = call->site;
        state->last.bytes = candidate->operation->amount;
        state->last.has_computed = false;
        TABLE_ROW(&state->sites, &call->site)->reads++;
        edits |= EDIT_MERGE_COPY;
    }
    /* The event that a program records to learn when the copy is done. */
    bool marks_copy = candidate->visit.kind.class == CALL_EVENT_RECORD && state->follows_copy;
    state->follows_copy = kind == READS_BACK;
    if (kind == READS_BACK || kind == WAITS_FOR_READ || marks_copy)
        *ARRAY_PUSH(&state->calls) = (struct edited_call){candidate->visit.index, state->last.site,
                                                          edits, kind == READS_BACK};
    return kind == ONLY_WAITS ? wait_dropping_edits(candidate) : 0;
}

static void finish(struct proposal *proposal, void *context)
{
    struct state *state = context;
    ARRAY_EACH (call, &state->calls) {
        const struct site_uses *uses = TABLE_ROW(&state->sites, &call->site);
        if (uses->needed >= FEWEST_REPEATS && uses->needed * LEAST_PART >= uses->reads)
            continue;
        proposal_edit(proposal, call->call, call->edits);
        if (call->is_copy)
            proposal_count(proposal, call->call);
    }
    array_deinit(&state->calls);
    table_deinit(&state->sites);
}

static bool recurs(const struct trial *trial)
{
    return trial->repeats >= FEWEST_REPEATS && trial_is_spread(trial);
}

static bool is_promising(const struct trial *trial)
{
    return trial->repeats && promising_if_charged(trial);
}

static void write_unpromising(struct text *out, const struct trial *trial)
{
    text_add(out, trial->repeats ? "The GPU is seldom idle after them"
                                 : "Nothing small is read back, or the program needs it at once");
}

static void write_evidence(struct text *out, const struct draft *draft)
{
    struct draft reads = *draft;
    int64_t steps = trial_steps(draft->trial);
    reads.count = draft->trial->repeats;
    reads.measured_count =
        steps ? reads.count * (int64_t)draft->trial->model->iterations->measured / steps : 0;
    text_add(out, "The host waits for a value from the GPU ");
    draft_add_how_often(out, &reads);
    text_add(out, ", and the GPU runs out of work meanwhile");
}

const struct fix read_less_often_fix = {
    .id = "remove-sync",
    .title = "Read results back less often",
    .form = "read-backs",
    .sees = WAIT_CLASSES | CLASS(CALL_EVENT_RECORD),
    .state_size = sizeof(struct state),
    .edit = edit,
    .finish = finish,
    .concerns = ABOUT_DRAINS,
    .weight = BY_CALL_TIME,
    .depth = DEPTH_WAIT,
    .includes = &remove_sync_fix,
    .yield = {80, 135},
    .helps_once = true,
    .recurs = recurs,
    .is_promising = is_promising,
    .write_unpromising = write_unpromising,
    .write_evidence = write_evidence,
};
