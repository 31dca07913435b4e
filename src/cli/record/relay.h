/*
 * Sees to it that each signal for the program reaches it once, and waits for the program to end.
 *
 * The program stays in gpugap's process group, so that a terminal or a launcher treats it as it
 * would untraced. What is sent to the whole group, or to every process of a job, reaches it
 * directly. Only what was sent to gpugap alone is passed on, and a witness tells the two apart.
 * This has a thread of its own, since writing a trace may keep the main one busy for long.
 */
#ifndef GPUGAP_CLI_RELAY_H
#define GPUGAP_CLI_RELAY_H

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "src/base/memory.h"
#include "witness.h"

struct held_signal {
    siginfo_t info;
    int64_t due;
    bool missed_program; /* it had not started, or had left the group before the witness did */
};

/* It must not be moved while it runs. */
struct relay {
    atomic_bool has_ended; /* the program; `ending` is then its wait status */
    int ending;
    int64_t end;                 /* in real time */
    atomic_bool was_told_to_end; /* a signal asked for an end while the program ran */
    atomic_bool is_interrupted;  /* or after that */

    /* The rest is its own. */
    pid_t program;
    struct witness witness;
    pthread_t thread;
    int bell; /* rung when the program ends */
    atomic_bool is_closing;
    bool has_thread, is_hung_up;
    int terminal;
    sigset_t before_start;
    int stopped_by;  /* the signal that has stopped the program, or 0 */
    int stop_signal; /* one that gpugap is to stop by, once the program has stopped */
    int64_t stop_by;
    ARRAY(struct held_signal) held;
    struct held_signal last; /* to have come due */
};

/* Before the program starts. From here to relay_close, no signal acts on gpugap itself. */
void relay_open(struct relay *relay, char *const *command, sigset_t *saved_mask);

/* After the fork and before the exec. Whatever is pending by then is passed on. */
void relay_start(struct relay *relay, pid_t program);

/* Returns after at most that long, or when the program ends. */
void relay_wait(struct relay *relay, int64_t timeout);

/* It may be called again. */
void relay_close(struct relay *relay, const sigset_t *saved_mask);

#endif
