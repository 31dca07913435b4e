#include "side.h"

/* Every kind of row starts with its device. `member` is where a side keeps that kind. */
static void deal_rows(struct sides *sides, const struct array *rows, size_t size, size_t member)
{
    for (size_t i = 0; i < rows->count; i++) {
        const int64_t *device = (const int64_t *)((const char *)rows->items + i * size);
        if (*device < 0)
            continue;
        struct array *own = (struct array *)((char *)&sides->all.items[*device] + member);
        *(const void **)array_push(own, sizeof device) = device;
    }
}

#define DEAL(list, member) \
    deal_rows(sides, &result->list.raw, sizeof *result->list.items, offsetof(struct side, member))

void sides_init(struct sides *sides, const struct result *result)
{
    *sides = (struct sides){0};
    ARRAY_EACH (device, &result->devices)
        *ARRAY_PUSH(&sides->all) = (struct side){result, device};
    DEAL(sites, sites);
    DEAL(more_sites, sites);
    DEAL(graph_sites, graph_sites);
    DEAL(wait_sites, wait_sites);
    DEAL(calls, calls);
    DEAL(work, work);
    DEAL(host_sites, host_sites);
}

void sides_deinit(struct sides *sides)
{
    ARRAY_EACH (side, &sides->all) {
        array_deinit(&side->sites);
        array_deinit(&side->graph_sites);
        array_deinit(&side->wait_sites);
        array_deinit(&side->calls);
        array_deinit(&side->work);
        array_deinit(&side->host_sites);
    }
    array_deinit(&sides->all);
}

static bool has_ranks(const struct sides *sides)
{
    return sides->all.count && sides->all.items[0].device->rank >= 0;
}

const struct side **sides_pair(const struct sides *now, const struct sides *before)
{
    const struct side **partners = allocate(now->all.count, sizeof *partners);
    bool by_rank = has_ranks(now) && has_ranks(before);
    size_t next = 0;
    for (size_t i = 0; i < now->all.count; i++) {
        int64_t rank = now->all.items[i].device->rank;
        while (by_rank && next < before->all.count && before->all.items[next].device->rank < rank)
            next++;
        if (next < before->all.count && (!by_rank || before->all.items[next].device->rank == rank))
            partners[i] = &before->all.items[next++];
    }
    return partners;
}
