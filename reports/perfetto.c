#include "perfetto.h"

#include "json.h"
#include "lanes.h"
#include "src/base/progress.h"
#include "src/trace/stacks.h"

enum track_kind { TRACK_GAPS, TRACK_STREAM, TRACK_RANGES, TRACK_CALLS, TRACK_SAMPLES };

struct track {
    struct {
        uint32_t kind, owner;
    } key;
    struct lanes lanes;
    ARRAY(uint32_t) numbers; /* of its lanes, among those of all tracks */
};

struct exporter {
    const struct trace *trace;
    struct json_writer json;
    TABLE(struct track) tracks;
    ARRAY(int64_t) pids; /* by lane, counted over all tracks */
    uint32_t *call_lanes;
};

static void put_metadata(struct exporter *exporter, const char *what, int64_t pid, int64_t tid,
                         const char *name)
{
    struct json_writer *json = &exporter->json;
    json_open_object(json, NULL);
    json_put_string(json, "ph", "M");
    json_put_string(json, "name", what);
    json_put_integer(json, "pid", pid);
    json_put_integer(json, "tid", tid);
    json_open_object(json, "args");
    json_put_string(json, "name", name);
    json_close_object(json);
    json_close_object(json);
}

/*
 * Devices and processes are numbered as Perfetto's processes, and lanes as its threads, all apart.
 */
static int64_t pid_of_process(const struct trace *trace, uint32_t process)
{
    return 1 + (int64_t)trace->devices.count + process;
}

static int64_t tid_of_lane(const struct trace *trace, uint32_t lane)
{
    return pid_of_process(trace, (uint32_t)trace->processes.count) + lane;
}

static void add_lane(struct exporter *exporter, struct track *track)
{
    const struct trace *trace = exporter->trace;
    uint32_t owner = track->key.owner, lane = (uint32_t)exporter->pids.count;
    int64_t pid;
    TEXT(name);
    if (track->key.kind == TRACK_GAPS) {
        pid = 1 + owner;
        text_add(&name, "gaps");
    } else if (track->key.kind == TRACK_STREAM) {
        pid = 1 + trace->streams.items[owner].device;
        text_format(&name, "stream %u", trace->streams.items[owner].id);
    } else {
        pid = pid_of_process(trace, trace->threads.items[owner].process);
        text_format(&name, "thread %lld %s", (long long)trace->threads.items[owner].tid,
                    track->key.kind == TRACK_CALLS    ? "calls"
                    : track->key.kind == TRACK_RANGES ? "ranges"
                                                      : "samples");
    }
    put_metadata(exporter, "thread_name", pid, tid_of_lane(trace, lane), name.data);
    *ARRAY_PUSH(&track->numbers) = lane;
    *ARRAY_PUSH(&exporter->pids) = pid;
}

/* Perfetto drops a slice that half overlaps another, so such a slice goes to a further lane. */
static uint32_t find_lane(struct exporter *exporter, enum track_kind kind, uint32_t owner,
                          int64_t start, int64_t end)
{
    const uint32_t key[] = {kind, owner};
    struct track *track = TABLE_ROW(&exporter->tracks, &key);
    uint32_t lane = lanes_place(&track->lanes, start, end, kind == TRACK_RANGES);
    if (lane == track->numbers.count)
        add_lane(exporter, track);
    return track->numbers.items[lane];
}

/* Leaves the event open, for more members. */
static void open_event(struct exporter *exporter, const char *phase, const char *category,
                       const char *name, uint32_t lane, int64_t time)
{
    struct json_writer *json = &exporter->json;
    json_open_object(json, NULL);
    json_put_string(json, "ph", phase);
    if (phase[0] != 'E') {
        json_put_string(json, "cat", category);
        json_put_string(json, "name", name[0] ? name : "(unnamed)");
    }
    json_put_integer(json, "pid", exporter->pids.items[lane]);
    json_put_integer(json, "tid", tid_of_lane(exporter->trace, lane));
    json_put_thousandths(json, "ts", time - exporter->trace->facts.origin);
}

/* Leaves the slice's arguments open. */
static uint32_t open_slice(struct exporter *exporter, enum track_kind kind, uint32_t owner,
                           const char *name, int64_t start, int64_t end)
{
    static const char *const categories[] = {"gap", "gpu", "range", "call"};
    uint32_t lane = find_lane(exporter, kind, owner, start, end);
    open_event(exporter, "X", categories[kind], name, lane, start);
    json_put_thousandths(&exporter->json, "dur", end - start);
    json_open_object(&exporter->json, "args");
    return lane;
}

