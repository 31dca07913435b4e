#include "tracing.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "activity.h"
#include "callbacks.h"
#include "common.h"
#include "journal.h"
#include "library.h"
#include "python_stack.h"
#include "sampler/sampler.h"
#include "settings.h"
#include "writer.h"

static struct {
    char no_cupti[400];
    struct python python;
    bool has_buffers, is_subscribed, is_on;
} tracing;

const char *tracing_prepare(void)
{
    if (library_load()) {
        tracing.python = python_find();
        python_stack_init(&tracing.python);
        return NULL;
    }
    if (library_chosen())
        snprintf(tracing.no_cupti, sizeof tracing.no_cupti,
                 SPOOL_ENV_CUPTI " is not a libcupti that loads (%.200s); %s", library_chosen(),
                 library_remedy());
    else
        snprintf(tracing.no_cupti, sizeof tracing.no_cupti,
                 "no libcupti for this driver was found; %s", library_remedy());
    return tracing.no_cupti;
}

/* What failed at one capture is tried again at the next: another profiler may have left by then. */
bool tracing_attach(void)
{
    if (tracing.no_cupti[0]) {
        journal_note("no-cupti", "%s", tracing.no_cupti);
        return false;
    }
    if (writer_has_lost_cupti()) {
        journal_note("cupti-failed", "CUPTI has shut itself down; only a new run can be recorded");
        return false;
    }
    tracing.has_buffers = tracing.has_buffers || buffers_init();
    if (!tracing.has_buffers) {
        journal_note("cupti-failed", "there was no memory for trace buffers; raise 'ulimit -v'");
        return false;
    }
    tracing.is_subscribed = tracing.is_subscribed || callbacks_subscribe();
    return tracing.is_subscribed;
}

bool tracing_switch_on(bool is_late)
{
    tracing.is_on = true;
    int result = activity_enable(is_late);
    if (result != ABI_OK) {
        journal_note("cupti-failed", "%s refused to trace (%s); run 'gpugap doctor'", cupti.path,
                     library_result_name(result));
        return false;
    }
    sampler_start(&tracing.python);
    if (!is_late)
        sampler_watch_self();
    callbacks_enable(is_late);
    return true;
}

void tracing_switch_off(bool records_too)
{
    sampler_stop();
    if (!tracing.is_on || writer_has_lost_cupti())
        return;
    tracing.is_on = false;
    callbacks_disable(records_too && activity_can_stop_work());
    if (records_too)
        activity_disable();
}

bool tracing_makes_records(void)
{
    return tracing.is_subscribed && !writer_has_lost_cupti() &&
           (tracing.is_on || !activity_can_stop_work());
}

void tracing_describe(void)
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
        .rank = settings.rank,
    };
    journal_define(hash_bytes(&process, sizeof process), &process.head);
}
