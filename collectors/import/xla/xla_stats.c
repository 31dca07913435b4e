/* An event's stats, as XLA's cupti_collector.cc writes them. */
#include "collectors/import/cupti_codes.h"
#include "xla_profile.h"

enum xla_stat xla_stat_named(const char *name, size_t length)
{
    static const char *const names[] = {[XLA_STAT_CORRELATION] = "correlation_id",
                                        [XLA_STAT_STEP] = "step_num",
                                        [XLA_STAT_KERNEL] = "kernel_details",
                                        [XLA_STAT_COPY] = "memcpy_details",
                                        [XLA_STAT_MEMSET] = "Memset_details"};
    for (enum xla_stat stat = XLA_STAT_OTHER + 1; stat < COUNT_OF(names); stat++)
        if (strlen(names[stat]) == length && memcmp(names[stat], name, length) == 0)
            return stat;
    return XLA_STAT_OTHER;
}

/* Details are like "kind_src:pinned kind_dst:device size:1048576 dest:0 async:1". */
static const char *detail(const char *details, const char *key)
{
    const char *found = strstr(details, key);
    return found ? found + strlen(key) : "";
}

/* "512,2,1". */
static int64_t product_of(const char *grid)
{
    char *rest;
    int64_t blocks = strtoll(grid, &rest, 10);
    while (*rest == ',')
        blocks *= strtoll(rest + 1, &rest, 10);
    return blocks;
}

void xla_event_note(struct xla_event *event, enum xla_stat stat, const char *text, int64_t number)
{
    switch (stat) {
    case XLA_STAT_CORRELATION:
        event->correlation = (uint32_t)(text[0] ? strtoll(text, NULL, 10) : number);
        break;
    case XLA_STAT_STEP:
        /* GPU work inherits the stats of the annotations around its launch. */
        if (event->kind == XLA_PLAIN) {
            event->kind = XLA_STEP;
            event->amount = text[0] ? strtoll(text, NULL, 10) : number;
        }
        break;
    case XLA_STAT_KERNEL:
        event->kind = XLA_KERNEL;
        event->amount = product_of(detail(text, "grid:"));
        event->block =
            block_shape_of(product_of(detail(text, "block:")), product_of(detail(text, "regs:")),
                           product_of(detail(text, "static_shared:")) +
                               product_of(detail(text, "dynamic_shared:")));
        break;
    case XLA_STAT_COPY:
    case XLA_STAT_MEMSET:
        event->kind = stat == XLA_STAT_COPY ? XLA_COPY : XLA_MEMSET;
        event->amount =
            strtoll(detail(text, strstr(text, "size:") ? "size:" : "num_bytes:"), NULL, 10);
        event->source = memory_by_name(detail(text, "kind_src:"));
        event->destination =
            memory_by_name(detail(text, stat == XLA_STAT_COPY ? "kind_dst:" : "kind:"));
        event->is_synchronous = detail(text, "async:")[0] == '0';
        break;
    default:
        break;
    }
}
