/*
 * The least that any CUPTI tracer costs: an injection library that traces GPU work alone, and
 * throws the records away. It takes the libcupti that the collector would.
 */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "collectors/cupti/library.h"

enum { BUFFER_SIZE = 1 << 20 };

/* The line tells the benchmark that work was traced: a floor that was not would look free. */
static void request(uint8_t **buffer, size_t *size, size_t *max_records)
{
    static atomic_flag has_told = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&has_told))
        fputs("the floor is tracing\n", stderr);
    *buffer = malloc(BUFFER_SIZE);
    *size = *buffer ? BUFFER_SIZE : 0;
    *max_records = 0;
}

static void complete(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
    (void)context, (void)stream, (void)size, (void)used;
    free(buffer);
}

int InitializeInjection(void);

int InitializeInjection(void)
{
    return library_load() && cupti.register_buffers(request, complete) == ABI_OK &&
           cupti.enable(ABI_CONCURRENT_KERNEL) == ABI_OK && cupti.enable(ABI_MEMCPY) == ABI_OK &&
           cupti.enable(ABI_MEMSET) == ABI_OK;
}
