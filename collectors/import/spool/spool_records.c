#include "spool_records.h"

#include <inttypes.h>

#include "collectors/import/cupti_codes.h"
#include "collectors/import/symbols/demangle.h"
#include "src/base/units.h"
#include "src/trace/call_names.h"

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

void spool_note_moment(const struct spool_reader *reader, uint64_t time)
{
    int64_t *earliest = &reader->symbolizer->earliest;
    if (time && (!*earliest || (int64_t)time < *earliest))
        *earliest = (int64_t)time;
}

static const char *text_of(const struct spool_reader *reader, uint64_t id)
{
    return spool_sites_text(&reader->sites, id);
}

uint32_t spool_name_of(const struct spool_reader *reader, uint64_t id)
{
    return names_add(&reader->trace->names, text_of(reader, id));
}

static void read_process(struct spool_reader *reader, const struct spool_process *record)
{
    enum { FIRST_WITH_LOADING_RECORDS = 21 }; /* CUPTI 12.3 */
    struct trace *trace = reader->trace;
    struct process *process = &trace->processes.items[reader->process];
    process->host = spool_name_of(reader, record->host);
    process->program = spool_name_of(reader, record->program);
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
    spool_note_moment(reader, record->start);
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
        row->name = spool_name_of(reader, id);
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
bool spool_record_may_be_of_workers(uint32_t type)
{
    return type == SPOOL_STRING || type == SPOOL_PYTHON_STACK || type == SPOOL_MODULE ||
           (type >= SPOOL_SAMPLING && type <= SPOOL_SAMPLE) || type == SPOOL_WORKER ||
           (type >= SPOOL_PIECE && type <= SPOOL_SAMPLER_RESET);
}

/* `size` is at least a record's head. Fields that a short record lacks read as zero. */
void spool_record_read(struct spool_reader *reader, const char *data, size_t size)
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
