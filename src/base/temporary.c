#include "temporary.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static ARRAY(const char *) paths;
static volatile pid_t helper_pid;

sigset_t signals_hold(void)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    return before;
}

void signals_resume(const sigset_t *before)
{
    sigprocmask(SIG_SETMASK, before, NULL);
}

void temporary_add(const char *path)
{
    HOLD_SIGNALS;
    *ARRAY_PUSH(&paths) = path;
}

void temporary_keep(const char *path)
{
    HOLD_SIGNALS;
    ARRAY_EACH (known, &paths)
        if (*known == path)
            *known = paths.items[--paths.count];
}

void temporary_remove(const char *path)
{
    ARRAY_EACH (known, &paths)
        if (*known == path)
            remove_tree(path);
    temporary_keep(path);
}

void temporary_set_helper(pid_t helper)
{
    helper_pid = helper;
}

/* It gets a moment to end what it has started itself. */
static void end_helper(pid_t helper)
{
    enum { PATIENCE_MS = 2000, STEP_MS = 10 };
    kill(helper, SIGTERM);
    for (int waited = 0; waited < PATIENCE_MS; waited += STEP_MS) {
        if (waitpid(helper, NULL, WNOHANG) != 0)
            return;
        poll(NULL, 0, STEP_MS);
    }
    kill(helper, SIGKILL);
    waitpid(helper, NULL, 0);
}

void temporary_abandon_all(void)
{
    if (helper_pid)
        end_helper(helper_pid);
    ARRAY_EACH (path, &paths)
        remove_tree(*path);
}

/* By the system call, since readdir and nftw allocate. */
static void remove_at(int parent, const char *name)
{
    if (unlinkat(parent, name, 0) == 0)
        return;
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return;
    struct dirent64 entries[8];
    for (long size; (size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;)
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)((const char *)entries + at);
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                remove_at(folder, entry->d_name);
            at += entry->d_reclen;
        }
    close(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void remove_tree(const char *path)
{
    remove_at(AT_FDCWD, path);
}
