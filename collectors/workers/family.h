/* The program's processes and threads, as they come and go. */
#ifndef GPUGAP_WORKERS_FAMILY_H
#define GPUGAP_WORKERS_FAMILY_H

#include "worker_look.h"

/* `avoided` are the spool_sources whose system calls would be fatal. */
void family_init(uint32_t program, unsigned avoided);

/* Looks for new members if there may be any, and once at each thread. */
void family_look(void);

/* Until the next look, the run is left alone. */
void family_rest(void);

/* In hundredths, by its affinity and its quota; 0 if neither is known. */
uint32_t cpus_allowed(uint32_t pid);

/* Every member is new again. */
void family_forget(void);

/* Rests, and has each process's libraries logged again. */
void family_define_anew(void);

#endif
