/* What another process has loaded, read from its memory. peek.h must be turned to it. */
#ifndef GPUGAP_WORKERS_FOREIGN_PROGRAM_H
#define GPUGAP_WORKERS_FOREIGN_PROGRAM_H

#include "collectors/guest/python_layout.h"
#include "collectors/guest/sampler/modules.h"

struct foreign_program {
    struct loaded_program loaded; /* its list is 0 in a static program, and as the loader starts */
    uintptr_t mark_address, mark; /* random bytes that the kernel gave it at exec */
    struct python python;
};

struct foreign_program foreign_program_read(uint32_t pid);

/* False once the process has called exec. */
bool foreign_program_is_there(const struct foreign_program *program);

#endif
