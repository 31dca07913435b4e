/*
 * Points the program's imports of some of libc's functions at the collector's. A preloaded library
 * would do the same, but in every process of the job, and sanitized programs refuse to start under
 * one.
 */
#ifndef GPUGAP_GUEST_IMPORTS_H
#define GPUGAP_GUEST_IMPORTS_H

struct import {
    const char *name;
    void (*replacement)(void);
};

/*
 * In all modules but the collector itself, also those that are loaded later. The list ends with a
 * row of zeros. A replacement may call the function that it replaces, but must not take its
 * address: in a program that is not position-independent, that leads back through the program's own
 * import.
 */
void imports_redirect(const struct import *imports);

#endif
