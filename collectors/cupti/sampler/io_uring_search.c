#include "io_uring_search.h"

#include <dirent.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collectors/cupti/common.h"
#include "proc_file.h"

/* The time between searches, in times the last one's. */
enum { REST_FACTOR = 200 };

static bool is_ring(int folder, const char *name)
{
    static const char ring[] = "anon_inode:[io_uring]";
    char target[sizeof ring] = {0};
    syscall(SYS_readlinkat, folder, name, target, sizeof target);
    return memcmp(target, ring, sizeof ring) == 0;
}

/* Not through readdir, which allocates, and which a preloaded library may follow. */
static bool holds_ring(int folder)
{
    static _Alignas(struct dirent64) char entries[4096];
    for (long size; (size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;)
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            if (is_ring(folder, entry->d_name))
                return true;
            at += entry->d_reclen;
        }
    return false;
}

bool io_uring_is_found(uint32_t tid)
{
    static bool is_found;
    static uint64_t next_search;
    if (is_found || clock_ns(CLOCK_MONOTONIC) < next_search)
        return is_found;
    uint64_t used = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct proc_file folder;
    if (!proc_file_open(&folder, "/proc/self/task/%u/fd", tid))
        return false;
    is_found = holds_ring(folder.descriptor);
    proc_file_close(&folder);
    next_search =
        clock_ns(CLOCK_MONOTONIC) + REST_FACTOR * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - used);
    return is_found;
}
