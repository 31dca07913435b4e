#include "python_threads.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "peek.h"
#include "python_frames.h"

enum { MOST_THREADS = 512, THREAD_BYTES = 192, PTHREAD_BYTES = 1024 };

static struct python python;
static uintptr_t pthread_tid; /* where a pthread_t keeps its thread's id */

void python_threads_init(const struct python *found)
{
    python = *found;
    python_frames_init(found);
}

/* CPython 3.10 knows its threads by pthread_t alone, so the id is found as in our own. */
static uint32_t tid_in(uintptr_t pthread)
{
    uint32_t words[PTHREAD_BYTES / sizeof(uint32_t)], tid = 0;
    if (!pthread_tid) {
        memcpy(words, (const void *)pthread_self(), sizeof words);
        uint32_t own = (uint32_t)syscall(SYS_gettid);
        for (size_t i = 0; i < sizeof words / sizeof words[0]; i++)
            pthread_tid = words[i] == own ? i * sizeof own : pthread_tid;
    }
    return peek(pthread + pthread_tid, &tid, sizeof tid) ? tid : 0;
}

/* Sets `*next` to the thread state that follows it in the interpreter's list. */
static bool belongs_to(uintptr_t state, uint32_t tid, uintptr_t *next)
{
    const struct python_layout *layout = python.layout;
    char copy[THREAD_BYTES];
    *next = 0;
    if (!peek(state, copy, sizeof copy))
        return false;
    *next = python_word(copy, PYTHON_THREAD_NEXT);
    return tid == (layout->thread_tid != PYTHON_ABSENT
                       ? python_word(copy, layout->thread_tid)
                       : tid_in(python_word(copy, layout->thread_pthread)));
}

static uintptr_t main_interpreter(void)
{
    return python.layout ? peek_word(python.runtime + (uintptr_t)python.layout->runtime_interpreter)
                         : 0;
}

/* A thread may have several states, as pybind11 makes them; the one in use has frames. */
uint64_t python_thread_stack(uint32_t tid, uintptr_t *state)
{
    uintptr_t next;
    uint64_t stack = *state && belongs_to(*state, tid, &next) ? python_frames_capture(*state) : 0;
    if (stack)
        return stack;
    uintptr_t interpreter = main_interpreter();
    *state =
        interpreter ? peek_word(interpreter + (uintptr_t)python.layout->interpreter_threads) : 0;
    for (int count = 0; *state && count < MOST_THREADS; count++, *state = next)
        if (belongs_to(*state, tid, &next) && (stack = python_frames_capture(*state)))
            return stack;
    *state = 0;
    return 0;
}

static bool is_one(uintptr_t address)
{
    int32_t value;
    return peek(address, &value, sizeof value) && value == 1;
}

struct python_gil {
    uintptr_t address; /* 0 while there is no interpreter */
    uintptr_t holder;  /* a PyThreadState, or 0 */
    bool is_collecting;
};

/* A build with no GIL has no address, and the holder is `asking` if that thread runs Python. */
static struct python_gil read_gil(uintptr_t asking)
{
    const struct python_layout *layout = python.layout;
    uintptr_t interpreter = main_interpreter();
    if (!interpreter)
        return (struct python_gil){0};
    bool is_collecting = is_one(interpreter + (uintptr_t)layout->interpreter_collecting);
    if (layout->wider_head)
        return (struct python_gil){
            0, is_one(asking + (uintptr_t)layout->thread_attachment) ? asking : 0, is_collecting};
    uintptr_t address = layout->runtime_gil != PYTHON_ABSENT
                            ? python.runtime + (uintptr_t)layout->runtime_gil
                            : peek_word(interpreter + (uintptr_t)layout->interpreter_gil);
    char gil[PYTHON_GIL_LOCKED + sizeof(int32_t)];
    if (!peek(address, gil, sizeof gil))
        return (struct python_gil){0};
    return (struct python_gil){
        address, python_int(gil, PYTHON_GIL_LOCKED) == 1 ? python_word(gil, PYTHON_GIL_HOLDER) : 0,
        is_collecting};
}

/* The GIL's waiters wait at an address inside it. A collection holds them up too. */
void python_refine_state(uintptr_t state, uintptr_t futex, struct spool_sample *sample)
{
    bool runs = sample->state == SPOOL_RUNNING;
    if (!futex && !(runs && sample->python_stack))
        return;
    struct python_gil gil = read_gil(state);
    if (runs && gil.is_collecting && gil.holder == state) {
        sample->state = SPOOL_COLLECTING;
    } else if (gil.address && futex - gil.address < PYTHON_GIL_SIZE) {
        sample->state = gil.is_collecting ? SPOOL_COLLECTING : SPOOL_WANTS_GIL;
        if (gil.holder != state)
            sample->holder_stack = python_frames_capture(gil.holder);
    }
}
