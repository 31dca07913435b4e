#include "signal_stack.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collectors/guest/sandbox.h"

/* It is large because the program's own SA_ONSTACK handlers will run on it too. */
enum { STACK_BYTES = 1 << 20, MOST_THREADS = 128 };

static struct place {
    _Atomic uint32_t tid; /* 0 if it is free */
    atomic_bool is_ready;
    char *stack; /* ours, or NULL; its first page is a guard */
} places[MOST_THREADS];
static pthread_key_t key;
static atomic_bool has_key;

static void release(void *held)
{
    struct place *place = held;
    place->is_ready = false;
    stack_t now;
    if (place->stack && sigaltstack(NULL, &now) == 0 &&
        (now.ss_sp != place->stack || sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0))
        munmap(place->stack, STACK_BYTES);
    place->stack = NULL;
    place->tid = 0;
}

void signal_stack_init(void)
{
    has_key = has_key || pthread_key_create(&key, release) == 0;
}

static bool install(struct place *place)
{
    stack_t own;
    if (pthread_setspecific(key, place) != 0 || sigaltstack(NULL, &own) != 0)
        return false;
    if (!(own.ss_flags & SS_DISABLE))
        return true;
    char *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    place->stack = stack == MAP_FAILED ? NULL : stack;
    return place->stack && mprotect(stack, (size_t)getpagesize(), PROT_NONE) == 0 &&
           sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = STACK_BYTES}, NULL) == 0;
}

void signal_stack_provide(uint32_t tid)
{
    if (!has_key || pthread_getspecific(key) || !sandbox_is_known())
        return;
    for (struct place *place = places; place < places + MOST_THREADS; place++)
        if (atomic_compare_exchange_strong(&place->tid, &(uint32_t){0}, tid)) {
            place->is_ready = install(place);
            return;
        }
}

bool signal_stack_is_provided(uint32_t tid)
{
    for (const struct place *place = places; place < places + MOST_THREADS; place++)
        if (place->tid == tid)
            return place->is_ready;
    return false;
}
