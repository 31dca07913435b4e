/* Archives and compressions that are not read, so that the user can be told how to unpack them. */
#ifndef GPUGAP_IMPORT_PACKING_H
#define GPUGAP_IMPORT_PACKING_H

#include "src/base/input.h"

struct packing {
    const char *what; /* as in "it is ..." */
    const char *command;
    const char *magic;
    size_t magic_at;
    enum { PACKED_ALONE, PACKED_IN_ZIP, PACKED_IN_TAR } members;
};

/* Of an input that was just opened, or NULL. */
const struct packing *packing_of(const struct input *input);

/* The name of an archive's first member, or "". The caller owns the string. */
char *packing_first_member(const struct input *input);

/* The length of a name without its endings such as ".gz", ".zst" and ".tar.xz". */
size_t unpacked_length(const char *name);

#endif
