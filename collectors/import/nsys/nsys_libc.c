#include "nsys_libc.h"

/*
 * By the start of the name; the first match holds. nsys does not say what a descriptor is, so a
 * read that may be of a pipe is taken for one, which promises less.
 */
enum activity activity_in_libc(const char *call)
{
    static const struct {
        enum activity activity;
        const char *names[24];
    } groups[] = {
        {ACTIVITY_FILE_READ,
         {"fread", "pread", "readdir", "readlink", "open", "fopen", "freopen", "stat", "lstat",
          "fstat", "__xstat", "__lxstat", "__fxstat", "fseek", "aio_suspend"}},
        {ACTIVITY_FILE_WRITE,
         {"write", "pwrite", "fwrite", "fput", "put", "fprintf", "vfprintf", "fflush", "fsync",
          "fdatasync", "msync", "sync", "close", "fclose", "ftruncate", "posix_fallocate",
          "rename"}},
        {ACTIVITY_PEER_READ,
         {"read", "getc", "getline", "getdelim", "fget", "fscanf", "recv", "accept", "connect",
          "poll", "ppoll", "select", "pselect", "epoll_wait", "epoll_pwait", "msgrcv", "mq_receive",
          "mq_timedreceive"}},
        {ACTIVITY_PEER_WRITE, {"send", "msgsnd", "mq_send", "mq_timedsend"}},
        {ACTIVITY_LOCK,
         {"futex",
          "pthread_cond_wait",
          "pthread_cond_timedwait",
          "pthread_cond_clockwait",
          "pthread_mutex_lock",
          "pthread_mutex_timedlock",
          "pthread_rwlock_rd",
          "pthread_rwlock_wr",
          "pthread_rwlock_timed",
          "pthread_barrier_wait",
          "pthread_join",
          "pthread_timedjoin",
          "sem_wait",
          "sem_timedwait",
          "sem_clockwait",
          "semop",
          "wait",
          "system",
          "flock",
          "lockf"}},
        {ACTIVITY_SLEEP,
         {"sleep", "usleep", "nanosleep", "clock_nanosleep", "pause", "sigsuspend"}},
        {ACTIVITY_BLOCKED, {"ioctl", "fcntl"}},
    };
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        if (starts_with_any(call, groups[i].names))
            return groups[i].activity;
    return ACTIVITY_RUNNING;
}
