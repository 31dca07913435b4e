#include "recalling.h"

#include "signal_watch.h"
#include "src/cli/terminal.h"
#include "stretch.h"

static bool any_is_in_use(const struct paused_jobs *jobs)
{
    ARRAY_EACH (job, &jobs->list)
        if (job_folder_is_in_use(job))
            return true;
    return false;
}

/* Ctrl-C ends the wait early. */
static void wait_until(int64_t end, const struct paused_jobs *jobs)
{
    sigset_t saved_mask;
    signal_watch_begin(&saved_mask);
    for (siginfo_t request; real_time() < end && any_is_in_use(jobs);)
        if (signal_watch_wait(GATHERING_TICK, &request) && signal_asks_for_end(request.si_signo))
            break;
    signal_watch_end(&saved_mask);
}

struct error *recall_watched(const struct capturer *capturer, const struct paused_jobs *jobs)
{
    const struct job_folder *job = jobs->list.items;
    if (capturer->max_size >= 0)
        return error_create("a watched job has its own --max-size; ask for less time instead");
    CLEANUP(trace_path_deinit) struct trace_path path;
    TRY(trace_path_reserve(capturer->output, job->stem, capturer->force, &path));
    int64_t from = real_time() - max64(0, capturer->last);
    if (capturer->last < 0)
        wait_until(from + capturer->duration, jobs);
    CLEANUP(trace_deinit) struct trace trace;
    trace_init(&trace);
    struct time_span covered;
    terminal_progress("reading");
    TRY(stretch_read(jobs, from, NULL, &trace, &covered));
    if (!trace.streams.count)
        return error_create("there is nothing to save: %s",
                            trace_problem(&trace) ? trace_problem(&trace)
                            : any_is_in_use(jobs)
                                ? "none of the job's processes has used CUDA in that time; capture "
                                  "again when one has"
                                : "the job has ended, and its last stretch with it");
    trace_clip(&trace, covered);
    TRY(stretch_save(&trace, job->command, capturer->keep_arguments || job->keeps_arguments,
                     &path));
    if (covered.start > from + (covered.end - from) / 10)
        terminal_say(
            "the job has kept only %s; for more, give 'gpugap watch' a larger --keep or --max-size",
            format_time(covered.end - covered.start).text);
    terminal_say("wrote %s (%s GPU operations); the job goes on", path.file,
                 format_count((int64_t)trace.operations.count).text);
    return capturer->on_trace.call(path.file, true, capturer->on_trace.context);
}
