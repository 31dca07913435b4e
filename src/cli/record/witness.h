/*
 * A signal does not say whether it was sent to one process or to many. So a second child stands
 * beside the program, alike in group, session, cgroup, parent and command line, and only notes the
 * signals that it gets. One that reached it as well as gpugap has reached the program too.
 */
#ifndef GPUGAP_CLI_WITNESS_H
#define GPUGAP_CLI_WITNESS_H

#include <stdbool.h>
#include <sys/types.h>

struct witness {
    pid_t pid;
    int socket;    /* -1 without a witness, which has then seen nothing */
    bool is_apart; /* from gpugap's process group */
};

/* Before the program starts. */
void witness_start(struct witness *witness, char *const *command);
void witness_stop(struct witness *witness);

/* If the program has left gpugap's process group, so does the witness. */
void witness_follow(struct witness *witness, pid_t program);

/* Before gpugap stops. The witness then forgets nothing until it is next asked. */
void witness_await_question(struct witness *witness);

/* Whether it has lately had that signal from that sender. Each one is vouched for once. */
bool witness_saw(struct witness *witness, int number, pid_t sender);

#endif
