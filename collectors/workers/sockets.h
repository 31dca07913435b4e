/* Which TCP sockets are a server's, by the kernel's list of them. */
#ifndef GPUGAP_WORKERS_SOCKETS_H
#define GPUGAP_WORKERS_SOCKETS_H

#include <stdint.h>

/* SPOOL_SERVES or SPOOL_FETCHES; 0 if the inode is of no TCP socket that is known. */
unsigned sockets_sign_of(uint64_t inode);

#endif
