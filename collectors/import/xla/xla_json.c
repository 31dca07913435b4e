/* trace.json.gz: planes are processes, lines are threads, and stats are args. */
#include "collectors/import/event_pairs.h"
#include "collectors/import/trace_events.h"
#include "xla.h"
#include "xla_profile.h"

struct reader {
    struct json_lexer *lexer;
    struct xla_profile profile;
    struct text value;
    struct event_pairs pairs;
    ARRAY(struct xla_event) halves; /* one for each edge */
};

/* One item of the array: an event, or the name of a plane or a line. */
struct item {
    struct xla_event event;
    int64_t plane, line, duration;
    uint32_t given_name;
    char phase;
};

/* "" unless the value is a string or a number. */
static const char *read_value(struct reader *reader)
{
    enum json_token token = json_value(reader->lexer);
    text_clear(&reader->value);
    if (token == JSON_STRING || token == JSON_NUMBER)
        text_append(&reader->value, reader->lexer->text, reader->lexer->length);
    json_skip(reader->lexer, token);
    return text_string(&reader->value);
}

static void read_arguments(struct reader *reader, struct item *item)
{
    struct json_lexer *lexer = reader->lexer;
    while (json_next_key(lexer)) {
        enum xla_stat stat = xla_stat_named(lexer->text, lexer->length);
        if (stat)
            xla_event_note(&item->event, stat, read_value(reader), 0);
        else if (json_is(lexer, "name") && item->phase != 'X')
            item->given_name = names_add(&reader->profile.names, read_value(reader));
        else
            json_skip(lexer, json_value(lexer));
    }
}

static void read_item(struct reader *reader, struct item *item)
{
    struct json_lexer *lexer = reader->lexer;
    while (json_next_key(lexer))
        if (json_is(lexer, "ph"))
            item->phase = read_value(reader)[0];
        else if (json_is(lexer, "pid"))
            json_read_integer(lexer, 0, &item->plane);
        else if (json_is(lexer, "tid"))
            json_read_integer(lexer, 0, &item->line);
        else if (json_is(lexer, "ts"))
            json_read_integer(lexer, 3, &item->event.start);
        else if (json_is(lexer, "dur"))
            json_read_integer(lexer, 3, &item->duration);
        else if (json_is(lexer, "name"))
            item->event.name = names_add(&reader->profile.names, read_value(reader));
        else if (!json_is(lexer, "args"))
            json_skip(lexer, json_value(lexer));
        else if (json_enter(lexer, JSON_OBJECT))
            read_arguments(reader, item);
}

static void hold_half(struct reader *reader, const struct item *item)
{
    *ARRAY_PUSH(&reader->halves) = item->event;
    *ARRAY_PUSH(&reader->pairs.edges) = (struct event_edge){
        item->plane, item->line, item->event.start, item->event.name, item->phase == 'E'};
}

/* Where both have an argument, the end's counts; but GPU work stays that inside a step. */
static struct xla_event join_halves(struct xla_event begin, struct xla_event end)
{
    bool keeps_kind = end.kind == XLA_PLAIN ||
                      (end.kind == XLA_STEP && begin.kind != XLA_PLAIN && begin.kind != XLA_STEP);
    struct xla_event whole = keeps_kind ? begin : end;
    whole.start = begin.start;
    whole.end = end.start;
    whole.name = begin.name;
    whole.correlation = end.correlation ? end.correlation : begin.correlation;
    return whole;
}

static void add_pairs(struct reader *reader)
{
    struct xla_profile *profile = &reader->profile;
    event_pairs_join(&reader->pairs);
    ARRAY_EACH (edge, &reader->pairs.edges) {
        if (edge->is_end)
            continue;
        struct xla_event event = reader->halves.items[edge - reader->pairs.edges.items];
        const char *plane =
            names_get(&profile->names, TABLE_ROW(&profile->planes, &edge->pid)->name);
        if (edge->end != NONE)
            event = join_halves(event, reader->halves.items[edge->end]);
        else if (strstr(plane, "/device:GPU:")) /* unfinished GPU work has no times */
            event.start = event.end = 0;
        else
            event.end = reader->pairs.last_time;
        *ARRAY_PUSH(&profile->events) = event;
    }
    event_pairs_deinit(&reader->pairs);
    array_deinit(&reader->halves);
}

static void add_item(struct reader *reader, struct item item)
{
    struct xla_profile *profile = &reader->profile;
    item.event.line = xla_profile_line(profile, item.plane, item.line);
    item.event.end = item.event.start + item.duration;
    reader->pairs.last_time = max64(reader->pairs.last_time, item.event.end);
    if (item.phase == 'B' || item.phase == 'E')
        hold_half(reader, &item);
    else if (item.phase == 'X')
        *ARRAY_PUSH(&profile->events) = item.event;
    else if (item.phase == 'M' && item.event.name == names_add(&profile->names, "process_name"))
        TABLE_ROW(&profile->planes, &item.plane)->name = item.given_name;
    else if (item.phase == 'M' && item.event.name == names_add(&profile->names, "thread_name"))
        profile->lines.items[item.event.line].name = item.given_name;
}

static void read_events(struct reader *reader)
{
    struct json_lexer *lexer = reader->lexer;
    int depth = lexer->depth;
    for (enum json_token token; json_next_item(lexer, &token);) {
        struct item item = {0};
        if (token == JSON_OBJECT)
            read_item(reader, &item);
        else
            json_skip(lexer, token);
        if (item.phase && lexer->depth == depth)
            add_item(reader, item);
    }
}

bool xla_json_recognises(const char *head)
{
    static const char *const marks[] = {"\"highres-ticks\"", "/device:GPU:", "/host:CPU", NULL};
    return contains_any(head, marks) && !strstr(head, "\"schemaVersion\"");
}

/* XLA's xplane_to_trace_events.cc keeps the earliest 5,000,000, and once kept 1,000,000. */
static bool is_capped(size_t events)
{
    return events == 1000000 || events == 5000000;
}

struct error *xla_json_read(struct input *input, struct trace *trace)
{
    CLEANUP(json_lexer_deinit) struct json_lexer lexer;
    json_lexer_init(&lexer, input);
    struct reader reader = {&lexer};
    enum json_token first = json_next(&lexer);
    if (first == JSON_ARRAY)
        read_events(&reader);
    while (first == JSON_OBJECT && json_next_key(&lexer))
        if (!json_is(&lexer, "traceEvents"))
            json_skip(&lexer, json_value(&lexer));
        else if (json_enter(&lexer, JSON_ARRAY))
            read_events(&reader);
    add_pairs(&reader);
    text_deinit(&reader.value);
    CLEANUP(xla_profile_deinit) struct xla_profile profile = reader.profile;
    TRY(trace_events_end(&lexer, profile.events.count > 0, trace));
    if (is_capped(profile.events.count))
        trace_note(trace, "capped-profile",
                   "the profiler kept only the first %zu events in this JSON; give gpugap the "
                   "xplane.pb that lies beside it, which has them all",
                   profile.events.count);
    xla_profile_convert(&profile, trace);
    return NULL;
}
