/* What one device's findings have to do with each other, which no single trial can tell. */
#ifndef GPUGAP_ANALYZERS_RELATIONS_H
#define GPUGAP_ANALYZERS_RELATIONS_H

#include "src/result/result.h"

/* Those from `first` on. */
void relate_findings(struct result *result, size_t first);

#endif
