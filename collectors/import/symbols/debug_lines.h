/* Files, lines and inlined calls from DWARF. Built without libdw, it finds nothing. */
#ifndef GPUGAP_IMPORT_DEBUG_LINES_H
#define GPUGAP_IMPORT_DEBUG_LINES_H

#include "src/base/memory.h"

/* The strings last as long as the `debug_lines` they came from. Any may be NULL. */
struct source_frame {
    const char *function; /* perhaps mangled */
    const char *folder;   /* what a relative `file` is relative to */
    const char *file;
    uint32_t line;
};

struct debug_lines;

extern const bool debug_lines_supported;

/* NULL if the file has no debug information. The descriptor must stay open. */
struct debug_lines *debug_lines_create(int descriptor);
void debug_lines_destroy(struct debug_lines *lines);

/* The functions running at `address`, innermost inlined one first. Returns how many. */
size_t debug_lines_find(struct debug_lines *lines, uint64_t address, struct source_frame *frames,
                        size_t room);

#endif
