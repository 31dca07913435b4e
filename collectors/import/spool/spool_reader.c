#include "spool_reader.h"

#include <inttypes.h>

#include "collectors/import/cupti_codes.h"
#include "spool_records.h"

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
        if (!reader->samples.are_of_workers || spool_record_may_be_of_workers(head.type))
            spool_record_read(reader, partial->data + at, head.size);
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
                                spool_name_of(reader, record->name),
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
    trace->streams.items[stream].device =
        trace_device(trace, (struct device){trace->processes.items[reader->process].host,
                                            names_add(&trace->names, owner),
                                            spool_name_of(reader, first->name), -1});
}

void spool_reader_finish(struct spool_reader *reader)
{
    struct trace *trace = reader->trace;
    spool_note_moment(reader, reader->samples.extents.span.cuda_start);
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
