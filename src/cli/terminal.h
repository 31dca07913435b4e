/* Talking to the user, on stderr. */
#ifndef GPUGAP_CLI_TERMINAL_H
#define GPUGAP_CLI_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

#include "src/base/error.h"

/* One line, after "gpugap: ". */
PRINTF(1) void terminal_say(const char *format, ...);

/* The same for a signal handler. */
void terminal_say_last(const char *message);

/* Names the work now beginning, shown if it takes long and stderr is a terminal. NULL ends it. */
void terminal_progress(const char *activity);

bool terminal_wants_colour(FILE *out);

#endif
