#include "spool_exit.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "src/base/files.h"
#include "src/base/text.h"

void spool_exit_write(const char *folder, int status, int signal)
{
    OWNED char *path = format_string("%s/exit-%d-%d", folder, status, signal);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor >= 0)
        close(descriptor);
}

void spool_exit_read(const char *folder, struct trace *trace)
{
    CLEANUP(path_list_deinit) struct path_list list = {0};
    error_destroy(list_folder(folder, &list));
    struct trace_facts *facts = &trace->facts;
    ARRAY_EACH (entry, &list.paths) {
        int status, signal;
        if (sscanf(base_name(*entry), "exit-%3d-%3d", &status, &signal) == 2 &&
            status > facts->exit_status) {
            facts->exit_status = status;
            facts->exit_signal = signal;
        }
    }
    if (facts->exit_status >= 0)
        return;
    facts->complete = false;
    trace_note(trace, "incomplete",
               "the spool does not say how the program ended, as when gpugap was killed or still "
               "runs; the program may have failed");
}
