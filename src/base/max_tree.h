/*
 * An array of numbers, in which the next one above a limit is found in logarithmic time. All zeros
 * is an empty tree, and a number that was never set is above nothing.
 */
#ifndef GPUGAP_BASE_MAX_TREE_H
#define GPUGAP_BASE_MAX_TREE_H

#include "memory.h"

struct max_tree {
    int64_t *nodes; /* node n holds the larger of 2n and 2n + 1; the numbers come last */
    size_t width;   /* how many numbers it has room for: a power of two */
};

void max_tree_deinit(struct max_tree *tree);

void max_tree_set(struct max_tree *tree, uint32_t index, int64_t value);

/* The first index from `from` on, or the last up to `upto`, whose number is above; else NONE. */
uint32_t max_tree_first_above(const struct max_tree *tree, uint32_t from, int64_t limit);
uint32_t max_tree_last_above(const struct max_tree *tree, uint32_t upto, int64_t limit);

#endif
