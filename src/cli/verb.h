/* The verbs, one file each. Only main prints an error and exits. */
#ifndef GPUGAP_CLI_VERB_H
#define GPUGAP_CLI_VERB_H

#include "options.h"

enum {
    STATUS_USAGE = 2,
    STATUS_OWN_FAILURE = 125,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127
};

struct verb {
    const char *name, *summary; /* one with no summary is not for users */
    const char *usage;          /* its forms, one a line, without "gpugap NAME" */
    const char *about;          /* wrapped by hand, at 80 columns */
    const char *examples;       /* one a line */
    int error_status;
    /* `*status` starts at 0. After an error, 0 means `error_status`. */
    struct error *(*run)(struct command_line *line, int *status);
};

extern const struct verb run_verb, record_verb, watch_verb, capture_verb, report_verb, gaps_verb,
    demo_verb, diff_verb, check_verb, crosscheck_verb, export_verb, doctor_verb, block_verb;

#endif
