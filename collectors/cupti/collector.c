#include "collector.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "callbacks.h"
#include "collectors/guest/journal.h"
#include "collectors/guest/kept.h"
#include "collectors/guest/settings.h"
#include "collectors/guest/sudden_end.h"
#include "counting.h"
#include "library.h"
#include "schedule.h"
#include "writer.h"

static pid_t recording_process; /* 0 until CUDA starts */

/* CUDA cannot be used in a child forked after it started, so that child records nothing. */
static void after_fork(void)
{
    nvtx_after_fork(recording_process != 0);
    if (recording_process) {
        callbacks_silence();
    } else {
        journal_after_fork();
        kept_after_fork();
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

static void start(void)
{
    if (!settings.job[0] &&
        (clock_ns(CLOCK_REALTIME) > settings.until || settings_stop_requested()))
        return;
    settings_read_process();
    if (settings.counted_calls[0]) {
        counting_start(settings.counted_calls);
        return;
    }
    recording_process = getpid();
    if (!schedule_start(watch_exit))
        return;
    watch_exit();
    /* Only on the main thread does it mean that the process ends. */
    if (syscall(SYS_gettid) == recording_process && settings.wakes_late)
        __cxa_thread_atexit_impl(before_exit, NULL, &recording_process);
    sudden_end_watch(at_sudden_end);
}

int InitializeInjection(void)
{
    int saved = errno;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (is_wanted())
        pthread_once(&once, start);
    errno = saved;
    return 1; /* whatever happened, CUDA is to start as usual */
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
