/* Memory is allocated and freed over and over. */
#include "fix.h"

struct state {
    bool freed_last;
};

static unsigned edit(const struct sighting *sighting)
{
    struct state *state = sighting->state;
    enum call_class class = sighting->visit.kind.class;
    if (call_is_sync(class))
        return sighting->facts & FACT_RELEASES ? EDIT_KEEP_POOL : 0;
    if (class == CALL_ALLOCATE && state->freed_last)
        proposal_count(sighting->proposal, sighting->visit.index);
    state->freed_last = class == CALL_FREE;
    return EDIT_DROP_CALL;
}

/* Allocations follow frees; or the loop allocates, and frees nothing. */
static bool recurs(const struct trial *trial)
{
    return trial->repeats >= 2 || (trial->scope->is_loop && trial_is_spread(trial) &&
                                   trial_loop_calls(trial, CALL_ALLOCATE));
}

static void write_evidence(struct text *out, const struct brief *brief)
{
    brief_add_calls(out, brief);
    text_add(out, " while the GPU waits");
}

static bool frees_to_pool(const struct trial *trial)
{
    ARRAY_EACH (charge, &trial->charges.all) {
        struct call_kind kind = trial->model->trace->apis.items[charge->key.api].kind;
        if (kind.class == CALL_FREE && (kind.flags & CALL_ASYNC))
            return true;
    }
    return false;
}

static const char *advice(const struct brief *brief)
{
    if (brief->flags & CALL_PINNED)
        return brief->pytorch ? "The pinning is the cost: pin one staging tensor once, and copy "
                                "each batch into it."
                              : "The pinning is the cost: allocate or register one staging "
                                "buffer once, and reuse it.";
    if (frees_to_pool(brief->trial))
        return brief->trial->model->timeline->host->facts.pool_releases
                   ? "With a release threshold of 0, the default, a pool hands its memory back at "
                     "every sync. Raise cudaMemPoolAttrReleaseThreshold with "
                     "cudaMemPoolSetAttribute."
                   : "Even a pool's calls add up here: allocate once, before the loop.";
    if (brief_site_mentions(brief, "empty_cache"))
        return "Take torch.cuda.empty_cache() out of the loop: it makes PyTorch allocate "
               "everything again.";
    if (brief->thrust && brief_site_mentions(brief, "device_vector"))
        return "Create the device_vector once, outside the loop; give Thrust's algorithms a "
               "caching allocator.";
    if (brief->thrust)
        return "Give Thrust a caching allocator, as in thrust::cuda::par(allocator), or call CUB "
               "with storage allocated once.";
    if (brief->pytorch)
        return "PyTorch's cache is being emptied or outgrown: remove empty_cache() from the loop, "
               "keep tensor shapes steady, or set "
               "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.";
    return "Allocate once before the loop, or use cudaMallocAsync with a pool that keeps its "
           "memory.";
}

const struct fix reuse_allocation_fix = {
    .id = "reuse-allocation",
    .title = "Reuse allocations",
    .sees = CLASS(CALL_ALLOCATE) | CLASS(CALL_FREE) | SYNC_CLASSES,
    .state_size = sizeof(struct state),
    .edit = edit,
    .concerns = ABOUT_CALLS | ABOUT_HELD_THREADS,
    .depth = DEPTH_WASTE,
    .recurs = recurs,
    .is_promising = promising_if_idle,
    .write_evidence = write_evidence,
    .advice = advice,
};
