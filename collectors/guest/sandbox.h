/* Which system calls the collector may make without risking the program: see collectors/seccomp.h.
 */
#ifndef GPUGAP_GUEST_SANDBOX_H
#define GPUGAP_GUEST_SANDBOX_H

#include <stdbool.h>

/* Whether the thread with that status file has only filters that gpugap has tried out. */
bool sandbox_status_is_known(const char *status);

/* The same for the calling thread. It may change at any moment, so it is asked anew each time. */
bool sandbox_is_known(void);

/* Whether the calling thread may make the calls of SPOOL_SOURCE_EXTRAS. */
bool sandbox_allows_extras(void);

#endif
