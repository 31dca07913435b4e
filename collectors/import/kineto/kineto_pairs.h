/* Begin and end events, held until the file's end and then given back as whole events. */
#ifndef GPUGAP_IMPORT_KINETO_PAIRS_H
#define GPUGAP_IMPORT_KINETO_PAIRS_H

#include "collectors/import/event_pairs.h"
#include "kineto_event.h"
#include "src/base/names.h"

struct kineto_half {
    struct kineto_numbers numbers;
    enum kineto_category category;
    uint32_t name, call_stack, copy_kind, owner;
};

/* All zeros is empty. */
struct kineto_pairs {
    struct event_pairs pairs;
    ARRAY(struct kineto_half) halves; /* one for each edge */
    struct names names;
};

void kineto_pairs_deinit(struct kineto_pairs *held);

/* Sees every event. Returns whether it was a begin or an end, which it then holds. */
bool kineto_pairs_hold(struct kineto_pairs *held, const struct kineto_event *event);

/* After event_pairs_join: the event that an edge begins. False if it is an end. */
bool kineto_pairs_get(const struct kineto_pairs *held, size_t edge, struct kineto_event *event);

#endif
