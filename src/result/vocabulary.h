/* The causes and the fixes. Their names are part of the contract with outside scripts. */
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

enum fix {
    FIX_REUSE_ALLOCATION,
    FIX_REMOVE_SYNC,
    FIX_PIN_MEMORY,
    FIX_BATCH_COPIES,
    FIX_USE_GRAPH,
    FIX_REUSE_GRAPH,
    FIX_CACHE_QUERY,
    FIX_WARM_UP,
    FIX_OVERLAP_HOST_WORK,
    FIX_MOVE_CALLBACK,
    FIX_OVERLAP_COPIES,
    FIX_COUNT,
};

/* A saving is either replayed faithfully, or only an upper bound. */
enum basis { BASIS_REPLAY, BASIS_BOUND, BASIS_COUNT };

extern const char *const cause_names[CAUSE_COUNT];
extern const char *const fix_names[FIX_COUNT];
extern const char *const fix_titles[FIX_COUNT];
extern const char *const basis_names[BASIS_COUNT];

#endif
