#include "counting.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collectors/call_counts.h"
#include "collectors/guest/common.h"
#include "collectors/guest/settings.h"
#include "library.h"
#include "src/trace/call_table.h"

static struct call_counts *counts;
static uint64_t strides[COUNTED_CALLS];
static uint8_t count_of[2 * ABI_MAX_CALLBACK_ID]; /* by 2 * id + is_driver; + 1 */

static void on_callback(void *user, uint32_t domain, uint32_t id, const void *data)
{
    (void)user;
    /* A driver call that a runtime call makes has the same id, and no record in a trace. */
    static _Thread_local uint32_t runtime_call;
    const struct abi_api_callback *call = data;
    bool is_driver = domain == ABI_DOMAIN_DRIVER;
    if (call->site == ABI_API_ENTER) {
        runtime_call = is_driver ? runtime_call : call->correlation;
        return;
    }
    size_t which = id < ABI_MAX_CALLBACK_ID ? count_of[2 * id + is_driver] : 0;
    if (!which-- || (is_driver && runtime_call && call->correlation == runtime_call))
        return;
    struct call_count *count = &counts->of[which];
    uint64_t number = atomic_fetch_add_explicit(&count->total, 1, memory_order_relaxed) + 1;
    if (number % strides[which] == 0 && number / strides[which] <= COUNT_SLOTS)
        count->times[number / strides[which] - 1] = clock_ns(CLOCK_MONOTONIC);
}

/* Its room is taken first, since a write to a mapping that the disk cannot hold is fatal. */
static struct call_counts *map_counts(void)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/countsXXXXXX", settings.folder);
    int file = mkostemp(path, O_CLOEXEC);
    if (file < 0)
        return NULL;
    void *mapped = posix_fallocate(file, 0, sizeof *counts) == 0
                       ? mmap(NULL, sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                       : MAP_FAILED;
    close(file);
    return mapped == MAP_FAILED ? NULL : memset(mapped, 0, sizeof *counts);
}

static void watch(void *subscriber, const char *wanted, size_t which)
{
    bool is_drivers = strncmp(wanted, "cuda", strlen("cuda")) != 0;
    enum call_class class = call_classify(wanted).class;
    for (uint32_t api = 2; api < sizeof count_of; api++) {
        enum abi_domain domain = api % 2 ? ABI_DOMAIN_DRIVER : ABI_DOMAIN_RUNTIME;
        const char *name = library_call_name(domain, api / 2);
        if (!name)
            continue;
        bool is_it = call_stem_is(name, call_name_length(name), wanted);
        if (is_it)
            count_of[api] = (uint8_t)(which + 1);
        if (is_it ||
            (is_drivers && domain == ABI_DOMAIN_RUNTIME && call_classify(name).class == class))
            cupti.enable_callback(1, subscriber, domain, api / 2);
    }
}

void counting_start(const char *calls)
{
    void *subscriber;
    if (!library_load() || !(counts = map_counts()) ||
        cupti.subscribe(&subscriber, on_callback, NULL) != ABI_OK)
        return;
    counts->rank = settings.rank;
    for (size_t which = 0; which < COUNTED_CALLS && *calls; which++) {
        char name[128], *rest;
        int length = (int)strcspn(calls, " ");
        snprintf(name, sizeof name, "%.*s", length, calls);
        if (!(strides[which] = strtoull(calls + length, &rest, 10)))
            return;
        watch(subscriber, name, which);
        calls = rest + (*rest == ' ');
    }
}
