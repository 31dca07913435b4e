/* What /proc tells of other processes. */
#ifndef GPUGAP_CLI_PROCESSES_H
#define GPUGAP_CLI_PROCESSES_H

#include <stdbool.h>
#include <stdint.h>

/* A pid alone could be a zombie, another host's, or a program that it has since been replaced by.
 */
bool process_has_collector(int64_t pid);

/* A process descends from itself too. */
bool process_descends_from(int64_t pid, int64_t ancestor);

#endif
