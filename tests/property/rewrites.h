/* Each fix, as a programmer would make it in a program's source. */
#ifndef GPUGAP_TESTS_REWRITES_H
#define GPUGAP_TESTS_REWRITES_H

#include "simulator.h"

/*
 * Changes the calls that started at `from` or later when the program ran as `timings` says. False
 * if there is no rewrite for that fix.
 */
bool program_rewrite(struct program *program, const char *fix, const struct timings *timings,
                     int64_t from);

#endif
