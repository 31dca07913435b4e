#include "vocabulary.h"

const char *const cause_names[] = {"allocation", "sync",     "copy",   "launch",  "loading", "api",
                                   "host",       "callback", "queued", "unknown", "tracer"};

const char *const basis_names[] = {"replay", "bound"};
