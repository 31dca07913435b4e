#include "vocabulary.h"

const char *const cause_names[] = {"allocation", "sync",     "copy",   "launch",  "loading", "api",
                                   "host",       "callback", "queued", "unknown", "tracer"};

const char *const state_names[] = {"running", "gc",  "gil",  "lock",    "io",
                                   "sleep",   "cpu", "rank", "request", "unseen"};

const char *const basis_names[] = {"replay", "bound"};
const char *const phase_kind_names[PHASE_KIND_COUNT] = {"startup", "loop", "other"};
const char *const step_basis_names[STEP_BASIS_COUNT] = {"option", "range", "code", "pattern"};
const char *const slow_kind_names[SLOW_KIND_COUNT] = {
    "host",     "gc",     "compile",     "output",    "input",  "gil",
    "cpu",      "rank",   "allocation",  "loading",   "call",   "launch",
    "callback", "queued", "slower-work", "more-work", "tracer", "unknown"};
