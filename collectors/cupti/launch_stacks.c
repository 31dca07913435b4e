#include "launch_stacks.h"

#include <stdatomic.h>

#include "collectors/guest/common.h"

enum {
    FIRST_STACKS = 12, /* a loop is counted from nine passes, and the first may differ */
    LATER_PART = 256,  /* if a stack takes 3 us, these add 12 ns a launch */
    SLOTS = 4096,      /* so all first stacks take 0.15 s at most */
    MOST_PROBES = 8,   /* a kernel that finds no slot among these has only the later ones */
    COUNT_BITS = 0xff,
};

/* Each is 0, or a kernel's hash with its count in the low bits. A race only costs or adds a stack.
 */
static _Atomic uint32_t taken[SLOTS];

static _Thread_local bool wants_next;

void launch_stacks_want_next(void)
{
    wants_next = true;
}

/* At even distances the stacks might all fall on one kernel of a step. */
static bool is_drawn(void)
{
    static _Thread_local uint64_t launches;
    return (hash_mix(0, ++launches) >> 32) % LATER_PART == 0;
}

/* The depth of the stack tells many of a kernel's callers apart, and costs nothing. */
bool launch_wants_stack(const void *kernel)
{
    if (wants_next) {
        wants_next = false;
        return true;
    }
    uint64_t key = hash_mix(hash_mix(0, (uintptr_t)__builtin_frame_address(0)), (uintptr_t)kernel);
    uint32_t tag = (uint32_t)key & ~(uint32_t)COUNT_BITS;
    for (size_t probe = 0; probe < MOST_PROBES; probe++) {
        _Atomic uint32_t *slot = &taken[((key >> 32) + probe) % SLOTS];
        uint32_t held = atomic_load_explicit(slot, memory_order_relaxed), count = held & COUNT_BITS;
        if (held && held - count != tag)
            continue;
        if (count >= FIRST_STACKS)
            break;
        atomic_store_explicit(slot, tag | (count + 1), memory_order_relaxed);
        return true;
    }
    return is_drawn();
}

void launch_stacks_reset(void)
{
    for (size_t slot = 0; slot < SLOTS; slot++)
        atomic_store_explicit(&taken[slot], 0, memory_order_relaxed);
}
