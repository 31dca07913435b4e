/* Large copies use pageable memory, which the driver must stage. */
#include "fix.h"

static unsigned edit(const struct sighting *sighting)
{
    return sighting->operation && sighting->operation->amount > SMALL_COPY_BYTES &&
                   is_pageable_copy(sighting->type)
               ? EDIT_PIN | EDIT_START_PROMPTLY
               : 0;
}

static bool is_bound(const struct trial *trial)
{
    return trial->model->rate_assumed;
}

static void write_evidence(struct text *out, const struct brief *brief)
{
    brief_add_calls(out, brief);
    text_add(out, " on pageable memory, which the driver stages at a fraction of the link's speed");
}

static const char *advice(const struct brief *brief)
{
    return brief->pytorch ? "Use DataLoader(pin_memory=True), or a tensor pinned once, with "
                            ".to(device, non_blocking=True)."
                          : "Allocate the buffer once with cudaMallocHost, or register it once; "
                            "pinning it for each copy costs more than it saves.";
}

const struct fix pin_memory_fix = {
    .id = "pin-memory",
    .title = "Pin the host memory",
    .sees = CLASS(CALL_COPY),
    .edit = edit,
    .concerns = ABOUT_CALLS,
    .recurs = recurs_if_many_copies,
    .ceiling = ceiling_with_copies,
    .is_bound = is_bound,
    .write_evidence = write_evidence,
    .advice = advice,
};
