/*
 * Domain and string handles are opaque to the program, so they are simply the spool's string ids.
 */
#include "nvtx.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "collectors/guest/common.h"
#include "collectors/guest/journal.h"
#include "collectors/guest/kept.h"
#include "collectors/guest/settings.h"
#include "collectors/guest/utf8.h"
#include "launch_stacks.h"
#include "nccl.h"
#include "nvtx_payload.h"

static _Thread_local uint32_t thread_id;
static bool silenced;

void nvtx_after_fork(bool silent)
{
    thread_id = 0;
    silenced = silent;
}

static bool is_idle(void)
{
    return silenced || settings_is_dormant();
}

static uint64_t define_narrow(const char *text)
{
    return is_idle() ? 0 : journal_string(text);
}

/* The program holds on to this id, and may use it in any later capture. */
static uint64_t keep_narrow(const char *text)
{
    return silenced ? 0 : kept_string(text);
}

static uint64_t narrowed(uint64_t (*define)(const char *), const wchar_t *wide)
{
    if (!wide)
        return 0;
    char text[1024];
    utf8_encode(wide, sizeof *wide, text, sizeof text);
    return define(text);
}

static uint64_t define_wide(const wchar_t *text)
{
    return is_idle() ? 0 : narrowed(define_narrow, text);
}

static uint64_t keep_wide(const wchar_t *text)
{
    return narrowed(keep_narrow, text);
}

static uint64_t message_of(const struct abi_nvtx_attributes *attributes)
{
    if (!attributes || attributes->size < sizeof *attributes)
        return 0;
    switch (attributes->message_type) {
    case ABI_NVTX_ASCII:
        return define_narrow(attributes->message);
    case ABI_NVTX_WIDE:
        return define_wide(attributes->message);
    case ABI_NVTX_REGISTERED:
        return (uintptr_t)attributes->message;
    default:
        return 0;
    }
}

/* 0 unless it is a time to record. */
static uint64_t stamp(void)
{
    uint64_t now = is_idle() ? 0 : clock_ns(CLOCK_REALTIME);
    if (!now || !settings_wanted(now, now))
        return 0;
    if (!thread_id)
        thread_id = (uint32_t)syscall(SYS_gettid);
    return now;
}

static void record_edge(enum spool_edge kind, uint64_t domain, uint64_t name, uint64_t id)
{
    uint64_t now = stamp();
    if (!now)
        return;
    struct spool_range_edge edge = {
        SPOOL_HEAD(range_edge, SPOOL_RANGE_EDGE), now, name, domain, id, thread_id, kind};
    journal_append_edge(&edge);
}

static void record_nccl(uint64_t domain, uint64_t name, const struct abi_nvtx_payload *payloads,
                        size_t count)
{
    if (!payloads || !count || !nccl_is_domain(domain))
        return;
    struct nccl_payload numbers = nvtx_payload_of_nccl(domain, payloads);
    struct spool_exchange exchange;
    if (!nccl_note_call(&numbers, payloads->schema, &exchange) || !(exchange.time = stamp()))
        return;
    exchange.name = name;
    exchange.thread = thread_id;
    journal_append(&exchange.head);
    launch_stacks_want_next();
}

/* Pushes and pops return what they return in an untraced program. */
static int push(uint64_t domain, uint64_t name)
{
    record_edge(SPOOL_PUSH, domain, name, 0);
    return ABI_NVTX_NO_DEPTH;
}

static int domain_pop(uint64_t domain)
{
    record_edge(SPOOL_POP, domain, 0, 0);
    return ABI_NVTX_NO_DEPTH;
}

static uint64_t start(uint64_t domain, uint64_t name)
{
    static _Atomic uint64_t last_id;
    uint64_t id = ++last_id;
    record_edge(SPOOL_START, domain, name, id);
    return id;
}

static void domain_end(uint64_t domain, uint64_t id)
{
    record_edge(SPOOL_STOP, domain, 0, id);
}

static int domain_push(uint64_t domain, const struct abi_nvtx_attributes *attributes)
{
    uint64_t name = message_of(attributes);
    if (attributes && attributes->size >= sizeof *attributes &&
        attributes->payload_type == ABI_NVTX_HAS_PAYLOADS)
        record_nccl(domain, name, (const void *)(uintptr_t)attributes->payload,
                    attributes->payload_count);
    return push(domain, name);
}

static uint64_t domain_start(uint64_t domain, const struct abi_nvtx_attributes *attributes)
{
    return start(domain, message_of(attributes));
}

static int push_ex(const struct abi_nvtx_attributes *attributes)
{
    return domain_push(0, attributes);
}

static int push_narrow(const char *text)
{
    return push(0, define_narrow(text));
}

static int push_wide(const wchar_t *text)
{
    return push(0, define_wide(text));
}

static int pop(void)
{
    return domain_pop(0);
}

static uint64_t start_ex(const struct abi_nvtx_attributes *attributes)
{
    return domain_start(0, attributes);
}

static uint64_t start_narrow(const char *text)
{
    return start(0, define_narrow(text));
}

static uint64_t start_wide(const wchar_t *text)
{
    return start(0, define_wide(text));
}

static void end(uint64_t id)
{
    domain_end(0, id);
}

static uint64_t register_narrow(uint64_t domain, const char *text)
{
    (void)domain;
    return keep_narrow(text);
}

