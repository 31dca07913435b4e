#include "sudden_end.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#include "imports.h"

static void (*save)(void);
static pid_t watched_process;
static atomic_int fatal_signal;

/* The first process of a pid namespace does not die of these by default. */
static bool is_watched(int number)
{
    return (number == SIGTERM || number == SIGINT || number == SIGHUP) && watched_process != 1;
}

static void die_of(int number)
{
    sigset_t own;
    sigemptyset(&own);
    sigaddset(&own, number);
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    pthread_sigmask(SIG_UNBLOCK, &own, NULL);
    raise(number);
}

void sudden_end_yield(void)
{
    if (fatal_signal && getpid() == watched_process)
        die_of(fatal_signal);
}

static void on_signal(int number)
{
    /* Code that asks the kernel itself sees this handler, and its own may call it in passing. */
    struct sigaction now;
    if (sigaction(number, NULL, &now) != 0 || now.sa_handler != on_signal)
        return;
    if (getpid() == watched_process)
        fatal_signal = number;
    save();
    die_of(number);
}

static int catch_signal(int number, struct sigaction *last)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK};
    sigfillset(&action.sa_mask);
    return sigaction(number, &action, last);
}

static int hidden_sigaction(int number, const struct sigaction *next, struct sigaction *last)
{
    int result = next && next->sa_handler == SIG_DFL && is_watched(number)
                     ? catch_signal(number, last)
                     : sigaction(number, next, last);
    if (result == 0 && last && last->sa_handler == on_signal)
        *last = (struct sigaction){.sa_handler = SIG_DFL};
    return result;
}

static sighandler_t after_setting(int number, sighandler_t next, sighandler_t last)
{
    if (next == SIG_DFL && is_watched(number))
        catch_signal(number, NULL);
    return last == on_signal ? SIG_DFL : last;
}

static sighandler_t hidden_signal(int number, sighandler_t next)
{
    return after_setting(number, next, signal(number, next));
}

/* What signal() is in a program that was built for strict ISO C. */
static sighandler_t hidden_sysv_signal(int number, sighandler_t next)
{
    return after_setting(number, next, sysv_signal(number, next));
}

/* Untraced, no handler of the program's would run on this thread again. */
static void before_exit(void)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    save();
    sudden_end_yield();
}

/* Each ends in its own call: a library may define one of the two by the other. */
static _Noreturn void saving_exit(int status)
{
    before_exit();
    _exit(status);
}

static _Noreturn void saving_Exit(int status)
{
    before_exit();
    _Exit(status);
}

void sudden_end_watch(void (*save_recording)(void))
{
    typedef void any_fn(void);
    static const struct import imports[] = {{"_exit", (any_fn *)saving_exit},
                                            {"_Exit", (any_fn *)saving_Exit},
                                            {"sigaction", (any_fn *)hidden_sigaction},
                                            {"signal", (any_fn *)hidden_signal},
                                            {"__sysv_signal", (any_fn *)hidden_sysv_signal},
                                            {0}};
    save = save_recording;
    watched_process = getpid();
    at_quick_exit(before_exit);
    imports_redirect(imports);
    for (int number = 1; number <= SIGTERM; number++) {
        struct sigaction given;
        /* Another thread may set a handler between the look and the change. */
        if (is_watched(number) && sigaction(number, NULL, &given) == 0 &&
            given.sa_handler == SIG_DFL && catch_signal(number, &given) == 0 &&
            given.sa_handler != SIG_DFL)
            sigaction(number, &given, NULL);
    }
}
