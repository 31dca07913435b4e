#include "callbacks.h"

#include <errno.h>
#include <pthread.h>

#include "calls.h"
#include "collectors/guest/common.h"
#include "collectors/guest/journal.h"
#include "collectors/guest/native_stack.h"
#include "collectors/guest/python_stack.h"
#include "collectors/guest/sampler/sampler.h"
#include "collectors/guest/settings.h"
#include "graphs.h"
#include "interlock.h"
#include "launch_stacks.h"
#include "library.h"
#include "src/trace/call_table.h"
#include "writer.h"

static void *subscriber;
static atomic_bool silenced, has_actions, is_awake, has_managed_memory;
/* The runtime's and the driver's call that allocate it, or 0. */
static uint32_t managed_apis[2];

enum { NO_LAUNCH, KERNEL_LAUNCH, GRAPH_LAUNCH, MEMSET_LAUNCH };

/* What to do at a call, by 2 * id + is_driver as in the spool. */
static struct action {
    bool site, flush, graph, per_thread_stream, is_timed, copy_ends, is_interlocked;
    uint8_t launch; /* of which a few get a site */
    /* Which parameter is the stream, and which the event, counting from 1. */
    uint8_t stream, event;
} actions[2 * ABI_MAX_CALLBACK_ID];

/* When this thread entered the call that it is in, if that was in the time to record. */
static _Thread_local uint64_t entered;

static void note_site(uint32_t api, uint32_t correlation)
{
    struct spool_site site = {SPOOL_HEAD(site, SPOOL_SITE),
                              .native_stack = native_stack_capture(api),
                              .python_stack = python_stack_capture(), .correlation = correlation};
    journal_append(&site.head);
}

static uint32_t number_of(const void *handle)
{
    return (uint32_t)(hash_mix(0, (uintptr_t)handle) >> 33);
}

/* CUPTI's record of a copy has no addresses. */
static void note_copy_ends(const struct abi_api_callback *call, uint64_t now)
{
    void *const *handles = call->parameters;
    struct spool_copy_ends ends = {SPOOL_HEAD(copy_ends, SPOOL_COPY_ENDS), now, call->correlation,
                                   .source = number_of(handles[1]),
                                   .destination = number_of(handles[0])};
    journal_append(&ends.head);
}

/*
 * CUPTI's own sync and event records cost several times more than this, tie streams together in
 * 12.8 and 12.9, and do not exist for host functions.
 */
static void note_link(struct action action, const struct abi_api_callback *call, uint64_t now)
{
    void *const *handles = call->parameters;
    struct spool_link link = {SPOOL_HEAD(link, SPOOL_LINK), .time = now,
                              .correlation = call->correlation, .stream = SPOOL_NONE,
                              .event = SPOOL_NONE};
    if (action.event)
        link.event = number_of(handles[action.event - 1]);
    if (action.stream &&
        (!call->context || cupti.stream_id(call->context, handles[action.stream - 1],
                                           action.per_thread_stream, &link.stream) != ABI_OK))
        link.stream = SPOOL_NONE;
    journal_append(&link.head);
}

static bool has_work(struct action action)
{
    return action.site || action.flush || action.graph || action.stream || action.event;
}

static void act(uint32_t api, const struct abi_api_callback *call)
{
    struct action action = actions[api];
    uint64_t now = clock_ns(CLOCK_REALTIME);
    if (!settings_wanted(now, now))
        return;
    entered = now;
    if (action.flush)
        cupti.flush(0);
    if ((action.stream || action.event) && call->parameters)
        note_link(action, call, now);
    if (action.copy_ends && call->parameters)
        note_copy_ends(call, now);
    if (action.site)
        note_site(api, call->correlation);
}

/* CUPTI gives the symbol only for a kernel. A graph's launch names the graph first. */
static void note_launch(uint32_t api, const struct abi_api_callback *call)
{
    void *const *handles = call->parameters;
    uint8_t kind = actions[api].launch;
    const void *work = kind == KERNEL_LAUNCH             ? call->symbol
                       : kind == GRAPH_LAUNCH && handles ? handles[0]
                                                         : NULL;
    uint64_t now = clock_ns(CLOCK_REALTIME);
    if (settings_wanted(now, now) && launch_wants_stack(work))
        note_site(api, call->correlation);
}

