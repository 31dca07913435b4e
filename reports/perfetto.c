#include "perfetto.h"

#include "json.h"
#include "lanes.h"
#include "report_words.h"
#include "src/base/progress.h"
#include "src/base/units.h"
#include "src/result/rank_log.h"
#include "src/trace/stacks.h"

enum track_kind { TRACK_GAPS, TRACK_STREAM, TRACK_RANGES, TRACK_CALLS, TRACK_RANKS, TRACK_SAMPLES };

struct track {
    struct {
        uint32_t kind, owner;
    } key;
    struct lanes lanes;
    ARRAY(uint32_t) numbers; /* of its lanes, among those of all tracks */
};

struct exporter {
    const struct trace *trace;
    struct json_writer *json;
    struct perfetto_file *file;
    struct time_span shown;
    int64_t first_id;
    int64_t origin; /* the moment of the trace that is the file's time 0 */
    TABLE(struct track) tracks;
    ARRAY(int64_t) pids; /* by lane, counted over all tracks */
    uint32_t *call_lanes;
};

static void put_metadata(struct exporter *exporter, const char *what, int64_t pid, int64_t tid,
                         const char *name)
{
    struct json_writer *json = exporter->json;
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
static int64_t pid_of_device(const struct exporter *exporter, uint32_t device)
{
    return exporter->first_id + device;
}

static int64_t pid_of_process(const struct exporter *exporter, uint32_t process)
{
    return pid_of_device(exporter, (uint32_t)exporter->trace->devices.count) + process;
}

static int64_t tid_of_lane(const struct exporter *exporter, uint32_t lane)
{
    return pid_of_process(exporter, (uint32_t)exporter->trace->processes.count) + lane;
}

static void add_lane(struct exporter *exporter, struct track *track)
{
    const struct trace *trace = exporter->trace;
    uint32_t owner = track->key.owner, lane = (uint32_t)exporter->pids.count;
    int64_t pid;
    TEXT(name);
    if (track->key.kind == TRACK_GAPS || track->key.kind == TRACK_RANKS) {
        pid = pid_of_device(exporter, owner);
        text_add(&name, track->key.kind == TRACK_GAPS ? "gaps" : "collectives");
    } else if (track->key.kind == TRACK_STREAM) {
        pid = pid_of_device(exporter, trace->streams.items[owner].device);
        text_format(&name, "stream %u", trace->streams.items[owner].id);
    } else {
        pid = pid_of_process(exporter, trace->threads.items[owner].process);
        text_format(&name, "thread %lld %s", (long long)trace->threads.items[owner].tid,
                    track->key.kind == TRACK_CALLS    ? "calls"
                    : track->key.kind == TRACK_RANGES ? "ranges"
                                                      : "samples");
    }
    put_metadata(exporter, "thread_name", pid, tid_of_lane(exporter, lane), name.data);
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
    struct json_writer *json = exporter->json;
    json_open_object(json, NULL);
    json_put_string(json, "ph", phase);
    if (phase[0] != 'E') {
        json_put_string(json, "cat", category);
        json_put_string(json, "name", name[0] ? name : "(unnamed)");
    }
    json_put_integer(json, "pid", exporter->pids.items[lane]);
    json_put_integer(json, "tid", tid_of_lane(exporter, lane));
    json_put_thousandths(json, "ts", time - exporter->origin);
}

/* Leaves the slice's arguments open. */
static uint32_t open_slice(struct exporter *exporter, enum track_kind kind, uint32_t owner,
                           const char *name, int64_t start, int64_t end)
{
    static const char *const categories[] = {"gap", "gpu", "range", "call", "collective"};
    uint32_t lane = find_lane(exporter, kind, owner, start, end);
    open_event(exporter, "X", categories[kind], name, lane, start);
    json_put_thousandths(exporter->json, "dur", end - start);
    json_open_object(exporter->json, "args");
    return lane;
}

static void close_slice(struct exporter *exporter)
{
    json_close_object(exporter->json);
    json_close_object(exporter->json);
}

static bool is_shown(const struct exporter *exporter, int64_t start, int64_t end)
{
    return time_span_touches(exporter->shown, start, end);
}

static int64_t event_count(const struct trace *trace)
{
    return (int64_t)(trace->calls.count + trace->operations.count);
}

static void put_host(struct exporter *exporter)
{
    const struct trace *trace = exporter->trace;
    ARRAY_EACH (range, &trace->ranges) {
        if (!is_shown(exporter, range->start, range->end))
            continue;
        open_slice(exporter, TRACK_RANGES, range->thread, trace_name(trace, range->name),
                   max64(range->start, exporter->shown.start),
                   min64(range->end, exporter->shown.end));
        close_slice(exporter);
    }
    ARRAY_EACH (call, &trace->calls) {
        if ((call - trace->calls.items) % 65536 == 0)
            progress_update(call - trace->calls.items, event_count(trace));
        if (!is_shown(exporter, call->start, call->end))
            continue;
        exporter->call_lanes[call - trace->calls.items] = open_slice(
            exporter, TRACK_CALLS, call->thread, call_name(trace, call), call->start, call->end);
        const struct site *site = &trace->sites.items[call->site];
        if (call->status)
            json_put_integer(exporter->json, "status", call->status);
        if (site_has_place(trace, call->site)) {
            json_put_string(exporter->json, "file", trace_name(trace, site->file));
            json_put_integer(exporter->json, "line", site->line);
            json_put_string(exporter->json, "function", trace_name(trace, site->function));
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
        json_close_object(exporter->json);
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
        json_open_object(exporter->json, "args");
        json_put_string(exporter->json, "file", trace_name(trace, frame->file));
        json_put_integer(exporter->json, "line", frame->line);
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

/* A process has dozens of threads that only sit in a pool. */
static bool ever_runs(const struct sample *samples, size_t count)
{
    for (size_t at = 0; at < count; at++)
        if (samples[at].activity != ACTIVITY_LOCK && samples[at].activity != ACTIVITY_PEER_READ)
            return true;
    return false;
}

/* Each stack is drawn as nested slices, and innermost is what the thread was doing. */
static void put_samples(struct exporter *exporter, uint32_t thread)
{
    struct thread_samples samples = trace_samples_of(exporter->trace, thread);
    while (samples.first < samples.end && samples.first->end < exporter->shown.start)
        samples.first++;
    while (samples.first < samples.end && samples.end[-1].start > exporter->shown.end)
        samples.end--;
    const struct sample *all = samples.first;
    size_t count = (size_t)(samples.end - all);
    if (!count || (samples.is_outside && !ever_runs(all, count)))
        return;
    CLEANUP(array_deinit) struct open_frames open = {0};
    uint32_t lane = find_lane(exporter, TRACK_SAMPLES, thread, 0, 0);
    int64_t time = INT64_MIN;
    for (size_t at = 0; at < count; at++) {
        if (time < all[at].start - all[at].weight) {
            close_frames(exporter, &open, 0, lane, time);
            time = max64(exporter->trace->facts.origin, all[at].start - all[at].weight / 2);
        }
        int64_t end = shown_end(&all[at], at + 1 < count ? &all[at + 1] : NULL);
        if (end <= time)
            continue;
        open_frames(exporter, &open, all[at].stack, lane, time);
        if (all[at].activity != ACTIVITY_UNSEEN) {
            open_event(exporter, "B", "state", activity_names[all[at].activity], lane, time);
            json_close_object(exporter->json);
            open_event(exporter, "E", "state", "", lane, end);
            json_close_object(exporter->json);
        }
        time = end;
    }
    close_frames(exporter, &open, 0, lane, time);
}

static void put_operations(struct exporter *exporter)
{
    const struct trace *trace = exporter->trace;
    struct json_writer *json = exporter->json;
    CLEANUP(names_deinit) struct names names = {0};
    OWNED const char **labels = allocate(trace->types.count, sizeof *labels);
    for (uint32_t type = 0; type < trace->types.count; type++) {
        TEXT(label);
        operation_type_describe(&label, trace, type);
        labels[type] = names_keep(&names, label.data);
    }
    ARRAY_EACH (operation, &trace->operations) {
        int64_t id = operation - trace->operations.items;
        if (!is_shown(exporter, operation->start, operation->end))
            continue;
        uint32_t lane = open_slice(exporter, TRACK_STREAM, operation->stream,
                                   labels[operation->type], operation->start, operation->end);
        json_put_integer(json,
                         operation_type(trace, operation)->kind == OP_KERNEL ? "blocks" : "bytes",
                         operation->amount);
        close_slice(exporter);
        if (id % 65536 == 0)
            progress_update((int64_t)trace->calls.count + id, event_count(trace));
        if (operation->launch == NONE ||
            !is_shown(exporter, trace->calls.items[operation->launch].start,
                      trace->calls.items[operation->launch].end))
            continue;
        open_event(exporter, "s", "launch", "launch", exporter->call_lanes[operation->launch],
                   trace->calls.items[operation->launch].start);
        json_put_integer(json, "id", exporter->file->arrows + id);
        json_close_object(json);
        open_event(exporter, "f", "launch", "launch", lane, operation->start);
        json_put_integer(json, "id", exporter->file->arrows + id);
        json_put_string(json, "bp", "e");
        json_close_object(json);
    }
}

static const char *longest_call(const struct gap_result *gap)
{
    const struct gap_call *longest = gap->calls.items;
    ARRAY_EACH (call, &gap->calls)
        longest = call->idle_ns > longest->idle_ns ? call : longest;
    return longest ? longest->api : "";
}

void perfetto_put_gap(void *context, uint32_t device, const struct gap_result *gap)
{
    struct exporter *exporter = context;
    struct json_writer *json = exporter->json;
    int64_t start = exporter->trace->facts.origin + gap->start_ns;
    open_slice(exporter, TRACK_GAPS, device, cause_names[gap->cause], start,
               start + gap->duration_ns);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (gap->causes[cause]) {
            char key[32];
            stpcpy(stpcpy(key, cause_names[cause]), "_ns");
            json_put_integer(json, key, gap->causes[cause]);
        }
    TEXT(place);
    place_describe(&place, &gap->place);
    const char *texts[][2] = {{"longest_call", longest_call(gap)},
                              {"site", text_string(&place)},
                              {"drained_by", gap->drained_by},
                              {"waited_on", gap->waited_on},
                              {"reason", gap->reason}};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (texts[i][1][0])
            json_put_string(json, texts[i][0], texts[i][1]);
    close_slice(exporter);
}

/* The job's log for one of the trace's own, or NULL. */
static const struct rank_log *log_in_job(const struct rank_log *own, const struct result *result,
                                         const struct result *job)
{
    ARRAY_EACH (log, &job->rank_logs)
        if (strcmp(log->process, own->process) == 0 &&
            job->devices.items[log->device].id == result->devices.items[own->device].id)
            return log;
    return NULL;
}

/* Of several captures of a rank, each has the collectives in its own window. */
static void put_collectives(struct exporter *exporter, const struct device_result *device,
                            int64_t later, const struct rank_log *log, const struct result *job)
{
    ARRAY_EACH (mark, &job->collectives) {
        int64_t start = mark->start_ns - later;
        if (mark->device != log->device ||
            start + mark->wait_ns + mark->transfer_ns < device->start_ns ||
            start > ARRAY_LAST(&device->phases)->end_ns + MILLISECOND)
            continue;
        start += exporter->trace->facts.origin;
        TEXT(call);
        TEXT(waiting);
        if (mark->line >= 0)
            add_collective_line(&call, &job->job.lines.items[mark->line]);
        text_add(&waiting, mark->late_device < 0 ? "start-up" : "waits for ");
        if (mark->late_device >= 0)
            device_describe(&waiting, job, &job->devices.items[mark->late_device]);
        const int64_t times[] = {start, start + mark->wait_ns,
                                 start + mark->wait_ns + mark->transfer_ns};
        for (size_t part = mark->wait_ns ? 0 : 1; part < 2; part++) {
            open_slice(exporter, TRACK_RANKS, device->in_trace, part ? "transfer" : waiting.data,
                       times[part], times[part + 1]);
            json_put_string(exporter->json, "call", text_string(&call));
            close_slice(exporter);
        }
    }
}

/* A trace has one clock, so its first rank's place in the job is that of all. */
static void put_job(struct exporter *exporter, const struct result *result,
                    const struct result *job)
{
    bool is_placed = false;
    ARRAY_EACH (own, &result->rank_logs) {
        const struct rank_log *log = log_in_job(own, result, job);
        if (!log)
            continue;
        int64_t later = own->epoch - log->epoch;
        if (!is_placed && job != result)
            exporter->origin -= job->devices.items[log->device].clock_ns + later;
        is_placed = true;
        put_collectives(exporter, &result->devices.items[own->device], later, log, job);
    }
}

static void name_processes(struct exporter *exporter, const struct result *result)
{
    const struct trace *trace = exporter->trace;
    ARRAY_EACH (device, &result->devices) {
        TEXT(name);
        if (device->rank >= 0)
            text_format(&name, "rank %lld ", (long long)device->rank);
        text_format(&name, "GPU %lld %s", (long long)device->id, device->name);
        int64_t pid = pid_of_device(exporter, device->in_trace);
        put_metadata(exporter, "process_name", pid, pid, name.data);
    }
    for (uint32_t i = 0; i < trace->processes.count; i++) {
        const struct process *process = &trace->processes.items[i];
        TEXT(name);
        if (process->rank >= 0)
            text_format(&name, "rank %d ", process->rank);
        text_format(&name, "process %lld %s", (long long)process->pid,
                    trace_name(trace, process->program));
        put_metadata(exporter, "process_name", pid_of_process(exporter, i),
                     pid_of_process(exporter, i), name.data);
    }
}

struct perfetto_file perfetto_open(FILE *out)
{
    struct perfetto_file file = {{.out = out, .indented_levels = 2}};
    json_open_object(&file.json, NULL);
    json_put_string(&file.json, "displayTimeUnit", "ns");
    json_open_array(&file.json, "traceEvents");
    return file;
}

void perfetto_close(struct perfetto_file *file)
{
    json_close_array(&file->json);
    json_close_object(&file->json);
}

struct exporter *perfetto_begin(struct perfetto_file *file, const struct trace *trace,
                                struct time_span shown, const struct result *result,
                                const struct result *job)
{
    struct exporter *exporter = allocate(1, sizeof *exporter);
    *exporter =
        (struct exporter){trace, &file->json, file, shown, file->ids + 1, trace->facts.origin};
    name_processes(exporter, result);
    put_job(exporter, result, job);
    return exporter;
}

void perfetto_finish(struct exporter *exporter)
{
    const struct trace *trace = exporter->trace;
    OWNED uint32_t *call_lanes = exporter->call_lanes =
        allocate(trace->calls.count, sizeof *call_lanes);
    put_host(exporter);
    for (uint32_t thread = 0; thread < trace->threads.count; thread++)
        put_samples(exporter, thread);
    put_operations(exporter);
    exporter->file->ids = tid_of_lane(exporter, (uint32_t)exporter->pids.count);
    exporter->file->arrows += (int64_t)trace->operations.count;
    ARRAY_EACH (track, &exporter->tracks) {
        lanes_deinit(&track->lanes);
        array_deinit(&track->numbers);
    }
    table_deinit(&exporter->tracks);
    array_deinit(&exporter->pids);
    release(exporter);
}
