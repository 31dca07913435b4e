/* What a thread is doing in a libc call that nsys traces. */
#ifndef GPUGAP_IMPORT_NSYS_LIBC_H
#define GPUGAP_IMPORT_NSYS_LIBC_H

#include "src/trace/trace.h"

enum activity activity_in_libc(const char *call);

#endif
