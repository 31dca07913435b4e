#include "thread.h"

#include <pthread.h>
#include <signal.h>

enum { LEAST_STACK = 2 << 20 };

bool thread_start(void *(*run)(void *), void *argument)
{
    /* The program's signals must not land there; nor must SIGXFSZ or SIGPIPE from our writes. */
    sigset_t all, saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    /* The default size is the program's to choose. */
    pthread_attr_t attributes;
    size_t size = 0;
    pthread_attr_init(&attributes);
    pthread_attr_getstacksize(&attributes, &size);
    pthread_attr_setstacksize(&attributes, size > LEAST_STACK ? size : LEAST_STACK);
    pthread_t thread;
    bool started = pthread_create(&thread, &attributes, run, argument) == 0;
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    if (started)
        pthread_detach(thread);
    return started;
}
