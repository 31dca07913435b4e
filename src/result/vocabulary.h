/*
 * The causes, the states of host time, the bases of a saving and the kinds of phase and of slow
 * step. Their names are part of the contract with outside scripts.
 */
#ifndef GPUGAP_RESULT_VOCABULARY_H
#define GPUGAP_RESULT_VOCABULARY_H

#include <stdbool.h>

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

enum host_state {
    STATE_RUNNING,
    STATE_GC,
    STATE_GIL,
    STATE_LOCK,
    STATE_IO,
    STATE_SLEEP,
    STATE_CPU,
    STATE_RANK,
    STATE_REQUEST,
    STATE_UNSEEN,
    STATE_COUNT,
};

/* A saving is either replayed faithfully, or only an upper bound. */
enum basis { BASIS_REPLAY, BASIS_BOUND, BASIS_COUNT };

enum phase_kind { PHASE_STARTUP, PHASE_LOOP, PHASE_OTHER, PHASE_KIND_COUNT };

/* What steps were found from, the best evidence first. The last is a guess. */
enum step_basis {
    STEPS_BY_OPTION,
    STEPS_BY_RANGE,
    STEPS_BY_CODE,
    STEPS_BY_PATTERN,
    STEP_BASIS_COUNT
};

/* What a slow step did beyond a typical one. */
enum slow_kind {
    SLOW_HOST,
    SLOW_GC,
    SLOW_COMPILE,
    SLOW_OUTPUT,
    SLOW_INPUT,
    SLOW_GIL,
    SLOW_CPU,
    SLOW_RANK,
    SLOW_ALLOCATION,
    SLOW_LOADING,
    SLOW_CALL,
    SLOW_LAUNCH,
    SLOW_CALLBACK,
    SLOW_QUEUED,
    SLOW_SLOWER_WORK,
    SLOW_MORE_WORK,
    SLOW_TRACER,
    SLOW_UNKNOWN,
    SLOW_KIND_COUNT
};

/* A collection falls on whichever line allocates, and a thread may lose its CPU at any. */
static inline bool slow_kind_is_anywhere(enum slow_kind kind)
{
    return kind == SLOW_GC || kind == SLOW_CPU || kind == SLOW_GIL;
}

extern const char *const slow_kind_names[SLOW_KIND_COUNT];
extern const char *const step_basis_names[STEP_BASIS_COUNT];
extern const char *const cause_names[CAUSE_COUNT];
extern const char *const state_names[STATE_COUNT];
extern const char *const basis_names[BASIS_COUNT];
extern const char *const phase_kind_names[PHASE_KIND_COUNT];

#endif
