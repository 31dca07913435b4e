#include "interlock.h"

#include "collectors/guest/common.h"
#include "collectors/guest/doorbell.h"
#include "collectors/guest/settings.h"

#define PATIENCE (200 * MILLISECOND)
#define SHORT_CALL (5 * MILLISECOND)
#define LONGEST_SWITCH (300 * MILLISECOND)

enum { WANTED = 1 << 29, HELD = 1 << 30 };

static struct {
    atomic_int state; /* those bits, and the number of threads that are in a call */
    _Atomic uint64_t held_until;
    struct doorbell held, released;
} interlock;

static _Thread_local unsigned depth;

void interlock_enter_call(void)
{
    if (depth++ || !(atomic_fetch_add(&interlock.state, 1) & HELD))
        return;
    uint64_t until = interlock.held_until;
    for (uint64_t now; interlock.state & HELD && (now = clock_ns(CLOCK_MONOTONIC)) < until;)
        doorbell_wait(&interlock.released, until - now);
    doorbell_ring(&interlock.released); /* for the next that waits */
}

static bool hold_if_none_is_in_a_call(void)
{
    return atomic_compare_exchange_strong(&interlock.state, &(int){WANTED}, WANTED | HELD);
}

/* The thread does it itself, since it may be in its next call before the writer has woken. */
void interlock_leave_call(void)
{
    if (depth && !--depth && atomic_fetch_sub(&interlock.state, 1) == WANTED + 1 &&
        hold_if_none_is_in_a_call())
        doorbell_ring(&interlock.held);
}

static void rest(uint64_t time)
{
    doorbell_wait(&(struct doorbell){0}, time);
}

/* A block's own thread is in no call, and waits for all this. */
void interlock_let_unseen_calls_end(void)
{
    rest(settings.in_blocks ? SHORT_CALL : PATIENCE);
}

void interlock_begin_switch(void)
{
    depth++; /* calls that CUPTI makes on this thread must pass */
    interlock.held.rung = 0;
    interlock.held_until = clock_ns(CLOCK_MONOTONIC) + PATIENCE + LONGEST_SWITCH;
    interlock.state |= WANTED;
    if (hold_if_none_is_in_a_call() || doorbell_wait(&interlock.held, PATIENCE))
        return;
    interlock.state |= HELD;
    rest(SHORT_CALL);
}

void interlock_end_switch(void)
{
    interlock.state &= ~(WANTED | HELD);
    doorbell_ring(&interlock.released);
    depth--;
}
