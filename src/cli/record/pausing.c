#include "pausing.h"

#include "child.h"
#include "job_folder.h"
#include "src/cli/installation.h"
#include "src/cli/terminal.h"

static int64_t first_member(const struct job_folder *folder)
{
    CLEANUP(array_deinit) struct pids members = {0};
    job_folder_list_members(folder, &members);
    return members.list.count ? members.list.items[0] : 0;
}

/* What a launcher leaves running can be captured only while the folder is held. */
static void wait_for_job(struct child *child, const struct job_folder *folder)
{
    while (child->running)
        child_wait(child, SECOND);
    int64_t member;
    for (int seconds = 0; !child->interrupted && (member = first_member(folder)); seconds++) {
        if (seconds == 2)
            terminal_say("the command has ended, but its process %" PRId64
                         " still uses CUDA; waiting for it, so that it can be captured (Ctrl-C "
                         "ends the wait)",
                         member);
        child_wait(child, SECOND);
    }
}

static struct error *run(const struct recorder *recorder, char *const *command,
                         const struct job_folder *folder, int *status)
{
    CLEANUP(path_list_deinit) struct path_list settings = {0};
    OWNED char *reason = reason_to_step_aside();
    struct workers_plan workers = {0};
    if (!reason)
        TRY(recorder_add_settings(recorder, (struct collector_plan){"", folder->path}, &settings,
                                  &workers));
    struct child child;
    struct error *error = child_start(command, &settings, recorder->program_output, &child);
    if (!error) {
        if (reason)
            terminal_say("%s", reason);
        else
            terminal_say("paused; to record it, run 'gpugap capture %" PRId64 "'", folder->pid);
        workers_start(workers, (uint32_t)child.pid);
        wait_for_job(&child, folder);
        workers_stop();
    }
    child_release(&child);
    *status = child.status;
    return error;
}

struct error *recorder_run_paused(const struct recorder *recorder, char *const *command,
                                  int *status)
{
    if (recorder->delay >= 0 || recorder->duration >= 0 || recorder->max_size >= 0)
        return error_create("a paused job is recorded only when asked: leave out --delay, and give "
                            "--duration and --max-size to 'gpugap capture'");
    TRY(recorder_check(recorder));
    OWNED char *stem = NULL;
    TRY(trace_path_stem(recorder->output, command[0], &stem));
    OWNED char *line = command_text(command);
    struct job_folder folder;
    struct error *error = job_folder_create(stem, line, recorder->keep_arguments, false, &folder);
    error = error ? error : run(recorder, command, &folder, status);
    job_folder_destroy(&folder);
    return error;
}
