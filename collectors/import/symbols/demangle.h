/*
 * C++ names, through libiberty where it was built in, else through the C++ runtime if there is one.
 */
#ifndef GPUGAP_IMPORT_DEMANGLE_H
#define GPUGAP_IMPORT_DEMANGLE_H

#include "src/base/names.h"

/* Interns the demangled name, or the name itself if it cannot be demangled. */
uint32_t demangle_name(struct names *names, const char *name);

#endif
