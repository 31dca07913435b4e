/* Each fix, as a programmer would make it in a program's source. */
#ifndef GPUGAP_TESTS_REWRITES_H
#define GPUGAP_TESTS_REWRITES_H

#include "simulator.h"

/* Those that started in this stretch when the program ran. */
struct calls {
    int64_t from, until;
};

/* Changes the calls, which ran as `timings` says. False if there is no rewrite for that fix. */
bool program_rewrite(struct program *program, const char *fix, const struct timings *timings,
                     struct calls calls);

#endif
