/* The launching thread waits for input, or for another thread or process. */
#include "clues.h"

static void write_evidence(struct text *out, const struct brief *brief)
{
    holdup_add_evidence(
        out, brief,
        waits_for_loader(brief) ? "The GPU idles while the host waits for the next batch, for"
        : waits_for_answer(brief)
            ? "The GPU idles while the host waits for a command or a server's answer, for"
        : holdup_has_activity(brief, ACTIVITY_LOCK)
            ? "The GPU idles while the host waits for another thread or process, for"
            : "The GPU idles while the host reads or waits for input, for");
    if (!(brief->trial->ledger->plan->used[brief->trial->change] & EDIT_FEED) ||
        !brief->finding->recurring || !brief->trial->model->iterations->count)
        return;
    text_add(out, waits_for_loader(brief)
                      ? ". That sets the pace, so until it is fixed nothing else gains much"
                      : ". If that sets the pace, as a producer does, nothing else gains much "
                        "until it is fixed");
}

const struct fix feed_faster_fix = {
    .id = "feed-faster",
    .title = "Feed the GPU faster",
    HIDES_HOLDUP(INPUT),
    .edit = hide_holdup,
    .depth = DEPTH_WASTE,
    .recurs = recurs_if_spread,
    .write_evidence = write_evidence,
    .caveat = holdup_line_caveat,
};
