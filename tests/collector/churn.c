/*
 * churn KIND SECONDS: a native program on the double that stays busy, so that a CPU timer expires,
 * while it does what a signal or a sampler could upset. It fails if anything was.
 */
#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fake_cupti.h"
#include "spin.h"

static bool waits(void)
{
    struct epoll_event event;
    int watcher = epoll_create1(0);
    bool is_whole = spin(0.0002) && poll(NULL, 0, 1) == 0 && spin(0.0002) && usleep(1) == 0 &&
                    epoll_wait(watcher, &event, 1, 1) == 0;
    for (int i = 0; i < 20; i++)
        is_whole &= usleep(1) == 0;
    return close(watcher) == 0 && is_whole;
}

static void *launch(void *unused)
{
    fake_launch(1);
    fake_sync();
    spin(0.003);
    return unused;
}

static bool threads(void)
{
    pthread_t crowd[4];
    int failures = 0;
    for (int i = 0; i < 4; i++)
        failures += pthread_create(&crowd[i], NULL, launch, NULL);
    for (int i = 0; i < 4 && !failures; i++)
        failures += pthread_join(crowd[i], NULL);
    return !failures;
}

static bool forks(void)
{
    int status = -1;
    pid_t child = fork();
    if (child == 0)
        _exit(!spin(0.001));
    return waitpid(child, &status, 0) == child && status == 0;
}

static bool libraries(void)
{
    void *library = dlopen("libresolv.so.2", RTLD_NOW);
    return library && dlclose(library) == 0;
}

int main(int argc, char **argv)
{
    static const struct kind {
        const char *name;
        bool (*round)(void);
    } kinds[] = {
        {"waits", waits}, {"threads", threads}, {"forks", forks}, {"libraries", libraries}};
    const struct kind *kind = kinds;
    while (argc == 3 && strcmp(kind->name, argv[1]) != 0)
        kind++;
    fake_init();
    long rounds = 0;
    for (double end = now() + strtod(argv[argc - 1], NULL); now() < end; rounds++) {
        fake_launch(1);
        if (!kind->round())
            return fprintf(stderr, "round %ld: %s\n", rounds, strerror(errno));
    }
    printf("rounds %ld\n", rounds);
}
