/*
 * The functions, files and lines of a program or library, from the file itself or from its separate
 * debug file. Built without libdw, it finds nothing.
 */
#ifndef GPUGAP_IMPORT_BINARY_H
#define GPUGAP_IMPORT_BINARY_H

#include "src/base/memory.h"

/* The strings last as long as the binary that they came from. Any may be NULL. */
struct source_frame {
    const char *function; /* perhaps mangled */
    const char *folder;   /* what a relative `file` is relative to */
    const char *file;
    uint32_t line;
};

struct binary;

extern const bool binaries_are_read;

/* NULL if it is no ELF file. Without `lines` it gives functions only, and opens far sooner. */
struct binary *binary_create(const char *path, bool lines);
void binary_destroy(struct binary *binary);

/* For libdwfl's other users; not defined without it. */
struct Dwfl_Module *binary_module(const struct binary *binary);

/*
 * The functions running at `address`, innermost inlined one first. Returns how many; 0 if nothing
 * is known.
 */
size_t binary_find(struct binary *binary, uint64_t address, struct source_frame *frames,
                   size_t room);

#endif
