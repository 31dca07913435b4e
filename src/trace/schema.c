#include "schema.h"

static uint32_t intern_process(struct trace *trace, const void *row)
{
    const struct process *process = row;
    uint32_t index = trace_new_process(trace, process->pid);
    struct process *added = &trace->processes.items[index];
    *added = (struct process){added->pid,    added->instance,   process->host, process->program,
                              process->rank, process->job_size, process->epoch};
    return index;
}

static uint32_t intern_thread(struct trace *trace, const void *row)
{
    const struct thread *thread = row;
    return trace_thread(trace, thread->process, thread->tid);
}

static uint32_t intern_device(struct trace *trace, const void *row)
{
    return trace_device(trace, *(const struct device *)row);
}

static uint32_t intern_stream(struct trace *trace, const void *row)
{
    const struct stream *stream = row;
    uint32_t index = table_intern(&trace->streams.table, sizeof *stream, stream,
                                  offsetof(struct stream, device));
    trace->streams.items[index] = *stream;
    return index;
}

static uint32_t intern_api(struct trace *trace, const void *row)
{
    return trace_api(trace, trace_name(trace, ((const struct api *)row)->name));
}

static uint32_t intern_type(struct trace *trace, const void *row)
{
    return trace_type(trace, *(const struct operation_type *)row);
}

static uint32_t intern_frame(struct trace *trace, const void *row)
{
    return trace_frame(trace, *(const struct frame *)row);
}

static uint32_t intern_site(struct trace *trace, const void *row)
{
    return trace_site(trace, *(const struct site *)row);
}

static uint32_t intern_note(struct trace *trace, const void *row)
{
    return TABLE_INTERN(&trace->notes, (const struct note *)row);
}

static uint32_t intern_code_block(struct trace *trace, const void *row)
{
    return TABLE_INTERN(&trace->code_blocks, (const struct code_block *)row);
}

static uint32_t intern_source_file(struct trace *trace, const void *row)
{
    return TABLE_INTERN(&trace->source_files, (const struct source_file *)row);
}

/* Each table defines ROW as its struct. */
#define FIELD(column, field) \
    .name = (column), .offset = offsetof(ROW, field), .size = sizeof(((ROW *)0)->field)
#define NUMBER(column, field) \
    {                         \
        FIELD(column, field)  \
    }
#define SIGNED(column, field)                   \
    {                                           \
        FIELD(column, field), .is_signed = true \
    }
#define REFERENCE(column, field, what)                      \
    {                                                       \
        FIELD(column, field), .refers_to = REFERS_TO_##what \
    }
#define LABEL(column, field, names)                                             \
    {                                                                           \
        FIELD(column, field), .labels = (names), .label_count = COUNT_OF(names) \
    }
#define ROWS(table, array) \
    .name = (table), .array_offset = offsetof(struct trace, array), .row_size = sizeof(ROW)
#define SPAN NUMBER("start_ns", start), NUMBER("end_ns", end)
#define OF_CALL                                                            \
    NUMBER("time_ns", of.time), REFERENCE("process", of.process, PROCESS), \
        NUMBER("correlation", of.correlation)

/* clang-format off */
#define ROW struct site
static const struct schema_table site_stacks = {
    ROWS("site_stack", sites), .referent = REFERS_TO_SITE, .is_added = true,
    .columns = {REFERENCE("frame", stack, FRAME)}};
#undef ROW

#define ROW struct process
static const struct schema_table process_jobs = {
    ROWS("process_job", processes), .referent = REFERS_TO_PROCESS, .is_added = true,
    .columns = {SIGNED("ranks", job_size), NUMBER("epoch_ns", epoch)}};
#undef ROW

#define ROW struct operation_type
static const struct schema_table block_shapes = {
    ROWS("block_shape", types), .referent = REFERS_TO_TYPE, .is_added = true,
    .columns = {NUMBER("threads", block.threads), NUMBER("registers", block.registers),
                NUMBER("shared_bytes", block.shared_bytes)}};
#undef ROW

