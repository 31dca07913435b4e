#include "watching.h"

#include <sys/wait.h>

#include "src/cli/installation.h"
#include "src/cli/record/child.h"
#include "src/cli/terminal.h"

#define QUIET_WAIT (15 * SECOND)

/* The sentinel goes on for as long as anything that the command has left behind uses CUDA. */
static void outlast(struct child *child, pid_t sentinel)
{
    sentinel_dismiss(sentinel, child->status != 0);
    for (int64_t speak_at = real_time() + QUIET_WAIT; waitpid(sentinel, NULL, WNOHANG) == 0;) {
        if (child->interrupted)
            kill(sentinel, SIGKILL);
        if (real_time() > speak_at) {
            terminal_say("the command has ended, but a process of its still uses CUDA; watching "
                         "that (Ctrl-C ends the watch)");
            speak_at = INT64_MAX;
        }
        child_wait(child, GATHERING_TICK);
    }
}

static struct error *run(const struct recorder *recorder, const struct sentinel_plan *plan,
                         char *const *command, int *status)
{
    CLEANUP(path_list_deinit) struct path_list settings = {0};
    OWNED char *reason = reason_to_step_aside();
    struct workers_plan workers = {0};
    struct collector_plan collectors = {plan->folder->path, "",
                                        .watch_patience = plan->thresholds.silence};
    pid_t sentinel = 0;
    if (reason) {
        terminal_say("%s", reason);
    } else {
        TRY(recorder_add_settings(recorder, collectors, &settings, &workers));
        TRY(sentinel_start(plan, &sentinel));
    }
    struct child child;
    struct error *error = child_start(command, &settings, recorder->program_output, &child);
    if (!error)
        workers_start(workers, (uint32_t)child.pid);
    while (child.running) {
        child_wait(&child, SECOND);
        if (sentinel && waitpid(sentinel, NULL, WNOHANG) > 0) {
            terminal_say(
                "the process that watches the job was ended, perhaps for lack of memory; "
                "the job goes on, but only 'gpugap capture --last TIME' can save its steps");
            sentinel = 0;
        }
    }
    if (sentinel && error)
        kill(sentinel, SIGKILL);
    if (sentinel)
        outlast(&child, sentinel);
    workers_stop();
    child_release(&child);
    *status = child.status;
    return error;
}

/* Hours may pass before the first trace is written. */
static struct error *check_output(const char *stem)
{
    CLEANUP(trace_path_deinit) struct trace_path path;
    return trace_path_reserve(NULL, stem, false, &path);
}

struct error *watch_program(const struct recorder *recorder, struct sentinel_plan plan,
                            char *const *command, int *status)
{
    TRY(recorder_check(recorder));
    OWNED char *stem = NULL;
    TRY(trace_path_stem(recorder->output, command[0], &stem));
    TRY(check_output(stem));
    OWNED char *line = command_text(command);
    struct job_folder folder;
    plan = (struct sentinel_plan){
        &folder, stem, line, plan.step, recorder->keep_arguments, plan.keep, plan.thresholds};
    struct error *error = job_folder_create(stem, line, recorder->keep_arguments, true, &folder);
    error = error ? error : run(recorder, &plan, command, status);
    job_folder_destroy(&folder);
    return error;
}
