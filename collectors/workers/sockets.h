/* Which TCP sockets are a server's, by the kernel's list of them. */
#ifndef GPUGAP_WORKERS_SOCKETS_H
#define GPUGAP_WORKERS_SOCKETS_H

#include <stdbool.h>
#include <stdint.h>

/* Whether it listens, or was accepted and has been answered. */
bool socket_is_served(uint64_t inode);

/* After that: false where the kernel gives no list. */
bool sockets_are_known(void);

#endif
