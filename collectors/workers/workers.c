#include "workers.h"

#include <limits.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "boards.h"
#include "collectors/guest/doorbell.h"
#include "collectors/guest/thread.h"
#include "collectors/paused_job.h"
#include "family.h"
#include "worker_spool.h"

/* It samples from when the waits come to 2% of this time, and for as long again after the last. */
#define MEMORY (250 * MILLISECOND)
#define LEAST_WAIT (MEMORY / 50)
#define IDLE_PERIOD (10 * MILLISECOND)
#define SLOW_PERIOD (100 * MILLISECOND) /* for new spools and requests, and for writing */
#define STOP_PATIENCE SECOND
/* It takes 1% of the run's CPUs, ten at most, and may draw so much ahead to meet workers. */
enum { MOST_HUNDREDTHS = 1000 };
#define MOST_CREDIT (20 * MILLISECOND)

static struct {
    struct workers_plan plan;
    char spools[PATH_MAX], job[PATH_MAX];
    uint32_t program;
    bool is_running;
    struct doorbell stop, stopped;
    /* The rest belongs to the thread. */
    uint64_t request;
    uint64_t lately_waited; /* fades at the rate of LEAST_WAIT in MEMORY */
    uint64_t wanted_until;
    int64_t credit;
    uint64_t cpu_part; /* it works for one part in this many of the time */
} workers;

static void begin_recording(void)
{
    family_forget();
    boards_forget();
    worker_spool_begin(workers.spools);
}

static void follow_request(void)
{
    char path[PATH_MAX + sizeof JOB_REQUEST], text[PATH_MAX] = "";
    snprintf(path, sizeof path, "%s/" JOB_REQUEST, workers.job);
    struct job_request request;
    const char *folder =
        readlink(path, text, sizeof text - 1) > 0 ? job_request_parse(text, &request) : NULL;
    if (folder ? request.id == workers.request : !workers.spools[0])
        return;
    workers.request = folder ? request.id : workers.request;
    snprintf(workers.spools, sizeof workers.spools, "%s", folder ? folder : "");
    begin_recording();
}

static void do_slow_work(void)
{
    if (workers.plan.is_watched && worker_spool_piece_is_due()) {
        family_define_anew();
        worker_spool_turn_piece();
    }
    worker_spool_write();
    if (workers.job[0])
        follow_request();
    bool may_read = !(workers.plan.avoided & (SPOOL_SOURCE_MEMORY | SPOOL_SOURCE_EXTRAS));
    if (workers.spools[0] && !boards_find(workers.spools, may_read))
        worker_spool_note_refusal();
}

static bool is_wanted(uint64_t now, uint64_t elapsed)
{
    uint64_t waited = boards_read(), faded = elapsed / (MEMORY / LEAST_WAIT);
    workers.lately_waited += waited;
    workers.lately_waited -= faded < workers.lately_waited ? faded : workers.lately_waited;
    if (workers.lately_waited >= LEAST_WAIT) {
        workers.lately_waited = LEAST_WAIT;
        workers.wanted_until = waited ? now + MEMORY : workers.wanted_until;
    }
    return now < workers.wanted_until;
}

/* The pauses vary, so that it does not keep step with a loop. */
static uint64_t rest_after(uint64_t elapsed, uint64_t used, uint64_t now)
{
    int64_t credit = workers.credit + (int64_t)(elapsed / workers.cpu_part) - (int64_t)used;
    workers.credit = credit < (int64_t)MOST_CREDIT ? credit : (int64_t)MOST_CREDIT;
    uint64_t period = SECOND / workers.plan.rate;
    uint64_t rest = workers.credit < (int64_t)MOST_CREDIT / 2 ? used * workers.cpu_part : 0;
    rest = rest < period ? period : rest < SECOND ? rest : SECOND;
    return rest * 3 / 4 + hash_mix(now, 1) % (rest / 2 + 1);
}

static void *run(void *unused)
{
    if (!(workers.plan.avoided & SPOOL_SOURCE_EXTRAS)) {
        pthread_setname_np(pthread_self(), "gpugap-workers");
        prctl(PR_SET_TIMERSLACK, 1);
    }
    if (!(workers.plan.avoided & SPOOL_SOURCE_OWN_FILES))
        proc_files_make_private();
    family_init(workers.program, workers.plan.avoided);
    uint32_t cpus =
        workers.plan.avoided & SPOOL_SOURCE_EXTRAS ? 0 : cpus_allowed((uint32_t)getpid());
    workers.cpu_part = 100 * 100 / (cpus && cpus < MOST_HUNDREDTHS ? cpus : MOST_HUNDREDTHS);
    begin_recording();
    uint64_t last = clock_ns(CLOCK_MONOTONIC), next_slow = 0;
    for (uint64_t rest = 0; !doorbell_wait(&workers.stop, rest);) {
        uint64_t now = clock_ns(CLOCK_MONOTONIC), before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        if (now >= next_slow || worker_spool_is_due()) {
            do_slow_work();
            next_slow = now + (boards_count() || !workers.spools[0] ? SLOW_PERIOD : IDLE_PERIOD);
        }
        bool samples = is_wanted(now, now - last);
        if (samples)
            family_look();
        else
            family_rest();
        /* Time for which the command was stopped earns nothing. */
        uint64_t elapsed = now - last < 2 * rest ? now - last : 2 * rest;
        rest = rest_after(elapsed, clock_ns(CLOCK_THREAD_CPUTIME_ID) - before, now);
        uint64_t least = samples ? 0 : workers.spools[0] ? IDLE_PERIOD : SLOW_PERIOD;
        rest = rest > least ? rest : least;
        last = now;
    }
    family_forget();
    worker_spool_write();
    doorbell_ring(&workers.stopped);
    return unused;
}

void workers_start(struct workers_plan plan, uint32_t program)
{
    if (!plan.rate)
        return;
    workers.plan = plan;
    workers.program = program;
    snprintf(workers.spools, sizeof workers.spools, "%s", plan.spools);
    snprintf(workers.job, sizeof workers.job, "%s", plan.job);
    workers.credit = MOST_CREDIT;
    workers.is_running = thread_start(run, NULL);
}

/* A read of memory that a stalled file system holds may never return. */
void workers_stop(void)
{
    if (!workers.is_running)
        return;
    workers.is_running = false;
    doorbell_ring(&workers.stop);
    doorbell_wait(&workers.stopped, STOP_PATIENCE);
}
