#include "sort.h"

struct sorter {
    size_t size;
    compare_fn *compare;
    const void *context;
    char *spare;
    size_t spare_count;
};

/* The first of `count` items that sorts after `item`. */
static size_t first_after(const struct sorter *sorter, const char *items, size_t count,
                          const char *item)
{
    size_t low = 0;
    SKIP_WHILE(low, count, sorter->compare(items + at * sorter->size, item, sorter->context) <= 0);
    return low;
}

static void merge(struct sorter *sorter, char *items, size_t left_count, size_t count)
{
    size_t size = sorter->size;
    char *right = items + left_count * size, *end = items + count * size;
    if (sorter->compare(right - size, right, sorter->context) <= 0)
        return;
    size_t settled = first_after(sorter, items, left_count, right);
    size_t moving = left_count - settled;
    if (moving > sorter->spare_count) {
        release(sorter->spare);
        sorter->spare = reallocate(NULL, moving, size);
        sorter->spare_count = moving;
    }
    char *out = items + settled * size;
    char *left = memcpy(sorter->spare, out, moving * size), *left_end = left + moving * size;
    for (; left < left_end && right < end; out += size) {
        char **next = sorter->compare(left, right, sorter->context) <= 0 ? &left : &right;
        memcpy(out, *next, size);
        *next += size;
    }
    memcpy(out, left, (size_t)(left_end - left));
}

static void sort_part(struct sorter *sorter, char *items, size_t count)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    if (half > 1)
        sort_part(sorter, items, half);
    if (count - half > 1)
        sort_part(sorter, items + half * sorter->size, count - half);
    merge(sorter, items, half, count);
}

void sort_items(void *items, size_t count, size_t size, compare_fn *compare, const void *context)
{
    size_t ordered = 1;
    while (ordered < count && compare((char *)items + (ordered - 1) * size,
                                      (char *)items + ordered * size, context) <= 0)
        ordered++;
    if (ordered >= count)
        return;
    struct sorter sorter = {size, compare, context, reallocate(NULL, 1, size), 1};
    sort_part(&sorter, (char *)items + ordered * size, count - ordered);
    merge(&sorter, items, ordered, count);
    release(sorter.spare);
}

/* What is left of a run. */
struct run {
    int64_t key; /* of its first row */
    uint32_t first, end;
};

struct merger {
    const uint32_t *rows;
    compare_fn *compare;
    const void *context;
    ARRAY(struct run) heap;
};

static bool goes_first(const struct merger *merger, const struct run *a, const struct run *b)
{
    if (a->key != b->key)
        return a->key < b->key;
    int order = merger->compare(&merger->rows[a->first], &merger->rows[b->first], merger->context);
    return order ? order < 0 : a->first < b->first;
}

static void sink(struct merger *merger, size_t at, struct run run)
{
    struct run *heap = merger->heap.items;
    for (size_t child; (child = 2 * at + 1) < merger->heap.count; at = child) {
        child +=
            child + 1 < merger->heap.count && goes_first(merger, &heap[child + 1], &heap[child]);
        if (goes_first(merger, &run, &heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = run;
}

void sort_runs(uint32_t *rows, size_t count, key_fn *key, compare_fn *compare, const void *context)
{
    struct merger merger = {rows, compare, context};
    struct run last = {0};
    for (uint32_t i = 0; i < count; i++) {
        struct run next = {key(rows[i], context), i};
        if (i == 0 || goes_first(&merger, &next, &last))
            *ARRAY_PUSH(&merger.heap) = next;
        ARRAY_LAST(&merger.heap)->end = i + 1;
        last = next;
    }
    if (merger.heap.count > 1) {
        OWNED uint32_t *unsorted =
            memcpy(reallocate(NULL, count, sizeof *rows), rows, count * sizeof *rows);
        merger.rows = unsorted;
        for (size_t at = merger.heap.count / 2; at-- > 0;)
            sink(&merger, at, merger.heap.items[at]);
        for (size_t i = 0; i < count; i++) {
            struct run run = merger.heap.items[0];
            rows[i] = unsorted[run.first++];
            if (run.first < run.end)
                run.key = key(unsorted[run.first], context);
            else
                run = merger.heap.items[--merger.heap.count];
            sink(&merger, 0, run);
        }
    }
    array_deinit(&merger.heap);
}

void keep_first(struct array *array, size_t size, size_t first, size_t most, compare_fn *compare)
{
    if (array->count - first <= most)
        return;
    sort_items((char *)array->items + first * size, array->count - first, size, compare, NULL);
    array->count = first + most;
}

int64_t select_percentile(int64_t *values, size_t count, int percent)
{
    if (count == 0)
        return 0;
    size_t rank = (count * (size_t)percent + 99) / 100;
    ptrdiff_t wanted = rank ? (ptrdiff_t)rank - 1 : 0, low = 0, high = (ptrdiff_t)count - 1;
    for (uint64_t random = count; low < high;) {
        random = random * UINT64_C(6364136223846793005) + 1;
        int64_t pivot = values[low + (ptrdiff_t)((random >> 32) % (uint64_t)(high - low + 1))];
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left <= right) {
                int64_t moved = values[left];
                values[left++] = values[right];
                values[right--] = moved;
            }
        }
        low = wanted > right ? left : low;
        high = wanted < left ? right : high;
    }
    return values[wanted];
}
