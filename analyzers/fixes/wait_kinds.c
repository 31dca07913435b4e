#include "wait_kinds.h"

static enum wait_kind kind_of_work(const struct candidate *candidate, struct wait_state *state)
{
    const struct operation *work = candidate->operation;
    bool is_copy = candidate->visit.kind.class == CALL_COPY,
         is_large = is_copy && work->amount > SMALL_COPY_BYTES;
    bool blocks =
        launch_wait_of(candidate->model->trace, candidate->visit.call, work) != WAITS_FOR_NOTHING;
    if (is_copy && candidate->type->direction == COPY_TO_HOST) {
        bool has_data = is_large || (state->next_wait == WAITS_FOR_DATA && !state->has_arrived);
        *state = (struct wait_state){has_data ? WAITS_FOR_DATA : WAITS_FOR_READ, blocks};
        return is_large ? NO_WAIT : READS_BACK;
    }
    if (state->has_arrived)
        *state = (struct wait_state){0};
    return blocks && !is_large ? ONLY_WAITS : NO_WAIT;
}

enum wait_kind wait_kind_of(const struct candidate *candidate, struct wait_state *state)
{
    const struct host_index *host = candidate->model->timeline->host;
    enum call_class class = candidate->visit.kind.class;
    enum wait_kind kind = NO_WAIT;
    if (candidate->operation) {
        kind = kind_of_work(candidate, state);
    } else if (call_is_sync(class) || (class == CALL_POLL && (candidate->facts & FACT_SPINS))) {
        kind = state->next_wait ? state->next_wait : ONLY_WAITS;
        if (!(candidate->facts & FACT_SPINS_ON))
            *state = (struct wait_state){0};
    }
    return call_guards_message(&host->samples, host->message_guards, candidate->visit.index)
               ? NO_WAIT
               : kind;
}
