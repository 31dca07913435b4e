/* Large pinned copies and kernels take turns, though each has an engine of its own. */
#include "fix.h"

/* For less copying than this, a second stream and its buffers are not worth writing. */
enum { LEAST_COPYING_PERCENT = 10 };

static unsigned edit(const struct sighting *sighting)
{
    const struct operation_type *type = sighting->type;
    return type && sighting->operation->amount > SMALL_COPY_BYTES && !is_pageable_copy(type) &&
                   type->direction != COPY_ON_DEVICE && type->direction != COPY_ON_HOST
               ? EDIT_HIDE_COPY
               : 0;
}

static int64_t ceiling(const struct trial *trial)
{
    const struct device_result *device = trial->device;
    return device->copy_only_ns * (100 / LEAST_COPYING_PERCENT) >= device->window_ns
               ? min64(device->copy_only_ns, device->busy_ns - device->copy_only_ns)
               : 0;
}

static void write_evidence(struct text *out, const struct brief *brief)
{
    brief_add_calls(out, brief);
    text_format(out, "; for %s the GPU only copies",
                format_time(brief->trial->device->copy_only_ns).text);
}

static const char *advice(const struct brief *brief)
{
    (void)brief;
    return "Copy the next chunk on a second stream while this one is computed, tied by events.";
}

const struct fix overlap_copies_fix = {
    .id = "overlap-copies",
    .title = "Overlap copies with kernels",
    .sees = CLASS(CALL_COPY),
    .edit = edit,
    .concerns = ABOUT_CALLS,
    .recurs = recurs_if_many_copies,
    .ceiling = ceiling,
    .is_bound = always_bound,
    .write_evidence = write_evidence,
    .advice = advice,
};