const struct schema_table schema_tables[] = {
#define ROW struct process
    {ROWS("process", processes), .referent = REFERS_TO_PROCESS, .intern = intern_process,
     .extension = &process_jobs,
     .columns = {NUMBER("pid", pid), REFERENCE("host", host, NAME),
                 REFERENCE("program", program, NAME), SIGNED("rank", rank)}},
#undef ROW
#define ROW struct thread
    {ROWS("thread", threads), .referent = REFERS_TO_THREAD, .intern = intern_thread,
     .columns = {REFERENCE("process", process, PROCESS), NUMBER("tid", tid)}},
#undef ROW
#define ROW struct device
    {ROWS("device", devices), .referent = REFERS_TO_DEVICE, .intern = intern_device,
     .columns = {SIGNED("number", id), REFERENCE("name", name, NAME), REFERENCE("host", host, NAME),
                 REFERENCE("uuid", uuid, NAME), SIGNED("multiprocessors", multiprocessors),
                 SIGNED("compute_major", compute_major)}},
#undef ROW
#define ROW struct stream
    {ROWS("stream", streams), .referent = REFERS_TO_STREAM, .intern = intern_stream,
     .columns = {REFERENCE("process", process, PROCESS), REFERENCE("device", device, DEVICE),
                 SIGNED("ordinal", ordinal), NUMBER("number", id)}},
#undef ROW
#define ROW struct api
    {ROWS("api", apis), .referent = REFERS_TO_API, .intern = intern_api,
     .columns = {REFERENCE("name", name, NAME)}},
#undef ROW
#define ROW struct operation_type
    {ROWS("operation_type", types), .referent = REFERS_TO_TYPE, .intern = intern_type,
     .extension = &block_shapes,
     .columns = {LABEL("kind", kind, operation_kind_names), REFERENCE("name", name, NAME),
                 LABEL("direction", direction, direction_names),
                 LABEL("source", source, memory_names),
                 LABEL("destination", destination, memory_names), SIGNED("peer", peer)}},
#undef ROW
#define ROW struct frame
    {ROWS("frame", frames), .referent = REFERS_TO_FRAME, .intern = intern_frame, .is_added = true,
     .columns = {REFERENCE("caller", caller, FRAME), REFERENCE("function", function, NAME),
                 REFERENCE("file", file, NAME), NUMBER("line", line),
                 REFERENCE("module", module, NAME), REFERENCE("package", package, NAME)}},
#undef ROW
#define ROW struct site
    {ROWS("site", sites), .referent = REFERS_TO_SITE, .intern = intern_site,
     .extension = &site_stacks,
     .columns = {REFERENCE("file", file, NAME), NUMBER("line", line),
                 REFERENCE("function", function, NAME), REFERENCE("module", module, NAME),
                 REFERENCE("via", via, NAME)}},
#undef ROW
#define ROW struct note
    {ROWS("note", notes), .intern = intern_note,
     .columns = {REFERENCE("code", code, NAME), REFERENCE("message", message, NAME)}},
#undef ROW
#define ROW struct code_block
    {ROWS("code_block", code_blocks), .intern = intern_code_block, .is_added = true,
     .columns = {REFERENCE("file", file, NAME), LABEL("kind", kind, code_kind_names),
                 NUMBER("first_line", first_line), NUMBER("last_line", last_line),
                 REFERENCE("name", name, NAME)}},
#undef ROW
#define ROW struct source_file
    {ROWS("source_file", source_files), .intern = intern_source_file, .is_added = true,
     .columns = {REFERENCE("file", file, NAME), NUMBER("hash", hash)}},
#undef ROW
#define ROW struct call
    {ROWS("call", calls), .spare_offset = offsetof(struct trace, nested_calls),
     .columns = {SPAN, REFERENCE("thread", thread, THREAD), NUMBER("correlation", correlation),
                 REFERENCE("api", api, API), NUMBER("status", status),
                 REFERENCE("site", site, SITE)}},
#undef ROW
#define ROW struct operation
    {ROWS("operation", operations), .spare_offset = offsetof(struct trace, untimed_operations),
     .columns = {SPAN, REFERENCE("stream", stream, STREAM), NUMBER("correlation", correlation),
                 REFERENCE("type", type, TYPE), NUMBER("amount", amount)}},
#undef ROW
#define ROW struct range
    {ROWS("marker", ranges),
     .columns = {SPAN, REFERENCE("thread", thread, THREAD), REFERENCE("name", name, NAME),
                 REFERENCE("domain", domain, NAME)}},
#undef ROW
#define ROW struct sample
    {ROWS("sample", samples), .is_added = true,
     .columns = {SPAN, REFERENCE("thread", thread, THREAD), NUMBER("weight_ns", weight),
                 LABEL("activity", activity, activity_names), REFERENCE("frame", stack, FRAME),
                 REFERENCE("holder", holder, FRAME), REFERENCE("reason", reason, NAME)}},
    {ROWS("worker_sample", worker_samples), .is_added = true,
     .columns = {SPAN, REFERENCE("thread", thread, THREAD), NUMBER("weight_ns", weight),
                 LABEL("activity", activity, activity_names), REFERENCE("frame", stack, FRAME),
                 REFERENCE("holder", holder, FRAME), NUMBER("signs", signs)}},
#undef ROW
#define ROW struct worker
    {ROWS("worker", workers), .is_always_read = true, .is_added = true,
     .columns = {REFERENCE("process", process, PROCESS), NUMBER("parent_pid", parent),
                 NUMBER("cpu_hundredths", cpu_hundredths)}},
#undef ROW
#define ROW struct overhead
    {ROWS("overhead", overheads),
     .columns = {SPAN, REFERENCE("thread", thread, THREAD),
                 LABEL("kind", kind, overhead_kind_names)}},
#undef ROW
#define ROW struct link
    {ROWS("link", links),
     .columns = {OF_CALL, SIGNED("stream_number", stream_id), SIGNED("event_number", event_id)}},
#undef ROW
#define ROW struct copy_ends
    {ROWS("copy_ends", copy_ends), .is_added = true,
     .columns = {OF_CALL, NUMBER("source", source), NUMBER("destination", destination)}},
#undef ROW
#define ROW struct allocation
    {ROWS("allocation", allocations),
     .columns = {OF_CALL, NUMBER("is_free", is_free), LABEL("memory", memory, memory_names),
                 NUMBER("address", address), NUMBER("bytes", bytes),
                 NUMBER("release_threshold", release_threshold)}},
#undef ROW
#define ROW struct exchange
    {ROWS("exchange", exchanges), .is_added = true,
     .columns = {SPAN, REFERENCE("thread", thread, THREAD), NUMBER("correlation", correlation),
                 REFERENCE("name", name, NAME), REFERENCE("communicator", group, NAME),
                 NUMBER("number", number), NUMBER("bytes", bytes), SIGNED("peer", peer),
                 SIGNED("rank", rank), SIGNED("size", size), NUMBER("blocks", blocks)}},
#undef ROW
#define ROW struct loss
    {ROWS("loss", losses), .is_always_read = true,
     .columns = {SPAN, REFERENCE("process", process, PROCESS), NUMBER("records", count)}},
#undef ROW
#define ROW struct extent
    {ROWS("extent", extents), .is_always_read = true, .is_added = true,
     .columns = {SPAN, REFERENCE("thread", thread, THREAD), LABEL("kind", kind, extent_kind_names)}},
#undef ROW
#define ROW struct untraced_mark
    {ROWS("untraced_mark", untraced_marks), .is_always_read = true, .is_added = true,
     .columns = {NUMBER("pid", pid), NUMBER("traced_ns", traced), NUMBER("untraced_ns", untraced)}},
#undef ROW
};

