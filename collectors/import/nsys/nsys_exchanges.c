#include "nsys_exchanges.h"

#include <inttypes.h>

#include "collectors/nccl_payload.h"
#include "src/trace/stacks.h"

/* A process's place in a communicator. MPI's are known by the process's rank and its handle. */
struct membership {
    int64_t key[2];
    int32_t rank, size;
    uint32_t group;
};

struct reader {
    struct trace *trace;
    const struct nsys_strings *strings;
    TABLE(struct membership) of_nccl, of_mpi;
};

static void reader_deinit(struct reader *reader)
{
    table_deinit(&reader->of_nccl);
    table_deinit(&reader->of_mpi);
}

static uint32_t thread_of(struct trace *trace, struct value global)
{
    uint32_t process = trace_process(trace, nsys_pid(value_int(global)));
    return trace_thread(trace, process, nsys_tid(value_int(global)));
}

static struct process *process_of(struct trace *trace, uint32_t thread)
{
    return &trace->processes.items[trace->threads.items[thread].process];
}

/* It is one flat object. */
static struct nccl_payload parse_payload(const char *json)
{
    struct nccl_payload payload = NCCL_NO_PAYLOAD;
    for (size_t field = 0; field < NCCL_FIELD_COUNT; field++) {
        OWNED char *key = format_string("\"%s\":", nccl_field_name(field));
        if (strstr(json, key))
            payload.fields[field] = (int64_t)strtoull(strstr(json, key) + strlen(key), NULL, 10);
    }
    return payload;
}

static struct error *read_nccl(void *context, const struct value *values)
{
    struct reader *reader = context;
    struct trace *trace = reader->trace;
    const char *json, *name = nsys_string(reader->strings, value_int(values[2]));
    if (!starts_with(name, "nccl"))
        return NULL;
    TRY(value_text(values[3], &json));
    struct nccl_payload payload =
        parse_payload(json[0] ? json : nsys_string(reader->strings, value_int(values[4])));
    const int64_t *fields = payload.fields;
    uint32_t thread = thread_of(trace, values[1]);
    const int64_t key[] = {trace->threads.items[thread].process, fields[NCCL_COMMUNICATOR]};
    struct membership *known = TABLE_ROW(&reader->of_nccl, &key);
    if (fields[NCCL_SIZE] > 0 && fields[NCCL_RANK] >= 0 && !known->size) {
        known->rank = (int32_t)fields[NCCL_RANK];
        known->size = (int32_t)fields[NCCL_SIZE];
    }
    if (fields[NCCL_BYTES] >= 0)
        *ARRAY_PUSH(&trace->exchanges) = (struct exchange){
            .start = value_int(values[0]),
            .end = value_int(values[0]),
            .bytes = fields[NCCL_BYTES],
            .thread = thread,
            .name = names_add(&trace->names, name),
            .group = trace_communicator(trace, key[1] == -1 ? 0 : (uint64_t)key[1]),
            .peer = (int32_t)fields[NCCL_PEER],
            .rank = known->size ? known->rank : -1,
            .size = known->size};
    return NULL;
}

/*
 * Without MPI, only NCCL tells the ranks. A process's largest communicator is taken for the whole
 * job's, unless two processes would then have one rank.
 */
static void rank_by_nccl(struct reader *reader)
{
    struct trace *trace = reader->trace;
    struct membership largest = {0};
    ARRAY_EACH (known, &reader->of_nccl)
        largest = known->size > largest.size ? *known : largest;
    ARRAY_EACH (known, &reader->of_nccl)
        if (known->size == largest.size && known->key[1] != largest.key[1] &&
            known->rank == largest.rank)
            return;
    ARRAY_EACH (known, &reader->of_nccl) {
        struct process *process = &trace->processes.items[known->key[0]];
        if (known->size && known->key[1] == largest.key[1] && process->rank < 0) {
            process->rank = known->rank;
            process->job_size = known->size;
        }
    }
}

