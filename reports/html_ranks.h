/* The page's rows for a job: each rank's waiting and transfers, on one clock. */
#ifndef GPUGAP_REPORTS_HTML_RANKS_H
#define GPUGAP_REPORTS_HTML_RANKS_H

#include "src/base/json_writer.h"
#include "src/result/result.h"

/* Adds the members "ranks" and "collectives". Of many, it keeps the latest ranks and the longest
 * waits. */
void html_put_ranks(struct json_writer *json, const struct result *result);

#endif
