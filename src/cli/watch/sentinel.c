#include "sentinel.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analyzers/analyze.h"
#include "company.h"
#include "src/base/parallel.h"
#include "src/base/temporary.h"
#include "src/cli/record/gathering.h"
#include "src/cli/record/processes.h"
#include "src/cli/record/signal_watch.h"
#include "src/cli/record/stretch.h"
#include "src/cli/terminal.h"

#define CHECK_PERIOD (5 * SECOND)
/* While no step is judged the stretch grows, and its checks may take this part of the time. */
enum { COST_PART = 10 };
#define LONGEST_PERIOD (30 * SECOND)
#define LONGEST_STRETCH (1800 * SECOND)
/* Each thread's records come at their own time, so the newest may have holes. */
#define SETTLING (500 * MILLISECOND)
#define TICK (200 * MILLISECOND)
enum { NICENESS = 10 };

struct sentinel {
    const struct sentinel_plan *plan;
    struct watch_memory memory;
    struct symbolizer symbolizer;
    int64_t start, period, next_check;
    int64_t dismissed_at; /* or 0 */
    bool has_failed, has_complained;
    bool has_lacked_room, has_told_loss;
};

static void complain(struct sentinel *sentinel, const char *problem)
{
    if (!sentinel->has_complained)
        terminal_say("the job goes on, but watching it has a fault: %s", problem);
    sentinel->has_complained = true;
}

static int64_t needed_from(const struct sentinel *sentinel)
{
    return max64(watch_memory_needs_from(&sentinel->memory),
                 sentinel->memory.checked_at - LONGEST_STRETCH);
}

/* The collector deletes pieces when it has no room for them, whether they are judged or not. */
static void notice_loss(struct sentinel *sentinel, struct time_span covered)
{
    const struct watch_memory *memory = &sentinel->memory;
    if (covered.start <= needed_from(sentinel))
        return;
    sentinel->has_lacked_room = true;
    /* With no loop there are no steps to judge, so only records that no check has read are lost. */
    if (covered.start <=
        (watch_memory_has_loop(memory) ? watch_memory_judged_until(memory) : memory->checked_at))
        return;
    sentinel->period = max64(TICK, sentinel->period / 2);
    if (!sentinel->has_told_loss)
        terminal_say("the job goes on, but some of its records were deleted before they could be "
                     "judged; give 'gpugap watch' a larger --max-size, and $TMPDIR room for it");
    sentinel->has_told_loss = true;
}

static struct error *save(const struct sentinel *sentinel, struct trace *trace, struct alarm *alarm)
{
    const struct sentinel_plan *plan = sentinel->plan;
    for (char *rest = alarm->words.data, *line; (line = strsep(&rest, "\n"));)
        terminal_say("%s", line);
    if (alarm->is_unsaved) {
        terminal_say(
            "that is not saved, since --max-saves is reached; 'gpugap capture --last TIME' "
            "still can");
        return NULL;
    }
    /* Without those, it is judged from its first work to its last, and so by its steps. */
    if (!alarm->is_silence)
        ARRAY_KEEP_IF(&trace->extents, extent, !extent_is_timed(extent));
    CLEANUP(trace_path_deinit) struct trace_path path;
    TRY(trace_path_reserve(NULL, plan->stem, false, &path));
    TRY(stretch_save(trace, plan->command, plan->keep_arguments, &path));
    terminal_say("saved that in %s, %s into the run; give it to 'gpugap report'", path.file,
                 format_time(real_time() - sentinel->start).text);
    return NULL;
}

static int64_t settling_of(const struct watch_memory *memory)
{
    EACH_WATCHED (process, memory)
        if (process->life == WATCHED_RUNS)
            return SETTLING;
    return 0;
}

static struct error *check(struct sentinel *sentinel, const struct paused_jobs *jobs, bool is_last)
{
    CLEANUP(trace_deinit) struct trace trace;
    CLEANUP(result_deinit) struct result result;
    trace_init(&trace);
    result_init(&result);
    EACH_WATCHED (process, &sentinel->memory)
        if (process->life == WATCHED_RUNS && !process_has_collector(process->pid))
            process->life = WATCHED_HAS_ENDED;
    struct time_span covered;
    TRY(stretch_read(jobs, needed_from(sentinel), &sentinel->symbolizer, &trace, &covered));
    if (trace_problem(&trace))
        complain(sentinel, trace_problem(&trace));
    notice_loss(sentinel, covered);
    watch_memory_update(&sentinel->memory, &trace);
    covered.end = is_last ? INT64_MAX : covered.end - settling_of(&sentinel->memory);
    trace_clip(&trace, covered);
    struct analysis_options options = ANALYSIS_DEFAULTS;
    options.without_findings = true;
    options.window.step = sentinel->plan->step;
    /* What --step names may be missing from a stretch, as from the set-up. */
    struct error *error = analyze(&trace, &options, &result);
    if (error && is_last && !sentinel->memory.has_seen_loop)
        return error;
    error_destroy(error);
    struct alarm alarm = {0};
    alarm_raise(&alarm,
                &(struct stretch_facts){&trace, &result, min64(covered.end, real_time()), is_last},
                &sentinel->plan->thresholds, &sentinel->memory);
    error = alarm.words.length ? save(sentinel, &trace, &alarm) : NULL;
    if (error)
        terminal_say("that could not be saved: %s", error->message);
    error_destroy(error);
    text_deinit(&alarm.words);
    return NULL;
}

