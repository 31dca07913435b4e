#include "parent.h"

#include <stdio.h>
#include <unistd.h>

#include "signal_watch.h"
#include "src/cli/installation.h"
#include "src/cli/terminal.h"

#define NO_GPU "CUDA finds no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES"

static struct error *send_settings(const struct path_list *settings)
{
    ARRAY_EACH (setting, &settings->paths)
        fwrite(*setting, strlen(*setting) + 1, 1, stdout);
    fputs("ready", stdout);
    return freopen("/dev/null", "w", stdout) ? NULL : error_create("cannot open /dev/null");
}

/* Schedulers send the same signals to every process of a job, so only the parent's count. */
static int await_status(struct gathering *gathering, pid_t parent)
{
    while (getppid() == parent) {
        siginfo_t sent;
        bool is_busy = conversion_keep_up(&gathering->conversion);
        if (signal_watch_wait(is_busy ? 0 : GATHERING_TICK, &sent) && sent.si_pid == parent &&
            (sent.si_signo == SIGUSR1 || sent.si_signo == SIGUSR2))
            return sent.si_signo == SIGUSR2;
        gathering_has_ended(gathering, false);
    }
    return 1;
}

static struct error *follow(struct gathering *gathering, const struct path_list *settings,
                            struct workers_plan workers)
{
    pid_t parent = getppid();
    TRY(send_settings(settings));
    gathering_begin(gathering);
    workers_start(workers, (uint32_t)parent);
    gathering->ended.status = await_status(gathering, parent);
    /* Processes that were started in the block may still be recording. */
    gathering_has_ended(gathering, true);
    while (gathering_awaited_writer(gathering, false))
        signal_watch_wait(GATHERING_TICK, NULL);
    workers_stop();
    return NULL;
}

static void announce(const struct gathering *gathering)
{
    const struct conversion *conversion = &gathering->conversion;
    const char *problem = trace_problem(&conversion->trace);
    if (conversion->operations)
        gathering_announce(gathering, NULL, NULL);
    else
        terminal_say("no GPU work was recorded: %s",
                     problem ? problem
                             : "this process launched none, nor did any that it started in the "
                               "block; if one should have, run 'gpugap doctor'");
}

static struct error *record(const struct recorder *recorder, struct block_plan plan,
                            struct gathering *gathering)
{
    struct conversion *conversion = &gathering->conversion;
    conversion->folder.symbolizer->copies = plan.copies;
    conversion->folder.symbolizer->earliest = plan.loaded_at * SECOND;
    conversion->program_goes_on = true;
    CLEANUP(path_list_deinit) struct path_list settings = {0};
    struct workers_plan workers = {0};
    bool steps_aside = gathering_steps_aside(gathering);
    if (!steps_aside)
        TRY(recorder_add_settings(recorder, (struct collector_plan){gathering->path.spools, ""},
                                  &settings, &workers));
    sigset_t saved_mask;
    signal_watch_begin(&saved_mask);
    struct error *error = follow(gathering, &settings, workers);
    signal_watch_end(&saved_mask);
    TRY(error);
    if (!steps_aside)
        gathering_note_missing_driver(gathering);
    OWNED char *command = command_text((char *[]){"python", (char *)plan.name, NULL});
    TRY(gathering_save(gathering, command, false));
    announce(gathering);
    return NULL;
}

struct error *recorder_run_parent(const struct recorder *recorder, struct block_plan plan)
{
    struct gathering gathering;
    struct error *error =
        gathering_init(&gathering, recorder->output, "block", recorder->force, -1);
    error = error ? error : record(recorder, plan, &gathering);
    gathering_deinit(&gathering);
    return error;
}

char *parent_obstacle(void)
{
    char *reason = reason_to_step_aside();
    if (reason)
        return reason;
    struct gpu_probe probe = probe_gpu();
    return probe.device_count > 0 ? NULL : copy_string(probe.driver_version ? NO_GPU : NO_DRIVER);
}
