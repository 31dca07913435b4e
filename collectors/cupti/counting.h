/* Counting calls in place of tracing. collectors/call_counts.h says what for. */
#ifndef GPUGAP_CUPTI_COUNTING_H
#define GPUGAP_CUPTI_COUNTING_H

/* On the thread that starts CUDA. If it cannot count, it leaves no counts, and the command says so.
 */
void counting_start(const char *calls);

#endif
