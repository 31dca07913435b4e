/* A finding that has its figures and sites but no words yet, and phrases that fixes share. */
#ifndef GPUGAP_ANALYZERS_DRAFT_H
#define GPUGAP_ANALYZERS_DRAFT_H

#include "analyzers/attribution/behind.h"
#include "trial.h"

/* How many of a finding's calls its evidence names. Two cover a pair, such as malloc and free. */
enum { NAMED_CALLS = 2 };

struct draft {
    const struct trial *trial;
    const struct device_result *device;
    const struct finding *finding; /* all but its words */
    const struct place *place;     /* its first site's, or nowhere */
    const struct behind *behind;   /* what its waits are for */
    enum language language;        /* of that site, or else of the program */
    struct capture *capture;       /* all zeros, until capture_judge keeps its answer there */
    int64_t count, measured_count; /* of the calls that the evidence counts, or of stretches */
};

/* Adds "4.1 ms a step", or "330 ms in all". */
void draft_add_time(struct text *out, const struct draft *draft, int64_t time);

/* Adds "12 times a step", or "once". */
void draft_add_how_often(struct text *out, const struct draft *draft);
/* Adds "cudaMalloc and cudaFree run 12 times a step". */
void draft_add_calls(struct text *out, const struct draft *draft);

/* Whether the fix edits such a call again and again. Names are as for is_among. */
bool draft_makes_call(const struct draft *draft, const char *names);

/* For `fix.counts`. */
bool counts_work(const struct trace *trace, const struct api *api);

#endif
