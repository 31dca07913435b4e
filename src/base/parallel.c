#include "parallel.h"

#include <pthread.h>
#include <stdatomic.h>

#include "temporary.h"

static size_t width = 1;

struct work {
    size_t count;
    void (*task)(size_t, void *);
    void *context;
    atomic_size_t next;
};

void parallel_limit(size_t threads)
{
    width = threads ? threads : 1;
}

size_t parallel_width(void)
{
    return width;
}

static void *take_tasks(void *data)
{
    struct work *work = data;
    for (size_t number; (number = work->next++) < work->count;)
        work->task(number, work->context);
    return NULL;
}

/* Signals stay with the caller. */
static size_t start_helpers(struct work *work, pthread_t *helpers, size_t wanted)
{
    HOLD_SIGNALS;
    size_t started = 0;
    while (started < wanted && pthread_create(&helpers[started], NULL, take_tasks, work) == 0)
        started++;
    return started;
}

void parallel_for(size_t count, void (*task)(size_t number, void *context), void *context)
{
    struct work work = {count, task, context};
    size_t wanted = count < width ? count : width;
    OWNED pthread_t *helpers = allocate(wanted, sizeof *helpers);
    size_t started = wanted > 1 ? start_helpers(&work, helpers, wanted - 1) : 0;
    take_tasks(&work);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}
