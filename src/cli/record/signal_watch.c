#include "signal_watch.h"

#include "src/base/memory.h"
#include "src/base/units.h"

static sigset_t watched_signals(void)
{
    static const int numbers[] = {SIGCHLD, SIGINT,  SIGQUIT, SIGTERM,
                                  SIGHUP,  SIGUSR1, SIGUSR2, SIGXFSZ};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&set, numbers[i]);
    return set;
}

void signal_watch_begin(sigset_t *saved_mask)
{
    sigset_t watched = watched_signals();
    sigprocmask(SIG_BLOCK, &watched, saved_mask);
}

bool signal_watch_wait(int64_t timeout, siginfo_t *request)
{
    sigset_t watched = watched_signals();
    int number =
        sigtimedwait(&watched, request, &(struct timespec){timeout / SECOND, timeout % SECOND});
    return number > 0 && number != SIGCHLD && number != SIGXFSZ;
}

void signal_watch_end(const sigset_t *saved_mask)
{
    sigset_t watched = watched_signals();
    while (sigtimedwait(&watched, NULL, &(struct timespec){0}) > 0) {
    }
    sigprocmask(SIG_SETMASK, saved_mask, NULL);
}
