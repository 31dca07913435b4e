/* From the copies of a thread's stack in a spool to the return addresses on it. */
#ifndef GPUGAP_IMPORT_SPOOL_UNWINDER_H
#define GPUGAP_IMPORT_SPOOL_UNWINDER_H

#include "collectors/import/symbols/symbolizer.h"
#include "collectors/spool_format.h"

struct mapped_code {
    struct spool_mapping mapping;
    struct module_identity module;
};

/* An instruction that a stack has been found at. */
struct code_place {
    struct spool_native_frame frame; /* the key; the offset is one past it, as a return's is */
    struct frame_rule rule;
};

/* All zeros is empty. */
struct spool_unwinder {
    ARRAY(struct mapped_code) mappings; /* by start; none overlaps another */
    TABLE(struct code_place) places;
    uint64_t *images[SPOOL_IMAGES];
};

void spool_unwinder_deinit(struct spool_unwinder *unwinder);
void spool_unwinder_clear_images(struct spool_unwinder *unwinder);

/* The module's path must outlast the unwinder. */
void spool_unwinder_map(struct spool_unwinder *unwinder, const struct mapped_code *code);

struct native_frames {
    ARRAY(struct spool_native_frame) all;
};

/* Adds the frames, innermost first. `changes` are the `size` bytes after the record. */
void spool_unwinder_walk(struct spool_unwinder *unwinder, const struct spool_stack_copy *copy,
                         const char *changes, size_t size, struct symbolizer *symbolizer,
                         struct native_frames *frames);

#endif
