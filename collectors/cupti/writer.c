#include "writer.h"

#include "activity.h"
#include "common.h"
#include "doorbell.h"
#include "journal.h"
#include "kept.h"
#include "library.h"
#include "sampler/sample_log.h"
#include "sampler/sampler.h"
#include "settings.h"
#include "spool_file.h"

#define FLUSH_PERIOD (200 * MILLISECOND)
#define OVERDUE_AFTER (400 * MILLISECOND)
/* After a limit, how long work in flight may take to finish and be recorded. */
#define GRACE (600 * MILLISECOND)
/* Then, with tracing off, how long a deep queue may hold the last records back. */
#define LAST_BUFFERS_PATIENCE (2 * SECOND)
#define SAVE_PATIENCE (500 * MILLISECOND)
#define SIZE_HEADROOM (UINT64_C(8) << 20)

static struct {
    atomic_bool finishing, cupti_failed, flush_overdue, save_wanted, done;
    _Atomic uint64_t expected_call;
    struct doorbell saved, finished;
    /* The rest belongs to the thread. */
    uint64_t last_flush, last_delivery, whole_until;
    struct buffer_counts counts;
} writer;

void writer_cupti_failed(void)
{
    writer.cupti_failed = true;
    doorbell_ring(&writer_bell);
}

bool writer_has_lost_cupti(void)
{
    return writer.cupti_failed;
}

void writer_save_journal(void)
{
    writer.save_wanted = true;
    doorbell_ring(&writer_bell);
    if (!writer.done)
        doorbell_wait(&writer.saved, SAVE_PATIENCE);
}

void writer_expect_call(uint64_t time)
{
    atomic_store_explicit(&writer.expected_call, time, memory_order_relaxed);
}

bool writer_claim_overdue_flush(void)
{
    return atomic_load_explicit(&writer.flush_overdue, memory_order_relaxed) &&
           atomic_exchange(&writer.flush_overdue, false);
}

/* Since the last count. A CUPTI that has had no buffer is not asked: that would start it. */
static uint64_t count_losses(void)
{
    uint64_t discarded_before = writer.counts.discarded_records;
    writer.counts = buffers_counts();
    size_t dropped = 0;
    if (writer.counts.lent > 0 && !writer.cupti_failed)
        cupti.dropped_records(NULL, 0, &dropped);
    return dropped + writer.counts.discarded_records - discarded_before;
}

static void write_losses(void)
{
    uint64_t count = count_losses(), now = clock_ns(CLOCK_REALTIME);
    struct spool_lost lost = {SPOOL_HEAD(lost, SPOOL_LOST), writer.whole_until, now, count};
    if (lost.count && settings_wanted(lost.start, lost.end))
        spool_file_append(&lost.head);
    writer.whole_until = now;
}

static void drain(void)
{
    for (struct buffer *buffer = buffers_take(), *next; buffer; buffer = next) {
        next = buffer->next;
        if (!writer.cupti_failed)
            activity_write(buffer);
        buffers_release(buffer);
        writer.last_delivery = clock_ns(CLOCK_MONOTONIC);
    }
    if (spool_file_is_open())
        write_losses();
    sample_log_drain(spool_file_append);
    spool_file_flush();
}

static void write_clocks(void)
{
    struct spool_clock clock = {SPOOL_HEAD(clock, SPOOL_CLOCK)};
    uint64_t before = clock_ns(CLOCK_REALTIME);
    cupti.get_timestamp(&clock.cupti);
    uint64_t after = clock_ns(CLOCK_REALTIME);
    clock.monotonic = clock_ns(CLOCK_MONOTONIC);
    clock.realtime = before + (after - before) / 2;
    /* A thread that was descheduled in between has not read them together. */
    if (after - before < 5000 && settings_wanted(before, after))
        spool_file_append(&clock.head);
}

/* Flushing can hang in a process that never recorded anything. */
static void flush_cupti(uint32_t flags)
{
    if (buffers_counts().lent > 0 && !writer.cupti_failed) {
        cupti.flush(flags);
        write_clocks();
    }
}

