/* A finding in words: what the trace shows, and what to do in the library that the program uses. */
#ifndef GPUGAP_ANALYZERS_ADVICE_H
#define GPUGAP_ANALYZERS_ADVICE_H

#include "tally.h"

struct advice_input {
    const struct tally *tally;
    const struct device_result *device;
    bool steady_only; /* the finding is about the iterations alone */
    int64_t idle;     /* the idle time that it is about */
};

/* Sets `evidence` and `advice`, from the rest of the finding. */
void advice_write(const struct advice_input *input, struct finding *finding, struct names *names);

#endif
