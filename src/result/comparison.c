#include "comparison.h"

const char *const section_names[] = {"totals", "causes",  "calls",    "sites",
                                     "host",   "kernels", "transfers"};

void comparison_deinit(struct comparison *comparison)
{
    array_deinit(&comparison->rows);
    array_deinit(&comparison->differences);
    array_deinit(&comparison->notes);
    names_deinit(&comparison->names);
}
