#include "calls.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "buffers.h"
#include "collectors/guest/common.h"

/* The call that this thread is in, if it has a start. */
static _Thread_local struct abi_api current;

static uint32_t kind_of(uint32_t api)
{
    return api % 2 ? ABI_DRIVER : ABI_RUNTIME;
}

void calls_enter(uint32_t api, uint32_t correlation)
{
    if (!current.thread)
        current.thread = (uint32_t)syscall(SYS_gettid);
    current.kind = kind_of(api);
    current.id = api / 2;
    current.correlation = correlation;
    current.start = clock_ns(CLOCK_REALTIME);
}

void calls_return(uint32_t api, uint32_t correlation, uint32_t status)
{
    if (!current.start || current.correlation != correlation || current.kind != kind_of(api) ||
        current.id != api / 2)
        return;
    current.end = clock_ns(CLOCK_REALTIME);
    current.status = status;
    buffers_add_call(&current);
    current.start = 0;
}
