#include "interlock.h"

#include "collectors/guest/common.h"
#include "collectors/guest/doorbell.h"

#define PATIENCE (200 * MILLISECOND)
#define LONGEST_HOLD (500 * MILLISECOND)

enum { WANTED = 1 << 29, HELD = 1 << 30 };

static struct {
    atomic_int state; /* those bits, and the number of threads that are in a call */
    _Atomic uint64_t held_until;
    struct doorbell cleared, released;
} interlock;

static _Thread_local unsigned depth;

/* Whether no thread is in a call. If so, none can start one from now on. */
static bool hold_if_clear(void)
{
    int state = WANTED;
    return atomic_compare_exchange_strong(&interlock.state, &state, WANTED | HELD) ||
           state == (WANTED | HELD);
}

/* The last thread takes the hold itself: it may be in its next call before the writer has woken. */
static void count_out(void)
{
    if (atomic_fetch_sub(&interlock.state, 1) & WANTED && hold_if_clear())
        doorbell_ring(&interlock.cleared);
}

static uint64_t time_until(uint64_t deadline)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    return now < deadline ? deadline - now : 0;
}

void interlock_enter_call(void)
{
    if (depth++)
        return;
    while (atomic_fetch_add(&interlock.state, 1) & HELD && time_until(interlock.held_until)) {
        count_out();
        for (uint64_t left; interlock.state & HELD && (left = time_until(interlock.held_until));)
            doorbell_wait(&interlock.released, left);
        doorbell_ring(&interlock.released); /* for the next that waits */
    }
}

void interlock_leave_call(void)
{
    if (depth && !--depth)
        count_out();
}

void interlock_let_unseen_calls_end(void)
{
    doorbell_wait(&(struct doorbell){0}, PATIENCE);
}

static bool wait_until_clear(int bits)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    interlock.held_until = now + LONGEST_HOLD;
    interlock.state |= bits;
    while (!hold_if_clear())
        if (!doorbell_wait(&interlock.cleared, time_until(now + PATIENCE)))
            return false;
    return true;
}

void interlock_begin_switch(void)
{
    depth++; /* calls that CUPTI makes on this thread must pass */
    if (!wait_until_clear(WANTED))
        wait_until_clear(HELD);
}

void interlock_end_switch(void)
{
    interlock.state &= ~(WANTED | HELD);
    doorbell_ring(&interlock.released);
    depth--;
}
