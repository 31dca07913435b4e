/* Another Python thread holds the interpreter's lock that the launching thread needs. */
#include "holdup.h"

static void write_evidence(struct text *out, const struct brief *brief)
{
    CLEANUP(names_deinit) struct names names = {0};
    CLEANUP(array_deinit) struct host_sites sites = {0};
    const struct trial *trial = brief->trial;
    struct share_filter filter = ledger_filter(trial->change, trial->scope->parts);
    filter.by_holder = true;
    host_sites_gather(&trial->ledger->profile, filter, 0, &names, &sites);
    text_add(out, "The GPU idles while the host waits for the GIL, for ");
    holdup_add_time(out, brief, trial->cost.total);
    text_add(out, sites.all.count ? ". Another thread holds it here" : "");
}

const struct fix free_gil_fix = {
    .id = "free-gil",
    .title = "Free the GIL",
    HIDES_HOLDUP(GIL),
    .edit = hide_holdup,
    .depth = DEPTH_WASTE,
    .recurs = recurs_if_spread,
    .write_evidence = write_evidence,
};
