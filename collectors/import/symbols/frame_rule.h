/* How to step from a frame to its caller's on x86-64, from a binary's call frame information. */
#ifndef GPUGAP_IMPORT_FRAME_RULE_H
#define GPUGAP_IMPORT_FRAME_RULE_H

#include "binary.h"

/* The caller's stack pointer is a register plus `offset`. The return address lies just below it. */
struct frame_rule {
    enum { RULE_UNKNOWN, RULE_FROM_SP, RULE_FROM_BP, RULE_OUTERMOST } kind;
    int32_t offset;
    int32_t saved_bp;   /* where the caller's frame pointer lies, from that; 0 if it is unchanged */
    int32_t least_size; /* with RULE_FROM_BP: what the prologue puts between the two registers */
};

struct frame_rule frame_rule_at(struct binary *binary, uint64_t address);

#endif
