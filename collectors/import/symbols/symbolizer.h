/* Names the addresses in recorded stacks. */
#ifndef GPUGAP_IMPORT_SYMBOLIZER_H
#define GPUGAP_IMPORT_SYMBOLIZER_H

#include "frame_rule.h"
#include "src/trace/stacks.h"

/* A binary as it was when it ran. If it has changed since, its symbols are not used. */
struct module_identity {
    const char *path;
    uint64_t bytes, modified;
};

struct named_frames {
    ARRAY(struct named_frame) all;
};

struct open_module;
struct known_address;

/* Keeps binaries open between stacks. All zeros is a new one. */
struct symbolizer {
    struct names names;
    TABLE(struct open_module) modules;
    TABLE(struct known_address) addresses;
    struct named_frames frames;
};

void symbolizer_deinit(struct symbolizer *symbolizer);

/*
 * Adds the functions at a return address, innermost inlined one first; always at least one. One
 * with no name is called after its offset, as "+0x1a2b", which addr2line can take.
 */
void symbolizer_name(struct symbolizer *symbolizer, struct module_identity module, uint64_t offset,
                     struct named_frames *stack);

/* The rule for the instruction at `offset`. */
struct frame_rule symbolizer_rule(struct symbolizer *symbolizer, struct module_identity module,
                                  uint64_t offset);

#endif