#define ROW struct trace_facts
const struct schema_table schema_facts = {
    ROWS("recording", facts),
    .columns = {REFERENCE("source", source, NAME), REFERENCE("command", command, NAME),
                SIGNED("exit_status", exit_status), SIGNED("exit_signal", exit_signal),
                NUMBER("complete", complete), NUMBER("features", features),
                NUMBER("origin_ns", origin), NUMBER("resolution_ns", resolution),
                NUMBER("operation_cost_ns", operation_cost), NUMBER("call_cost_ns", call_cost)}};
#undef ROW

#define TEXT_OF(column) "(SELECT text FROM name WHERE id = " column ")"
#define SAMPLE_COLUMNS \
    "s.start_ns, s.end_ns, s.end_ns - s.start_ns + s.weight_ns AS duration_ns," \
    " CASE WHEN s.activity = 'blocked' THEN 'unseen' WHEN instr(s.activity, '-') THEN 'io'" \
    " ELSE s.activity END AS state, s.activity, p.pid, t.tid, " \
    TEXT_OF("f.function") " AS function, " TEXT_OF("f.file") " AS file, f.line, " \
    TEXT_OF("f.package") " AS package, s.frame AS stack, s.holder AS holder_stack"
#define SAMPLE_JOINS \
    " JOIN thread t ON t.id = s.thread JOIN process p ON p.id = t.process" \
    " JOIN frame f ON f.id = s.frame"