static void close_slice(struct exporter *exporter)
{
    json_close_object(&exporter->json);
    json_close_object(&exporter->json);
}

static void put_host(struct exporter *exporter)
{
    const struct trace *trace = exporter->trace;
    ARRAY_EACH (range, &trace->ranges) {
        open_slice(exporter, TRACK_RANGES, range->thread, trace_name(trace, range->name),
                   range->start, range->end);
        close_slice(exporter);
    }
    ARRAY_EACH (call, &trace->calls) {
        exporter->call_lanes[call - trace->calls.items] = open_slice(
            exporter, TRACK_CALLS, call->thread, call_name(trace, call), call->start, call->end);
        const struct site *site = &trace->sites.items[call->site];
        if (call->status)
            json_put_integer(&exporter->json, "status", call->status);
        if (site_has_place(trace, call->site)) {
            json_put_string(&exporter->json, "file", trace_name(trace, site->file));
            json_put_integer(&exporter->json, "line", site->line);
            json_put_string(&exporter->json, "function", trace_name(trace, site->function));
        }
        close_slice(exporter);
    }
}

/* The frames that are open on a thread's track of samples, outermost first. */
struct open_frames {
    ARRAY(uint32_t) all;
};

static void close_frames(struct exporter *exporter, struct open_frames *open, size_t kept,
                         uint32_t lane, int64_t time)
{
    for (; open->all.count > kept; open->all.count--) {
        open_event(exporter, "E", "sample", "", lane, time);
        json_close_object(&exporter->json);
    }
}

/* Leaves open the frames that the last sample had too, so that a function is one slice. */
static void open_frames(struct exporter *exporter, struct open_frames *open, uint32_t stack,
                        uint32_t lane, int64_t time)
{
    const struct trace *trace = exporter->trace;
    uint32_t chain[DEEPEST_STACK];
    size_t count = 0, same = 0;
    for (; stack && count < DEEPEST_STACK; stack = trace->frames.items[stack].caller)
        chain[count++] = stack;
    while (same < count && same < open->all.count &&
           open->all.items[same] == chain[count - 1 - same])
        same++;
    close_frames(exporter, open, same, lane, time);
    for (; same < count; same++) {
        const struct frame *frame = &trace->frames.items[chain[count - 1 - same]];
        *ARRAY_PUSH(&open->all) = chain[count - 1 - same];
        open_event(exporter, "B", "sample",
                   trace_name(trace, frame->function ? frame->function : frame->module), lane,
                   time);
        json_open_object(&exporter->json, "args");
        json_put_string(&exporter->json, "file", trace_name(trace, frame->file));
        json_put_integer(&exporter->json, "line", frame->line);
        close_slice(exporter);
    }
}

/* A look reaches halfway to the next, unless they are further apart than their weights. */
static int64_t shown_end(const struct sample *sample, const struct sample *next)
{
    int64_t end = sample->end + sample->weight / 2;
    if (!next || next->start - sample->end > (int64_t)sample->weight + next->weight)
        return end;
    return !next->weight ? next->start : sample->weight ? (sample->end + next->start) / 2 : end;
}

/* Each stack is drawn as nested slices, and innermost is what the thread was doing. */
static void put_samples(struct exporter *exporter, uint32_t thread)
{
    const struct thread *owner = &exporter->trace->threads.items[thread];
    if (owner->first_sample == owner->end_sample)
        return;
    const struct sample *all = exporter->trace->samples.items;
    CLEANUP(array_deinit) struct open_frames open = {0};
    uint32_t lane = find_lane(exporter, TRACK_SAMPLES, thread, 0, 0);
    int64_t time = INT64_MIN;
    for (uint32_t at = owner->first_sample; at < owner->end_sample; at++) {
        if (time < all[at].start - all[at].weight) {
            close_frames(exporter, &open, 0, lane, time);
            time = max64(exporter->trace->facts.origin, all[at].start - all[at].weight / 2);
        }
        int64_t end = shown_end(&all[at], at + 1 < owner->end_sample ? &all[at + 1] : NULL);
        if (end <= time)
            continue;
        open_frames(exporter, &open, all[at].stack, lane, time);
        if (all[at].activity != ACTIVITY_UNSEEN) {
            open_event(exporter, "B", "state", activity_names[all[at].activity], lane, time);
            json_close_object(&exporter->json);
            open_event(exporter, "E", "state", "", lane, end);
            json_close_object(&exporter->json);
        }
        time = end;
    }
    close_frames(exporter, &open, 0, lane, time);
}

