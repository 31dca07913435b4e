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

/* What started a rank: its nearest ancestor that is not that rank too. 0 if it is no rank. */
int64_t process_launcher(int64_t pid);

/* By the variables that launchers set. */
bool process_ranks_match(int64_t pid, int64_t other);

#endif
