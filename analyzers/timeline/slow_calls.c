/*
 * Thousands of threads may be waiting at once, so the calls that overlap a stretch cannot be tried
 * in turn. They are kept in a tree by start, and a search enters only the branches that might win.
 */
#include "slow_calls.h"

enum { LEAF_CALLS = 8 };

/* The extremes of the calls under a node. */
struct branch {
    int64_t start, end, length;
    uint64_t rank; /* the least breaks a tie */
};

struct call_tree {
    struct call_list list;   /* by start */
    struct branch *branches; /* n has 2n and 2n + 1 under it; the last `width` are leaves */
    size_t width;
};

static struct branch branch_of(const struct trace *trace, uint32_t index)
{
    const struct call *call = &trace->calls.items[index];
    return (struct branch){call->start, call->end, call->end - call->start,
                           (uint64_t)call->correlation << 32 | index};
}

static struct branch join(struct branch a, struct branch b)
{
    return (struct branch){min64(a.start, b.start), max64(a.end, b.end), max64(a.length, b.length),
                           a.rank < b.rank ? a.rank : b.rank};
}

static void build(struct call_tree *tree, const struct trace *trace)
{
    for (tree->width = 1; tree->width * LEAF_CALLS < tree->list.calls.count;)
        tree->width *= 2;
    struct branch *branches = tree->branches = allocate(2 * tree->width, sizeof *branches),
                  *leaves = branches + tree->width;
    for (size_t leaf = 0; leaf < tree->width; leaf++)
        leaves[leaf] = (struct branch){TIME_LIMIT, -TIME_LIMIT, 0, UINT64_MAX};
    for (size_t i = 0; i < tree->list.calls.count; i++)
        leaves[i / LEAF_CALLS] =
            join(leaves[i / LEAF_CALLS], branch_of(trace, tree->list.calls.items[i]));
    for (size_t node = tree->width - 1; node > 0; node--)
        branches[node] = join(branches[2 * node], branches[2 * node + 1]);
}

void slow_calls_init(struct slow_calls *slow, const struct trace *trace,
                     const struct process_facts *facts, int64_t shortest)
{
    *slow = (struct slow_calls){trace, allocate(trace->processes.count, sizeof *slow->trees)};
    for (size_t process = 0; process < trace->processes.count; process++) {
        struct call_tree *tree = &slow->trees[process];
        if (facts->calling_threads[process] < 2)
            continue;
        ARRAY_EACH (index, &facts->by_time[process].calls)
            if (trace->calls.items[*index].end - trace->calls.items[*index].start >= shortest)
                *ARRAY_PUSH(&tree->list.calls) = *index;
        build(tree, trace);
    }
}

void slow_calls_deinit(struct slow_calls *slow)
{
    for (size_t process = 0; process < slow->trace->processes.count; process++) {
        array_deinit(&slow->trees[process].list.calls);
        free(slow->trees[process].branches);
    }
    free(slow->trees);
}

/* What a call covers, or the most that any call in a branch might. */
struct claim {
    int64_t cover;
    uint64_t rank;
};

struct search {
    const struct trace *trace;
    const struct call_tree *tree;
    uint32_t thread;
    int64_t start, end;
    struct claim best;
};

static struct claim claim_of(const struct search *search, struct branch branch)
{
    int64_t overlap = min64(search->end, branch.end) - max64(search->start, branch.start);
    return (struct claim){min64(overlap, branch.length), branch.rank};
}

static bool beats(struct claim a, struct claim b)
{
    return a.cover > b.cover || (a.cover == b.cover && a.rank < b.rank);
}

static void search_leaf(struct search *search, size_t leaf)
{
    const struct call_list *list = &search->tree->list;
    for (size_t i = leaf * LEAF_CALLS; i < (leaf + 1) * LEAF_CALLS && i < list->calls.count; i++) {
        uint32_t call = list->calls.items[i];
        struct claim claim = claim_of(search, branch_of(search->trace, call));
        if (beats(claim, search->best) && search->trace->calls.items[call].thread != search->thread)
            search->best = claim;
    }
}

static void search_under(struct search *search, size_t node)
{
    const struct call_tree *tree = search->tree;
    if (node >= tree->width) {
        search_leaf(search, node - tree->width);
        return;
    }
    const struct claim claims[] = {claim_of(search, tree->branches[2 * node]),
                                   claim_of(search, tree->branches[2 * node + 1])};
    size_t first = beats(claims[1], claims[0]);
    if (beats(claims[first], search->best))
        search_under(search, 2 * node + first);
    if (beats(claims[!first], search->best))
        search_under(search, 2 * node + !first);
}

uint32_t slow_calls_covering(const struct slow_calls *slow, uint32_t thread, int64_t start,
                             int64_t end, int64_t least)
{
    const struct call_tree *tree = &slow->trees[slow->trace->threads.items[thread].process];
    struct search search = {slow->trace, tree, thread, start, end, {least, UINT64_MAX}};
    if (tree->branches && beats(claim_of(&search, tree->branches[1]), search.best))
        search_under(&search, 1);
    return (uint32_t)search.best.rank;
}