static void put_operations(struct exporter *exporter)
{
    const struct trace *trace = exporter->trace;
    struct json_writer *json = &exporter->json;
    CLEANUP(names_deinit) struct names names = {0};
    OWNED const char **labels = allocate(trace->types.count, sizeof *labels);
    for (uint32_t type = 0; type < trace->types.count; type++) {
        TEXT(label);
        operation_type_describe(&label, trace, type);
        labels[type] = names_keep(&names, label.data);
    }
    ARRAY_EACH (operation, &trace->operations) {
        int64_t id = operation - trace->operations.items;
        uint32_t lane = open_slice(exporter, TRACK_STREAM, operation->stream,
                                   labels[operation->type], operation->start, operation->end);
        json_put_integer(json,
                         operation_type(trace, operation)->kind == OP_KERNEL ? "blocks" : "bytes",
                         operation->amount);
        close_slice(exporter);
        if (id % 65536 == 0)
            progress_update(id, (int64_t)trace->operations.count);
        if (operation->launch == NONE)
            continue;
        open_event(exporter, "s", "launch", "launch", exporter->call_lanes[operation->launch],
                   trace->calls.items[operation->launch].start);
        json_put_integer(json, "id", id);
        json_close_object(json);
        open_event(exporter, "f", "launch", "launch", lane, operation->start);
        json_put_integer(json, "id", id);
        json_put_string(json, "bp", "e");
        json_close_object(json);
    }
}

static int earliest_first(const void *a, const void *b, const void *gaps)
{
    ORDER_BY(((const struct gap_result *)gaps)[*(const size_t *)a].start_ns,
             ((const struct gap_result *)gaps)[*(const size_t *)b].start_ns);
    return 0;
}

static void put_gap(struct exporter *exporter, uint32_t device, const struct gap_result *gap)
{
    struct json_writer *json = &exporter->json;
    int64_t start = exporter->trace->facts.origin + gap->start_ns;
    open_slice(exporter, TRACK_GAPS, device, cause_names[gap->cause], start,
               start + gap->duration_ns);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (gap->causes[cause]) {
            OWNED char *key = format_string("%s_ns", cause_names[cause]);
            json_put_integer(json, key, gap->causes[cause]);
        }
    TEXT(place);
    place_describe(&place, &gap->place);
    const char *texts[][2] = {{"longest_call", gap->calls.count ? gap->calls.items[0].api : ""},
                              {"site", text_string(&place)},
                              {"drained_by", gap->drained_by},
                              {"waited_on", gap->waited_on},
                              {"reason", gap->reason}};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (texts[i][1][0])
            json_put_string(json, texts[i][0], texts[i][1]);
    close_slice(exporter);
}

void perfetto_write(const struct trace *trace, const struct result *result, FILE *out)
{
    OWNED uint32_t *call_lanes = allocate(trace->calls.count, sizeof *call_lanes);
    struct exporter exporter = {
        trace, {.out = out, .indented_levels = 2}, .call_lanes = call_lanes};
    json_open_object(&exporter.json, NULL);
    json_put_string(&exporter.json, "displayTimeUnit", "ns");
    json_open_array(&exporter.json, "traceEvents");
    ARRAY_EACH (device, &result->devices) {
        OWNED char *name = format_string("GPU %lld %s", (long long)device->id, device->name);
        put_metadata(&exporter, "process_name", 1 + device->in_trace, 1 + device->in_trace, name);
    }
    for (uint32_t i = 0; i < trace->processes.count; i++) {
        OWNED char *name =
            format_string("process %lld %s", (long long)trace->processes.items[i].pid,
                          trace_name(trace, trace->processes.items[i].program));
        put_metadata(&exporter, "process_name", pid_of_process(trace, i), pid_of_process(trace, i),
                     name);
    }
    OWNED size_t *order = allocate(result->gaps.count, sizeof *order);
    for (size_t i = 0; i < result->gaps.count; i++)
        order[i] = i;
    sort_items(order, result->gaps.count, sizeof *order, earliest_first, result->gaps.items);
    for (size_t i = 0; i < result->gaps.count; i++)
        put_gap(&exporter, result->devices.items[result->gaps.items[order[i]].device].in_trace,
                &result->gaps.items[order[i]]);
    put_host(&exporter);
    for (uint32_t thread = 0; thread < trace->threads.count; thread++)
        put_samples(&exporter, thread);
    put_operations(&exporter);
    json_close_array(&exporter.json);
    json_close_object(&exporter.json);
    ARRAY_EACH (track, &exporter.tracks) {
        lanes_deinit(&track->lanes);
        array_deinit(&track->numbers);
    }
    table_deinit(&exporter.tracks);
    array_deinit(&exporter.pids);
}