static void on_entry(uint32_t api, const struct abi_api_callback *call)
{
    if (actions[api].graph)
        graphs_prepare();

    /* A driver call made by a runtime call has the same id, and no record of its own. */
    static _Thread_local uint32_t last_correlation, last_acted;
    bool is_outermost = call->correlation != last_correlation;
    /* A launch's record names its thread too, but only after the next flush. */
    if (!last_correlation)
        sampler_watch_self();
    last_correlation = call->correlation;

    if (has_work(actions[api]) && call->correlation != last_acted) {
        last_acted = call->correlation;
        act(api, call);
    }
    if (is_outermost && actions[api].launch)
        note_launch(api, call);
    if (is_outermost && settings.wakes_late)
        calls_enter(api, call->correlation);
}

/* A program often aborts as soon as it learns of a fault, so all is saved before it does. */
static void note_fault(uint32_t status)
{
    static atomic_flag noted = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&noted))
        return;
    struct spool_fault fault = {SPOOL_HEAD(fault, SPOOL_FAULT), .status = status};
    journal_append(&fault.head);
    writer_save_now();
}

static void on_return(uint32_t api, const struct abi_api_callback *call)
{
    uint32_t status = call->result ? *call->result : 0;
    if (settings.wakes_late)
        calls_return(api, call->correlation, status);
    if (!has_work(actions[api]))
        return;
    if (entered)
        writer_expect_call(entered);
    entered = 0;
    if (call_status_is_fault(status))
        note_fault(status);
    else if (writer_claim_overdue_flush())
        cupti.flush(0); /* a wait has just returned: the best moment to find no work pending */
}

/* The interlock follows calls while nothing is recorded too, and while the process exits. */
static void on_call(uint32_t api, const struct abi_api_callback *call)
{
    bool enters = call->site == ABI_API_ENTER;
    if (enters && actions[api].is_interlocked)
        interlock_enter_call();
    if (is_awake && !silenced)
        (enters ? on_entry : on_return)(api, call);
    if (!enters && actions[api].is_interlocked)
        interlock_leave_call();
}

static void on_callback(void *user, uint32_t domain, uint32_t id, const void *data)
{
    (void)user;
    if (domain == ABI_DOMAIN_STATE && silenced)
        return;
    int saved = errno;
    if (domain != ABI_DOMAIN_STATE && id == managed_apis[domain == ABI_DOMAIN_DRIVER])
        has_managed_memory = true;
    if (domain == ABI_DOMAIN_STATE) {
        const char *message = ((const struct abi_state_callback *)data)->message;
        journal_note("cupti-failed", "CUPTI shut itself down (%s); run 'gpugap doctor'",
                     message ? message : "it gave no reason");
        callbacks_silence();
        writer_cupti_failed();
    } else if (id < ABI_MAX_CALLBACK_ID &&
               atomic_load_explicit(&has_actions, memory_order_acquire)) {
        on_call(2 * id + (domain == ABI_DOMAIN_DRIVER), data);
    }
    errno = saved;
}

int callbacks_subscribe(char *holder, size_t size)
{
    struct abi_subscriber_parameters parameters = {sizeof parameters, "gpugap", holder, size};
    return cupti.subscribe_v2 ? cupti.subscribe_v2(&subscriber, on_callback, NULL, &parameters)
                              : cupti.subscribe(&subscriber, on_callback, NULL);
}

static bool needs_site(const char *name, struct call_kind kind)
{
    /* The other calls that can take milliseconds, and so may need a line to point at. */
    bool slow = strstr(name, "GetDeviceProperties") || strstr(name, "MemGetInfo") ||
                strstr(name, "StreamCreate") || strstr(name, "GraphInstantiate");
    /* A synchronous memset runs in the legacy stream, and may wait. */
    bool legacy = (kind.flags & (CALL_MEMSET | CALL_ASYNC)) == CALL_MEMSET;
    return slow || legacy || call_is_watched(kind) || kind.class == CALL_BEGIN_CAPTURE ||
           kind.class == CALL_HOST_FUNCTION;
}

