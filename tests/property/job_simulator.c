#include "job_simulator.h"

#include "src/base/table.h"
#include "tests/unit/unit.h"

enum { CALL = 5000, BETWEEN_CALLS = 3000, LATENCY = 2000, DISPATCH = 1000, WAKE_UP = 6000 };

struct rendezvous {
    int key[4];
    int arrived;
    int64_t latest, sent;
};

/* Each is at the first instruction that it has not finished. */
struct rank_state {
    size_t host, streams[JOB_STREAMS];
    int64_t now, stream_ends[JOB_STREAMS];
};

struct simulation {
    const struct job_program *program;
    struct job_timings *timings;
    struct rank_state ranks[RANK_LIMIT];
    TABLE(struct rendezvous) rendezvous;
};

static struct rendezvous *rendezvous_of(struct simulation *simulation,
                                        const struct message *message)
{
    const int key[] = {message->group, message->from, message->to, message->number};
    return TABLE_ROW(&simulation->rendezvous, &key);
}

static void arrive(struct simulation *simulation, int rank, const struct job_instruction *meeting,
                   int64_t time)
{
    for (int i = 0; i < meeting->message_count; i++) {
        struct rendezvous *rendezvous = rendezvous_of(simulation, &meeting->messages[i]);
        rendezvous->arrived++;
        rendezvous->latest = max64(rendezvous->latest, time);
        rendezvous->sent = meeting->messages[i].from == rank ? time : rendezvous->sent;
    }
}

/* When the meeting ends, or 0 if that is not known yet. An eager send waits for nobody. */
static int64_t leave(struct simulation *simulation, int rank, const struct job_instruction *meeting,
                     int64_t start)
{
    for (int i = 0; i < meeting->message_count; i++) {
        const struct message *message = &meeting->messages[i];
        const struct rendezvous *rendezvous = rendezvous_of(simulation, message);
        if (message->from == rank && simulation->program->plan.is_eager)
            continue;
        if (rendezvous->arrived < (message->from < 0 ? message->size : 2))
            return 0;
        start = max64(start, rendezvous->latest);
    }
    /* Ranks leave up to a few microseconds apart. */
    uint64_t seed = (uint64_t)(start + rank);
    return start + meeting->length + draw(&seed, 4000);
}

static bool is_queued(const struct job_instruction *instruction, int stream)
{
    return instruction->stream == stream &&
           (instruction->action == JOB_KERNEL || instruction->action == JOB_MEET ||
            instruction->action == JOB_ORDER);
}

/* When all that the stream was given before that instruction ends; -1 if that is not known yet. */
static int64_t end_before(const struct simulation *simulation, int rank, int stream, size_t at)
{
    while (at-- > 0)
        if (is_queued(&simulation->program->ranks[rank].code.items[at], stream))
            return simulation->timings->of[rank][at].work_end
                       ? simulation->timings->of[rank][at].work_end
                       : -1;
    return 0;
}

static bool run_stream(struct simulation *simulation, int rank, int stream)
{
    struct rank_state *state = &simulation->ranks[rank];
    size_t *at = &state->streams[stream], first = *at;
    for (; *at < state->host; ++*at) {
        const struct job_instruction *work = &simulation->program->ranks[rank].code.items[*at];
        struct job_timing *timing = &simulation->timings->of[rank][*at];
        if (!is_queued(work, stream))
            continue;
        bool is_new = !timing->work_start;
        int64_t start = timing->work_start =
            max64(timing->call_end + LATENCY, state->stream_ends[stream] + DISPATCH);
        if (work->action == JOB_MEET && is_new)
            arrive(simulation, rank, work, start);
        if (work->action == JOB_ORDER) {
            int64_t other = end_before(simulation, rank, !stream, *at);
            timing->work_end = other < 0 ? 0 : max64(1, max64(other, state->stream_ends[stream]));
        } else {
            timing->work_end = work->action == JOB_MEET ? leave(simulation, rank, work, start)
                                                        : start + work->length;
        }
        if (!timing->work_end)
            return is_new || *at > first;
        state->stream_ends[stream] = timing->work_end;
    }
    return *at > first;
}

static bool run_host(struct simulation *simulation, int rank)
{
    struct rank_state *state = &simulation->ranks[rank];
    size_t first = state->host;
    for (; state->host < simulation->program->ranks[rank].code.count; state->host++) {
        const struct job_instruction *call =
            &simulation->program->ranks[rank].code.items[state->host];
        struct job_timing *timing = &simulation->timings->of[rank][state->host];
        bool is_new = !timing->call_start;
        int64_t start = timing->call_start = state->now + BETWEEN_CALLS;
        timing->call_end = start + (call->action == JOB_STALL  ? call->length
                                    : call->action == JOB_STEP ? 0
                                                               : CALL);
        if (call->action == JOB_MEET_ON_HOST) {
            if (is_new)
                arrive(simulation, rank, call, start);
            timing->call_end = leave(simulation, rank, call, start);
        } else if (call->action == JOB_SYNC) {
            int64_t done = end_before(simulation, rank, COMPUTING, state->host);
            timing->call_end = done < 0 ? 0 : max64(timing->call_end, done + WAKE_UP);
        }
        if (!timing->call_end)
            return is_new || state->host > first;
        state->now = timing->call_end;
    }
    return state->host > first;
}

static int64_t end_of_step(const struct job_program *program, const struct job_timings *timings,
                           int step)
{
    int64_t sum = 0;
    for (int rank = 0; rank < program->plan.ranks; rank++) {
        int64_t end = 0;
        for (size_t at = 0; at < program->ranks[rank].code.count; at++)
            end = program->ranks[rank].code.items[at].step == step
                      ? max64(end, timings->of[rank][at].work_end)
                      : end;
        sum += end;
    }
    return sum / program->plan.ranks;
}

void simulate_job(const struct job_program *program, struct job_timings *timings)
{
    const struct job_plan *plan = &program->plan;
    *timings = (struct job_timings){0};
    struct simulation simulation = {program, timings};
    for (int rank = 0; rank < plan->ranks; rank++) {
        timings->of[rank] = allocate(program->ranks[rank].code.count, sizeof(struct job_timing));
        /* Ranks come out of their set-up at different times. */
        uint64_t seed = plan->seed + (uint64_t)rank;
        simulation.ranks[rank].now = draw(&seed, 4 * plan->kernel);
    }
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (int rank = 0; rank < plan->ranks; rank++) {
            has_moved |= run_host(&simulation, rank);
            for (int stream = 0; stream < JOB_STREAMS; stream++)
                has_moved |= run_stream(&simulation, rank, stream);
        }
    }
    for (int rank = 0; rank < plan->ranks; rank++)
        assert_int_equal(simulation.ranks[rank].streams[COMPUTING],
                         program->ranks[rank].code.count);
    timings->step =
        (end_of_step(program, timings, plan->steps - 1) - end_of_step(program, timings, 0)) /
        max64(1, plan->steps - 1);
    table_deinit(&simulation.rendezvous);
}

void job_timings_deinit(struct job_timings *timings)
{
    for (int rank = 0; rank < RANK_LIMIT; rank++)
        release(timings->of[rank]);
}
