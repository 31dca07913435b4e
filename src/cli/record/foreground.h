/*
 * A shell makes gpugap the leader of the job's process group, where it would have made the program.
 * A program that then asks for a group of its own, as timeout does, would have stayed where it was.
 * So its new group gets the terminal, and the signals that are for the whole job.
 */
#ifndef GPUGAP_CLI_FOREGROUND_H
#define GPUGAP_CLI_FOREGROUND_H

#include <stdbool.h>
#include <sys/types.h>

/* gpugap's controlling terminal, or -1 if it has none or does not lead its group. */
int foreground_open(void);

bool foreground_has_moved_to(pid_t program);

/* Whether a shell is waiting for the job, with the terminal given up to it. */
bool foreground_is_held(int terminal, pid_t program);

/* Both need SIGTTOU to be blocked, and do nothing unless the giver has the terminal. */
void foreground_lend(int terminal, pid_t program);
void foreground_take_back(int terminal, pid_t program);

#endif
