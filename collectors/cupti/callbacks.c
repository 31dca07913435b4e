#include "callbacks.h"

#include <errno.h>

#include "common.h"
#include "journal.h"
#include "library.h"
#include "native_stack.h"
#include "python_stack.h"
#include "settings.h"
#include "src/trace/call_table.h"
#include "writer.h"

static void *subscriber;
static atomic_bool silenced;
/* By 2 * id + is_driver, as in the spool. */
static uint8_t classes[2 * ABI_MAX_CALLBACK_ID];

static void note_site(uint32_t api, uint32_t correlation)
{
    struct spool_site site = {SPOOL_HEAD(site, SPOOL_SITE),
                              .native_stack = native_stack_capture(api),
                              .python_stack = python_stack_capture(), .correlation = correlation};
    journal_append(&site.head);
}

/* CUPTI has no record of a host function, so the stream that it holds up is noted here. */
static void note_host_function(const struct abi_api_callback *call, uint64_t now)
{
    struct spool_link link = {SPOOL_HEAD(link, SPOOL_LINK), .time = now,
                              .correlation = call->correlation, .event = SPOOL_NONE};
    void *stream = *(void *const *)call->parameters; /* the first, in all four such calls */
    bool per_thread = strstr(call->function, "_ptsz") != NULL;
    if (call->context && cupti.stream_id(call->context, stream, per_thread, &link.stream) == ABI_OK)
        journal_append(&link.head);
}

static void on_entry(uint32_t api, const struct abi_api_callback *call)
{
    /* A driver call made by a runtime call has the same id, and no record of its own. */
    static _Thread_local uint32_t last_correlation;
    if (call->correlation == last_correlation)
        return;
    last_correlation = call->correlation;

    uint64_t now = clock_ns(CLOCK_REALTIME);
    if (!settings_wanted(now, now))
        return;
    writer_expect_call(now);
    if (classes[api] == CALL_TEARDOWN)
        cupti.flush(0);
    else if (classes[api] == CALL_HOST_FUNCTION)
        note_host_function(call, now);
    if (settings.call_sites)
        note_site(api, call->correlation);
}

static void on_callback(void *user, uint32_t domain, uint32_t id, const void *data)
{
    (void)user;
    if (atomic_load_explicit(&silenced, memory_order_relaxed))
        return;
    int saved = errno;
    if (domain == ABI_DOMAIN_STATE) {
        const char *message = ((const struct abi_state_callback *)data)->message;
        journal_note("cupti-failed", "CUPTI shut itself down (%s); run 'gpugap doctor'",
                     message ? message : "it gave no reason");
        callbacks_silence();
        writer_cupti_failed();
    } else if (id < ABI_MAX_CALLBACK_ID) {
        const struct abi_api_callback *call = data;
        if (call->site == ABI_API_ENTER)
            on_entry(2 * id + (domain == ABI_DOMAIN_DRIVER), call);
        else if (writer_claim_overdue_flush())
            cupti.flush(0); /* a wait has just returned: the best moment to find no work pending */
    }
    errno = saved;
}

bool callbacks_subscribe(void)
{
    char holder[64] = "";
    struct abi_subscriber_parameters parameters = {sizeof parameters, "gpugap", holder,
                                                   sizeof holder - 1};
    int result = cupti.subscribe_v2 ? cupti.subscribe_v2(&subscriber, on_callback, NULL, &parameters)
                                    : cupti.subscribe(&subscriber, on_callback, NULL);
    if (result == ABI_SUBSCRIBER_TAKEN)
        journal_note("other-profiler",
                     "another profiler (%s) already holds CUPTI, so gpugap stepped aside; run "
                     "without it, or give its trace to 'gpugap report'",
                     holder[0] ? holder : "nsys, torch.profiler or a debugger");
    else if (result != ABI_OK)
        journal_note("cupti-failed", "%s did not start (%s); %s", cupti.path,
                     library_result_name(result),
                     result == ABI_NOT_INITIALIZED
                         ? "it may be newer than the driver: set " SPOOL_ENV_CUPTI " to an older one"
                         : "run 'gpugap doctor'");
    return result == ABI_OK;
}

static bool wants_callback(struct call_kind kind)
{
    switch (kind.class) {
    case CALL_TEARDOWN:
    case CALL_HOST_FUNCTION:
        return true;
    case CALL_ALLOCATE:
    case CALL_FREE:
    case CALL_LOAD:
    case CALL_BEGIN_CAPTURE:
        return settings.call_sites;
    default:
        return settings.call_sites && (kind.flags & CALL_MAY_BLOCK);
    }
}

/* The queries that can take milliseconds, and so may need a line to point at. */
static bool is_slow_query(const char *name)
{
    return strstr(name, "GetDeviceProperties") || strstr(name, "MemGetInfo") ||
           strstr(name, "StreamCreate") || strstr(name, "GraphInstantiate");
}

void callbacks_enable(void)
{
    if (settings.call_sites)
        python_stack_init();
    cupti.enable_callback(1, subscriber, ABI_DOMAIN_STATE, ABI_STATE_FATAL_ERROR);
    for (uint32_t api = 2; api < sizeof classes; api++) {
        enum abi_domain domain = api % 2 ? ABI_DOMAIN_DRIVER : ABI_DOMAIN_RUNTIME;
        const char *name = library_call_name(domain, api / 2);
        if (!name)
            continue;
        struct call_kind kind = call_classify(name);
        classes[api] = (uint8_t)kind.class;
        if (wants_callback(kind) || (settings.call_sites && is_slow_query(name)))
            cupti.enable_callback(1, subscriber, domain, api / 2);
    }
}

void callbacks_silence(void)
{
    silenced = true;
}
