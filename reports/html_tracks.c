#include "html_tracks.h"

#include "src/trace/stacks.h"

enum {
    MOST_ITEMS = 150000,
    MOST_DETAILED_ITEMS = 40000,
    DETAILED_GAPS = 100,
    MOST_TRACKS = 96,
    MOST_DEPTHS = 4,
    MOST_WORKERS = 12,
    SLIGHT_WORKER_PART = 20, /* of the busiest one's time */
    MOST_NAME_BYTES = 1 << 20,
    LONGEST_NAME = 200,
};

enum track_kind { TRACK_STREAM, TRACK_RANGES, TRACK_CALLS, TRACK_WORKER };

struct item {
    int64_t start, end;
    uint32_t
        source;     /* an operation's type, a range's name, a call's api or a frame, by the track */
    uint32_t count; /* above 1 where events were merged */
};

struct track {
    struct {
        uint32_t kind, owner, depth;
    } key;
    size_t events;
    bool mergeable; /* its last item */
    ARRAY(struct item) items;
};

struct span {
    int64_t start, end;
};

struct worker_time {
    uint32_t thread;
    int64_t time;
};

struct builder {
    const struct trace *trace;
    TABLE(struct track) tracks;
    ARRAY(struct worker_time) workers; /* those that are drawn */
    ARRAY(struct span) detailed;       /* by start */
    int64_t grain;                     /* events shorter than this are merged */
    size_t item_count, detailed_count, too_deep;
    size_t hidden_tracks; /* once any are, events make no new track */
};

static bool is_detailed(const struct builder *builder, int64_t start, int64_t end)
{
    size_t low = 0;
    SKIP_WHILE(low, builder->detailed.count, builder->detailed.items[at].start <= end);
    return low > 0 && builder->detailed.items[low - 1].end >= start;
}

static void add_event(struct builder *builder, enum track_kind kind, uint32_t owner, uint32_t depth,
                      struct item item)
{
    const uint32_t key[] = {kind, owner, depth};
    uint32_t row = builder->hidden_tracks ? TABLE_FIND(&builder->tracks, &key)
                                          : TABLE_INTERN(&builder->tracks, &key);
    if (row == NONE)
        return;
    struct track *track = &builder->tracks.items[row];
    track->events++;
    bool small = item.end - item.start < builder->grain;
    /* Each kind of track has its own share of the detail, so that one cannot use it all up. */
    if (small && builder->detailed_count < MOST_DETAILED_ITEMS * ((size_t)kind + 1) / 3 &&
        kind != TRACK_WORKER && is_detailed(builder, item.start, item.end)) {
        small = false;
        builder->detailed_count++;
    }
    struct item *last = track->mergeable ? ARRAY_LAST(&track->items) : NULL;
    if (small && last && item.start - last->start < builder->grain) {
        last->end = max64(last->end, item.end);
        last->count++;
    } else if (builder->item_count++ < MOST_ITEMS) {
        *ARRAY_PUSH(&track->items) = item;
        track->mergeable = small;
    }
}

static bool is_at_work(const struct sample *sample)
{
    return sample->stack && !sample_is_parked(sample);
}

COMPARE(longest_first, struct worker_time)
{
    ORDER_BY(b->time, a->time);
    return 0;
}

static void choose_workers(struct builder *builder)
{
    CLEANUP(table_deinit) TABLE(struct worker_time) all = {0};
    ARRAY_EACH (sample, &builder->trace->worker_samples)
        if (is_at_work(sample))
            TABLE_ROW(&all, &sample->thread)->time += sample->end - sample->start + sample->weight;
    ARRAY_SORT(&all, longest_first, NULL);
    for (size_t i = 0; i < all.count && i < MOST_WORKERS &&
                       all.items[i].time >= all.items[0].time / SLIGHT_WORKER_PART;
         i++)
        *ARRAY_PUSH(&builder->workers) = all.items[i];
}

/* The innermost of the user's, or else the innermost. */
static uint32_t shown_frame(const struct trace *trace, uint32_t stack)
{
    uint32_t at = stack;
    for (size_t depth = 0; at && trace->frames.items[at].package && depth < DEEPEST_STACK; depth++)
        at = trace->frames.items[at].caller;
    return at ? at : stack;
}

