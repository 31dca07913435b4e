#include "vocabulary.h"

const char *const cause_names[] = {"allocation", "sync",     "copy",   "launch",  "loading", "api",
                                   "host",       "callback", "queued", "unknown", "tracer"};

const char *const fix_names[] = {"reuse-allocation", "remove-sync",   "pin-memory",
                                 "batch-copies",     "use-graph",     "reuse-graph",
                                 "cache-query",      "warm-up",       "overlap-host-work",
                                 "move-callback",    "overlap-copies"};

const char *const fix_titles[] = {"Reuse allocations",          "Remove a sync",
                                  "Pin the host memory",        "Batch the tiny copies",
                                  "Use a CUDA graph",           "Reuse the graph",
                                  "Cache a slow query",         "Warm up first",
                                  "Overlap the host work",      "Move the callback",
                                  "Overlap copies with kernels"};

const char *const basis_names[] = {"replay", "bound"};
