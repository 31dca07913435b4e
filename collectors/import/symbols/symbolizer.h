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
    int64_t earliest; /* the first moment that its spools tell of, or 0 */
    /*
     * For Python code that has no file, as in a notebook: pairs of the name that it runs under and
     * the path of a copy, and then NULL. It may be NULL, and is the caller's.
     */
    char *const *copies;
};

void symbolizer_deinit(struct symbolizer *symbolizer);

/*
 * Adds the functions at a return address, innermost inlined one first; always at least one. One
 * with no name is called after its offset, as "+0x1a2b", which addr2line can take.
 */
void symbolizer_name(struct symbolizer *symbolizer, struct module_identity module, uint64_t offset,
                     struct named_frames *stack);

/* When the binary with that base name was last changed, in seconds; 0 if no stack had it. */
int64_t symbolizer_built(const struct symbolizer *symbolizer, const char *module);

/* The rule for the instruction at `offset`. */
struct frame_rule symbolizer_rule(struct symbolizer *symbolizer, struct module_identity module,
                                  uint64_t offset);

#endif
