/*
 * Injected by switching.py: a bare CUPTI client that switches the collector's kinds on and off
 * every 40 ms, through the collector's interlock if SWITCHING_INTERLOCK is set. It starts once the
 * file that SWITCHING_LOG names exists, and adds a byte to it for each time on and off.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "collectors/cupti/interlock.h"
#include "collectors/cupti/library.h"
#include "src/trace/call_table.h"

int InitializeInjection(void);

enum { REST_US = 40000, BUFFER_SIZE = 1 << 20 };

static const enum abi_kind kinds[] = {ABI_CONCURRENT_KERNEL, ABI_MEMCPY,   ABI_MEMSET, ABI_MEMCPY2,
                                      ABI_MEM_DECOMPRESS,    ABI_OVERHEAD, ABI_MEMORY2};

static atomic_bool has_lent; /* a flush can hang before that */

static void on_call(void *user, uint32_t domain, uint32_t id, const void *data)
{
    (void)user, (void)domain, (void)id;
    if (((const struct abi_api_callback *)data)->site == ABI_API_ENTER)
        interlock_enter_call();
    else
        interlock_leave_call();
}

static void lend(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = calloc(1, BUFFER_SIZE);
    *size = BUFFER_SIZE;
    *most_records = 0;
    has_lent = true;
}

static void take_back(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
    (void)context, (void)stream, (void)size, (void)used;
    free(buffer);
}

static void hook_calls(void *subscriber, enum abi_domain domain)
{
    for (uint32_t id = 1; id < ABI_MAX_CALLBACK_ID; id++) {
        const char *name = library_call_name(domain, id);
        enum call_class class = name ? call_classify(name).class : CALL_OTHER;
        if (class == CALL_LAUNCH || class == CALL_COPY || class == CALL_ALLOCATE)
            cupti.enable_callback(1, subscriber, domain, id);
    }
}

static void switch_kinds(int (*change)(uint32_t kind), bool is_interlocked)
{
    usleep(REST_US);
    if (is_interlocked)
        interlock_begin_switch();
    for (size_t i = 0; i < sizeof kinds / sizeof kinds[0]; i++)
        change(kinds[i]);
    if (is_interlocked)
        interlock_end_switch();
}

static void *switch_for_ever(void *path)
{
    bool is_interlocked = getenv("SWITCHING_INTERLOCK");
    int log;
    while ((log = open(path, O_WRONLY | O_CLOEXEC)) < 0)
        usleep(REST_US);
    do {
        switch_kinds(cupti.enable, is_interlocked);
        switch_kinds(cupti.disable, is_interlocked);
        if (has_lent)
            cupti.flush(0);
    } while (write(log, ".", 1) == 1);
    abort();
}

int InitializeInjection(void)
{
    void *subscriber;
    char *path = getenv("SWITCHING_LOG");
    if (!path || !library_load() || cupti.subscribe(&subscriber, on_call, NULL) != ABI_OK ||
        cupti.register_buffers(lend, take_back) != ABI_OK)
        abort();
    hook_calls(subscriber, ABI_DOMAIN_RUNTIME);
    hook_calls(subscriber, ABI_DOMAIN_DRIVER);
    return pthread_create(&(pthread_t){0}, NULL, switch_for_ever, path) == 0;
}
