/*
 * Where the program's code is loaded. The dynamic loader's list is read as a debugger reads it,
 * since dl_iterate_phdr would take the loader's lock.
 */
#ifndef GPUGAP_SAMPLER_MODULES_H
#define GPUGAP_SAMPLER_MODULES_H

#include <stdbool.h>
#include <stdint.h>

/* Reads the list again, and logs each module that is new. */
void modules_refresh(void);

/* A cheap look for a library loaded since then. It may miss one. */
bool modules_have_changed(void);

bool modules_hold_code(uintptr_t address);

/* Makes every module new again. */
void modules_forget(void);

#endif
