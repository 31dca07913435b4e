/* The host waits for the GPU, and the queue runs empty: in a sync, a read-back, or by polling. */
#include "fix.h"

static unsigned edit(const struct sighting *sighting)
{
    const struct operation *work = sighting->operation;
    enum call_class class = sighting->visit.kind.class;
    if (class == CALL_POLL || call_is_sync(class))
        return class != CALL_POLL || (sighting->facts & FACT_SPINS) ? EDIT_DROP_WAIT : 0;
    /* A large copy's cost is its bytes, which other fixes are about. */
    if (!work || (class == CALL_COPY && work->amount > SMALL_COPY_BYTES) ||
        launch_wait_of(sighting->model->trace, sighting->visit.call, work) == WAITS_FOR_NOTHING)
        return 0;
    if (sighting->type->direction == COPY_TO_DEVICE)
        proposal_count(sighting->proposal, sighting->visit.index);
    return EDIT_DROP_WAIT | EDIT_START_PROMPTLY;
}

static void write_evidence(struct text *out, const struct brief *brief)
{
    brief_add_calls(out, brief);
    text_add(out, "; the queue runs empty, and the GPU then idles for ");
    brief_add_idle(out, brief, "");
}

static const char *advice(const struct brief *brief)
{
    static const char *const scalars[] = {"aten::item", "aten::is_nonzero", "_local_scalar_dense",
                                          NULL};
    static const char *const shapes[] = {"aten::nonzero", "aten::index", "aten::masked_select",
                                         "unique", NULL};
    if (brief_names_api(brief, "Query"))
        return "Polling until the GPU is done is a wait too. Queue the next work before the loop, "
               "and poll an event that was recorded before that work.";
    if (contains_any(brief->via, scalars))
        return ".item(), or a tensor in an if or a print, waits for the GPU. Keep the value as a "
               "tensor, and read it every N steps.";
    if (contains_any(brief->via, shapes))
        return "A boolean mask, nonzero() or unique() waits to learn its result's size. Use "
               "torch.where, or a fixed size.";
    if (strstr(brief->via, "aten::to") || strstr(brief->via, "aten::copy_"))
        return "A copy between host and GPU waits for the queue. Pass non_blocking=True with "
               "pinned memory, or make the tensor on the GPU.";
    if (brief->thrust)
        return "Thrust waits after each algorithm. Use thrust::cuda::par_nosync, or CUB where the "
               "result can stay on the device.";
    if (brief->pytorch)
        return "Remove torch.cuda.synchronize(), .item() and .cpu() from the loop, or do them "
               "every N steps.";
    if (brief_names_api(brief, "Memset"))
        return "A memset of pinned or managed memory waits for the GPU. Use cudaMemsetAsync.";
    if (brief_names_api(brief, "Memcpy") && brief->trial->repeats * 2 > brief->trial->count)
        return "A synchronous upload of any size waits for its stream. Use cudaMemcpyAsync, and "
               "leave a pinned source alone until the copy is done; or pass it as a kernel "
               "argument.";
    if (brief_names_api(brief, "Memcpy"))
        return "Copy with cudaMemcpyAsync into pinned memory and read it a step later, or keep the "
               "value on the device.";
    return "Drop the wait, or move it after the next launches; order streams with "
           "cudaStreamWaitEvent.";
}

static const char *caveat(const struct brief *brief)
{
    (void)brief;
    return "The saving holds only if the host can do without the result at that point.";
}

const struct fix remove_sync_fix = {
    .id = "remove-sync",
    .title = "Remove a sync",
    .sees = SYNC_CLASSES | CLASS(CALL_POLL) | CLASS(CALL_COPY) | CLASS(CALL_LAUNCH),
    .edit = edit,
    .concerns = ABOUT_DRAINS,
    .depth = DEPTH_WAIT,
    .helps_once = true,
    .recurs = recurs_if_spread,
    .is_promising = promising_if_charged,
    .write_evidence = write_evidence,
    .advice = advice,
    .caveat = caveat,
};
