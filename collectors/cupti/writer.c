#include "writer.h"

#include "activity.h"
#include "collectors/guest/block.h"
#include "collectors/guest/common.h"
#include "collectors/guest/doorbell.h"
#include "collectors/guest/journal.h"
#include "collectors/guest/kept.h"
#include "collectors/guest/sampler/sample_log.h"
#include "collectors/guest/settings.h"
#include "collectors/guest/spool_file.h"
#include "library.h"

#define FLUSH_PERIOD (200 * MILLISECOND)
/* This many graph nodes in a period, which no flush asked for, are a flood. */
#define FLOOD_NODES 10000
#define OVERDUE_AFTER (400 * MILLISECOND)
/* After a limit, how long work in flight may take to finish and be recorded. */
#define GRACE (600 * MILLISECOND)
/* Then, how long a deep queue or a long kernel may hold records back. */
#define LAST_BUFFERS_PATIENCE (2 * SECOND)
/* A block's work is all wanted, and its program waits for that. */
#define BLOCK_BUFFERS_PATIENCE (30 * SECOND)
#define SAVE_PATIENCE (500 * MILLISECOND)

static struct {
    atomic_bool finishing, cupti_failed, flush_overdue, save_wanted, done;
    _Atomic uint64_t expected_call;
    struct doorbell saved, finished;
    /* The rest belongs to the thread. */
    uint64_t last_flush, nodes_by_then, last_delivery, whole_until, last_close, told_from;
    uint64_t last_work, quiet_since, longest_quiet; /* under watch */
    bool is_flooded;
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

void writer_save_now(void)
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
        if (!buffer->is_own)
            writer.last_delivery = clock_ns(CLOCK_MONOTONIC);
        buffers_release(buffer);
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

/*
 * In a flood, a flush may not return until the program rests, and no buffer is recycled meanwhile.
 * Nor is one needed: CUPTI hands back full buffers unasked.
 */
static void flush_unless_flooded(void)
{
    writer.is_flooded = activity_node_count() - writer.nodes_by_then >= FLOOD_NODES;
    if (!writer.is_flooded) {
        flush_cupti(0);
        drain();
    } else if (!writer.cupti_failed) {
        write_clocks();
    }
}

bool writer_is_flooded(void)
{
    return writer.is_flooded;
}

void writer_begin_period(void)
{
    writer.last_flush = clock_ns(CLOCK_MONOTONIC);
    writer.nodes_by_then = activity_node_count();
}

static void check_limits(void)
{
    uint64_t now = clock_ns(CLOCK_REALTIME);
    if (now < settings.until && (spool_file_is_nearly_full() || settings_stop_requested()))
        settings.until = now;
}

/* With `until` 0, the recording goes on. */
static void write_span(uint64_t until)
{
    uint64_t from = writer.told_from = settings.from;
    struct spool_span span = {SPOOL_HEAD(span, SPOOL_SPAN),
                              settings.cuda_start,
                              from > settings.cuda_start ? from : settings.cuda_start,
                              until,
                              .is_timed = !settings.in_blocks && (from || settings.has_duration),
                              .is_block = settings.in_blocks};
    spool_file_append(&span.head);
}

static bool records_are_overdue(void)
{
    return writer.expected_call > activity_last_call_time() + SECOND || activity_lacks_work();
}

static uint64_t end_of_recording(void)
{
    uint64_t now = clock_ns(CLOCK_REALTIME);
    return now < settings.until ? now : settings.until;
}

static void force_flush(void)
{
    flush_cupti(ABI_FLUSH_FORCED);
    drain();
}

static void note_other_profiler(void)
{
    journal_note("other-profiler",
                 "another profiler in the program, such as torch.profiler, took over CUPTI, so "
                 "the trace stops there; turn it off, or give its trace to 'gpugap report'");
}

/*
 * A tool that registers its own buffer callbacks, as torch.profiler does, silently gets the records
 * from then on. After a forced flush, it shows as buffers or records that are still missing.
 * Threads that go on running take new buffers, so only those lent by `time`, `lent` in all, count.
 */
static void close_spool(uint64_t time, uint64_t lent, bool was_traced, enum spool_ending ending)
{
    bool lacks_buffers = writer.counts.returned < lent && buffers_are_out(writer.last_close, time);
    bool taken = !writer.cupti_failed && (lacks_buffers || records_are_overdue());
    if (taken)
        note_other_profiler();
    bool has_failed = taken || writer.cupti_failed || !was_traced;
    write_span(has_failed ? 0 : time < settings.until ? time : settings.until);
    spool_file_close(has_failed ? SPOOL_FAILED : ending);
    writer.last_close = clock_ns(CLOCK_REALTIME);
}

/*
 * CUPTI withholds a buffer while any of its work is unfinished, so a hung kernel hides all before
 * it. Forcing that out loses the times of what is queued, so it waits far longer than records ever
 * took to come.
 */
static void vouch_for_records(uint64_t flushed_at)
{
    enum { MARGIN = 4, TAKEN_OVER = 5 };
    /* Flushes in a row after which records that must have come were missing. */
    static unsigned misses;
    if (misses >= TAKEN_OVER) {
        note_other_profiler();
        return;
    }
    bool is_whole = !buffers_are_out(0, flushed_at);
    uint64_t quiet = flushed_at > writer.quiet_since ? flushed_at - writer.quiet_since : 0;
    if (!is_whole && activity_last_work_time() == writer.last_work &&
        quiet > settings.watch_patience && quiet > MARGIN * writer.longest_quiet) {
        force_flush();
        is_whole = !buffers_are_out(0, flushed_at);
        misses = is_whole ? misses : TAKEN_OVER;
    }
    uint64_t work = activity_last_work_time();
    if (work > writer.quiet_since + writer.longest_quiet)
        writer.longest_quiet = work - writer.quiet_since;
    if (is_whole || work != writer.last_work)
        writer.quiet_since = flushed_at;
    writer.last_work = work;
    if (!is_whole)
        return;
    misses = writer.expected_call > activity_last_call_time() + SECOND ? misses + 1 : 0;
    struct spool_whole whole = {SPOOL_HEAD(whole, SPOOL_WHOLE), flushed_at};
    if (!misses)
        spool_file_append(&whole.head);
}

void writer_define_anew(void)
{
    journal_define_anew();
    if (settings.watch_patience)
        journal_repeat_notes();
    activity_define_anew();
    kept_replay(spool_file_append);
    write_span(0);
}

void writer_open_spool(void)
{
    spool_file_create();
    activity_begin_spool();
    kept_replay(spool_file_append);
    /* What was lost before now is no loss to this spool. */
    count_losses();
    writer.whole_until = writer.quiet_since = clock_ns(CLOCK_REALTIME);
    writer.last_delivery = clock_ns(CLOCK_MONOTONIC);
    writer_begin_period();
    writer.expected_call = 0;
    write_span(0);
    spool_file_flush();
}

void writer_take_turn(void)
{
    uint64_t waited = clock_ns(CLOCK_MONOTONIC) - writer.last_flush;
    doorbell_wait(&writer_bell, waited < FLUSH_PERIOD ? FLUSH_PERIOD - waited : 0);
    if (atomic_exchange(&writer.save_wanted, false)) {
        spool_file_flush();
        force_flush();
        doorbell_ring(&writer.saved);
    }
    if (spool_file_is_open() && settings.from != writer.told_from)
        write_span(0);
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    drain();
    if (now - writer.last_flush >= FLUSH_PERIOD) {
        uint64_t flushed_at = clock_ns(CLOCK_REALTIME);
        if (spool_file_is_open())
            flush_unless_flooded();
        if (spool_file_is_open() && settings.watch_patience)
            vouch_for_records(flushed_at);
        writer_begin_period();
    }
    if (spool_file_is_open())
        check_limits();
    writer.flush_overdue = spool_file_is_open() && writer.counts.returned < writer.counts.lent &&
                           now > writer.last_delivery + OVERDUE_AFTER;
}

bool writer_goes_on(void)
{
    return !writer.finishing && !writer.cupti_failed && spool_file_is_open() &&
           !block_has_ended() && clock_ns(CLOCK_REALTIME) - GRACE <= settings.until;
}

/* A forced flush cuts off unfinished work, so that is given time first. */
static void fetch_records(uint64_t until)
{
    uint64_t patience = block_has_ended() ? BLOCK_BUFFERS_PATIENCE : LAST_BUFFERS_PATIENCE;
    uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + patience;
    uint64_t pause = block_has_ended() ? MILLISECOND : FLUSH_PERIOD / 4;
    while (spool_file_is_open() && !writer.cupti_failed) {
        flush_cupti(0);
        drain();
        if (!buffers_are_out(writer.last_close, until))
            break;
        if (writer.finishing || clock_ns(CLOCK_MONOTONIC) >= deadline) {
            force_flush();
            break;
        }
        doorbell_wait(&writer_bell, pause);
        pause = pause < FLUSH_PERIOD / 4 ? 2 * pause : pause;
    }
}

bool writer_still_gets_records(void)
{
    if (records_are_overdue())
        fetch_records(end_of_recording());
    return !spool_file_is_open() || !records_are_overdue();
}

void writer_close_at_exit(bool was_traced)
{
    if (!spool_file_is_open())
        return;
    uint64_t now = clock_ns(CLOCK_REALTIME), lent = buffers_counts().lent;
    force_flush();
    close_spool(now, lent, was_traced, now > settings.until ? SPOOL_LIMIT_REACHED : SPOOL_EXITED);
}

void writer_close_early(bool was_traced)
{
    uint64_t until = end_of_recording(), lent = buffers_counts().lent;
    fetch_records(until);
    drain();
    close_spool(until, lent, was_traced, block_has_ended() ? SPOOL_EXITED : SPOOL_LIMIT_REACHED);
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
    spool_file_hurry();
    writer.finishing = true;
    doorbell_ring(&writer_bell);
    if (!writer.done)
        doorbell_wait(&writer.finished, patience);
    /* Another thread may be ending the process too. */
    if (writer.done)
        doorbell_ring(&writer.finished);
}
