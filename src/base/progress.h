/* Lets long work say how far it is, without knowing whether anyone is watching. */
#ifndef GPUGAP_BASE_PROGRESS_H
#define GPUGAP_BASE_PROGRESS_H

#include <stdint.h>

/* `total` is 0 where it is unknown. */
typedef void progress_fn(int64_t done, int64_t total);

/* The watcher hears only from the thread that set it. */
void progress_watch(progress_fn *watcher);
void progress_update(int64_t done, int64_t total);

#endif
