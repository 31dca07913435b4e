#include "foreground.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

int foreground_open(void)
{
    return getpgrp() == getpid() ? open("/dev/tty", O_RDWR | O_NONBLOCK | O_CLOEXEC) : -1;
}

bool foreground_has_moved_to(pid_t program)
{
    return getpgrp() == getpid() && getpgid(program) == program;
}

bool foreground_is_held(int terminal, pid_t program)
{
    pid_t holder = tcgetpgrp(terminal);
    return holder == getpid() || holder == program;
}

/* The rest of a pipeline is in gpugap's group, and may be a pager that needs the terminal. */
static bool feeds_a_pipe(void)
{
    struct stat output;
    return fstat(STDOUT_FILENO, &output) == 0 && S_ISFIFO(output.st_mode);
}

void foreground_lend(int terminal, pid_t program)
{
    /* Whoever has tried to read the terminal by now has been stopped for that. */
    if (tcgetpgrp(terminal) == getpid() && foreground_has_moved_to(program) && !feeds_a_pipe() &&
        tcsetpgrp(terminal, program) == 0)
        killpg(program, SIGCONT);
}

void foreground_take_back(int terminal, pid_t program)
{
    if (tcgetpgrp(terminal) == program)
        tcsetpgrp(terminal, getpid());
}
