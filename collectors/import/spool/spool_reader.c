#include "spool_reader.h"

#include <inttypes.h>

#include "collectors/import/cupti_codes.h"
#include "collectors/import/symbols/demangle.h"
#include "src/base/units.h"
#include "src/trace/call_names.h"

/* Host time that recording adds, from tests/bench/recording.py; see docs/performance.md. */
enum { OPERATION_COST = 850, CALL_COST = 250, LAUNCH_CALLBACK_COST = 130 };

union record {
    struct spool_record head;
    struct spool_string string;
    struct spool_process process;
    struct spool_device device;
    struct spool_api api;
    struct spool_call call;
    struct spool_operation operation;
    struct spool_link link;
    struct spool_copy_ends ends;
    struct spool_allocation allocation;
    struct spool_overhead overhead;
    struct spool_range_edge edge;
    struct spool_range_reset reset;
    struct spool_exchange exchange;
    struct spool_module module;
    struct spool_stack stack;
    struct spool_site site;
    struct spool_lost lost;
    struct spool_clock clock;
    struct spool_note note;
    struct spool_fault fault;
    struct spool_span span;
    struct spool_end end;
    struct spool_piece piece;
    struct spool_whole whole;
    struct spool_sampling sampling;
    struct spool_mapping mapping;
    struct spool_stack_copy copy;
    struct spool_sample sample;
    struct spool_worker worker;
};

bool spool_recognises(const char *head, size_t size)
{
    return size >= strlen(SPOOL_MAGIC) && memcmp(head, SPOOL_MAGIC, strlen(SPOOL_MAGIC)) == 0;
}

void spool_reader_init(struct spool_reader *reader, struct trace *trace,
                       struct symbolizer *symbolizer)
{
    *reader = (struct spool_reader){.trace = trace,
                                    .symbolizer = symbolizer,
                                    .process = NONE,
                                    .next_piece = 1,
                                    .wants_header = true,
                                    .samples = {trace, symbolizer}};
    trace->facts.source = names_add(&trace->names, "gpugap");
    trace->facts.operation_cost = OPERATION_COST;
    trace->facts.call_cost = CALL_COST;
}

static void note_moment(const struct spool_reader *reader, uint64_t time)
{
    int64_t *earliest = &reader->symbolizer->earliest;
    if (time && (!*earliest || (int64_t)time < *earliest))
        *earliest = (int64_t)time;
}

static const char *text_of(const struct spool_reader *reader, uint64_t id)
{
    return spool_sites_text(&reader->sites, id);
}

static uint32_t name_of(const struct spool_reader *reader, uint64_t id)
{
    return names_add(&reader->trace->names, text_of(reader, id));
}

static void read_process(struct spool_reader *reader, const struct spool_process *record)
{
    enum { FIRST_WITH_LOADING_RECORDS = 21 }; /* CUPTI 12.3 */
    struct trace *trace = reader->trace;
    struct process *process = &trace->processes.items[reader->process];
    process->host = name_of(reader, record->host);
    process->program = name_of(reader, record->program);
    process->rank = record->rank < 0 ? -1 : record->rank;
    process->job_size = (int32_t)record->job_size;
    if (record->features & SPOOL_HAS_LAUNCH_STACKS)
        trace->facts.operation_cost = OPERATION_COST + LAUNCH_CALLBACK_COST;
    if (record->cupti_version >= FIRST_WITH_LOADING_RECORDS)
        trace->facts.features |= TRACE_LOADING_RECORDS;
    if (record->cupti_version)
        trace_note(trace, "cupti", "%s, API version %" PRIu32,
                   base_name(text_of(reader, record->cupti_path)), record->cupti_version);
    spool_ranges_settle(&reader->ranges, trace);
}

static void note_fault(struct trace *trace, unsigned status)
{
    trace->facts.complete = false;
    trace_note(trace, "device-fault",
               "a kernel faulted (%s), so the GPU work around it has no times. Tracing may be the "
               "cause: run the program a few times without gpugap. If it faults there too, "
               "compute-sanitizer finds the bug; if not, try --graph-nodes or another CUPTI",
               call_status_name(status));
}

static void read_call(struct spool_reader *reader, const struct spool_call *record)
{
    struct trace *trace = reader->trace;
    uint32_t api = TABLE_FIND(&reader->apis, &record->api);
    if (api == NONE || record->start == 0)
        return;
    note_moment(reader, record->start);
    struct call call = {.start = (int64_t)record->start,
                        .end = (int64_t)record->end,
                        .correlation = record->correlation,
                        .thread = trace_thread(trace, reader->process, record->thread),
                        .site = spool_sites_claim(&reader->sites, record->correlation),
                        .api = reader->apis.items[api].api,
                        .status = (uint16_t)record->status};
    *ARRAY_PUSH(&trace->calls) = call;
    if (call_status_is_fault(call.status))
        note_fault(trace, call.status);
}

