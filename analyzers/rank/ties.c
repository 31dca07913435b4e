/* Which channel a library's call is on. */
#include "meetings.h"

/* A halo exchange in three dimensions has twelve. */
enum { MOST_MESSAGES = 16 };

void tie_to_channel(struct meetings *meetings, int64_t channel, int64_t number, int64_t bytes)
{
    struct found_meeting *found = ARRAY_LAST(&meetings->all);
    bytes = min64(max64(0, bytes), INT64_C(1) << 40);
    /* Grouped calls on one channel are one meeting on every rank. */
    for (size_t i = found->end_tie; i > found->first_tie && found->end_tie - i <= MOST_MESSAGES;
         i--)
        if (meetings->ties.items[i - 1].channel == channel) {
            meetings->ties.items[i - 1].bytes += bytes;
            return;
        }
    *ARRAY_PUSH(&meetings->ties) = (struct tie){0, channel, max64(0, number), bytes};
    found->end_tie = meetings->ties.count;
}

/* A call that names no group is taken to be on the whole job's. */
void tie_to_exchange(struct meetings *meetings, const struct exchange *exchange)
{
    const struct trace *trace = meetings->model->trace;
    const struct process *process =
        &trace->processes.items[trace->threads.items[exchange->thread].process];
    const char *name = trace_name(trace, exchange->name);
    struct channel channel = {names_keep(meetings->names, trace_name(trace, exchange->group)),
                              names_keep(meetings->names, name), -1, -1, max64(0, exchange->size)};
    bool sends = is_among(name, "*[Ss]end"), receives = is_among(name, "ncclRecv|recv|*:recv*");
    if (sends || receives) {
        int64_t size = exchange->group ? exchange->size : process->job_size,
                own = exchange->rank >= 0 ? exchange->rank : process->rank,
                peer = exchange->peer >= 0 ? exchange->peer
                       : size == 2         ? 1 - own
                                           : -1;
        if (own < 0 || peer < 0 || own == peer)
            return;
        channel = (struct channel){channel.group,
                                   names_keep(meetings->names, ""),
                                   sends ? own : peer,
                                   sends ? peer : own,
                                   2,
                                   receives};
    }
    tie_to_channel(meetings, TABLE_INTERN(&meetings->channels, &channel), exchange->number,
                   exchange->bytes);
}

void ties_close(struct meetings *meetings)
{
    struct found_meeting *found = ARRAY_LAST(&meetings->all);
    if (found->end_tie - found->first_tie <= MOST_MESSAGES)
        return;
    int64_t bytes = 0;
    for (size_t i = found->first_tie; i < found->end_tie; i++)
        bytes += meetings->ties.items[i].bytes;
    struct channel all = {meetings->channels.items[ARRAY_LAST(&meetings->ties)->channel].group,
                          names_keep(meetings->names, "all-to-all"), -1, -1, 0};
    found->end_tie = meetings->ties.count = found->first_tie;
    tie_to_channel(meetings, TABLE_INTERN(&meetings->channels, &all), 0, bytes);
}
