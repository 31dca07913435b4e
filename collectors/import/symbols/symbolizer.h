/* Turns recorded stacks into sites: the first frame that is the user's own. */
#ifndef GPUGAP_IMPORT_SYMBOLIZER_H
#define GPUGAP_IMPORT_SYMBOLIZER_H

#include "src/trace/trace.h"

/* A binary as it was when it ran. If it has changed since, its symbols are not used. */
struct module_identity {
    const char *path;
    uint64_t bytes, modified;
};

struct native_frame {
    struct module_identity module;
    uint64_t offset; /* of a return address */
};

struct python_frame {
    const char *file, *function;
    uint32_t line;
};

/* Innermost frames first. */
struct stack {
    ARRAY(struct native_frame) native;
    ARRAY(struct python_frame) python;
};

struct open_module;
struct known_address;
struct named_frame;

/* Keeps binaries open between stacks. All zeros is a new one. */
struct symbolizer {
    struct names names;
    TABLE(struct open_module) modules;
    TABLE(struct known_address) addresses;
    ARRAY(struct named_frame) frames;
};

void symbolizer_deinit(struct symbolizer *symbolizer);

/* The stack's site in `trace`; 0 if no frame is the user's. */
uint32_t symbolizer_site(struct symbolizer *symbolizer, const struct stack *stack,
                         struct trace *trace);

#endif
