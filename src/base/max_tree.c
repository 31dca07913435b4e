#include "max_tree.h"

void max_tree_deinit(struct max_tree *tree)
{
    release(tree->nodes);
    *tree = (struct max_tree){0};
}

static void widen(struct max_tree *tree)
{
    size_t width = tree->width ? 2 * tree->width : 1;
    int64_t *nodes = reallocate(NULL, 2 * width, sizeof *nodes);
    for (size_t i = 0; i < width; i++)
        nodes[width + i] = i < tree->width ? tree->nodes[tree->width + i] : INT64_MIN;
    for (size_t node = width - 1; node > 0; node--)
        nodes[node] = max64(nodes[2 * node], nodes[2 * node + 1]);
    release(tree->nodes);
    *tree = (struct max_tree){nodes, width};
}

void max_tree_set(struct max_tree *tree, uint32_t index, int64_t value)
{
    while (index >= tree->width)
        widen(tree);
    for (size_t node = tree->width + index; node > 0 && tree->nodes[node] != value; node /= 2) {
        tree->nodes[node] = value;
        value = node > 1 ? max64(value, tree->nodes[node ^ 1]) : value;
    }
}

/* `side` is the child that the search moves towards: 1 for later numbers, 0 for earlier ones. */
static uint32_t search(const struct max_tree *tree, size_t node, int64_t limit, size_t side)
{
    while (tree->nodes[node] <= limit) {
        while (node > 1 && node % 2 == side)
            node /= 2;
        if (node == 1)
            return NONE;
        node ^= 1;
    }
    while (node < tree->width) {
        node = 2 * node + !side;
        node ^= tree->nodes[node] <= limit;
    }
    return (uint32_t)(node - tree->width);
}

uint32_t max_tree_first_above(const struct max_tree *tree, uint32_t from, int64_t limit)
{
    return from < tree->width ? search(tree, tree->width + from, limit, 1) : NONE;
}

uint32_t max_tree_last_above(const struct max_tree *tree, uint32_t upto, int64_t limit)
{
    size_t last = upto < tree->width ? upto : tree->width - 1;
    return tree->width ? search(tree, tree->width + last, limit, 0) : NONE;
}
