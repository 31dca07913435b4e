/* Collectives in PyTorch's traces: NCCL's as arguments of their kernels, and gloo's as annotations.
 */
#ifndef GPUGAP_IMPORT_KINETO_EXCHANGES_H
#define GPUGAP_IMPORT_KINETO_EXCHANGES_H

#include "kineto_event.h"
#include "src/trace/trace.h"

void kineto_add_collective(struct trace *trace, const struct kineto_event *kernel,
                           uint32_t process);

/* Whether the annotation is a collective that runs on the host, and so was added. */
bool kineto_add_host_collective(struct trace *trace, const struct kineto_event *annotation,
                                uint32_t thread);

/* Gives each its place in its group. A file may say whose it is only at its end. */
void kineto_place_collectives(struct trace *trace);

#endif