/* These take the destination first, and then the source. */
static bool is_plain_copy(const char *name)
{
    return call_stem_is_among(name, call_name_length(name),
                              "cudaMemcpy cudaMemcpyAsync cuMemcpy cuMemcpyAsync cuMemcpyHtoD "
                              "cuMemcpyHtoDAsync cuMemcpyDtoH cuMemcpyDtoHAsync ");
}

static struct action action_for(const char *name)
{
    struct call_kind kind = call_classify(name);
    /* The first graph's first call is made outside any capture, which the swap might spoil. */
    bool starts_graph = kind.class == CALL_BEGIN_CAPTURE || strstr(name, "GraphCreate") ||
                        strstr(name, "GraphInstantiate");
    struct action action = {.site = settings.call_sites && needs_site(name, kind),
                            .flush = kind.class == CALL_TEARDOWN,
                            .graph = starts_graph && graphs_are_traced_whole(),
                            .per_thread_stream = strstr(name, "_ptsz") != NULL};
    action.copy_ends = action.site && is_plain_copy(name);
    if (settings.call_sites && kind.class == CALL_LAUNCH && !action.site)
        action.launch = kind.flags & CALL_GRAPH    ? GRAPH_LAUNCH
                        : kind.flags & CALL_MEMSET ? MEMSET_LAUNCH
                                                   : KERNEL_LAUNCH;
    /*
     * Stream syncs are frequent, and the replay can guess their stream: the one last launched into.
     */
    if ((kind.class == CALL_SYNC_STREAM && settings.call_sites) ||
        kind.class == CALL_HOST_FUNCTION) {
        action.stream = 1;
    } else if (kind.class == CALL_SYNC_EVENT) {
        action.event = 1;
    } else if (kind.flags & CALL_WHOLE_CONTEXT) {
        action.event = 2;
    } else if (kind.class == CALL_EVENT_RECORD) {
        action.event = 1;
        action.stream = 2;
    } else if (strstr(name, "StreamWaitEvent")) {
        action.stream = 1;
        action.event = 2;
    }
    return action;
}

static enum abi_domain domain_of(uint32_t api)
{
    return api % 2 ? ABI_DOMAIN_DRIVER : ABI_DOMAIN_RUNTIME;
}

static void choose_actions(void)
{
    for (uint32_t api = 2; api < sizeof actions / sizeof actions[0]; api++) {
        const char *name = library_call_name(domain_of(api), api / 2);
        if (!name)
            continue;
        actions[api] = action_for(name);
        struct call_kind kind = call_classify(name);
        actions[api].is_timed = settings.wakes_late && call_is_traced(kind, api % 2);
        actions[api].is_interlocked =
            kind.class == CALL_LAUNCH || kind.class == CALL_COPY || kind.class == CALL_ALLOCATE;
    }
    has_actions = true;
}

void callbacks_watch_managed_memory(void)
{
    for (uint32_t api = 2; api < sizeof actions / sizeof actions[0]; api++) {
        const char *name = library_call_name(domain_of(api), api / 2);
        if (name && !managed_apis[api % 2] && strstr(name, "llocManaged")) {
            managed_apis[api % 2] = api / 2;
            cupti.enable_callback(1, subscriber, domain_of(api), api / 2);
        }
    }
}

bool callbacks_saw_managed_memory(void)
{
    return has_managed_memory;
}

/* Each time, since a profiler in the program may have finalized CUPTI in between. */
bool callbacks_hook(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_actions);
    cupti.enable_callback(1, subscriber, ABI_DOMAIN_STATE, ABI_STATE_FATAL_ERROR);
    bool has_hooks = false;
    for (uint32_t api = 2; api < sizeof actions / sizeof actions[0]; api++)
        if (has_work(actions[api]) || actions[api].is_timed || actions[api].launch)
            has_hooks |= cupti.enable_callback(1, subscriber, domain_of(api), api / 2) == ABI_OK;
    return has_hooks;
}

void callbacks_enable(void)
{
    launch_stacks_reset();
    is_awake = true;
}

/*
 * The hooks stay: taking one off while a thread is in that call corrupts CUPTI. So does the
 * subscription: ending it has crashed programs with graphs.
 */
void callbacks_disable(void)
{
    is_awake = false;
}

void callbacks_silence(void)
{
    silenced = true;
}
