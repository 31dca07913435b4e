/* A trace's sites and stacks, as a result holds them. */
#ifndef GPUGAP_ANALYZERS_PLACES_H
#define GPUGAP_ANALYZERS_PLACES_H

#include "analyzers/timeline/host_index.h"
#include "src/result/result.h"
#include "src/trace/stacks.h"

/* Its strings belong to `names`. */
struct place place_of(const struct host_index *host, uint32_t site, struct enclosing ranges,
                      struct names *names);

/* A line in the function of that frame, which may be 0 for none. */
struct place place_in_frame(const struct trace *trace, uint32_t frame, uint32_t line,
                            struct names *names);

/*
 * Where a call came from. A framework's own thread has none of the user's code on its stack, so
 * that is then the line that the main thread is at, by a nearby sample: the call's borrowed frame.
 */
struct place place_of_call(const struct host_index *host, const struct call *call,
                           struct names *names);
uint32_t call_borrowed_frame(const struct host_index *host, const struct call *call);

struct frame_result frame_report(const struct trace *trace, uint32_t frame, struct names *names);

/* Distinct frames, numbered on from the result's last. All zeros is empty. */
struct frame_numbers {
    TABLE(struct frame_result) all;
};

/* Fills `stack->frames`, and adds the frames that are new to the result. */
void stack_report(const struct trace *trace, uint32_t innermost, struct frame_numbers *numbers,
                  struct stack_result *stack, struct result *result);

#endif
