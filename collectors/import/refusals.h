/* Other tools' formats that gpugap knows of and does not read, so that it can say which it is. */
#ifndef GPUGAP_IMPORT_REFUSALS_H
#define GPUGAP_IMPORT_REFUSALS_H

#include "src/base/input.h"
#include "src/trace/scan.h"

struct refusal {
    const char *what; /* "a Perfetto protobuf trace" */
    const char *remedy;
};

/* Each gives NULL for any other file. */
const struct refusal *refusal_of(const struct input *input);
const struct refusal *refusal_of_database(const struct database *database);

MUST_CHECK struct error *refusal_explain(const struct refusal *refusal);

#endif
