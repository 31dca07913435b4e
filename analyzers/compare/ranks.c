#include "ranks.h"

#include "src/base/units.h"

/* In millionths of the window. Ranks that do the same work differ by less. */
enum { LEAST_LEAD = 30000 };

/* Windows differ by when each rank's recording began, so shares are compared and not times. */
static double outside_share(const struct device_result *device)
{
    return 1 - share_of(device->comm_only_ns, device->window_ns);
}

void ranks_find_straggler(struct result *result)
{
    result->straggler = (struct straggler){-1, ""};
    size_t count = 0;
    OWNED int64_t *waits = allocate(result->devices.count, sizeof *waits); /* in millionths */
    const struct device_result *slowest = NULL;
    ARRAY_EACH (device, &result->devices) {
        if (device->comm_only_ns == 0 && device->rank < 0)
            continue;
        waits[count++] = (int64_t)(1e6 * (1 - outside_share(device)));
        if (!slowest || outside_share(device) > outside_share(slowest))
            slowest = device;
    }
    if (count < 2)
        return;
    /* The upper median, so that of two ranks the other one is the measure. */
    int64_t typical = select_percentile(waits, count, 51),
            own = (int64_t)(1e6 * (1 - outside_share(slowest)));
    if (typical - own < LEAST_LEAD)
        return;
    result->straggler.device = slowest - result->devices.items;
    result->straggler.reason = names_format(
        &result->names,
        "it spends %s of its window in communication alone, against %s for the typical rank, so "
        "the others probably wait for it; it is idle %s, mostly in %s",
        format_share(own, 1000000).text, format_share(typical, 1000000).text,
        format_share(slowest->idle_ns, slowest->window_ns).text,
        cause_names[largest_cause(slowest->causes)]);
}
