#include "interrupts.h"

#include <unistd.h>

#include "src/base/temporary.h"
#include "terminal.h"

/* A closed pipe has no message: its reader has seen enough, as `head` has. */
static const struct {
    int number;
    const char *message;
} endings[] = {
    {SIGINT, "interrupted (SIGINT) before it was done"},
    {SIGTERM, "interrupted (SIGTERM) before it was done"},
    {SIGHUP, "interrupted (SIGHUP) before it was done"},
    {SIGQUIT, "interrupted (SIGQUIT) before it was done"},
    {SIGUSR1, "interrupted (SIGUSR1) before it was done"},
    {SIGUSR2, "interrupted (SIGUSR2) before it was done"},
    {SIGXCPU, "the limit on CPU time was reached; raise it with 'ulimit -t'"},
    {SIGPIPE, NULL},
};

/* A forked child has the handlers until it calls exec, and owns none of the files. */
static pid_t owner;

/* Dying of the signal, and not exiting, is what stops a shell's loop. */
static void end_by(int number)
{
    for (size_t i = 0; i < COUNT_OF(endings) && getpid() == owner; i++)
        if (endings[i].number == number) {
            temporary_abandon_all();
            if (endings[i].message)
                terminal_say_last(endings[i].message);
        }
    sigset_t own;
    sigemptyset(&own);
    sigaddset(&own, number);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &own, NULL);
    raise(number);
    /* A container's first process cannot be killed so. */
    _exit(128 + number);
}

static void go_on(int number)
{
    (void)number;
}

/* Unlike SIG_IGN, a handler does not pass through exec. What was ignored, as by nohup, stays so. */
static void catch_signal(int number, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART}, given;
    sigfillset(&action.sa_mask);
    if (sigaction(number, NULL, &given) == 0 && given.sa_handler != SIG_IGN)
        sigaction(number, &action, NULL);
}

void interrupts_catch(void)
{
    owner = getpid();
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        catch_signal(endings[i].number, end_by);
    catch_signal(SIGXFSZ, go_on);
    /* Running out of memory exits at once. */
    atexit(temporary_abandon_all);
}
