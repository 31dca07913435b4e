#include "block.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "common.h"
#include "doorbell.h"
#include "settings.h"

enum block_state { CLOSED, ASKED, OPENING, OPEN };

static struct {
    atomic_int state;
    atomic_bool has_ended;
    _Atomic uint32_t thread;
    struct doorbell changed;
} block;

static bool move(enum block_state from, enum block_state to)
{
    return atomic_compare_exchange_strong(&block.state, &(int){(int)from}, (int)to);
}

static bool wait_for(bool may_be_open, uint64_t patience)
{
    for (uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + patience;;) {
        int state = block.state;
        uint64_t now = clock_ns(CLOCK_MONOTONIC);
        if (state == CLOSED || (may_be_open && state == OPEN))
            return true;
        if (now >= deadline)
            return false;
        doorbell_wait(&block.changed, deadline - now);
    }
}

bool block_wait_until_closed(uint64_t patience)
{
    return wait_for(false, patience);
}

void block_ask(void)
{
    block.thread = (uint32_t)syscall(SYS_gettid);
    block.has_ended = false;
    block.state = ASKED;
    doorbell_ring(&writer_bell);
}

bool block_wait_until_open(uint64_t patience)
{
    if (!wait_for(true, patience))
        return false;
    /* A spool that has failed may be closing just now. */
    uint64_t so_far = settings.from;
    if (!settings_is_dormant())
        atomic_compare_exchange_strong(&settings.from, &so_far, clock_ns(CLOCK_REALTIME));
    return true;
}

void block_end(void)
{
    uint64_t now = clock_ns(CLOCK_REALTIME);
    if (now < settings.until) {
        block.has_ended = true;
        settings.until = now;
    }
    move(ASKED, CLOSED);
    doorbell_ring(&writer_bell);
}

bool block_take_request(void)
{
    if (!move(ASKED, OPENING))
        return false;
    /* For now, so that the sampler is at work by the time that the program goes on. */
    settings.from = clock_ns(CLOCK_REALTIME);
    return true;
}

uint32_t block_thread(void)
{
    return block.thread;
}

bool block_has_ended(void)
{
    return block.has_ended;
}

void block_note_open(void)
{
    if (move(OPENING, OPEN))
        doorbell_ring(&block.changed);
}

void block_note_closed(void)
{
    if (move(OPEN, CLOSED) || move(OPENING, CLOSED))
        doorbell_ring(&block.changed);
}

void block_after_fork(void)
{
    block.state = CLOSED;
    block.has_ended = false;
    if (settings.in_blocks)
        settings.from = 0;
    settings.in_blocks = false;
}