static uint64_t register_wide(uint64_t domain, const wchar_t *text)
{
    (void)domain;
    return keep_wide(text);
}

static uint64_t register_schema(uint64_t domain, const struct abi_nvtx_schema *schema)
{
    return silenced ? 0 : nvtx_payload_register(domain, schema);
}

static struct payload_names names_in(uint64_t domain, const struct abi_nvtx_payload *payloads,
                                     size_t count)
{
    return is_idle() ? (struct payload_names){0} : nvtx_payload_names(domain, payloads, count);
}

static uint64_t opening_name(uint64_t domain, const struct abi_nvtx_payload *payloads, size_t count)
{
    struct payload_names names = names_in(domain, payloads, count);
    return names.message ? names.message : names.schema ? names.schema : define_narrow("payload");
}

static int push_payload(uint64_t domain, const struct abi_nvtx_payload *payloads, size_t count)
{
    return push(domain, opening_name(domain, payloads, count));
}

static int pop_payload(uint64_t domain, const struct abi_nvtx_payload *payloads, size_t count)
{
    record_nccl(domain, 0, payloads, count); /* a communicator is known once it is set up */
    record_edge(SPOOL_POP, domain, names_in(domain, payloads, count).message, 0);
    return ABI_NVTX_NO_DEPTH;
}

static uint64_t start_payload(uint64_t domain, const struct abi_nvtx_payload *payloads,
                              size_t count)
{
    return start(domain, opening_name(domain, payloads, count));
}

static void end_payload(uint64_t domain, uint64_t id, const struct abi_nvtx_payload *payloads,
                        size_t count)
{
    record_edge(SPOOL_STOP, domain, names_in(domain, payloads, count).message, id);
}

#define HOOK(module, id, function)                \
    {                                             \
        module, id, (abi_nvtx_function)(function) \
    }
static const struct {
    uint32_t module, id;
    abi_nvtx_function function;
} hooks[] = {
    HOOK(ABI_NVTX_CORE, ABI_NVTX_START_EX, start_ex),
    HOOK(ABI_NVTX_CORE, ABI_NVTX_START_A, start_narrow),
    HOOK(ABI_NVTX_CORE, ABI_NVTX_START_W, start_wide),
    HOOK(ABI_NVTX_CORE, ABI_NVTX_END, end),
    HOOK(ABI_NVTX_CORE, ABI_NVTX_PUSH_EX, push_ex),
    HOOK(ABI_NVTX_CORE, ABI_NVTX_PUSH_A, push_narrow),
    HOOK(ABI_NVTX_CORE, ABI_NVTX_PUSH_W, push_wide),
    HOOK(ABI_NVTX_CORE, ABI_NVTX_POP, pop),
    HOOK(ABI_NVTX_CORE2, ABI_NVTX_DOMAIN_START, domain_start),
    HOOK(ABI_NVTX_CORE2, ABI_NVTX_DOMAIN_END, domain_end),
    HOOK(ABI_NVTX_CORE2, ABI_NVTX_DOMAIN_PUSH, domain_push),
    HOOK(ABI_NVTX_CORE2, ABI_NVTX_DOMAIN_POP, domain_pop),
    HOOK(ABI_NVTX_CORE2, ABI_NVTX_REGISTER_A, register_narrow),
    HOOK(ABI_NVTX_CORE2, ABI_NVTX_REGISTER_W, register_wide),
    HOOK(ABI_NVTX_CORE2, ABI_NVTX_DOMAIN_CREATE_A, keep_narrow),
    HOOK(ABI_NVTX_CORE2, ABI_NVTX_DOMAIN_CREATE_W, keep_wide),
};

bool nvtx_attach(nvtx_export_table_fn *get_export_table)
{
    const struct abi_nvtx_callbacks *callbacks = get_export_table(ABI_NVTX_CALLBACK_TABLE);
    if (!callbacks || callbacks->size < sizeof *callbacks)
        return false;
    for (size_t i = 0; i < sizeof hooks / sizeof hooks[0]; i++) {
        abi_nvtx_function **table = NULL;
        unsigned size = 0;
        if (callbacks->get_table(hooks[i].module, &table, &size) && hooks[i].id < size &&
            table[hooks[i].id])
            *table[hooks[i].id] = hooks[i].function;
    }
    return true;
}

bool nvtx_attach_extension(const struct abi_nvtx_extension *extension)
{
    if (!extension || extension->size < sizeof *extension || extension->module != ABI_NVTX_PAYLOADS)
        return true; /* its calls stay as they are untraced */
    if (!extension->segment_count || extension->segments->slot_count <= ABI_NVTX_END_PAYLOAD)
        return false;
    nvtx_payload_learn_types(extension->types);
    intptr_t *slots = extension->segments->slots;
    slots[ABI_NVTX_REGISTER_SCHEMA] = (intptr_t)register_schema;
    slots[ABI_NVTX_PUSH_PAYLOAD] = (intptr_t)push_payload;
    slots[ABI_NVTX_POP_PAYLOAD] = (intptr_t)pop_payload;
    slots[ABI_NVTX_START_PAYLOAD] = (intptr_t)start_payload;
    slots[ABI_NVTX_END_PAYLOAD] = (intptr_t)end_payload;
    return true;
}
