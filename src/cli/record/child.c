#include "child.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/base/clock.h"
#include "src/cli/verb.h"

struct error *child_start(char *const *command, const struct path_list *settings, int output,
                          struct child *child)
{
    *child = (struct child){.status = STATUS_OWN_FAILURE};
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    relay_open(&child->relay, command, &child->saved_mask);
    child->start = real_time();
    int ends[2], gate[2], cause = 0;
    if (pipe2(ends, O_CLOEXEC) != 0 || pipe2(gate, O_CLOEXEC) != 0 || (child->pid = fork()) < 0)
        return error_create("cannot start a process: %s", strerror(errno));
    if (child->pid == 0) {
        close(gate[1]);
        while (read(gate[0], &cause, sizeof cause) > 0) {
        }
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &child->saved_mask, NULL);
        ARRAY_EACH (setting, &settings->paths)
            putenv(*setting);
        if (output >= 0)
            dup2(output, STDOUT_FILENO);
        execvp(command[0], command);
        cause = errno;
        _exit(write(ends[1], &cause, sizeof cause) > 0 ? STATUS_CANNOT_RUN : STATUS_OWN_FAILURE);
    }
    close(ends[1]);
    /* The child waits for the relay, which must see to any signal that comes before the exec. */
    relay_start(&child->relay, child->pid);
    close(gate[0]);
    close(gate[1]);
    child->running = read(ends[0], &cause, sizeof cause) <= 0;
    close(ends[0]);
    if (child->running)
        return NULL;
    while (!child->relay.has_ended)
        relay_wait(&child->relay, SECOND);
    child->status = cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
    return error_create("cannot run %s: %s; %s", command[0],
                        cause == ENOENT ? "command not found" : strerror(cause),
                        cause != ENOENT ? "check that it is an executable file"
                        : !strchr(command[0], '/') && is_regular_file(command[0])
                            ? "put ./ before a program in this folder"
                            : "check its name and PATH");
}

void child_wait(struct child *child, int64_t timeout)
{
    relay_wait(&child->relay, timeout);
    child->interrupted = child->relay.is_interrupted;
    if (child->running && child->relay.has_ended) {
        int ending = child->relay.ending;
        child->running = false;
        child->end = child->relay.end;
        child->signal = WIFSIGNALED(ending) ? WTERMSIG(ending) : 0;
        child->status = child->signal ? 128 + child->signal : WEXITSTATUS(ending);
    }
}

void child_release(struct child *child)
{
    /* What came while the trace was being saved was meant for the program, which has ended. */
    relay_close(&child->relay, &child->saved_mask);
}
