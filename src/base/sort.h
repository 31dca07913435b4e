/*
 * A stable merge sort for traces, whose records arrive nearly in order: it takes linear time on those,
 * and only as much spare memory as the disorder needs, half the input at worst.
 */
#ifndef GPUGAP_BASE_SORT_H
#define GPUGAP_BASE_SORT_H

#include <stddef.h>
#include <stdint.h>

typedef int compare_fn(const void *a, const void *b, const void *context);

void sort_items(void *items, size_t count, size_t size, compare_fn *compare, const void *context);

#define ARRAY_SORT(array, compare, context)                                                        \
    sort_items((array)->items, (array)->count, sizeof *(array)->items, compare, context)

/* In a compare_fn: returns if the two values decide the order. */
#define ORDER_BY(a, b)                                                                             \
    do {                                                                                           \
        if ((a) != (b))                                                                            \
            return (a) < (b) ? -1 : 1;                                                             \
    } while (0)

/* Sorts the values, and returns the one at that percentile by nearest rank; 0 if there are none. */
int64_t sorted_percentile(int64_t *values, size_t count, int percent);

#endif