const char *const schema_views[] = {
    "CREATE VIEW operations AS SELECT o.start_ns, o.end_ns, o.end_ns - o.start_ns AS duration_ns,"
    " t.kind, " TEXT_OF("t.name") " AS name, o.amount, t.direction, t.source, t.destination,"
    " nullif(t.peer, -1) AS peer, d.number AS device, s.number AS stream, p.pid, o.correlation"
    " FROM operation o JOIN operation_type t ON t.id = o.type JOIN stream s ON s.id = o.stream"
    " JOIN device d ON d.id = s.device JOIN process p ON p.id = s.process"
    " WHERE o.end_ns >= o.start_ns AND (o.start_ns != 0 OR o.end_ns != 0);",

    "CREATE VIEW kernels AS SELECT start_ns, end_ns, duration_ns, name, amount AS blocks, device,"
    " stream, pid, correlation FROM operations WHERE kind = 'kernel';",

    "CREATE VIEW kernel_shapes AS SELECT " TEXT_OF("t.name") " AS name, o.amount AS blocks,"
    " b.threads, b.registers, b.shared_bytes, count(*) AS count,"
    " sum(o.end_ns - o.start_ns) AS total_ns FROM operation o"
    " JOIN operation_type t ON t.id = o.type JOIN block_shape b ON b.id = o.type"
    " WHERE t.kind = 'kernel' GROUP BY o.type, o.amount ORDER BY total_ns DESC;",

    "CREATE VIEW copies AS SELECT start_ns, end_ns, duration_ns, amount AS bytes, direction,"
    " source, destination, peer, device, stream, pid, correlation FROM operations"
    " WHERE kind = 'copy';",

    "CREATE VIEW calls AS SELECT c.start_ns, c.end_ns, c.end_ns - c.start_ns AS duration_ns, "
    TEXT_OF("a.name") " AS api, c.status, p.pid, t.tid, c.correlation, "
    TEXT_OF("s.file") " AS file, s.line, " TEXT_OF("s.function") " AS function, "
    TEXT_OF("s.via") " AS via FROM call c JOIN api a ON a.id = c.api"
    " JOIN thread t ON t.id = c.thread JOIN process p ON p.id = t.process"
    " JOIN site s ON s.id = c.site;",

    "CREATE VIEW call_stacks AS WITH RECURSIVE walk(site, frame, depth) AS ("
    "SELECT id, frame, 0 FROM site_stack WHERE frame UNION ALL SELECT site, f.caller, depth + 1"
    " FROM walk JOIN frame f ON f.id = walk.frame WHERE f.caller)"
    " SELECT c.start_ns, " TEXT_OF("a.name") " AS api, p.pid, c.correlation, w.depth, "
    TEXT_OF("f.function") " AS function, " TEXT_OF("f.file") " AS file, f.line, "
    TEXT_OF("f.module") " AS module, " TEXT_OF("f.package") " AS package FROM call c"
    " JOIN api a ON a.id = c.api JOIN thread t ON t.id = c.thread"
    " JOIN process p ON p.id = t.process JOIN walk w ON w.site = c.site"
    " JOIN frame f ON f.id = w.frame;",

    "CREATE VIEW samples AS SELECT " SAMPLE_COLUMNS ", " TEXT_OF("s.reason") " AS reason"
    " FROM sample s" SAMPLE_JOINS ";",

    "CREATE VIEW worker_samples AS SELECT " SAMPLE_COLUMNS ", " TEXT_OF("p.program") " AS program,"
    " s.signs & 1 AS wrote, s.signs >> 1 & 1 AS serves, s.signs >> 3 & 1 AS timed_out"
    " FROM worker_sample s" SAMPLE_JOINS ";",

    "CREATE VIEW sample_stacks AS WITH RECURSIVE walk(stack, frame, depth) AS ("
    "SELECT frame, frame, 0 FROM (SELECT frame FROM sample UNION SELECT holder FROM sample"
    " UNION SELECT frame FROM worker_sample UNION SELECT holder FROM worker_sample)"
    " WHERE frame UNION ALL SELECT stack, f.caller, depth + 1"
    " FROM walk JOIN frame f ON f.id = walk.frame WHERE f.caller)"
    " SELECT w.stack, w.depth, " TEXT_OF("f.function") " AS function, "
    TEXT_OF("f.file") " AS file, f.line, " TEXT_OF("f.module") " AS module, "
    TEXT_OF("f.package") " AS package FROM walk w JOIN frame f ON f.id = w.frame;",

    "CREATE VIEW ranges AS SELECT m.start_ns, m.end_ns, m.end_ns - m.start_ns AS duration_ns, "
    TEXT_OF("m.name") " AS name, " TEXT_OF("m.domain") " AS domain, p.pid, t.tid FROM marker m"
    " JOIN thread t ON t.id = m.thread JOIN process p ON p.id = t.process;",

    "CREATE VIEW kernels_by_time AS SELECT sum(duration_ns) AS total_ns, count(*) AS count,"
    " max(duration_ns) AS longest_ns, name FROM kernels GROUP BY name ORDER BY 1 DESC;",

    "CREATE VIEW calls_by_time AS SELECT sum(duration_ns) AS total_ns, count(*) AS count,"
    " max(duration_ns) AS longest_ns, api FROM calls GROUP BY api ORDER BY 1 DESC;",

    NULL};
/* clang-format on */

const size_t schema_table_count = COUNT_OF(schema_tables);

size_t schema_column_count(const struct schema_table *table)
{
    size_t count = 0;
    while (count < MAX_COLUMNS && table->columns[count].name)
        count++;
    return count;
}
