/*
 * The fixed pool of activity buffers lent to CUPTI. Full ones queue for the writer thread, which
 * returns them. When the pool runs dry records are dropped and counted: the program never
 * waits. No function here calls CUPTI with the pool's lock held.
 */
#ifndef GPUGAP_CUPTI_BUFFERS_H
#define GPUGAP_CUPTI_BUFFERS_H

#include <stdbool.h>

#include "cupti_abi.h"

struct buffer {
    struct buffer *next;
    uint8_t *data;
    size_t size, used;
    uint64_t lent_at; /* in real time; 0 unless CUPTI has it */
    bool is_own;      /* it is an array of abi_api from buffers_add_call, which CUPTI never had */
};

bool buffers_init(void);

abi_request_fn buffers_request;
abi_complete_fn buffers_complete;

/* A call that the collector timed itself. */
void buffers_add_call(const struct abi_api *call);

/* The completed buffers, oldest first, then all such calls. buffers_release takes each back. */
struct buffer *buffers_take(void);
void buffers_release(struct buffer *buffer);

/* Whether CUPTI still has one that it was lent in that stretch of real time. */
bool buffers_are_out(uint64_t from, uint64_t until);

struct buffer_counts {
    uint64_t lent, returned, discarded_records;
};

struct buffer_counts buffers_counts(void);

#endif