static void read_operation(struct spool_reader *reader, const struct spool_operation *record)
{
    struct trace *trace = reader->trace;
    struct operation_type type = {.kind = record->kind == SPOOL_GRAPH ? OP_GRAPH : OP_MEMSET};
    if (record->kind == SPOOL_COPY) {
        type = cupti_copy_type(record->direction, record->source, record->destination,
                               (int32_t)record->peer);
    } else if (record->kind == SPOOL_MEMSET) {
        type.destination = cupti_memory(record->destination);
    } else if (record->kind == SPOOL_KERNEL) {
        struct spool_name_row *row = TABLE_ROW(&reader->kernel_names, &record->name);
        if (!row->name)
            row->name = demangle_name(&trace->names, text_of(reader, record->name));
        type = (struct operation_type){
            .kind = OP_KERNEL,
            .name = row->name,
            .block = block_shape_of(record->threads, record->registers, record->shared_bytes)};
    }
    size_t known = trace->streams.count;
    if (record->start)
        reader->known_until = max64(reader->known_until, (int64_t)record->end);
    *ARRAY_PUSH(&trace->operations) = (struct operation){
        .start = (int64_t)record->start,
        .end = record->start ? (int64_t)record->end : 0,
        .amount = (int64_t)record->amount,
        .correlation = record->correlation,
        .stream = trace_stream(trace, reader->process, record->device, record->stream),
        .type = trace_type(trace, type)};
    if (trace->streams.count > known)
        *ARRAY_PUSH(&reader->streams) = (uint32_t)known;
}

static uint32_t range_name(struct spool_reader *reader, uint64_t id)
{
    struct spool_name_row *row = TABLE_ROW(&reader->range_names, &id);
    if (id && !row->name)
        row->name = name_of(reader, id);
    return row->name;
}

static void read_edge(struct spool_reader *reader, const struct spool_range_edge *record)
{
    struct range range = {.start = (int64_t)record->time,
                          .thread = trace_thread(reader->trace, reader->process, record->thread),
                          .name = range_name(reader, record->name),
                          .domain = range_name(reader, record->domain)};
    spool_ranges_add(&reader->ranges, record->edge, record->id, range, reader->trace);
}

static void read_exchange(struct spool_reader *reader, const struct spool_exchange *record)
{
    struct trace *trace = reader->trace;
    *ARRAY_PUSH(&trace->exchanges) =
        (struct exchange){.start = (int64_t)record->time,
                          .end = (int64_t)record->time,
                          .bytes = (int64_t)record->bytes,
                          .number = (int64_t)record->number,
                          .thread = trace_thread(trace, reader->process, record->thread),
                          .name = range_name(reader, record->name),
                          .group = trace_communicator(trace, record->communicator),
                          .peer = record->peer,
                          .rank = record->rank,
                          .size = record->size};
}

static void read_reset(struct spool_reader *reader, const struct spool_range_reset *record)
{
    spool_ranges_reset(&reader->ranges, record->forked);
    if (record->dropped)
        trace_note(reader->trace, "lost-ranges",
                   "some NVTX ranges came faster than they could be saved, or long before CUDA "
                   "started, and are missing; GPU work and calls are unaffected");
}

static void read_clock(struct spool_reader *reader, const struct spool_clock *record)
{
    const struct spool_clock *last = &reader->last_clock;
    /* Slewing moves both clocks alike, so a change in their difference is a step. */
    int64_t jump =
        (int64_t)(record->realtime - record->monotonic - (last->realtime - last->monotonic));
    if (last->realtime && (jump > 100 * MILLISECOND || jump < -100 * MILLISECOND))
        trace_note(reader->trace, "clock-jump",
                   "the system clock was set during the recording, so one gap or overlap is not "
                   "real; record again, or leave it out with --from or --to");
    reader->last_clock = *record;
}

void spool_note_lack_of_room(struct trace *trace)
{
    trace_note(trace, "low-disk",
               "recording stopped early, to leave the disk's room to the job; for more, give -o a "
               "file on a disk with more room");
}

static void read_end(struct spool_reader *reader, const struct spool_end *record)
{
    reader->ended = true;
    if (record->ending == SPOOL_FAILED)
        reader->trace->facts.complete = false;
    else if (record->ending != SPOOL_EXITED)
        trace_note(reader->trace, "limited",
                   "the recording ended at its limit, before the program did");
    if (record->ending == SPOOL_OUT_OF_ROOM)
        spool_note_lack_of_room(reader->trace);
}

