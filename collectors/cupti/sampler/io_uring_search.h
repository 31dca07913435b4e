/* Whether the program has an io_uring, whose waits the CPU timer's signal can end with EINTR. */
#ifndef GPUGAP_SAMPLER_IO_URING_SEARCH_H
#define GPUGAP_SAMPLER_IO_URING_SEARCH_H

#include <stdbool.h>
#include <stdint.h>

/*
 * True once a ring has been among the descriptors of that thread's process. The first call searches
 * them, and later ones do as often as is cheap. For the sampler's thread only.
 */
bool io_uring_is_found(uint32_t tid);

#endif
