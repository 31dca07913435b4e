#include "recording.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "child.h"
#include "signal_watch.h"
#include "src/cli/terminal.h"
#include "src/cli/verb.h"

struct recording {
    const struct recorder *recorder;
    struct gathering gathering;
    struct child child;
    struct workers_plan workers;
    int64_t from; /* when it is to begin */
    bool stepped_aside;
};

static struct error *choose_settings(struct recording *recording, struct path_list *settings)
{
    const struct recorder *recorder = recording->recorder;
    struct gathering *gathering = &recording->gathering;
    recording->stepped_aside = gathering_steps_aside(gathering);
    if (recording->stepped_aside)
        return NULL;
    int64_t from = recording->from = real_time() + max64(recorder->delay, 0);
    gathering->until = recorder->duration > 0 ? from + recorder->duration : INT64_MAX;
    struct collector_plan plan = {gathering->path.spools, "", recorder->delay > 0 ? from : 0,
                                  gathering->until};
    return recorder_add_settings(recorder, plan, settings, &recording->workers);
}

static struct command_end end_of(const struct child *child)
{
    return (struct command_end){child->status, child->signal, child->start, child->end};
}

/* The status goes beside the spools at once, in case they are all that is left. */
static void await(struct recording *recording, int64_t timeout)
{
    struct child *child = &recording->child;
    bool was_running = child->running;
    child_wait(child, timeout);
    if (was_running && !child->running && recording->gathering.has_spools)
        spool_exit_write(recording->gathering.path.spools, end_of(child));
}

/* Until every collector is done: because its process has ended, or because a limit was reached. */
static void follow(struct recording *recording)
{
    struct gathering *gathering = &recording->gathering;
    const struct child *child = &recording->child;
    for (int quiet_ticks = 0;;) {
        await(recording, conversion_keep_up(&gathering->conversion) ? 0 : GATHERING_TICK);
        if (!gathering_has_ended(gathering, child->interrupted) && child->running)
            continue;
        int64_t writer = gathering_awaited_writer(gathering, child->interrupted);
        if (!writer)
            return;
        if (!child->running && !child->interrupted && ++quiet_ticks == 20)
            terminal_say("the command has ended, but its process %" PRId64
                         " still uses CUDA; waiting for it (Ctrl-C ends the recording)",
                         writer);
    }
}

static const char *why_empty(const struct recording *recording)
{
    if (recording->recorder->delay > 0 || recording->recorder->duration > 0)
        return gathering_has_device(&recording->gathering)
                   ? "the program launched none in that time"
                   : "none fell in the time to record; check --delay and --duration";
    return recording->gathering.conversion.total
               ? "the program started CUDA but launched nothing; check its input and its errors"
               : "the program never used CUDA; check the command, or run 'gpugap doctor'";
}

static struct error *save(struct recording *recording, char *const *command)
{
    struct gathering *gathering = &recording->gathering;
    const struct child *child = &recording->child;
    struct trace *trace = &gathering->conversion.trace;
    if (!child->running)
        gathering->ended = end_of(child);
    else if (recording->recorder->duration > 0)
        gathering->ended = (struct command_end){-1, 0, recording->from, gathering->until};
    if (child->signal && !gathering->conversion.total)
        trace->facts.complete = false;
    if (!recording->stepped_aside)
        gathering_note_missing_driver(gathering);
    terminal_progress(child->running ? NULL : "writing the trace");
    OWNED char *line = command_text(command);
    TRY(gathering_save(gathering, line, recording->recorder->keep_arguments));
    gathering_announce(gathering, why_empty(recording),
                       recording->recorder->quiet ? NULL
                       : child->running           ? "; the program goes on"
                                                  : "");
    return NULL;
}

/* While the program runs, signals are for it. After that they may end a long report. */
static struct error *hand_over(struct recording *recording)
{
    const struct trace_handler *handler = &recording->recorder->on_trace;
    const struct gathering *gathering = &recording->gathering;
    if (!handler->call)
        return NULL;
    if (handler->was_stopped)
        *handler->was_stopped =
            recording->child.relay.was_told_to_end || recording->child.interrupted;
    if (!recording->child.running)
        child_release(&recording->child);
    return handler->call(gathering->path.file, gathering_has_device(gathering), handler->context);
}

/*
 * A trace that was written at a limit learns of a failure that comes later. A program that was told
 * to end, as a server is once it has been recorded, has not failed.
 */
static void outlast_program(struct recording *recording, int written_trace)
{
    struct child *child = &recording->child;
    if (!child->running)
        return;
    while (child->running)
        await(recording, SECOND);
    if (written_trace < 0 || child->relay.was_told_to_end || signal_asks_for_end(child->signal))
        return;
    /* By its descriptor, since it may have been moved, or its name given to another file. */
    OWNED char *link = format_string("/proc/self/fd/%d", written_trace);
    OWNED char *path = realpath(link, NULL);
    struct error *error = path ? store_set_exit(path, child->status, child->signal) : NULL;
    const struct trace_handler *handler = &recording->recorder->on_trace;
    if (path && !error && child->status && handler->on_change)
        error = handler->on_change(path, handler->context);
    if (error && child->status)
        terminal_say("%s does not say that the program then failed: %s", path, error->message);
    error_destroy(error);
}

static struct error *record(struct recording *recording, char *const *command, int *status)
{
    struct child *child = &recording->child;
    CLEANUP(path_list_deinit) struct path_list settings = {0};
    TRY(choose_settings(recording, &settings));
    struct error *error =
        child_start(command, &settings, recording->recorder->program_output, child);
    if (error) {
        *status = child->status;
        child_release(child);
        return error;
    }
    gathering_begin(&recording->gathering);
    workers_start(recording->workers, (uint32_t)child->pid);
    follow(recording);
    workers_stop();
    error = save(recording, command);
    int written = error ? -1 : open(recording->gathering.path.file, O_PATH | O_CLOEXEC);
    error = error ? error : hand_over(recording);
    terminal_progress(NULL);
    outlast_program(recording, written);
    if (written >= 0)
        close(written);
    child_release(child);
    *status = error && child->status == 0 ? STATUS_OWN_FAILURE : child->status;
    return error;
}

struct error *recorder_run(const struct recorder *recorder, char *const *command, int *status)
{
    TRY(recorder_check(recorder));
    OWNED char *stem = NULL;
    TRY(trace_path_stem(NULL, command[0], &stem));
    struct recording recording = {.recorder = recorder};
    struct error *error = gathering_init(&recording.gathering, recorder->output, stem,
                                         recorder->force, recorder->max_size);
    error = error ? error : record(&recording, command, status);
    gathering_deinit(&recording.gathering);
    return error;
}
