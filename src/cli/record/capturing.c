#include "capturing.h"

#include "recalling.h"
#include "signal_watch.h"
#include "src/cli/terminal.h"

#define QUIET_WAIT (3 * SECOND)
/* For each collector to learn of the start, and for work that CUPTI has not seen to finish. */
#define SETTLING (500 * MILLISECOND)

struct capture {
    struct paused_jobs jobs;
    struct gathering gathering;
    struct job_request request;
    int64_t silent; /* a process that has not answered, or 0 */
    bool interrupted;
};

static struct error *ask(struct capture *capture, uint64_t from, int64_t until)
{
    capture->request.from = from;
    capture->request.until = (uint64_t)until;
    ARRAY_EACH (job, &capture->jobs.list)
        TRY(job_folder_ask(job, capture->request, capture->gathering.path.spools));
    return NULL;
}

static void tick(struct capture *capture)
{
    siginfo_t request;
    bool is_busy = conversion_keep_up(&capture->gathering.conversion);
    int number = signal_watch_wait(is_busy ? 0 : GATHERING_TICK, &request) ? request.si_signo : 0;
    capture->interrupted |= signal_asks_for_end(number);
    if (number == SIGTSTP)
        raise(SIGSTOP);
}

static int64_t find_silent(const struct capture *capture)
{
    CLEANUP(array_deinit) struct pids members = {0};
    ARRAY_EACH (job, &capture->jobs.list)
        job_folder_list_members(job, &members);
    ARRAY_EACH (pid, &members.list)
        if (!conversion_has_spool_of(&capture->gathering.conversion, *pid))
            return *pid;
    return 0;
}

static struct error *wake(struct capture *capture)
{
    int64_t start = real_time();
    /* Should this process be killed, the collectors go back to sleep by themselves. */
    TRY(ask(capture, JOB_NO_START, start + CUPTI_PATIENCE + QUIET_WAIT));
    for (bool has_spoken = false; (capture->silent = find_silent(capture)); tick(capture)) {
        if (capture->interrupted || real_time() - start > CUPTI_PATIENCE)
            break;
        if (!has_spoken && (has_spoken = real_time() - start > QUIET_WAIT))
            terminal_say("waiting for process %" PRId64 " to wake", capture->silent);
    }
    capture->silent = capture->interrupted ? 0 : capture->silent;
    return NULL;
}

static bool any_job_runs(const struct capture *capture)
{
    ARRAY_EACH (job, &capture->jobs.list)
        if (job_folder_is_in_use(job))
            return true;
    return false;
}

/* Nothing more can come from jobs that have ended, or whose every process has refused. */
static bool is_hopeless(const struct capture *capture)
{
    const struct conversion *conversion = &capture->gathering.conversion;
    size_t spools = 0;
    ARRAY_EACH (spool, &conversion->folder.spools)
        spools += spool->reader.pid != 0;
    if (spools ? conversion_count_ended(conversion, SPOOL_FAILED) == spools : capture->silent != 0)
        return true;
    return !any_job_runs(capture);
}

static struct error *record(struct capture *capture, int64_t duration)
{
    struct gathering *gathering = &capture->gathering;
    struct error *error = wake(capture);
    int64_t from = real_time() + SETTLING;
    gathering->until = from + duration;
    error = error ? error : ask(capture, (uint64_t)from, gathering->until);
    while (!gathering_has_ended(gathering, error || capture->interrupted || is_hopeless(capture)) ||
           gathering_awaited_writer(gathering, capture->interrupted))
        tick(capture);
    ARRAY_EACH (job, &capture->jobs.list)
        job_folder_withdraw(job);
    return error;
}

static const char *why_empty(const struct capture *capture)
{
    if (capture->interrupted)
        return "the capture was interrupted before there was any";
    if (!any_job_runs(capture))
        return "the job ended before it launched any; start it again";
    return capture->gathering.conversion.total
               ? "the job launched none in that time"
               : "none of the job's processes has started CUDA; capture again when one has";
}

static struct error *save(struct capture *capture, bool keep_arguments)
{
    struct gathering *gathering = &capture->gathering;
    struct trace *trace = &gathering->conversion.trace;
    if (capture->silent) {
        trace->facts.complete = false;
        trace_note(trace, "incomplete",
                   "process %" PRId64 " did not wake in time; check that it is not stopped, and "
                   "that it can write to the trace's folder",
                   capture->silent);
    }
    const struct job_folder *job = &capture->jobs.list.items[0];
    TRY(gathering_save(gathering, job->command, keep_arguments || job->keeps_arguments));
    const char *problem = trace_problem(trace);
    if (problem && gathering->conversion.operations == 0)
        return error_create("no GPU work was recorded in %s: %s", gathering->path.file, problem);
    gathering_announce(gathering, why_empty(capture),
                       any_job_runs(capture) ? "; the job goes on" : "; the job has ended");
    return NULL;
}

static struct error *run(const struct capturer *capturer, struct capture *capture)
{
    struct gathering *gathering = &capture->gathering;
    TRY(paused_jobs_find(&capturer->pids, &capture->jobs));
    size_t watched = 0;
    ARRAY_EACH (job, &capture->jobs.list)
        watched += job->is_watched;
    if (watched == capture->jobs.list.count)
        return recall_watched(capturer, &capture->jobs);
    if (watched)
        return error_create(
            "some of those jobs are paused and some are watched; capture them apart");
    if (capturer->last > 0)
        return error_create("a paused job keeps nothing of its past; start it with 'gpugap watch' "
                            "for --last, or record what comes next with --duration");
    ARRAY_EACH (job, &capture->jobs.list)
        TRY(job_folder_claim(job));
    TRY(gathering_init(gathering, capturer->output, capture->jobs.list.items[0].stem,
                       capturer->force, capturer->max_size));
    capture->request = (struct job_request){.id = (uint64_t)real_time(),
                                            .max_bytes = (uint64_t)capturer->max_size};
    sigset_t saved_mask;
    signal_watch_begin(&saved_mask);
    struct error *error = record(capture, capturer->duration);
    if (!error) {
        gathering_begin(gathering);
        error = save(capture, capturer->keep_arguments);
    }
    signal_watch_end(&saved_mask);
    TRY(error);
    return capturer->on_trace.call(gathering->path.file, gathering_has_device(gathering),
                                   capturer->on_trace.context);
}

struct error *capturer_run(const struct capturer *capturer)
{
    TRY(gathering_check_limits(capturer->duration, capturer->max_size));
    struct capture capture = {0};
    struct error *error = run(capturer, &capture);
    gathering_deinit(&capture.gathering);
    paused_jobs_deinit(&capture.jobs);
    return error;
}
