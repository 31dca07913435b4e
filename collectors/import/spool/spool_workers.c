#include "spool_workers.h"

_Static_assert((int)SIGN_WROTE == (int)SPOOL_WROTE && (int)SIGN_SERVES == (int)SPOOL_SERVES &&
                   (int)SIGN_FETCHES == (int)SPOOL_FETCHES &&
                   (int)SIGN_TIMED_OUT == (int)SPOOL_TIMED_OUT,
               "signs are copied as they are");

void spool_workers_turn(struct spool_workers *workers, const struct spool_worker *record,
                        struct spool_samples *samples)
{
    struct array *mappings = &samples->unwinder.mappings.raw;
    if (workers->current)
        workers->all.items[workers->current - 1].mappings = *mappings;
    else
        array_deinit(mappings);
    struct spooled_worker *worker =
        table_row(&workers->all.table, sizeof *worker, &(struct spooled_worker){*record, NONE},
                  offsetof(struct spool_worker, program));
    if (!worker->record.pid)
        *worker = (struct spooled_worker){*record, NONE, worker->mappings};
    workers->current = (uint32_t)(worker - workers->all.items) + 1;
    *mappings = worker->mappings;
    worker->mappings = (struct array){0};
}

/* The spools of traced processes are read first, so one of those is the last with its pid. */
static uint32_t add_process(const struct spool_worker *record, struct spool_samples *samples)
{
    struct trace *trace = samples->trace;
    uint32_t process = NONE;
    for (uint32_t row = 0; record->has_spool && row < trace->processes.count; row++)
        if (trace->processes.items[row].pid == record->pid && trace->processes.items[row].host)
            process = row;
    if (process == NONE) {
        process = trace_new_process(trace, record->pid);
        trace->processes.items[process].program =
            names_add(&trace->names, spool_sites_text(samples->sites, record->program));
    }
    *ARRAY_PUSH(&trace->workers) = (struct worker){record->parent, process, record->cpu_hundredths};
    return process;
}

void spool_workers_add(struct spool_workers *workers, const struct spool_sample *record,
                       struct spool_samples *samples)
{
    struct trace *trace = samples->trace;
    if (!workers->current)
        return;
    struct spooled_worker *worker = &workers->all.items[workers->current - 1];
    if (worker->process == NONE)
        worker->process = add_process(&worker->record, samples);
    uint32_t thread = trace_thread(trace, worker->process, record->thread);
    bool runs = record->state == SPOOL_RUNNING || record->state == SPOOL_WANTS_CPU;
    uint64_t *copy = &TABLE_ROW(&workers->threads, &thread)->copy[runs];
    if (record->native == SPOOL_LAST_COPY)
        *copy = samples->threads[record->image % SPOOL_IMAGES].last_copy;
    if (!record->weight)
        return;
    uint32_t stack = spool_samples_stack(samples, record->native ? *copy : 0, record->python_stack,
                                         record->detail)
                         .stack;
    *ARRAY_PUSH(&trace->worker_samples) =
        (struct sample){.start = (int64_t)record->start,
                        .end = (int64_t)record->end,
                        .thread = thread,
                        .weight = record->weight,
                        .stack = stack,
                        .holder = spool_samples_stack(samples, 0, record->holder_stack, 0).stack,
                        .activity = spool_activity(record->state),
                        .signs = record->signs};
}

void spool_workers_deinit(struct spool_workers *workers)
{
    ARRAY_EACH (worker, &workers->all)
        array_deinit(&worker->mappings);
    table_deinit(&workers->all);
    table_deinit(&workers->threads);
}
