/* Function names from an ELF file's symbol tables, for code without debug information. */
#ifndef GPUGAP_IMPORT_ELF_SYMBOLS_H
#define GPUGAP_IMPORT_ELF_SYMBOLS_H

#include "src/base/memory.h"

struct elf_symbol {
    uint64_t start, size;
    const char *name;
};

struct elf_symbols {
    const char *image; /* the file, mapped */
    size_t size;
    ARRAY(struct elf_symbol) functions;
};

/* A file that is no 64-bit ELF file has no symbols. */
void elf_symbols_init(struct elf_symbols *symbols, int descriptor, size_t size);
void elf_symbols_deinit(struct elf_symbols *symbols);

/* The mangled name of the function that holds `address`, or NULL. */
const char *elf_symbols_find(const struct elf_symbols *symbols, uint64_t address);

#endif
