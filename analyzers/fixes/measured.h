/* The steps' time without the tracer, where a second run has measured it. */
#ifndef GPUGAP_ANALYZERS_MEASURED_H
#define GPUGAP_ANALYZERS_MEASURED_H

#include "analyzers/replay/model.h"

/* What they took then, over what they take in the trace; 0 if the trace cannot tell. */
double measured_pace(const struct model *model);

#endif
