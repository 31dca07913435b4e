#include "progress.h"

static _Thread_local progress_fn *current;

void progress_watch(progress_fn *watcher)
{
    current = watcher;
}

void progress_update(int64_t done, int64_t total)
{
    if (current)
        current(done, total);
}