/* Each piece names them again. */
static void read_device(struct spool_reader *reader, const struct spool_device *record)
{
    enum { MOST_DEVICES = 1024 };
    ARRAY_EACH (known, &reader->devices)
        if (memcmp(known, record, sizeof *record) == 0)
            return;
    if (reader->devices.count < MOST_DEVICES)
        *ARRAY_PUSH(&reader->devices) = *record;
}

static void read_piece(struct spool_reader *reader, const struct spool_piece *record)
{
    if (record->number != reader->next_piece) {
        reader->wants_reset = true;
        spool_ranges_reset(&reader->ranges, false);
        reader->trace->facts.complete = false;
        trace_note(reader->trace, "incomplete",
                   "pieces of the spool of process %" PRId64 " are missing; give gpugap the whole "
                   "folder, once the recording has ended",
                   reader->pid);
    }
    reader->next_piece = record->number + 1;
}

static void read_side_record(struct spool_reader *reader, const union record *record)
{
    struct trace *trace = reader->trace;
    uint32_t process = reader->process;
    const struct spool_link *link = &record->link;
    const struct spool_allocation *memory = &record->allocation;
    const struct spool_overhead *overhead = &record->overhead;
    switch (record->head.type) {
    case SPOOL_LINK:
        *ARRAY_PUSH(&trace->links) = (struct link){
            {(int64_t)link->time, process, link->correlation}, link->stream, link->event, NONE};
        break;
    case SPOOL_COPY_ENDS:
        *ARRAY_PUSH(&trace->copy_ends) =
            (struct copy_ends){{(int64_t)record->ends.time, process, record->ends.correlation},
                               record->ends.source,
                               record->ends.destination,
                               NONE};
        break;
    case SPOOL_ALLOCATION:
        *ARRAY_PUSH(&trace->allocations) =
            (struct allocation){.of = {(int64_t)memory->time, process, memory->correlation},
                                .address = (int64_t)memory->address,
                                .bytes = (int64_t)memory->bytes,
                                .release_threshold = !memory->is_pooled ? -1
                                                     : memory->release_threshold > INT64_MAX
                                                         ? INT64_MAX
                                                         : (int64_t)memory->release_threshold,
                                .memory = cupti_memory(memory->memory),
                                .is_free = memory->is_free != 0};
        break;
    case SPOOL_OVERHEAD:
        if (overhead->start)
            *ARRAY_PUSH(&trace->overheads) = (struct overhead){
                (int64_t)overhead->start, (int64_t)overhead->end,
                trace_thread(trace, process, overhead->thread), cupti_overhead(overhead->kind)};
        break;
    case SPOOL_LOST:
        *ARRAY_PUSH(&trace->losses) =
            (struct loss){(int64_t)record->lost.start, (int64_t)record->lost.end,
                          (int64_t)record->lost.count, process};
        trace->facts.complete = false;
        break;
    default:
        break; /* from a later gpugap */
    }
}

static void read_sampler_record(struct spool_reader *reader, const union record *record,
                                const char *data, size_t size)
{
    struct spool_samples *samples = &reader->samples;
    samples->sites = &reader->sites; /* a reader may have been moved */
    reader->wants_reset &= record->head.type != SPOOL_SAMPLER_RESET;
    if (reader->wants_reset)
        return;
    if (record->head.type == SPOOL_SAMPLER_RESET)
        spool_unwinder_clear_images(&samples->unwinder);
    else if (record->head.type == SPOOL_WORKER)
        spool_workers_turn(&reader->workers, &record->worker, samples);
    else if (record->head.type == SPOOL_SAMPLE && samples->are_of_workers)
        spool_workers_add(&reader->workers, &record->sample, samples);
    else if (record->head.type == SPOOL_SAMPLE)
        spool_samples_add(samples, &record->sample, reader->process);
    else if (record->head.type == SPOOL_SAMPLING)
        samples->missing |= record->sampling.missing;
    else if (record->head.type == SPOOL_MAPPING)
        spool_unwinder_map(
            &samples->unwinder,
            &(struct mapped_code){record->mapping,
                                  spool_sites_module(&reader->sites, record->mapping.path)});
    else if (size >= sizeof record->copy)
        spool_samples_copy(samples, &record->copy, data + sizeof record->copy,
                           size - sizeof record->copy);
}

