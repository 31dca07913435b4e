/*
 * The causes, and the bases of a saving. Their names are part of the contract with outside
 * scripts.
 */
#ifndef GPUGAP_RESULT_VOCABULARY_H
#define GPUGAP_RESULT_VOCABULARY_H

enum cause {
    CAUSE_ALLOCATION,
    CAUSE_SYNC,
    CAUSE_COPY,
    CAUSE_LAUNCH,
    CAUSE_LOADING,
    CAUSE_API,
    CAUSE_HOST,
    CAUSE_CALLBACK,
    CAUSE_QUEUED,
    CAUSE_UNKNOWN,
    CAUSE_TRACER,
    CAUSE_COUNT,
};

/* A saving is either replayed faithfully, or only an upper bound. */
enum basis { BASIS_REPLAY, BASIS_BOUND, BASIS_COUNT };

extern const char *const cause_names[CAUSE_COUNT];
extern const char *const basis_names[BASIS_COUNT];

#endif
