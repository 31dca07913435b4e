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
        : holdup_has_activity(brief, ACTIVITY_LOCK)
            ? "The GPU idles while the host waits for another thread or process, for"
            : "The GPU idles while the host reads or waits for input, for");
    if (brief->trial->model->paced_by && brief->finding->recurring &&
        brief->trial->model->iterations->count)
        text_add(out, ". That sets the pace, so until it is fixed nothing else gains much");
}

static const char *advice(const struct brief *brief)
{
    if (!brief->finding->recurring)
        return "It happens once, so it matters only in short runs. Start it earlier, or leave it "
               "out with --steady or --range.";
    if (waits_for_loader(brief))
        return "The DataLoader's workers do not keep up. Raise num_workers as far as there are "
               "CPUs, keep them with persistent_workers=True, or make each sample cheaper.";
    if (holdup_has_activity(brief, ACTIVITY_LOCK) && !holdup_is_placed(brief))
        return "The trace does not show what it waits for. If that is compiling or loading, do it "
               "before the loop; if it is a producer, speed that up or add more.";
    if (holdup_has_activity(brief, ACTIVITY_LOCK))
        return "Speed up what it waits for: add producers, or give each less to do. If it is a "
               "mutex, hold that for less time.";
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
};
