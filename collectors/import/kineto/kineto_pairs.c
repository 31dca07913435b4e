#include "kineto_pairs.h"

void kineto_pairs_deinit(struct kineto_pairs *held)
{
    event_pairs_deinit(&held->pairs);
    array_deinit(&held->halves);
    names_deinit(&held->names);
}

static uint32_t keep(struct kineto_pairs *held, const struct text *text)
{
    return names_intern(&held->names, text_string(text), text->length);
}

bool kineto_pairs_hold(struct kineto_pairs *held, const struct kineto_event *event)
{
    const struct kineto_numbers *numbers = &event->numbers;
    if (event->phase == 'X' && event->category != KINETO_IGNORED)
        held->pairs.last_time = max64(held->pairs.last_time, numbers->start + numbers->duration);
    if (event->phase == 'X')
        return false;
    struct kineto_half *half = ARRAY_PUSH(&held->halves);
    *half = (struct kineto_half){*numbers,
                                 event->category,
                                 keep(held, &event->name),
                                 keep(held, &event->call_stack),
                                 keep(held, &event->copy_kind),
                                 keep(held, &event->owner)};
    /* The ranks of a merged file may have the same pids. */
    int64_t pid = numbers->pid ^ (int64_t)((uint64_t)half->owner << 32);
    *ARRAY_PUSH(&held->pairs.edges) =
        (struct event_edge){pid, numbers->tid, numbers->start, half->name, event->phase == 'E'};
    held->pairs.last_time = max64(held->pairs.last_time, numbers->start);
    return true;
}

static void override(int64_t *number, int64_t other)
{
    *number = other != KINETO_ABSENT ? other : *number;
}

/* Where both have an argument, the end's counts. */
static void add_end(struct kineto_half *begin, const struct kineto_half *end)
{
    struct kineto_numbers *numbers = &begin->numbers;
    numbers->duration = end->numbers.start - numbers->start;
    override(&numbers->device, end->numbers.device);
    override(&numbers->stream, end->numbers.stream);
    override(&numbers->correlation, end->numbers.correlation);
    override(&numbers->bytes, end->numbers.bytes);
    override(&numbers->waited_stream, end->numbers.waited_stream);
    override(&numbers->waited_record, end->numbers.waited_record);
    numbers->source = end->numbers.source ? end->numbers.source : numbers->source;
    numbers->destination =
        end->numbers.destination ? end->numbers.destination : numbers->destination;
    if (end->numbers.grid[0])
        memcpy(numbers->grid, end->numbers.grid, sizeof numbers->grid);
    if (end->numbers.block[0])
        memcpy(numbers->block, end->numbers.block, sizeof numbers->block);
    begin->call_stack = end->call_stack ? end->call_stack : begin->call_stack;
    begin->copy_kind = end->copy_kind ? end->copy_kind : begin->copy_kind;
}

static void set_text(const struct kineto_pairs *held, uint32_t name, struct text *text)
{
    text_clear(text);
    text_add(text, names_get(&held->names, name));
}

bool kineto_pairs_get(const struct kineto_pairs *held, size_t edge, struct kineto_event *event)
{
    const struct event_edge *begin = &held->pairs.edges.items[edge];
    if (begin->is_end)
        return false;
    struct kineto_half whole = held->halves.items[edge];
    if (begin->end != NONE)
        add_end(&whole, &held->halves.items[begin->end]);
    else if (whole.category <= KINETO_MEMSET) /* unfinished GPU work has no times */
        whole.numbers.start = whole.numbers.duration = 0;
    else
        whole.numbers.duration = held->pairs.last_time - begin->time;
    event->category = whole.category;
    event->numbers = whole.numbers;
    text_clear(&event->collective.name);
    set_text(held, whole.name, &event->name);
    set_text(held, whole.call_stack, &event->call_stack);
    set_text(held, whole.copy_kind, &event->copy_kind);
    set_text(held, whole.owner, &event->owner);
    return true;
}