/* Samples in a row at one line are one item. */
static void add_worker(struct builder *builder, uint32_t row)
{
    const struct trace *trace = builder->trace;
    const struct thread *thread = &trace->threads.items[row];
    struct item item = {trace->facts.origin, trace->facts.origin, 0, 1};
    for (uint32_t at = thread->first_worker_sample; at < thread->end_worker_sample; at++) {
        const struct sample *sample = &trace->worker_samples.items[at];
        uint32_t frame = is_at_work(sample) ? shown_frame(trace, sample->stack) : 0;
        int64_t start = max64(item.end, sample->start - sample->weight / 2);
        if (frame != item.source || start - item.end > sample->weight) {
            if (item.source)
                add_event(builder, TRACK_WORKER, row, 0, item);
            item = (struct item){start, start, frame, 1};
        }
        item.end = max64(item.end, sample->end + sample->weight / 2);
    }
    if (item.source)
        add_event(builder, TRACK_WORKER, row, 0, item);
}

static void add_events(struct builder *builder)
{
    const struct trace *trace = builder->trace;
    ARRAY_EACH (operation, &trace->operations)
        add_event(builder, TRACK_STREAM, operation->stream, 0,
                  (struct item){operation->start, operation->end, operation->type, 1});
    int64_t ends[MOST_DEPTHS];
    ARRAY_EACH (range, &trace->ranges) {
        for (size_t i = 0;
             i < MOST_DEPTHS && (range == trace->ranges.items || range[-1].thread != range->thread);
             i++)
            ends[i] = INT64_MIN;
        uint32_t depth = 0;
        while (depth < MOST_DEPTHS && ends[depth] > range->start)
            depth++;
        builder->too_deep += depth == MOST_DEPTHS;
        if (depth == MOST_DEPTHS)
            continue;
        ends[depth] = range->end;
        add_event(builder, TRACK_RANGES, range->thread, depth,
                  (struct item){range->start, range->end, range->name, 1});
    }
    ARRAY_EACH (call, &trace->calls)
        add_event(builder, TRACK_CALLS, call->thread, 0,
                  (struct item){call->start, call->end, call->api, 1});
    ARRAY_EACH (worker, &builder->workers)
        add_worker(builder, worker->thread);
}

static void clear_tracks(struct builder *builder)
{
    ARRAY_EACH (track, &builder->tracks) {
        array_deinit(&track->items);
        *track = (struct track){.key = track->key};
    }
    builder->item_count = builder->detailed_count = builder->too_deep = 0;
}

COMPARE(earliest_first, struct span)
{
    ORDER_BY(a->start, b->start);
    return 0;
}

static void choose_detail(struct builder *builder, const struct result *result)
{
    int64_t origin = builder->trace->facts.origin;
    CLEANUP(table_deinit) TABLE(int64_t) worst = {0};
    ARRAY_EACH (finding, &result->findings)
        TABLE_INTERN(&worst, &finding->worst_gap_ns);
    ARRAY_EACH (gap, &result->gaps) {
        bool wanted =
            gap - result->gaps.items < DETAILED_GAPS || TABLE_FIND(&worst, &gap->start_ns) != NONE;
        int64_t margin = min64(gap->duration_ns, 300000);
        if (wanted)
            *ARRAY_PUSH(&builder->detailed) =
                (struct span){origin + gap->start_ns - margin,
                              origin + gap->start_ns + gap->duration_ns + margin};
    }
    ARRAY_SORT(&builder->detailed, earliest_first, NULL);
}

COMPARE(busiest_first, struct track)
{
    ORDER_BY(b->events, a->events);
    return 0;
}

static void keep_busiest(struct builder *builder)
{
    CLEANUP(table_deinit) TABLE(struct track) all = {.table = builder->tracks.table};
    builder->tracks.table = (struct table){0};
    ARRAY_SORT(&all, busiest_first, NULL);
    ARRAY_EACH (track, &all)
        if (builder->tracks.count < MOST_TRACKS) {
            *TABLE_ROW(&builder->tracks, &track->key) = *track;
        } else {
            array_deinit(&track->items);
            builder->hidden_tracks++;
        }
}

/* A try's count of items tells how much coarser the next must be. The grain at least doubles. */
static void fill_tracks(struct builder *builder, int64_t window)
{
    add_events(builder);
    keep_busiest(builder);
    if (builder->hidden_tracks && builder->item_count > MOST_ITEMS) {
        clear_tracks(builder);
        add_events(builder);
    }
    while (builder->item_count > MOST_ITEMS && builder->grain < TIME_LIMIT / 64) {
        int64_t excess = min64(32, (int64_t)(builder->item_count / MOST_ITEMS));
        builder->grain = builder->grain ? builder->grain * (excess + 1) : window / MOST_ITEMS + 1;
        clear_tracks(builder);
        add_events(builder);
    }
}

/* Streams, then each thread's ranges above its calls, then workers. */
COMPARE(display_order, struct track)
{
    ORDER_BY(a->key.kind != TRACK_STREAM, b->key.kind != TRACK_STREAM);
    ORDER_BY(a->key.kind == TRACK_WORKER, b->key.kind == TRACK_WORKER);
    ORDER_BY(a->key.owner, b->key.owner);
    ORDER_BY(a->key.kind, b->key.kind);
    ORDER_BY(a->key.depth, b->key.depth);
    return 0;
}

