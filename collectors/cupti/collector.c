#include "collector.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "callbacks.h"
#include "collectors/guest/block.h"
#include "collectors/guest/environment.h"
#include "collectors/guest/journal.h"
#include "collectors/guest/kept.h"
#include "collectors/guest/settings.h"
#include "collectors/guest/sudden_end.h"
#include "counting.h"
#include "library.h"
#include "schedule.h"
#include "writer.h"

/* Starting CUPTI has taken 15 s where several processes share a busy GPU. */
#define BLOCK_PATIENCE (20 * SECOND)

static pid_t recording_process; /* 0 until CUDA starts */
static atomic_bool has_started, lacks_thread;

/* CUDA cannot be used in a child forked after it started, so that child records nothing. */
static void after_fork(void)
{
    nvtx_after_fork(recording_process != 0);
    if (recording_process) {
        callbacks_silence();
    } else {
        journal_after_fork();
        kept_after_fork();
        block_after_fork();
    }
}

static void prepare(void)
{
    settings_read();
    pthread_atfork(NULL, NULL, after_fork);
}

static bool is_wanted(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare);
    return settings.job[0] || settings.folder[0];
}

/* CUPTI stays on and loaded: finalizing it races with the program's other threads. */
static void finish(uint64_t patience)
{
    if (getpid() != recording_process)
        return;
    callbacks_silence();
    writer_finish(patience);
}

static void at_exit(void)
{
    static atomic_flag has_waited = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&has_waited))
        finish(10 * SECOND);
    sudden_end_yield();
}

/* This may be a signal handler that interrupted CUPTI, and then the writer cannot finish. */
static void at_sudden_end(void)
{
    finish(800 * MILLISECOND);
}

/* Handlers run last to first, and this must come before any that CUPTI sets when switched on. */
static void watch_exit(void)
{
    atexit(at_exit);
}

/* What C++'s thread_local is built on. Such a destructor runs before every exit handler. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *in_library);
/* NOLINTEND(bugprone-reserved-identifier) */

/* CUPTI must not be switched on while the handlers take it and the driver down. */
static void before_exit(void *unused)
{
    (void)unused;
    if (schedule_forbid_waking())
        at_exit();
}

static void start(bool is_late)
{
    if (!settings_record_on_request() &&
        (clock_ns(CLOCK_REALTIME) > settings.until || settings_stop_requested()))
        return;
    if (atomic_exchange(&has_started, true))
        return;
    settings_read_process();
    if (settings.counted_calls[0]) {
        counting_start(settings.counted_calls);
        return;
    }
    recording_process = getpid();
    lacks_thread = !schedule_start(watch_exit, is_late);
    if (lacks_thread)
        return;
    watch_exit();
    /* Only on the main thread does it mean that the process ends. */
    if (syscall(SYS_gettid) == recording_process && settings.wakes_late)
        __cxa_thread_atexit_impl(before_exit, NULL, &recording_process);
    /* A block has ended long before its process does, so nothing is redirected for it. */
    if (!settings.in_blocks)
        sudden_end_watch(at_sudden_end);
}

int InitializeInjection(void)
{
    int saved = errno;
    if (is_wanted())
        start(false);
    errno = saved;
    return 1; /* whatever happened, CUDA is to start as usual */
}

void gpugap_add_variable(const char *name, const char *value)
{
    environment_add(name, value);
}

const char *gpugap_block_begin(void)
{
    is_wanted();
    if (recording_process && recording_process != getpid())
        return "this process was forked after CUDA had started; use the 'spawn' start method";
    if (recording_process && !settings.in_blocks)
        return "gpugap has recorded this process from its start; run it without gpugap";
    if (!block_wait_until_closed(BLOCK_PATIENCE))
        return "the last block still waits for its GPU work; try again when that has finished";
    settings.in_blocks = true;
    settings_read();
    settings_read_process();
    block_ask();
    /* Starting CUDA is the program's business. If it does that in the block, the driver calls. */
    if (!recording_process && !library_cuda_has_started())
        return NULL;
    start(true);
    if (lacks_thread)
        return "gpugap could start no thread; raise 'ulimit -u', and start the program again";
    return block_wait_until_open(BLOCK_PATIENCE)
               ? NULL
               : "CUPTI did not start in time, as when a kernel never ends; use 'gpugap run'";
}

bool gpugap_block_end(uint32_t milliseconds)
{
    if (!settings.in_blocks || (recording_process && recording_process != getpid()))
        return true;
    block_end();
    return block_wait_until_closed(milliseconds * MILLISECOND);
}

int InitializeInjectionNvtx2(nvtx_export_table_fn *get_export_table)
{
    return is_wanted() && nvtx_attach(get_export_table);
}

int InitializeInjectionNvtxExtension(const struct abi_nvtx_extension *extension)
{
    return is_wanted() && nvtx_attach_extension(extension);
}

const char *gpugap_find_cupti(uint32_t *version)
{
    if (!library_load())
        return NULL;
    *version = cupti.version;
    return cupti.path;
}
