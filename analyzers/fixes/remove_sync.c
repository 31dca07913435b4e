/* The host waits for the GPU, and the queue runs empty: in a sync, a read-back, or by polling. */
#include "fix.h"

static unsigned edit(const struct sighting *sighting)
{
    const struct operation *copy = sighting->operation;
    bool waits = true;
    if (sighting->visit.kind.class == CALL_POLL)
        waits = sighting->facts & FACT_SPINS;
    /* A large copy's cost is its bytes, which other fixes are about. */
    else if (sighting->visit.kind.class == CALL_COPY)
        waits = copy && copy->amount <= SMALL_COPY_BYTES &&
                copy_blocks(sighting->model->trace, sighting->visit.call, copy);
    return waits ? EDIT_DROP_WAIT | EDIT_START_PROMPTLY : 0;
}

static int64_t ceiling(const struct trial *trial)
{
    return trial->cost.total ? ceiling_of_idle(trial) : 0;
}

static void write_evidence(struct text *out, const struct brief *brief)
{
    brief_add_calls(out, brief);
    text_format(out, "; the queue runs empty, and the GPU then idles for %s in all",
                format_time(brief->trial->cost.total).text);
}

static const char *advice(const struct brief *brief)
{
    static const char *const scalars[] = {"aten::item", "aten::is_nonzero", "_local_scalar_dense",
                                          NULL};
    static const char *const shapes[] = {"aten::nonzero", "aten::index", "aten::masked_select",
                                         "unique", NULL};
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
    .sees = SYNC_CLASSES | CLASS(CALL_POLL) | CLASS(CALL_COPY),
    .edit = edit,
    .concerns = ABOUT_DRAINS,
    .depth = DEPTH_WAIT,
    .helps_once = true,
    .recurs = recurs_if_spread,
    .ceiling = ceiling,
    .write_evidence = write_evidence,
    .advice = advice,
    .caveat = caveat,
};
