/* The launching thread waits for input, or for another thread or process. */
#include "holdup.h"

static bool waits_for_loader(const struct brief *brief)
{
    return holdup_is_under(brief, "torch", "_try_get_data") ||
           holdup_is_under(brief, "torch",
                           "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__");
}

static void write_evidence(struct text *out, const struct brief *brief)
{
    holdup_add_evidence(
        out, brief,
        waits_for_loader(brief) ? "The GPU idles while the host waits for the next batch, for"
        : holdup_has_purpose(brief, PURPOSE_REQUEST)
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

static const char *advice(const struct brief *brief)
{
    if (!brief->finding->recurring)
        return "It happens once, so it matters only in short runs. Start it earlier, or leave it "
               "out with --steady or --range.";
    if (waits_for_loader(brief))
        return "The DataLoader's workers do not keep up. Raise num_workers as far as there are "
               "CPUs, keep them with persistent_workers=True, or make each sample cheaper.";
    if (holdup_loader_advice(brief))
        return holdup_loader_advice(brief);
    if (holdup_has_purpose(brief, PURPOSE_REQUEST))
        return "Do that less often, or on another thread while the loop goes on. If the step needs "
               "the answer, ask for it a step ahead.";
    if (holdup_is_under(brief, "python", "_run_once"))
        return "The event loop has nothing to run, and the trace does not show which await holds "
               "it. Start the next step's input with asyncio.create_task before this step's work.";
    if (holdup_is_under(brief, "system", "pthread_mutex_lock"))
        return "Another thread holds that mutex. Hold it for less time there, and never across a "
               "sleep, a write or a wait; or take it less often here.";
    if (holdup_has_activity(brief, ACTIVITY_LOCK) && !holdup_is_placed(brief))
        return "The trace does not show what it waits for. If that is compiling or loading, do it "
               "before the loop; if it is a producer, speed that up or add more.";
    if (holdup_has_activity(brief, ACTIVITY_LOCK))
        return "Speed up what it waits for: add producers, give each less to do, or start its work "
               "a step ahead. If it is a lock, hold that for less time.";
    if (holdup_has_activity(brief, ACTIVITY_PEER_READ))
        return "If that is a pipe or a socket, speed up the sender or add more of them. If it is a "
               "file, read ahead on another thread.";
    return "Read ahead on another thread while the GPU works, or keep the data in memory or on a "
           "faster disk.";
}

const struct fix feed_faster_fix = {
    .id = "feed-faster",
    .title = "Feed the loop faster",
    HIDES_HOLDUP(INPUT),
    .edit = hide_holdup,
    .depth = DEPTH_WASTE,
    .recurs = recurs_if_spread,
    .write_evidence = write_evidence,
    .advice = advice,
    .caveat = holdup_line_caveat,
};
