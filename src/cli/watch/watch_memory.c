#include "watch_memory.h"

#include "src/base/units.h"

/* A saved stretch has at least this before its slow step. */
enum { TYPICAL_STEPS = 30 };
#define TYPICAL_TIME (2 * SECOND)

/* A new one takes the place of the one that worked longest ago. */
static struct watched_process *find_process(struct watch_memory *memory, int64_t pid)
{
    struct watched_process *oldest = memory->processes;
    for (size_t i = 0; i < REMEMBERED_PROCESSES && oldest->pid; i++) {
        struct watched_process *process = &memory->processes[i];
        if (process->pid == pid)
            return process;
        oldest = !process->pid || process->last_work < oldest->last_work ? process : oldest;
    }
    *oldest = (struct watched_process){pid};
    return oldest;
}

void watch_memory_update(struct watch_memory *memory, const struct trace *trace)
{
    OWNED int64_t *last_work = allocate(trace->processes.count, sizeof *last_work);
    ARRAY_EACH (operation, &trace->operations) {
        int64_t *last = &last_work[operation_stream(trace, operation)->process];
        *last = max64(*last, operation->end);
    }
    ARRAY_EACH (extent, &trace->extents) {
        if (extent->kind != EXTENT_CAPTURED)
            continue;
        uint32_t row = trace->threads.items[extent->thread].process;
        struct watched_process *process = find_process(memory, trace->processes.items[row].pid);
        process->last_work = max64(process->last_work, last_work[row]);
        process->known_until = extent->end;
        memory->all.known_until = max64(memory->all.known_until, process->known_until);
    }
    for (size_t row = 0; row < trace->processes.count; row++)
        memory->all.last_work = max64(memory->all.last_work, last_work[row]);
}

struct watched_process *watch_memory_owner(struct watch_memory *memory, const struct trace *trace,
                                           uint32_t device)
{
    OWNED size_t *counts = allocate(trace->processes.count, sizeof *counts);
    uint32_t most = 0;
    ARRAY_EACH (operation, &trace->operations) {
        const struct stream *stream = operation_stream(trace, operation);
        if (stream->device == device && ++counts[stream->process] > counts[most])
            most = stream->process;
    }
    return find_process(memory, trace->processes.items[most].pid);
}

/* A new one takes the place of the one that was saved longest ago. */
struct saved_cause *watch_memory_cause(struct watch_memory *memory, uint64_t words)
{
    struct saved_cause *oldest = memory->causes;
    for (struct saved_cause *cause = memory->causes; cause < memory->causes + REMEMBERED_CAUSES;
         cause++) {
        if (cause->time && cause->words == words)
            return cause;
        oldest = cause->time < oldest->time ? cause : oldest;
    }
    *oldest = (struct saved_cause){words};
    return oldest;
}

bool watch_memory_has_loop(const struct watch_memory *memory)
{
    EACH_WATCHED (process, memory)
        if (watched_has_loop(process))
            return true;
    return false;
}

int64_t watch_memory_judged_until(const struct watch_memory *memory)
{
    int64_t until = memory->all.judged_until;
    EACH_WATCHED (process, memory)
        until = watched_has_loop(process) ? min64(until, process->judged_until) : until;
    return until;
}

int64_t watch_memory_needs_from(const struct watch_memory *memory)
{
    int64_t lead = TYPICAL_TIME;
    EACH_WATCHED (process, memory)
        lead = watched_has_loop(process) ? max64(lead, TYPICAL_STEPS * process->usual_step) : lead;
    return watch_memory_judged_until(memory) - lead;
}
