#include "thread.h"

#include <pthread.h>
#include <signal.h>

bool thread_start(void *(*run)(void *), void *argument)
{
    /* The program's signals must not land there; nor must SIGXFSZ or SIGPIPE from our writes. */
    sigset_t all, saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    pthread_t thread;
    bool started = pthread_create(&thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    if (started)
        pthread_detach(thread);
    return started;
}
