/* A run's phases, and its longest loop in detail. That one's steps are the `iterations`. */
#ifndef GPUGAP_ANALYZERS_ITERATIONS_H
#define GPUGAP_ANALYZERS_ITERATIONS_H

#include "analyzers/timeline/window.h"
#include "step_option.h"
#include "whole_steps.h"

/* A loop, or the time before, between or after loops. */
struct phase {
    struct interval span; /* on the GPU */
    size_t steps;         /* 0 unless it is a loop */
    struct loop_label label;
    int64_t median;
    size_t slow_steps; /* the passes before it that count as start-up */
    int64_t slow_time;
    ARRAY(int64_t) starts; /* on the host: of each step, and of what follows the last */
};

/* The host may run far ahead of the GPU, so an iteration is seen on each side at its own time. */
struct iterations {
    size_t count; /* 0: none */
    int64_t operations;
    int64_t median, p99, worst;
    struct intervals steady; /* the part of the window that they span, on the GPU */
    struct interval on_host; /* when their calls are made */
    /*
     * Averages are taken over `measured` whole cycles, and leave out a first one that may warm up.
     */
    size_t measured;
    struct interval measured_on_host, measured_on_device;
    ARRAY(int64_t) starts;      /* of each on the GPU, and where the last ends */
    ARRAY(struct phase) phases; /* at least one, in order; they cover the window */
    size_t main_phase;
    struct widening widening;
};

/* A caller's own way to find the steps. It leaves the loop empty if there are none. */
typedef void step_finder(const struct timeline *timeline, bool is_window_chosen, struct loop *loop);

struct step_request {
    const struct window_options *window; /* with `steady`, the window is narrowed to the steps */
    const struct step_option *option;
    step_finder *finder;             /* or NULL */
    const struct intervals *awaited; /* a server's time without requests, or NULL */
};

/* The result gets only the explanations, which are about its last device. */
void iterations_find(struct iterations *iterations, struct timeline *timeline,
                     struct step_request request, struct result *result);
void iterations_deinit(struct iterations *iterations);

/* How many steps a page or a saved report takes as one. */
static inline size_t iterations_stride(const struct iterations *iterations)
{
    enum { MOST_MARKS = 2000 };
    return iterations->count / MOST_MARKS + 1;
}

/* Whether one step gives way to the next in that time. */
bool iterations_meet_in(const struct iterations *iterations, int64_t start, int64_t end);

/* The phase that holds the moment, or the nearest. */
size_t iterations_phase_at(const struct iterations *iterations, int64_t time);

static inline bool interval_holds(struct interval interval, int64_t time)
{
    return interval.start <= time && time < interval.end;
}

#endif