struct named {
    uint32_t key[2], name;
};

struct namer {
    const struct trace *trace;
    struct names names;
    TABLE(struct named) known;
    size_t bytes;
};

static void add_frame(struct text *out, const struct trace *trace, const struct frame *frame)
{
    text_add(out, trace_name(trace, frame->function ? frame->function : frame->module));
    if (frame->file)
        text_format(out, " (%s:%u)", base_name(trace_name(trace, frame->file)), frame->line);
}

static uint32_t name_of(struct namer *namer, enum track_kind kind, uint32_t source)
{
    const uint32_t key[] = {kind, source};
    struct named *named = TABLE_ROW(&namer->known, &key);
    if (!named->name && namer->bytes < MOST_NAME_BYTES) {
        const struct trace *trace = namer->trace;
        TEXT(name);
        if (kind == TRACK_STREAM)
            operation_type_describe(&name, trace, source);
        else if (kind == TRACK_WORKER)
            add_frame(&name, trace, &trace->frames.items[source]);
        else
            text_add(
                &name,
                trace_name(trace, kind == TRACK_RANGES ? source : trace->apis.items[source].name));
        size_t length = utf8_prefix(name.data, LONGEST_NAME);
        named->name = names_intern(&namer->names, name.data, length);
        namer->bytes += length + 4;
    }
    return named->name;
}

static void put_track(struct json_writer *json, const struct track *track,
                      const struct result *result, struct namer *namer)
{
    static const char *const kinds[] = {"stream", "ranges", "calls", "worker"};
    const struct trace *trace = namer->trace;
    json_open_object(json, NULL);
    json_put_string(json, "kind", kinds[track->key.kind]);
    json_put_integer(json, "depth", track->key.depth);
    bool stream = track->key.kind == TRACK_STREAM;
    json_put_integer(json, "id",
                     stream ? trace->streams.items[track->key.owner].id
                            : trace->threads.items[track->key.owner].tid);
    int64_t rank =
                stream
                    ? -1
                    : trace->processes.items[trace->threads.items[track->key.owner].process].rank,
            owner = -1, owners = 0;
    ARRAY_EACH (device, &result->devices)
        if (stream ? device->in_trace == trace->streams.items[track->key.owner].device
                   : rank >= 0 && device->rank == rank) {
            owner = device - result->devices.items;
            owners++;
        }
    /* A thread that no one device owns is shown with all. */
    if (stream || owners == 1)
        json_put_integer(json, "device", owner);
    /*
     * Three numbers an item: its start after the last one's, its length, and its name or minus its
     * count.
     */
    json_open_array(json, "items");
    int64_t last = trace->facts.origin;
    ARRAY_EACH (item, &track->items) {
        json_put_integer(json, NULL, item->start - last);
        json_put_integer(json, NULL, item->end - item->start);
        json_put_integer(json, NULL,
                         item->count > 1 ? -(int64_t)item->count
                                         : (int64_t)name_of(namer, track->key.kind, item->source));
        last = item->start;
    }
    json_close_array(json);
    json_close_object(json);
}

void html_put_tracks(struct json_writer *json, const struct trace *trace,
                     const struct result *result)
{
    struct builder builder = {.trace = trace};
    choose_detail(&builder, result);
    choose_workers(&builder);
    fill_tracks(&builder, result->devices.items[0].window_ns);
    ARRAY_SORT(&builder.tracks, display_order, NULL);

    struct namer namer = {.trace = trace};
    json_open_array(json, "tracks");
    ARRAY_EACH (track, &builder.tracks)
        put_track(json, track, result, &namer);
    json_close_array(json);
    json_open_array(json, "names");
    for (uint32_t name = 0; name < names_count(&namer.names); name++)
        json_put_string(json, NULL, names_get(&namer.names, name));
    json_close_array(json);
    json_open_object(json, "summary");
    json_put_integer(json, "events",
                     (int64_t)(trace->operations.count + trace->calls.count + trace->ranges.count));
    json_put_integer(json, "grain_ns", builder.grain);
    json_put_integer(json, "hidden_tracks", (int64_t)builder.hidden_tracks);
    json_put_integer(json, "hidden_ranges", (int64_t)builder.too_deep);
    json_close_object(json);
    names_deinit(&namer.names);
    table_deinit(&namer.known);
    clear_tracks(&builder);
    table_deinit(&builder.tracks);
    array_deinit(&builder.detailed);
    array_deinit(&builder.workers);
}
