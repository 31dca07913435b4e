/* Whether the steps could be captured in a CUDA graph, as far as the trace tells. */
#ifndef GPUGAP_ANALYZERS_CAPTURE_H
#define GPUGAP_ANALYZERS_CAPTURE_H

#include "draft.h"

enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_WAITS, /* they cut the step into pieces, but nothing shows that they decide anything */
    /* These rule a graph out. */
    OBSTACLE_SHAPES,
    OBSTACLE_CONTROL_FLOW,
    OBSTACLE_LIBRARY,
    OBSTACLE_LANGUAGE, /* it has no graphs, or makes its own */
};

struct capture {
    enum obstacle obstacle;
    double waits;        /* between launches, in a step */
    const char *library; /* the one that refuses */
    bool is_judged;
};

struct capture capture_judge(const struct draft *draft);

#endif
