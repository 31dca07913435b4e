#include "buffers.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "collectors/guest/common.h"
#include "collectors/guest/doorbell.h"
#include "library.h"

/*
 * CUPTI withholds a buffer while any of its work is unfinished. A thread that records slowly gets
 * small buffers, which fill and come back soon, so a crash loses little; a fast one gets large
 * buffers, which cost less per record.
 */
enum {
    SMALL_SIZE = 16 << 10,
    SMALL_COUNT = 512,
    LARGE_SIZE = 256 << 10,
    LARGE_COUNT = 128,
    ARENA_SIZE = SMALL_SIZE * SMALL_COUNT + LARGE_SIZE * LARGE_COUNT,
    WAKE_AT_BYTES = 1 << 20,
};
#define FAST_REFILL (20 * MILLISECOND)

static struct {
    pthread_mutex_t lock;
    uint8_t *arena;
    struct buffer all[SMALL_COUNT + LARGE_COUNT];
    struct buffer *free[2]; /* small, large; stacks, so that few pages are ever touched */
    struct buffer *completed, **completed_end;
    size_t completed_bytes;
    struct buffer *calls; /* the one that buffers_add_call is filling */
    struct buffer_counts counts;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .completed_end = &pool.completed};

static void push_free(struct buffer *buffer)
{
    struct buffer **list = &pool.free[buffer->size == LARGE_SIZE];
    buffer->next = *list;
    *list = buffer;
}

/* Of the other size if there is none of that; NULL if there is neither. */
static struct buffer *pop_free(bool large, bool is_own)
{
    struct buffer **list = &pool.free[pool.free[large] ? large : !large], *buffer = *list;
    if (buffer) {
        *list = buffer->next;
        buffer->used = 0;
        buffer->is_own = is_own;
    }
    return buffer;
}

/* Returns whether enough are waiting to wake the writer. */
static bool push_completed(struct buffer *buffer)
{
    buffer->next = NULL;
    *pool.completed_end = buffer;
    pool.completed_end = &buffer->next;
    pool.completed_bytes += buffer->size;
    return pool.completed_bytes >= WAKE_AT_BYTES;
}

bool buffers_init(void)
{
    if (pool.arena)
        return true;
    void *arena =
        mmap(NULL, ARENA_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (arena == MAP_FAILED)
        return false;
    uint8_t *next = pool.arena = arena;
    for (size_t i = 0; i < SMALL_COUNT + LARGE_COUNT; i++) {
        pool.all[i] =
            (struct buffer){.data = next, .size = i < SMALL_COUNT ? SMALL_SIZE : LARGE_SIZE};
        next += pool.all[i].size;
        push_free(&pool.all[i]);
    }
    return true;
}

/* Before 12.9 CUPTI crashes when refused a buffer, so it gets one whose records are thrown away. */
enum { THROWAWAY_SIZE = 8 << 10, THROWAWAY_COUNT = 1024 };
static uint8_t *throwaways[THROWAWAY_COUNT];

static bool replace_throwaway(const uint8_t *old, uint8_t *new)
{
    for (size_t i = 0; i < THROWAWAY_COUNT; i++)
        if (throwaways[i] == old) {
            throwaways[i] = new;
            return true;
        }
    return false;
}

void buffers_request(uint8_t **data, size_t *size, size_t *max_records)
{
    static _Thread_local uint64_t last_request;
    static _Thread_local bool was_large;
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    bool large = now - last_request < FAST_REFILL * (was_large ? LARGE_SIZE / SMALL_SIZE : 1);
    last_request = now;
    was_large = large;

    uint64_t real_now = clock_ns(CLOCK_REALTIME);
    *data = NULL;
    *size = *max_records = 0;
    pthread_mutex_lock(&pool.lock);
    struct buffer *buffer = pop_free(large, false);
    if (buffer) {
        *data = buffer->data;
        *size = buffer->size;
        buffer->lent_at = real_now;
        pool.counts.lent++;
    } else if (cupti.version < ABI_VERSION_12_9 && (*data = calloc(1, THROWAWAY_SIZE))) {
        *size = THROWAWAY_SIZE;
        replace_throwaway(NULL, *data);
    }
    pthread_mutex_unlock(&pool.lock);
}

/*
 * A buffer that is neither the pool's nor a throwaway belongs to another tool, and is left alone.
 */
static void discard(uint8_t *data, size_t used)
{
    pthread_mutex_lock(&pool.lock);
    bool ours = replace_throwaway(data, NULL);
    pthread_mutex_unlock(&pool.lock);
    if (!ours)
        return;
    uint64_t count = 0;
    for (void *record = NULL; cupti.next_record(data, used, &record) == ABI_OK;)
        count++;
    free(data);
    pthread_mutex_lock(&pool.lock);
    pool.counts.discarded_records += count;
    pthread_mutex_unlock(&pool.lock);
}

void buffers_complete(void *context, uint32_t stream, uint8_t *data, size_t size, size_t used)
{
    (void)context, (void)stream, (void)size;
    if (!data)
        return;
    size_t offset = (uintptr_t)data - (uintptr_t)pool.arena;
    if (offset >= ARENA_SIZE) {
        discard(data, used);
        return;
    }
    size_t small_bytes = (size_t)SMALL_SIZE * SMALL_COUNT;
    struct buffer *buffer =
        &pool.all[offset < small_bytes ? offset / SMALL_SIZE
                                       : SMALL_COUNT + (offset - small_bytes) / LARGE_SIZE];
    buffer->used = used;
    pthread_mutex_lock(&pool.lock);
    buffer->lent_at = 0;
    pool.counts.returned++;
    bool piling_up = push_completed(buffer);
    pthread_mutex_unlock(&pool.lock);
    if (piling_up)
        doorbell_ring(&writer_bell);
}

void buffers_add_call(const struct abi_api *call)
{
    bool piling_up = false;
    pthread_mutex_lock(&pool.lock);
    if (pool.calls && pool.calls->used + sizeof *call > pool.calls->size) {
        piling_up = push_completed(pool.calls);
        pool.calls = NULL;
    }
    if (!pool.calls)
        pool.calls = pop_free(true, true);
    if (pool.calls) {
        memcpy(pool.calls->data + pool.calls->used, call, sizeof *call);
        pool.calls->used += sizeof *call;
    } else {
        pool.counts.discarded_records++;
    }
    pthread_mutex_unlock(&pool.lock);
    if (piling_up)
        doorbell_ring(&writer_bell);
}

struct buffer *buffers_take(void)
{
    pthread_mutex_lock(&pool.lock);
    if (pool.calls)
        push_completed(pool.calls);
    struct buffer *taken = pool.completed;
    pool.completed = pool.calls = NULL;
    pool.completed_end = &pool.completed;
    pool.completed_bytes = 0;
    pthread_mutex_unlock(&pool.lock);
    return taken;
}

void buffers_release(struct buffer *buffer)
{
    pthread_mutex_lock(&pool.lock);
    push_free(buffer);
    pthread_mutex_unlock(&pool.lock);
}

bool buffers_are_out(uint64_t from, uint64_t until)
{
    bool are_out = false;
    pthread_mutex_lock(&pool.lock);
    for (size_t i = 0; i < SMALL_COUNT + LARGE_COUNT; i++)
        are_out |= pool.all[i].lent_at > from && pool.all[i].lent_at <= until;
    pthread_mutex_unlock(&pool.lock);
    return are_out;
}

struct buffer_counts buffers_counts(void)
{
    pthread_mutex_lock(&pool.lock);
    struct buffer_counts counts = pool.counts;
    pthread_mutex_unlock(&pool.lock);
    return counts;
}
