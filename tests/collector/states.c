/* On the double, a loop that starves the GPU in the way that its argument names. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fake_cupti.h"

#define APART __attribute__((noinline))

static volatile unsigned sink;
static int ends[2];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int ready;

/* clang-format off */
APART static void decode(void)
{
    for (unsigned i = 0, x = sink; i < 2000000; i++) sink = x = (x ^ x >> 7) * 2654435761u; /* planted: decode */
}

APART static void touch(void)
{
    enum { BYTES = 16 << 20 };
    char *buffer = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(buffer, BYTES, MADV_NOHUGEPAGE);
    for (int at = 0; at < BYTES; at += 4096) buffer[at] = 1; /* planted: touch */
    munmap(buffer, BYTES);
}
/* clang-format on */

APART static void take(void)
{
    pthread_mutex_lock(&mutex);
    while (!ready)
        pthread_cond_wait(&changed, &mutex); /* planted: take */
    ready--;
    pthread_mutex_unlock(&mutex);
}

APART static void receive(void)
{
    char byte;
    sink = (unsigned)read(ends[0], &byte, 1); /* planted: receive */
}

APART static void rest(void)
{
    sink = (unsigned)usleep(4000); /* planted: rest */
}

/* On a busy machine the consumer may fall behind, and then waits only for the first. */
static void *produce(void *unused)
{
    usleep(500000);
    while (usleep(5000) == 0 && write(ends[1], "", 1) == 1) {
        pthread_mutex_lock(&mutex);
        ready++;
        pthread_cond_signal(&changed);
        pthread_mutex_unlock(&mutex);
    }
    return unused;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*starve)(void);
    } ways[] = {
        {"decode", decode}, {"touch", touch}, {"take", take}, {"receive", receive}, {"rest", rest}};
    pthread_t producer;
    fake_init();
    if (argc < 2 || pipe(ends) != 0 || pthread_create(&producer, NULL, produce, NULL) != 0)
        return 1;
    for (int step = 0; step < 50; step++) {
        for (size_t i = 0; i < sizeof ways / sizeof ways[0]; i++)
            if (strcmp(argv[1], ways[i].name) == 0)
                ways[i].starve();
        fake_launch(1000);
        fake_sync();
    }
    return 0;
}