/* The others belong to a traced process. */
static bool may_be_of_workers(uint32_t type)
{
    return type == SPOOL_STRING || type == SPOOL_PYTHON_STACK || type == SPOOL_MODULE ||
           (type >= SPOOL_SAMPLING && type <= SPOOL_SAMPLE) || type == SPOOL_WORKER ||
           (type >= SPOOL_PIECE && type <= SPOOL_SAMPLER_RESET);
}

/* `size` is at least a record's head. Fields that a short record lacks read as zero. */
static void read_record(struct spool_reader *reader, const char *data, size_t size)
{
    union record record;
    memset(&record, 0, sizeof record);
    memcpy(&record, data, size < sizeof record ? size : sizeof record);
    size_t skip = size < sizeof record.string ? size : sizeof record.string;
    switch (record.head.type) {
    case SPOOL_CALL:
        read_call(reader, &record.call);
        break;
    case SPOOL_OPERATION:
        read_operation(reader, &record.operation);
        break;
    case SPOOL_STRING:
        spool_sites_define_text(&reader->sites, record.string.id, data + skip, size - skip);
        break;
    case SPOOL_NATIVE_STACK:
    case SPOOL_PYTHON_STACK:
        spool_sites_define_stack(&reader->sites, record.stack.id, data + skip, size - skip);
        break;
    case SPOOL_MODULE:
        spool_sites_define_module(&reader->sites, &record.module);
        break;
    case SPOOL_SITE:
        spool_sites_expect(&reader->sites, &record.site, reader->symbolizer, reader->trace);
        break;
    case SPOOL_PROCESS:
        read_process(reader, &record.process);
        break;
    case SPOOL_DEVICE:
        read_device(reader, &record.device);
        break;
    case SPOOL_API:
        TABLE_ROW(&reader->apis, &record.api.api)->api =
            trace_api(reader->trace, text_of(reader, record.api.name));
        break;
    case SPOOL_RANGE_EDGE:
        read_edge(reader, &record.edge);
        break;
    case SPOOL_EXCHANGE:
        read_exchange(reader, &record.exchange);
        break;
    case SPOOL_RANGE_RESET:
        read_reset(reader, &record.reset);
        break;
    case SPOOL_CLOCK:
        read_clock(reader, &record.clock);
        break;
    case SPOOL_NOTE:
        trace_note(reader->trace, text_of(reader, record.note.code), "%s",
                   text_of(reader, record.note.message));
        break;
    case SPOOL_FAULT:
        if (call_status_is_fault(record.fault.status))
            note_fault(reader->trace, record.fault.status);
        break;
    case SPOOL_SAMPLING:
    case SPOOL_MAPPING:
    case SPOOL_STACK_COPY:
    case SPOOL_SAMPLE:
    case SPOOL_WORKER:
    case SPOOL_SAMPLER_RESET:
        read_sampler_record(reader, &record, data, size);
        break;
    case SPOOL_SPAN:
        reader->samples.extents.span = record.span;
        break;
    case SPOOL_PIECE:
        read_piece(reader, &record.piece);
        break;
    case SPOOL_NEXT_PIECE:
        reader->wants_header = true;
        break;
    case SPOOL_WHOLE:
        reader->known_until = max64(reader->known_until, (int64_t)record.whole.time);
        break;
    case SPOOL_END:
        read_end(reader, &record.end);
        break;
    default:
        read_side_record(reader, &record);
    }
}

static struct error *read_header(struct spool_reader *reader, const char *data)
{
    struct spool_header header;
    memcpy(&header, data, sizeof header);
    if (!spool_recognises(data, sizeof header))
        return error_create("it is not a gpugap spool");
    if (header.version != SPOOL_VERSION)
        return error_create("the spool has format version %" PRIu32
                            ", and this gpugap reads version %d; upgrade gpugap",
                            header.version, SPOOL_VERSION);
    reader->pid = header.pid;
    reader->samples.are_of_workers = !header.pid;
    reader->wants_header = false;
    if (header.pid && reader->process == NONE)
        reader->process = trace_new_process(reader->trace, reader->pid);
    return NULL;
}

void spool_reader_resume(struct spool_reader *reader, uint32_t process, uint32_t next_piece)
{
    reader->process = process;
    reader->next_piece = next_piece;
    reader->wants_reset = true;
    for (uint32_t stream = 0; stream < reader->trace->streams.count; stream++)
        if (reader->trace->streams.items[stream].process == process)
            *ARRAY_PUSH(&reader->streams) = stream;
}

void spool_reader_begin_piece(struct spool_reader *reader)
{
    text_clear(&reader->partial);
    reader->wants_header = true;
}

