/*
 * What NCCL says of its calls in their NVTX payloads. Calls are counted even while nothing is
 * recorded, so that ranks whose recordings begin apart still number them alike.
 */
#ifndef GPUGAP_CUPTI_NCCL_H
#define GPUGAP_CUPTI_NCCL_H

#include <stdbool.h>

#include "collectors/nccl_payload.h"
#include "collectors/spool_format.h"

bool nccl_is_domain(uint64_t domain);

/*
 * Learns from a call that sets a communicator up. For one that moves data it returns true, and
 * fills in all but the record's time, thread and name. `function` is any number that stands for it.
 */
bool nccl_note_call(const struct nccl_payload *payload, uint64_t function,
                    struct spool_exchange *exchange);

#endif
