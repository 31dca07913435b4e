#include "comparison.h"

const char *const section_names[] = {"totals", "causes",  "calls",    "sites",
                                     "host",   "kernels", "transfers"};

const char *const fate_names[FATE_COUNT] = {"gone", "stays", "new"};

void comparison_deinit(struct comparison *comparison)
{
    array_deinit(&comparison->findings);
    array_deinit(&comparison->rows);
    array_deinit(&comparison->differences);
    array_deinit(&comparison->notes);
    names_deinit(&comparison->names);
}
