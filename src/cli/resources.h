/* How much of the machine the analysis may take. */
#ifndef GPUGAP_CLI_RESOURCES_H
#define GPUGAP_CLI_RESOURCES_H

#include "src/base/error.h"

/* By GPUGAP_MEMORY and GPUGAP_THREADS, or else by the defaults. */
MUST_CHECK struct error *resources_choose(void);

#endif
