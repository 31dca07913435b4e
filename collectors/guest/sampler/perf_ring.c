#include "perf_ring.h"

#include <string.h>
#include <sys/mman.h>

/* Seven samples. The kernel drops those that a late sampler has left no room for. */
enum { RING_BYTES = 8 * PERF_STACK_BYTES };

struct perf_sample {
    struct perf_event_header header;
    uint64_t time, abi, bp, sp, pc, size;
    uint64_t words[PERF_STACK_BYTES / 8];
    uint64_t copied;
};

static size_t mapped_bytes(void)
{
    return (size_t)getpagesize() + RING_BYTES;
}

bool perf_ring_open(struct perf_ring *ring, uint32_t tid, uint64_t period, enum perf_clock clock)
{
    int event = perf_sampling_open((pid_t)tid, period, clock);
    if (event < 0)
        return false;
    /* Not through libc, for the reason in proc_file.c. */
    void *mapping = (void *)syscall(SYS_mmap, NULL, mapped_bytes(), PROT_READ | PROT_WRITE,
                                    MAP_SHARED, event, 0L);
    syscall(SYS_close, event);
    ring->page = mapping == MAP_FAILED ? NULL : mapping;
    return ring->page != NULL;
}

void perf_ring_close(struct perf_ring *ring)
{
    if (ring->page)
        syscall(SYS_munmap, ring->page, mapped_bytes());
    ring->page = NULL;
}

static void copy_out(const struct perf_ring *ring, void *into, size_t size)
{
    const char *data = (const char *)ring->page + getpagesize();
    size_t at = ring->page->data_tail % RING_BYTES;
    size_t first = size < RING_BYTES - at ? size : RING_BYTES - at;
    memcpy(mempcpy(into, data + at, first), data, size - first);
}

bool perf_ring_next(struct perf_ring *ring, uint64_t *time, struct stack_top *top)
{
    static struct perf_sample sample;
    struct perf_event_mmap_page *page = ring->page;
    while (page && page->data_tail < __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE)) {
        copy_out(ring, &sample.header, sizeof sample.header);
        if (sample.header.size < sizeof sample.header)
            return false;
        bool is_whole =
            sample.header.type == PERF_RECORD_SAMPLE && sample.header.size == sizeof sample;
        if (is_whole)
            copy_out(ring, &sample, sizeof sample);
        __atomic_store_n(&page->data_tail, page->data_tail + sample.header.size, __ATOMIC_RELEASE);
        if (is_whole && sample.copied <= sizeof sample.words) {
            *time = sample.time;
            *top = (struct stack_top){sample.pc, sample.sp, sample.bp, sample.words,
                                      sample.copied / 8};
            return true;
        }
    }
    return false;
}