/* Ends the recording a little short of the size limit, to leave room for the work in flight. */
static void check_limits(void)
{
    uint64_t headroom = settings.max_bytes / 8;
    if (headroom > SIZE_HEADROOM)
        headroom = SIZE_HEADROOM;
    uint64_t now = clock_ns(CLOCK_REALTIME);
    if (now < settings.until &&
        (spool_file_size() >= settings.max_bytes - headroom || settings_stop_requested()))
        settings.until = now;
}

/*
 * A tool that registers its own buffer callbacks, as torch.profiler does, silently gets the records
 * from then on. It shows as buffers that never come back, or calls that are never delivered.
 */
static bool records_were_taken(void)
{
    return writer.counts.returned < writer.counts.lent ||
           writer.expected_call > activity_last_call_time() + SECOND;
}

void writer_open_spool(void)
{
    spool_file_create();
    activity_begin_spool();
    kept_replay(spool_file_append);
    /* What was lost before now is no loss to this spool. */
    count_losses();
    writer.whole_until = clock_ns(CLOCK_REALTIME);
    writer.last_flush = writer.last_delivery = clock_ns(CLOCK_MONOTONIC);
    writer.expected_call = 0;
    spool_file_flush();
}

void writer_take_turn(void)
{
    uint64_t waited = clock_ns(CLOCK_MONOTONIC) - writer.last_flush;
    doorbell_wait(&writer_bell, waited < FLUSH_PERIOD ? FLUSH_PERIOD - waited : 0);
    if (atomic_exchange(&writer.save_wanted, false)) {
        spool_file_flush();
        doorbell_ring(&writer.saved);
    }
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    if (now - writer.last_flush >= FLUSH_PERIOD) {
        writer.last_flush = now;
        if (spool_file_is_open())
            flush_cupti(0);
    }
    drain();
    if (spool_file_is_open())
        check_limits();
    writer.flush_overdue = spool_file_is_open() && writer.counts.returned < writer.counts.lent &&
                           now > writer.last_delivery + OVERDUE_AFTER;
}

bool writer_wants_records(void)
{
    return !writer.finishing && spool_file_is_open() && clock_ns(CLOCK_REALTIME) < settings.until;
}

bool writer_goes_on(void)
{
    return !writer.finishing && !writer.cupti_failed && spool_file_is_open() &&
           clock_ns(CLOCK_REALTIME) - GRACE <= settings.until;
}

void writer_close_at_exit(bool was_traced)
{
    sampler_stop();
    if (!spool_file_is_open())
        return;
    uint64_t lent_before = buffers_counts().lent;
    flush_cupti(ABI_FLUSH_FORCED);
    drain();
    /* Threads that are still running take new buffers; those are not missing. */
    writer.counts.lent = lent_before;
    bool taken = !writer.cupti_failed && records_were_taken();
    if (taken)
        journal_note("other-profiler",
                     "another profiler in the program, such as torch.profiler, took over CUPTI, so "
                     "the trace stops there; turn it off, or give its trace to 'gpugap report'");
    spool_file_close(taken || writer.cupti_failed || !was_traced ? SPOOL_FAILED : SPOOL_EXITED);
}

/* No flush is forced: the program goes on, and CUPTI may still be filling in a record. */
void writer_close_early(bool was_traced, bool is_off)
{
    uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + (is_off ? LAST_BUFFERS_PATIENCE : 0);
    while (spool_file_is_open()) {
        flush_cupti(0);
        drain();
        if (writer.counts.returned >= writer.counts.lent || writer.finishing ||
            clock_ns(CLOCK_MONOTONIC) >= deadline)
            break;
        doorbell_wait(&writer_bell, FLUSH_PERIOD / 4);
    }
    spool_file_close(writer.cupti_failed || !was_traced ? SPOOL_FAILED : SPOOL_LIMIT_REACHED);
}

bool writer_is_finishing(void)
{
    return writer.finishing;
}

void writer_retire(void)
{
    writer.done = true;
    doorbell_ring(&writer.finished);
}

void writer_finish(uint64_t patience)
{
    writer.finishing = true;
    doorbell_ring(&writer_bell);
    if (!writer.done)
        doorbell_wait(&writer.finished, patience);
}
