/* The launching thread waits for input, or for another thread or process. */
#include "bottleneck.h"
#include "workers.h"

static void write_evidence(struct text *out, const struct draft *draft)
{
    if (has_workers(draft) || workers_restart(draft)) {
        workers_add_evidence(out, draft);
        return;
    }
    bottleneck_add_evidence(
        out, draft,
        waits_for_loader(draft) ? "The GPU idles while the host waits for the next batch, for"
        : waits_for_answer(draft)
            ? "The GPU idles while the host waits for a command or a server's answer, for"
        : bottleneck_has_activity(draft, ACTIVITY_LOCK)
            ? "The GPU idles while the host waits for another thread or process, for"
            : "The GPU idles while the host reads or waits for input, for");
    if (!(draft->trial->fix_costs->plan->used[draft->trial->change] & EDIT_FEED) ||
        !draft->finding->recurring || !draft->trial->model->iterations->count)
        return;
    text_add(out, waits_for_loader(draft)
                      ? ". That sets the pace, so until it is fixed nothing else gains much"
                      : ". If that sets the pace, as a producer does, nothing else gains much "
                        "until it is fixed");
}

/* Only a loader, a worker or a connection that the program made rules a server out. */
static const char *caveat(const struct draft *draft)
{
    bool fetches = draft->trial->model->timeline->host->crews->signs & SIGN_FETCHES;
    bool waits = bottleneck_has_activity(draft, ACTIVITY_LOCK) ||
                 bottleneck_has_activity(draft, ACTIVITY_PEER_READ);
    if (!waits || fetches || !draft->finding->recurring || has_workers(draft) ||
        waits_for_loader(draft) || waits_for_answer(draft) || workers_restart(draft) ||
        bottleneck_is_under(draft, "system", "pthread_mutex_lock"))
        return NULL;
    return "The trace cannot tell this from a server that awaits requests. If it is one, leave "
           "those gaps out with --ignore-gaps-over.";
}

const struct fix feed_faster_fix = {
    .id = "feed-faster",
    .title = "Feed the GPU faster",
    HIDES_BOTTLENECK(INPUT),
    .edit = hide_bottleneck,
    .depth = DEPTH_WASTE,
    .recurs = recurs_if_spread,
    .write_evidence = write_evidence,
    .part_gained = workers_saving,
    .caveat = caveat,
};
