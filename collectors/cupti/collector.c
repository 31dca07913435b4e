#include "collector.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "activity.h"
#include "callbacks.h"
#include "exit_hook.h"
#include "journal.h"
#include "library.h"
#include "python_stack.h"
#include "sampler/sampler.h"
#include "settings.h"
#include "writer.h"

static pid_t recording_process; /* 0 until CUDA starts */

/* CUDA cannot be used in a child forked after it started, so that child records nothing. */
static void after_fork(void)
{
    nvtx_after_fork(recording_process != 0);
    if (recording_process)
        callbacks_silence();
    else
        journal_after_fork();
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
    return settings.folder[0] != '\0';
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
    finish(10 * SECOND);
}

/* This may be a signal handler that interrupted CUPTI, and then the writer cannot finish. */
static void at_sudden_exit(void)
{
    finish(SECOND);
}

static bool start_tracing(void)
{
    if (!library_load()) {
        if (library_chosen())
            journal_note("no-cupti", SPOOL_ENV_CUPTI " is not a libcupti that loads (%s); %s",
                         library_chosen(), library_remedy());
        else
            journal_note("no-cupti", "no libcupti for this driver was found; %s", library_remedy());
        return false;
    }
    if (!buffers_init()) {
        journal_note("cupti-failed", "there was no memory for trace buffers; raise 'ulimit -v'");
        return false;
    }
    if (!callbacks_subscribe())
        return false;
    int result = activity_enable();
    if (result != ABI_OK) {
        journal_note("cupti-failed", "%s refused to trace (%s); run 'gpugap doctor'", cupti.path,
                     library_result_name(result));
        return false;
    }
    struct python python = python_find();
    python_stack_init(&python);
    callbacks_enable();
    sampler_start(&python);
    return true;
}

static void describe_process(void)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    struct spool_process process = {
        SPOOL_HEAD(process, SPOOL_PROCESS),
        .time = clock_ns(CLOCK_REALTIME),
        .host = journal_string(host),
        .program = journal_string(program_invocation_short_name),
        .cupti_path = journal_string(cupti.path),
        .cupti_version = cupti.version,
        .features = (settings.call_sites ? SPOOL_HAS_SITES : 0) |
                    (settings.graph_nodes ? SPOOL_HAS_GRAPH_NODES : 0),
        .rank = settings_rank(),
    };
    journal_define(hash_bytes(&process, sizeof process), &process.head);
}

static void start(void)
{
    if (clock_ns(CLOCK_REALTIME) > settings.until || settings_stop_requested())
        return;
    recording_process = getpid();
    bool tracing = start_tracing();
    describe_process();
    if (!writer_start(tracing)) {
        sampler_stop();
        return;
    }
    atexit(at_exit);
    at_quick_exit(at_sudden_exit);
    exit_hook_install(at_sudden_exit);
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
