#include "tracing.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "buffers.h"
#include "callbacks.h"
#include "collectors/guest/block.h"
#include "collectors/guest/common.h"
#include "collectors/guest/journal.h"
#include "collectors/guest/python_stack.h"
#include "collectors/guest/sampler/sampler.h"
#include "collectors/guest/settings.h"
#include "interlock.h"
#include "kinds.h"
#include "library.h"
#include "writer.h"

static struct {
    const char *refusal; /* the code of a note, with this message */
    char message[512];
    struct python python;
    uint32_t first_thread; /* the one that started CUDA */
    bool has_hooks, is_on;
} tracing;

__attribute__((format(printf, 2, 3))) static const char *refuse(const char *code,
                                                                const char *format, ...)
{
    tracing.refusal = code;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(tracing.message, sizeof tracing.message, format, arguments);
    va_end(arguments);
    return tracing.message;
}

static const char *subscribe(void)
{
    char holder[64] = "";
    int result = callbacks_subscribe(holder, sizeof holder - 1);
    if (result == ABI_SUBSCRIBER_TAKEN)
        return refuse("other-profiler",
                      "another profiler (%s) already holds CUPTI, so gpugap stepped aside; run "
                      "without it, or give its trace to 'gpugap report'",
                      holder[0] ? holder : "nsys, torch.profiler or a debugger");
    if (result == ABI_NOT_INITIALIZED)
        return refuse("cupti-failed",
                      "%s did not start, and may be newer than the driver; in the driver's CUDA "
                      "version, which nvidia-smi shows, %s",
                      cupti.path, library_remedy());
    return result == ABI_OK ? NULL
                            : refuse("cupti-failed", "%s did not start (%s); run 'gpugap doctor'",
                                     cupti.path, library_result_name(result));
}

const char *tracing_attach(void)
{
    tracing.refusal = NULL;
    if (!library_load()) {
        if (library_chosen())
            return refuse("no-cupti", SPOOL_ENV_CUPTI " is not a libcupti that loads (%s); %s",
                          library_chosen(), library_remedy());
        return refuse("no-cupti", "no libcupti for this driver was found; %s", library_remedy());
    }
    if (!buffers_init())
        return refuse("cupti-failed", "there was no memory for trace buffers; raise 'ulimit -v'");
    tracing.first_thread = (uint32_t)syscall(SYS_gettid);
    tracing.python = python_find();
    python_stack_init(&tracing.python);
    return subscribe();
}

void tracing_describe_process(void)
{
    /* Not by its first argument, where a program may write a title with all the others. */
    const char *path = (const char *)getauxval(AT_EXECFN), *program = path ? basename(path) : "";
    /* Under "python", a report is called after the script, which is then the block's name. */
    program = settings.in_blocks ? "python" : program;
    struct spool_process process = {
        SPOOL_HEAD(process, SPOOL_PROCESS),
        .time = clock_ns(CLOCK_REALTIME),
        .host = journal_string(settings.host),
        .program = journal_string(program),
        .cupti_path = journal_string(cupti.path),
        .cupti_version = cupti.version,
        .features = (settings.call_sites ? SPOOL_HAS_SITES | SPOOL_HAS_LAUNCH_STACKS : 0) |
                    (settings.graph_nodes ? SPOOL_HAS_GRAPH_NODES : 0),
        .rank = settings.rank,
        .job_size = settings.job_size > 0 ? (uint32_t)settings.job_size : 0,
    };
    journal_define(hash_bytes(&process, sizeof process), &process.head);
}

void tracing_note_managed_memory(void)
{
    if (callbacks_saw_managed_memory())
        journal_note("unified-memory",
                     "the program allocated managed memory earlier: if pages moved, that time lies "
                     "unseen in kernels and host code. gpugap never records migrations; nsys can");
}

void tracing_prepare_to_wake(void)
{
    if (tracing.refusal || writer_has_lost_cupti())
        return;
    bool had_hooks = tracing.has_hooks;
    tracing.has_hooks = callbacks_hook();
    if (!had_hooks)
        interlock_let_unseen_calls_end();
}

bool tracing_switch_on(bool is_late)
{
    if (writer_has_lost_cupti())
        refuse("cupti-failed", "CUPTI has shut itself down; only a new run can be recorded");
    if (tracing.refusal) {
        journal_note(tracing.refusal, "%s", tracing.message);
        return false;
    }
    tracing.is_on = true;
    int result = kinds_enable(is_late);
    if (result != ABI_OK) {
        journal_note("cupti-failed", "%s refused to trace (%s); run 'gpugap doctor'", cupti.path,
                     library_result_name(result));
        return false;
    }
    tracing_note_managed_memory();
    sampler_start(&tracing.python);
    if (is_late) {
        sampler_watch(settings.in_blocks ? block_thread() : tracing.first_thread);
    } else {
        sampler_watch_self();
        tracing.has_hooks = callbacks_hook();
    }
    callbacks_enable();
    if (tracing.has_hooks || !settings.wakes_late)
        return true;
    journal_note("cupti-failed", "CUPTI no longer reports calls, as after another profiler in the "
                                 "program has shut it down; only a new run can be recorded");
    return false;
}

void tracing_switch_off(bool records_too)
{
    if (!tracing.is_on || writer_has_lost_cupti())
        return;
    tracing.is_on = false;
    callbacks_disable();
    if (records_too)
        kinds_disable();
}
