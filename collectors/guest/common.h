/* The few helpers that all parts of the collector share: clocks, hashing and the ids of strings. */
#ifndef GPUGAP_GUEST_COMMON_H
#define GPUGAP_GUEST_COMMON_H

#include <stdint.h>
#include <string.h>
#include <time.h>

#include "collectors/spool_format.h"

#define EXPORTED __attribute__((visibility("default")))

#define MILLISECOND UINT64_C(1000000)
#define SECOND (1000 * MILLISECOND)

static inline uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    hash ^= hash >> 32;
    hash *= UINT64_C(0xd6e8feb86659fd93);
    return hash ^ (hash >> 29);
}

/* Never 0, which the spool keeps for "none". */
static inline uint64_t hash_bytes(const void *data, size_t size)
{
    const unsigned char *bytes = data;
    uint64_t hash = hash_mix(1, size), word;
    for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = hash_mix(hash, word);
    }
    for (word = 0; size > 0; size--)
        word = word << 8 | bytes[size - 1];
    return hash_mix(hash, word) | 1;
}

/* What goes before that text in a spool. Its size takes in the text and the zeros after it. */
static inline struct spool_string string_head(const char *text, size_t length)
{
    uint32_t size = (uint32_t)(sizeof(struct spool_string) + (length + 8) / 8 * 8);
    return (struct spool_string){{size, SPOOL_STRING}, hash_bytes(text, length)};
}

#endif
