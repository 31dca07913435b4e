#include "nccl.h"

#include <stdatomic.h>

#include "collectors/guest/common.h"

/* Room for sends and receives to some thousands of peers. Later calls go unnumbered. */
enum { SLOTS = 1 << 14, MOST_PROBES = 32 };

/* A process that is in a communicator twice, for two GPUs, cannot tell whose call it sees. */
#define SEVERAL_PLACES UINT64_MAX

/* It only grows. A communicator's value is its size and this process's rank; a call's is a count.
 */
static struct slot {
    _Atomic uint64_t key, value;
} slots[SLOTS];

static _Atomic uint64_t *value_of(uint64_t key)
{
    key |= 1;
    for (size_t probe = 0; probe < MOST_PROBES; probe++) {
        struct slot *slot = &slots[((key >> 32) + probe) % SLOTS];
        uint64_t found = slot->key;
        if (!found && atomic_compare_exchange_strong(&slot->key, &found, key))
            found = key;
        if (found == key)
            return &slot->value;
    }
    return NULL;
}

bool nccl_is_domain(uint64_t domain)
{
    return domain == hash_bytes(NCCL_DOMAIN, strlen(NCCL_DOMAIN));
}

static void join(_Atomic uint64_t *known, int64_t size, int64_t rank)
{
    uint64_t place = (uint64_t)size << 32 | (uint32_t)rank, found = 0;
    if (!atomic_compare_exchange_strong(known, &found, place) && found != place)
        *known = SEVERAL_PLACES;
}

bool nccl_note_call(const struct nccl_payload *payload, uint64_t function,
                    struct spool_exchange *exchange)
{
    const int64_t *fields = payload->fields;
    uint64_t communicator =
                 fields[NCCL_COMMUNICATOR] == -1 ? 0 : (uint64_t)fields[NCCL_COMMUNICATOR],
             key = hash_mix(1, communicator);
    _Atomic uint64_t *known = communicator ? value_of(key) : NULL;
    if (known && fields[NCCL_SIZE] > 0 && fields[NCCL_RANK] >= 0)
        join(known, fields[NCCL_SIZE], fields[NCCL_RANK]);
    if (fields[NCCL_BYTES] < 0)
        return false;
    *exchange = (struct spool_exchange){
        SPOOL_HEAD(exchange, SPOOL_EXCHANGE), .communicator = communicator,
        .bytes = (uint64_t)fields[NCCL_BYTES], .peer = (int32_t)fields[NCCL_PEER], .rank = -1};
    uint64_t place = known ? *known : 0;
    if (place && place != SEVERAL_PLACES) {
        exchange->size = (int32_t)(place >> 32);
        exchange->rank = (int32_t)(uint32_t)place;
        _Atomic uint64_t *count =
            value_of(hash_mix(hash_mix(key, function), (uint64_t)fields[NCCL_PEER]));
        exchange->number = count ? ++*count : 0;
    }
    return true;
}