static struct error *read_communicator(void *context, const struct value *values)
{
    struct reader *reader = context;
    const int64_t key[] = {value_int(values[0]), value_int(values[1])};
    struct membership *known = TABLE_ROW(&reader->of_mpi, &key);
    OWNED char *name = format_string("MPI %" PRId64 " %" PRId64 " %" PRId64, value_int(values[3]),
                                     value_int(values[4]), value_int(values[5]));
    known->rank = (int32_t)value_int(values[2]);
    known->size = (int32_t)value_int(values[3]);
    known->group = names_add(&reader->trace->names, name);
    return NULL;
}

static void add_mpi_time(struct trace *trace, struct range call)
{
    struct named_frame frame = {trace_name(trace, call.name), "", "libmpi", .package = "mpi"};
    if (call.end < TIME_LIMIT)
        *ARRAY_PUSH(&trace->samples) = (struct sample){call.start, call.end, call.thread,
                                                       .stack = stack_push(trace, 0, &frame)};
}

static struct range mpi_call_of(struct reader *reader, const struct value *values)
{
    return (struct range){
        value_int(values[0]), value_int(values[1]), thread_of(reader->trace, values[2]),
        names_add(&reader->trace->names, nsys_string(reader->strings, value_int(values[3])))};
}

static struct error *read_mpi_call(void *context, const struct value *values)
{
    struct reader *reader = context;
    add_mpi_time(reader->trace, mpi_call_of(reader, values));
    return NULL;
}

static struct error *read_mpi_collective(void *context, const struct value *values)
{
    struct reader *reader = context;
    struct trace *trace = reader->trace;
    struct range call = mpi_call_of(reader, values);
    add_mpi_time(trace, call);
    struct process *process = process_of(trace, call.thread);
    const int64_t key[] = {process->rank, value_int(values[4])};
    const struct membership *known = TABLE_ROW(&reader->of_mpi, &key);
    process->job_size = (int32_t)max64(process->job_size, known->size);
    if (!starts_with(trace_name(trace, call.name), "MPI_I")) /* those return at once */
        *ARRAY_PUSH(&trace->exchanges) =
            (struct exchange){call.start,
                              call.end,
                              value_is_null(values[5]) ? -1 : value_int(values[5]),
                              .thread = call.thread,
                              .name = call.name,
                              .group = known->group,
                              .peer = -1,
                              .rank = -1,
                              .size = known->size,
                              .blocks = true};
    return NULL;
}

struct error *nsys_read_exchanges(struct database *database, const struct nsys_strings *strings,
                                  struct trace *trace)
{
    static const char *const others[] = {"MPI_P2P_EVENTS", "MPI_START_WAIT_EVENTS",
                                         "MPI_OTHER_EVENTS"};
    CLEANUP(reader_deinit) struct reader reader = {trace, strings};
    bool has_nccl = false;
    ARRAY_EACH (range, &trace->ranges) {
        has_nccl |= strcmp(trace_name(trace, range->domain), NCCL_DOMAIN) == 0;
        if (strcmp(trace_name(trace, range->domain), "MPI") == 0) /* before there were tables */
            add_mpi_time(trace, *range);
    }
    if (has_nccl)
        TRY(database_scan(database, "NVTX_EVENTS", "start globalTid textId? jsonText? jsonTextId?",
                          read_nccl, &reader));
    rank_by_nccl(&reader);
    TRY(database_scan(database, "MPI_COMMUNICATORS",
                      "rank? commHandle? localRank? size? groupRoot? groupRootUid?",
                      read_communicator, &reader));
    TRY(database_scan(database, "MPI_COLLECTIVES_EVENTS",
                      "start? end? globalTid? textId? commHandle? size?", read_mpi_collective,
                      &reader));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        TRY(database_scan(database, others[i], "start? end? globalTid? textId?", read_mpi_call,
                          &reader));
    return NULL;
}
