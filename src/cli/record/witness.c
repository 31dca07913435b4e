#include "witness.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/base/temporary.h"
#include "src/base/units.h"

#define NAME "witness:"
/* A signal that gpugap has not asked about by then was not sent to it. */
#define MEMORY_MS 2000
#define PATIENCE_MS 5000

struct arrival {
    int number; /* 0 is no question, and says that the next may be long in coming */
    pid_t sender;
};

struct arrivals {
    ARRAY(struct arrival) all;
};

/* "pkill gpugap" must miss it, as it does the program, and "pkill -f train.py" must find it. */
static void pose_as_program(char *const *command)
{
    char *own_words = program_invocation_name;
    /* A command that was not typed lies elsewhere than among the arguments. */
    if ((uintptr_t)command[0] > (uintptr_t)own_words + strlen(NAME))
        for (size_t i = 0; own_words + i < command[0]; i++)
            own_words[i] = i < strlen(NAME) ? NAME[i] : ' ';
    prctl(PR_SET_NAME, NAME);
}

static bool take(struct arrivals *seen, struct arrival wanted)
{
    ARRAY_EACH (arrival, &seen->all)
        if (arrival->number == wanted.number && arrival->sender == wanted.sender) {
            *arrival = seen->all.items[--seen->all.count];
            return true;
        }
    return false;
}

/* It ends when gpugap does. */
static _Noreturn void watch(int socket)
{
    sigset_t all;
    sigfillset(&all);
    struct pollfd sources[] = {{socket, POLLIN}, {signalfd(-1, &all, SFD_NONBLOCK), POLLIN}};
    struct arrivals seen = {0};
    for (bool may_forget = true;;) {
        if (poll(sources, COUNT_OF(sources), seen.all.count && may_forget ? MEMORY_MS : -1) == 0)
            seen.all.count = 0;
        for (struct signalfd_siginfo info; read(sources[1].fd, &info, sizeof info) > 0;)
            *ARRAY_PUSH(&seen.all) = (struct arrival){(int)info.ssi_signo, (pid_t)info.ssi_pid};
        if (!sources[0].revents)
            continue;
        struct arrival asked;
        if (read(socket, &asked, sizeof asked) != sizeof asked)
            _exit(0);
        may_forget = asked.number != 0;
        if (asked.number)
            send(socket, &(bool){take(&seen, asked)}, sizeof(bool), 0);
    }
}

void witness_start(struct witness *witness, char *const *command)
{
    *witness = (struct witness){.socket = -1};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    HOLD_SIGNALS;
    witness->pid = fork();
    if (witness->pid == 0) {
        close(ends[0]);
        pose_as_program(command);
        watch(ends[1]);
    }
    close(ends[1]);
    witness->socket = ends[0];
}

void witness_stop(struct witness *witness)
{
    if (witness->socket >= 0)
        close(witness->socket);
    if (witness->pid > 0 && kill(witness->pid, SIGKILL) == 0)
        waitpid(witness->pid, NULL, 0);
    *witness = (struct witness){.socket = -1};
}

void witness_follow(struct witness *witness, pid_t program)
{
    if (witness->pid > 0 && !witness->is_apart && getpgid(program) != getpgrp())
        witness->is_apart = setpgid(witness->pid, 0) == 0;
}

void witness_await_question(struct witness *witness)
{
    send(witness->socket, &(struct arrival){0}, sizeof(struct arrival), MSG_NOSIGNAL);
}

bool witness_saw(struct witness *witness, int number, pid_t sender)
{
    /* It may have been stopped with the group, and not been continued with gpugap. */
    if (number == SIGCONT && witness->pid > 0)
        kill(witness->pid, SIGCONT);
    bool saw = false;
    if (send(witness->socket, &(struct arrival){number, sender}, sizeof(struct arrival),
             MSG_NOSIGNAL) < 0 ||
        poll(&(struct pollfd){witness->socket, POLLIN}, 1, PATIENCE_MS) != 1 ||
        read(witness->socket, &saw, sizeof saw) != sizeof saw)
        witness_stop(witness);
    return saw;
}
