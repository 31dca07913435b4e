/* Another Python thread holds the interpreter's lock that the launching thread needs. */
#include "bottleneck.h"

static void write_evidence(struct text *out, const struct draft *draft)
{
    CLEANUP(names_deinit) struct names names = {0};
    CLEANUP(array_deinit) struct host_sites sites = {0};
    const struct trial *trial = draft->trial;
    struct share_filter filter = fix_costs_filter(trial->change, trial->scope->parts);
    filter.by_holder = true;
    host_sites_gather(&trial->fix_costs->profile, filter, 0, &names, &sites);
    text_add(out, "The GPU idles while the host waits for the GIL, for ");
    bottleneck_add_cost(out, draft);
    text_add(out, sites.all.count ? ". Another thread holds it here" : "");
}

const struct fix free_gil_fix = {
    .id = "free-gil",
    .title = "Free the GIL",
    HIDES_BOTTLENECK(GIL),
    .edit = hide_bottleneck,
    .depth = DEPTH_WASTE,
    .recurs = recurs_if_spread,
    .write_evidence = write_evidence,
};
