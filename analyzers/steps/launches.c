#include "launches.h"

#include "src/base/sort.h"

/* A smaller upload is a flag, a counter or a few arguments. */
enum { LEAST_INPUT_BYTES = 1024 };

/* What a token stands for. Nodes may start in any order, so their types are summed. */
struct kind {
    uint32_t types, nodes, role;
};

void launches_deinit(struct launches *launches)
{
    array_deinit(&launches->tokens);
    array_deinit(&launches->positions);
    array_deinit(&launches->roles);
}

static enum token_role role_of(const struct trace *trace, const struct operation *operation)
{
    const struct operation_type *type = operation_type(trace, operation);
    if (type->kind == OP_KERNEL || type->kind == OP_GRAPH)
        return TOKEN_COMPUTES;
    return type->direction == COPY_TO_DEVICE && operation->amount >= LEAST_INPUT_BYTES
               ? TOKEN_INPUT
               : TOKEN_OTHER;
}

void launches_init(struct launches *launches, const struct timeline *timeline)
{
    *launches = (struct launches){timeline};
    CLEANUP(table_deinit) TABLE(struct kind) kinds = {0};
    size_t end = 0;
    for (size_t position = 0; position < timeline->count;) {
        const struct operation *first = timeline_launched(timeline, position);
        struct kind kind = {0};
        size_t start = position;
        bool is_in_window = false;
        do {
            const struct operation *operation = timeline_launched(timeline, position++);
            kind = (struct kind){
                kind.types + operation_identity(timeline->trace, operation), kind.nodes + 1,
                kind.role == TOKEN_COMPUTES ? TOKEN_COMPUTES : role_of(timeline->trace, operation)};
            is_in_window = is_in_window || timeline_in_window(timeline, operation);
        } while (position < timeline->count && first->launch != NONE &&
                 timeline_launched(timeline, position)->launch == first->launch);
        if (!is_in_window)
            continue;
        *ARRAY_PUSH(&launches->tokens) = TABLE_INTERN(&kinds, &kind);
        *ARRAY_PUSH(&launches->positions) = (uint32_t)start;
        end = position;
    }
    *ARRAY_PUSH(&launches->positions) = (uint32_t)end;
    ARRAY_EACH (kind, &kinds)
        *ARRAY_PUSH(&launches->roles) = (uint8_t)kind->role;
    launches->sequence = (struct sequence){launches->tokens.items, launches->tokens.count,
                                           launches->roles.items, kinds.count};
}

int64_t launches_time(const struct launches *launches, size_t number)
{
    const struct timeline *timeline = launches->timeline;
    return timeline_launch_time(timeline,
                                timeline_launched(timeline, launches->positions.items[number]));
}

uint32_t launches_before(const struct launches *launches, int64_t time)
{
    uint32_t count = 0;
    SKIP_WHILE(count, (uint32_t)launches->tokens.count, launches_time(launches, at) < time);
    return count;
}

struct stretch launches_in(const struct launches *launches, struct region region)
{
    struct stretch found = {0};
    uint32_t count = (uint32_t)launches->tokens.count;
    SKIP_WHILE(found.first, count, launches->positions.items[at] < region.first);
    SKIP_WHILE(found.end, count, launches->positions.items[at] < region.end);
    return found;
}

/*
 * A step starts on the GPU with its first work, but where streams let that run ahead, not before
 * the last step's kernels have all started.
 */
static void place_steps(const struct launches *launches, uint32_t offset,
                        const struct repeats *steps, struct loop *loop)
{
    const struct timeline *timeline = launches->timeline;
    const uint32_t *positions = launches->positions.items + offset;
    int64_t work_start = INT64_MIN, work_end = INT64_MIN, launch = 0;
    size_t computing = 0;
    for (const uint32_t *step = steps->bounds.items; step && step < ARRAY_LAST(&steps->bounds);
         step++) {
        const struct operation *first = timeline_launched(timeline, positions[step[0]]);
        bool has_kernel = false;
        work_start = max64(work_start, first->start);
        *ARRAY_PUSH(&loop->bounds) =
            (struct bound){timeline_launch_time(timeline, first), work_start, positions[step[0]]};
        for (size_t position = positions[step[0]]; position < positions[step[1]]; position++) {
            const struct operation *operation = timeline_launched(timeline, position);
            if (!timeline_in_window(timeline, operation))
                continue;
            bool computes = role_of(timeline->trace, operation) == TOKEN_COMPUTES;
            launch = timeline_launch_time(timeline, operation);
            work_start = computes ? max64(work_start, operation->start) : work_start;
            work_end = max64(work_end, operation->end);
            loop->launches |= operation->launch != NONE;
            has_kernel |= computes;
        }
        computing += has_kernel;
    }
    loop->computes = computing * 2 > loop->bounds.count;
    if (loop->bounds.count && steps->bounds.items)
        *ARRAY_PUSH(&loop->bounds) =
            (struct bound){launch, work_end, positions[*ARRAY_LAST(&steps->bounds)]};
}

static struct sequence part_of(const struct launches *launches, struct stretch stretch)
{
    struct sequence part = launches->sequence;
    part.tokens += stretch.first;
    part.count = stretch.end - stretch.first;
    return part;
}

void launches_guess_loop(const struct launches *launches, struct stretch within, struct loop *loop)
{
    CLEANUP(array_deinit) struct repeats steps = {0};
    if (within.first < within.end) {
        struct sequence part = part_of(launches, within);
        cut_find(&part, &steps);
    }
    place_steps(launches, within.first, &steps, loop);
    loop->label.basis = STEPS_BY_PATTERN;
}

void launches_mark_loop(const struct launches *launches, const struct repeats *marks,
                        struct stretch within, uint32_t reach, struct loop *loop)
{
    CLEANUP(array_deinit) struct repeats inside = {0};
    CLEANUP(array_deinit) struct repeats steps = {0};
    ARRAY_EACH (mark, &marks->bounds)
        if (within.first <= *mark && *mark < within.end)
            *ARRAY_PUSH(&inside.bounds) = *mark - within.first;
    if (inside.bounds.count < 2)
        return;
    struct sequence part = part_of(launches, within);
    cut_around(&part, &inside, &steps);
    uint32_t *end = ARRAY_LAST(&steps.bounds);
    *end = (uint32_t)max64(*end, min64(reach, within.end) - within.first);
    place_steps(launches, within.first, &steps, loop);
}