static void check_company(struct sentinel *sentinel, const struct paused_jobs *jobs, bool is_last)
{
    struct watch_memory *memory = &sentinel->memory;
    int64_t start = real_time(), judged = watch_memory_judged_until(memory);
    struct error *error = check(sentinel, jobs, is_last);
    if (error)
        complain(sentinel, error->message);
    error_destroy(error);
    memory->checked_at = start;
    company_tell(jobs, memory);
    if (watch_memory_judged_until(memory) == judged)
        sentinel->next_check = max64(
            sentinel->next_check, start + min64(LONGEST_PERIOD, COST_PART * (real_time() - start)));
}

static bool has_steps_to_judge(const struct watch_memory *memory, int64_t pid)
{
    EACH_WATCHED (process, memory)
        if (process->pid == pid)
            return watched_has_loop(process);
    return false;
}

/*
 * Once it has been checked, a process that has ended can show no loop any more. Its pieces go
 * together, since a stretch begins only where every process that is left has records.
 */
static size_t count_old_pieces(const struct sentinel *sentinel, const struct listed_spool *spool)
{
    int64_t kept_from = real_time() - sentinel->plan->keep;
    if (spool->pid && !process_has_collector(spool->pid) &&
        !has_steps_to_judge(&sentinel->memory, spool->pid) &&
        ARRAY_LAST(&spool->pieces)->time + (int64_t)SPOOL_WATCHED_PIECE_NS <
            min64(kept_from, sentinel->memory.checked_at) - SECOND)
        return spool->pieces.count;
    int64_t from = min64(kept_from, needed_from(sentinel)) - SECOND;
    size_t old = 0;
    while (old + 1 < spool->pieces.count && spool->pieces.items[old + 1].time < from)
        old++;
    return old;
}

/* Returns the pid of a process that still writes, or 0. */
static int64_t delete_old_pieces(const struct sentinel *sentinel)
{
    CLEANUP(spool_list_deinit) struct spool_list list = {0};
    error_destroy(spool_list_update(&list, sentinel->plan->folder->path));
    int64_t writer = spools_find_writer(&list);
    ARRAY_EACH (spool, &list.all)
        listed_spool_delete(spool, count_old_pieces(sentinel, spool));
    return writer;
}

/* Returns whether it has done all that it can. */
static bool take_turn(struct sentinel *sentinel)
{
    int64_t now = real_time();
    sentinel->next_check = now + sentinel->period;
    CLEANUP(paused_jobs_deinit) struct paused_jobs jobs = {0};
    company_find(sentinel->plan->folder, &jobs);
    company_listen(sentinel->plan->folder, &sentinel->memory);
    bool is_last = !delete_old_pieces(sentinel) && sentinel->dismissed_at;
    if (jobs.list.items[0].pid == sentinel->plan->folder->pid) {
        check_company(sentinel, &jobs, is_last);
        return is_last;
    }
    if (is_last)
        sentinel->next_check = now + TICK;
    return is_last &&
           (sentinel->has_failed || sentinel->memory.checked_at > sentinel->dismissed_at ||
            now > sentinel->dismissed_at + 2 * CHECK_PERIOD);
}

static void sum_up(const struct sentinel *sentinel)
{
    const struct watch_memory *memory = &sentinel->memory;
    if (memory->passed_over)
        terminal_say("%s more slow step%s had a cause that was saved already",
                     format_count(memory->passed_over).text, plural(memory->passed_over));
    else if (!memory->all.last_work && !sentinel->has_complained && !sentinel->has_failed)
        terminal_say("no GPU work was seen; check the command, or run 'gpugap doctor'");
    else if (!memory->has_seen_loop && !memory->saves && !sentinel->has_complained)
        terminal_say("no steps were found to watch; %s",
                     sentinel->has_lacked_room
                         ? "--max-size may hold too few of them, so give a larger one, or name "
                           "what marks a step with --step"
                         : "name what marks one with --step");
}

/* If its gpugap is killed, removing the folder ends the recording, which nobody would read. */
static void keep_watch(const struct sentinel_plan *plan)
{
    struct sentinel sentinel = {plan, .start = real_time(),
                                .period = min64(CHECK_PERIOD, plan->thresholds.silence / 2)};
    const struct job_folder *folder = plan->folder;
    temporary_keep(folder->path);
    parallel_limit(1);
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    for (bool is_done = false; !is_done;) {
        siginfo_t request;
        if (signal_watch_wait(TICK, &request) && request.si_pid == folder->pid &&
            (request.si_signo == SIGUSR1 || request.si_signo == SIGUSR2)) {
            sentinel.dismissed_at = real_time();
            sentinel.has_failed = request.si_signo == SIGUSR2;
            sentinel.next_check = 0;
        }
        if (getppid() != folder->pid) {
            remove_tree(folder->path);
            return;
        }
        is_done = real_time() >= sentinel.next_check && take_turn(&sentinel);
    }
    CLEANUP(paused_jobs_deinit) struct paused_jobs jobs = {0};
    company_find(folder, &jobs);
    if (jobs.list.count == 1)
        sum_up(&sentinel);
}

struct error *sentinel_start(const struct sentinel_plan *plan, pid_t *sentinel)
{
    HOLD_SIGNALS;
    if ((*sentinel = fork()) < 0)
        return error_create("cannot start a process: %s", strerror(errno));
    if (*sentinel)
        return NULL;
    keep_watch(plan);
    _exit(0);
}

void sentinel_dismiss(pid_t sentinel, bool has_failed)
{
    kill(sentinel, has_failed ? SIGUSR2 : SIGUSR1);
}
