#include "repeats.h"

#include "analyzers/compare/runs.h"
#include "collectors/import/packing.h"
#include "file_names.h"
#include "src/base/sort.h"
#include "src/cli/terminal.h"

static void say_repeat(const char *name, const char *first)
{
    if (strcmp(name, first) == 0)
        terminal_say("%s is given again, and counts once", name);
    else
        terminal_say("%s repeats what is in %s, and counts once", name, first);
}

bool is_repeat(struct firsts *firsts, struct identity identity, const char *name)
{
    struct first *first = TABLE_ROW(&firsts->all, &identity);
    if (first->name) {
        say_repeat(name, first->name);
        return true;
    }
    first->name = name;
    return false;
}

/* Rows are summed, since each format gives them an order and numbers of its own. */
static uint64_t mix(const int64_t *values, size_t count)
{
    uint64_t hash = count;
    for (size_t i = 0; i < count; i++) {
        hash = (hash ^ (uint64_t)values[i]) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return hash;
}

#define MIX(...) mix((const int64_t[]){__VA_ARGS__}, COUNT_OF(((const int64_t[]){__VA_ARGS__})))

static uint32_t of_text(const char *text)
{
    return (uint32_t)hash_bytes(text, strlen(text));
}

static uint32_t of_name(const struct trace *trace, uint32_t name)
{
    return name ? trace->names.all.items[name - 1].hash : 0;
}

static uint64_t of_events(const struct trace *trace)
{
    uint64_t sum = 0;
    ARRAY_EACH (operation, &trace->operations)
        sum += MIX(operation->start, operation->end, operation->amount,
                   of_name(trace, trace->types.items[operation->type].name));
    ARRAY_EACH (call, &trace->calls) {
        const struct site *site = call->site ? &trace->sites.items[call->site] : &(struct site){0};
        sum += MIX(call->start, call->end, of_name(trace, trace->apis.items[call->api].name),
                   call->status, of_name(trace, site->file), site->line);
    }
    ARRAY_EACH (range, &trace->ranges)
        sum += MIX(range->start, range->end, of_name(trace, range->name));
    ARRAY_EACH (sample, &trace->samples)
        sum += MIX(sample->start, sample->end, sample->activity);
    ARRAY_EACH (loss, &trace->losses)
        sum += MIX(loss->start, loss->count);
    return sum;
}

struct identity trace_identity(const struct trace *trace)
{
    uint64_t makers = MIX(max64(trace->facts.exit_status, 0));
    ARRAY_EACH (process, &trace->processes)
        makers += MIX(process->pid, process->rank, of_name(trace, process->host));
    ARRAY_EACH (stream, &trace->streams)
        makers += MIX(stream->ordinal, stream->id,
                      of_name(trace, trace->devices.items[stream->device].uuid));
    return (struct identity){makers, of_events(trace)};
}

void origin_deinit(struct origin *origin)
{
    array_deinit(&origin->traces);
    array_deinit(&origin->devices);
}

void origin_add_devices(struct origin *origin, const struct result *result)
{
    size_t first = origin->devices.count;
    bool is_doubted = result_doubt(result) != NULL;
    ARRAY_EACH (device, &result->devices) {
        origin->has_rank |= device->rank >= 0;
        ARRAY_PUSH(&origin->devices)->high =
            MIX(device->id, device->rank, of_text(device->host), device->operations,
                device->start_ns, device->window_ns, device->busy_ns, is_doubted);
    }
    ARRAY_EACH (call, &result->calls)
        if (call->count && call->device >= 0)
            origin->devices.items[first + (size_t)call->device].low +=
                MIX(of_text(call->api), call->count, call->total_ns);
}

void origin_add(struct origin *origin, const struct origin *part)
{
    ARRAY_EACH (trace, &part->traces)
        *ARRAY_PUSH(&origin->traces) = *trace;
    ARRAY_EACH (device, &part->devices)
        *ARRAY_PUSH(&origin->devices) = *device;
    origin->has_saved |= part->has_saved;
}

/* The name of one that has the last of these, if all were seen; else NULL. */
static const char *find_holder(const struct firsts *firsts, const struct array *identities,
                               bool only_saved)
{
    const char *holder = NULL;
    for (size_t i = 0; i < identities->count; i++) {
        uint32_t row = TABLE_FIND(&firsts->all, (const struct identity *)identities->items + i);
        if (row == NONE || (only_saved && !firsts->all.items[row].is_saved))
            return NULL;
        holder = firsts->all.items[row].name;
    }
    return holder;
}

static void note(struct firsts *firsts, const struct array *identities, const struct origin *origin)
{
    for (size_t i = 0; i < identities->count; i++) {
        struct first *first =
            TABLE_ROW(&firsts->all, (const struct identity *)identities->items + i);
        first->name = first->name ? first->name : origin->name;
        first->is_saved |= origin->has_saved;
    }
}

static bool differ_in_numbers(const char *path, const char *other)
{
    OWNED char *a = numbering_of(path);
    OWNED char *b = numbering_of(other);
    size_t length = unpacked_length(base_name(path));
    return a[0] && strcmp(a, b) == 0 && strncmp(base_name(path), base_name(other), length) != 0;
}

/* A job's report goes before one of its ranks, and a trace before its own report. */
COMPARE(by_most_held, struct origin *const)
{
    ORDER_BY((*b)->devices.count, (*a)->devices.count);
    ORDER_BY((*b)->traces.count, (*a)->traces.count);
    return 0;
}

void origins_find_repeats(struct origin *origins, size_t count, bool are_ranks)
{
    CLEANUP(array_deinit) ARRAY(struct origin *) order = {0};
    for (size_t i = 0; i < count; i++)
        *ARRAY_PUSH(&order) = &origins[i];
    ARRAY_SORT(&order, by_most_held, NULL);
    CLEANUP(table_deinit) struct firsts traces = {0};
    CLEANUP(table_deinit) struct firsts devices = {0};
    for (size_t i = 0; i < count; i++) {
        struct origin *origin = order.items[i];
        const char *holder =
            origin->has_saved ? NULL : find_holder(&traces, &origin->traces.raw, false);
        holder = holder ? holder : find_holder(&devices, &origin->devices.raw, !origin->has_saved);
        bool is_rank = holder && are_ranks && origin->has_saved && !origin->has_rank &&
                       differ_in_numbers(origin->name, holder);
        if (holder && !is_rank) {
            say_repeat(origin->name, holder);
            origin->is_repeat = true;
        }
        note(&traces, &origin->traces.raw, origin);
        note(&devices, &origin->devices.raw, origin);
    }
}