void spool_reader_break_off(struct spool_reader *reader, int64_t from)
{
    struct spool_span *span = &reader->samples.extents.span;
    if (reader->process == NONE)
        return;
    int64_t until = reader->ended && span->until ? (int64_t)span->until : reader->known_until;
    from = max64(from, (int64_t)span->cuda_start);
    if (from < until)
        *ARRAY_PUSH(&reader->trace->extents) =
            (struct extent){from, until, trace_thread(reader->trace, reader->process, reader->pid),
                            EXTENT_CAPTURED};
    reader->is_broken_off = true;
}

struct error *spool_reader_feed(struct spool_reader *reader, const char *data, size_t size)
{
    if (reader->corrupt || reader->ended)
        return NULL;
    struct text *partial = &reader->partial;
    text_append(partial, data, size);
    size_t at = 0;
    struct spool_record head;
    for (; !reader->ended && partial->length - at >= sizeof head; at += head.size) {
        if (reader->wants_header) {
            head.size = sizeof(struct spool_header);
            if (partial->length - at < head.size)
                break;
            TRY(read_header(reader, partial->data + at));
            continue;
        }
        memcpy(&head, partial->data + at, sizeof head);
        reader->corrupt = head.size < sizeof head || head.size % 8 || head.size > SPOOL_MAX_RECORD;
        if (reader->corrupt || head.size > partial->length - at)
            break;
        if (!reader->samples.are_of_workers || may_be_of_workers(head.type))
            read_record(reader, partial->data + at, head.size);
    }
    partial->length -= at;
    memmove(partial->data, partial->data + at, partial->length);
    return NULL;
}

/* Each process numbers the devices its own way, so they are told apart by UUID. */
static void place_streams(struct spool_reader *reader)
{
    struct trace *trace = reader->trace;
    ARRAY_EACH (record, &reader->devices) {
        struct device device = {trace->processes.items[reader->process].host,
                                cupti_uuid(&trace->names, record->uuid),
                                name_of(reader, record->name),
                                (int32_t)record->id,
                                (int32_t)record->multiprocessors,
                                (int32_t)record->compute_major};
        ARRAY_EACH (stream, &reader->streams)
            if (trace->streams.items[*stream].ordinal == device.id)
                trace->streams.items[*stream].device = trace_device(trace, device);
    }
}

/* Its stream is made up. Of several GPUs, nothing tells which one the process would have used. */
void spool_reader_keep_if_silent(struct spool_reader *reader)
{
    struct trace *trace = reader->trace;
    if (reader->streams.count || !reader->devices.count ||
        !(reader->is_broken_off || spool_extents_are_timed(&reader->samples.extents)))
        return;
    const struct spool_device *first = reader->devices.items;
    bool is_only = true;
    ARRAY_EACH (device, &reader->devices)
        is_only &= device->id == first->id;
    uint32_t stream = trace_stream(trace, reader->process, is_only ? (int64_t)first->id : -1, 0);
    *ARRAY_PUSH(&reader->streams) = stream;
    if (is_only)
        return;
    OWNED char *owner = format_string("of process %" PRId64, reader->pid);
    trace->streams.items[stream].device = trace_device(
        trace, (struct device){trace->processes.items[reader->process].host,
                               names_add(&trace->names, owner), name_of(reader, first->name), -1});
}

void spool_reader_finish(struct spool_reader *reader)
{
    struct trace *trace = reader->trace;
    note_moment(reader, reader->samples.extents.span.cuda_start);
    if (reader->process != NONE)
        place_streams(reader);
    if (reader->samples.extents.span.cuda_start || reader->samples.extents.threads.count)
        spool_extents_finish(&reader->samples.extents,
                             trace_thread(trace, reader->process, reader->pid), !reader->ended,
                             trace);
    spool_ranges_finish(&reader->ranges, trace);
    reader->samples.sites = &reader->sites;
    spool_samples_finish(&reader->samples);
    spool_workers_deinit(&reader->workers);
    if (!reader->ended && !reader->samples.are_of_workers && !reader->is_broken_off) {
        trace->facts.complete = false;
        trace_note(trace, "incomplete", "the recording of process %" PRId64 " %s", reader->pid,
                   reader->corrupt
                       ? "is corrupt from some point on; what came before it is reported"
                   : reader->wants_header && reader->process != NONE
                       ? "goes on in further pieces; give gpugap their folder"
                       : "stops short, as after a crash, a kill, exec or a full disk; the report "
                         "covers what was saved");
    }
    text_deinit(&reader->partial);
    spool_sites_deinit(&reader->sites);
    table_deinit(&reader->apis);
    table_deinit(&reader->kernel_names);
    table_deinit(&reader->range_names);
    array_deinit(&reader->devices);
    array_deinit(&reader->streams);
}
