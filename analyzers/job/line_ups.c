#include "line_ups.h"

#include <ctype.h>

/* By their names in NCCL, MPI and PyTorch. */
static bool has_root(const char *call)
{
    OWNED char *name = copy_string(call);
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return is_among(name, "*cast*|*reduce|*gather|*gatherv|*scatter|*scatterv|*scan") &&
           !is_among(name, "*all*|*reduce*scatter*");
}

static uint32_t find_line_up(struct line_ups *line_ups, struct names *names,
                             const struct channel *channel)
{
    struct line_up_key key = {names_add(names, channel->group), names_add(names, channel->call),
                              channel->from, channel->to};
    size_t known = line_ups->all.count;
    uint32_t row = TABLE_INTERN(&line_ups->all, &key);
    struct line_up *line_up = &line_ups->all.items[row];
    if (row == known) {
        line_up->is_barrier = channel->from < 0 && !has_root(channel->call);
        line_up->is_numbered = true;
    }
    line_up->size = channel->from >= 0 ? 2 : max64(line_up->size, channel->size);
    return row;
}

void line_ups_init(struct line_ups *line_ups, const struct job *job)
{
    *line_ups = (struct line_ups){0};
    CLEANUP(names_deinit) struct names names = {0};
    for (uint32_t index = 0; index < job->members.count; index++) {
        const struct member *member = &job->members.items[index];
        const struct rank_log *log = member->log;
        OWNED uint32_t *rows = allocate(log->channels.count, sizeof *rows);
        for (size_t i = 0; i < log->channels.count; i++)
            rows[i] = find_line_up(line_ups, &names, &log->channels.items[i]);
        ARRAY_EACH (tie, &log->ties) {
            struct line_up *line_up = &line_ups->all.items[rows[tie->channel]];
            if (!line_up->seats.count || ARRAY_LAST(&line_up->seats)->member != index)
                *ARRAY_PUSH(&line_up->seats) =
                    (struct seat){index, log->channels.items[tie->channel].receives};
            struct seat *seat = ARRAY_LAST(&line_up->seats);
            line_up->is_numbered &=
                tie->number > (seat->stops.count ? ARRAY_LAST(&seat->stops)->number : 0);
            *ARRAY_PUSH(&seat->stops) =
                (struct stop){member->first_node + (uint32_t)tie->meeting, tie->number};
        }
    }
}

void line_ups_deinit(struct line_ups *line_ups)
{
    ARRAY_EACH (line_up, &line_ups->all) {
        ARRAY_EACH (seat, &line_up->seats)
            array_deinit(&seat->stops);
        array_deinit(&line_up->seats);
    }
    table_deinit(&line_ups->all);
}
