/* Writing a comparison, for the verbs diff and crosscheck. */
#ifndef GPUGAP_CLI_COMPARING_H
#define GPUGAP_CLI_COMPARING_H

#include "output.h"
#include "src/result/comparison.h"

#define COMPARISON_FORMATS "text|json|markdown"
enum comparison_format { COMPARISON_TEXT, COMPARISON_JSON, COMPARISON_MARKDOWN };

MUST_CHECK struct error *
write_comparison(const struct comparison *comparison, enum comparison_format format,
                 void (*describe)(struct document *, const struct comparison *),
                 void (*write_json)(const struct comparison *, FILE *), struct output *output);

#endif
