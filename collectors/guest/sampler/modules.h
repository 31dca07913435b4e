/*
 * Where a program's code is loaded. The dynamic loader's list is read as a debugger reads it, since
 * dl_iterate_phdr would take the loader's lock.
 */
#ifndef GPUGAP_SAMPLER_MODULES_H
#define GPUGAP_SAMPLER_MODULES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MOST_MODULES = 2048 };

struct loaded_program {
    char folder[24];   /* the process's, in /proc */
    uintptr_t list;    /* the loader's first entry */
    uintptr_t headers; /* the program's own, as the kernel tells them */
    uint16_t header_count;
};

/* All zeros, but for the program, knows none. */
struct modules {
    struct loaded_program program;
    /* The end of the loader's list, where a new library goes, as it was at the last refresh. */
    uintptr_t last_address;
    uint64_t last_identity;
    size_t count;
    struct module {
        uintptr_t start, end;
        uint64_t identity; /* of its entry in the loader's list */
    } all[MOST_MODULES];   /* by start; none overlaps another */
};

/* Reads the list again, and logs each module that is new. */
void modules_refresh(struct modules *modules);

/* A cheap look for a library loaded since then. It may miss one. */
bool modules_have_changed(const struct modules *modules);

bool modules_hold_code(const struct modules *modules, uintptr_t address);

#endif
