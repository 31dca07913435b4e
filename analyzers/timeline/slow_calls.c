/*
 * Thousands of threads may be waiting at once, so the calls that overlap a stretch cannot be tried
 * in turn. They are kept in a tree by start, and a search enters only the branches that might win.
 */
#include "slow_calls.h"

enum { LEAF_CALLS = 16 };

/* A call's figure. Of two that are equal, the one with the lower rank wins. */
struct claim {
    int64_t value;
    uint64_t rank;
};

/* The winners among the calls under a node. */
struct branch {
    struct claim earliest, latest, longest; /* the first has minus the start */
    uint64_t rank;
};

/* A copy, since the trace keeps the calls of one moment far apart. */
struct slow_call {
    int64_t start, end;
    uint64_t rank; /* its correlation id, then its index */
};

struct call_tree {
    ARRAY(struct slow_call) calls; /* by start */
    struct branch *branches;       /* n has 2n and 2n + 1 under it; the last `width` are leaves */
    size_t width;
};

static bool beats(struct claim a, struct claim b)
{
    return a.value > b.value || (a.value == b.value && a.rank < b.rank);
}

static struct claim better(struct claim a, struct claim b)
{
    return beats(a, b) ? a : b;
}

static struct claim worse(struct claim a, struct claim b)
{
    return beats(a, b) ? b : a;
}

static struct branch branch_of(const struct slow_call *call)
{
    uint64_t rank = call->rank;
    return (struct branch){
        {-call->start, rank}, {call->end, rank}, {call->end - call->start, rank}, rank};
}

static struct branch join(struct branch a, struct branch b)
{
    return (struct branch){better(a.earliest, b.earliest), better(a.latest, b.latest),
                           better(a.longest, b.longest), a.rank < b.rank ? a.rank : b.rank};
}

static void build(struct call_tree *tree)
{
    const struct claim none = {-TIME_LIMIT, UINT64_MAX};
    for (tree->width = 1; tree->width * LEAF_CALLS < tree->calls.count;)
        tree->width *= 2;
    struct branch *branches = tree->branches = allocate(2 * tree->width, sizeof *branches),
                  *leaves = branches + tree->width;
    for (size_t leaf = 0; leaf < tree->width; leaf++)
        leaves[leaf] = (struct branch){none, none, none, UINT64_MAX};
    for (size_t i = 0; i < tree->calls.count; i++)
        leaves[i / LEAF_CALLS] = join(leaves[i / LEAF_CALLS], branch_of(&tree->calls.items[i]));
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
        ARRAY_EACH (index, &facts->by_time[process].calls) {
            const struct call *call = &trace->calls.items[*index];
            if (call->end - call->start >= shortest)
                *ARRAY_PUSH(&tree->calls) = (struct slow_call){
                    call->start, call->end, (uint64_t)call->correlation << 32 | *index};
        }
        build(tree);
    }
}

void slow_calls_deinit(struct slow_calls *slow)
{
    for (size_t process = 0; process < slow->trace->processes.count; process++) {
        array_deinit(&slow->trees[process].calls);
        release(slow->trees[process].branches);
    }
    release(slow->trees);
}

struct search {
    const struct call_tree *tree;
    const struct thread *thread;
    int64_t start, end;
    struct claim best;
};

/* No call in the branch does better. */
static struct claim claim_of(const struct search *search, const struct branch *branch)
{
    struct claim start = worse(branch->earliest, (struct claim){-search->start, branch->rank}),
                 end = worse(branch->latest, (struct claim){search->end, branch->rank});
    return worse(branch->longest, (struct claim){end.value + start.value,
                                                 start.rank > end.rank ? start.rank : end.rank});
}

static void search_leaf(struct search *search, size_t leaf)
{
    const struct call_tree *tree = search->tree;
    for (size_t i = leaf * LEAF_CALLS; i < (leaf + 1) * LEAF_CALLS && i < tree->calls.count; i++) {
        const struct slow_call *call = &tree->calls.items[i];
        struct claim claim = {min64(search->end, call->end) - max64(search->start, call->start),
                              call->rank};
        uint32_t index = (uint32_t)call->rank;
        if (beats(claim, search->best) &&
            (index < search->thread->first_call || index >= search->thread->end_call))
            search->best = claim;
    }
}

/* Most of the way down, one side lies wholly before or after the stretch. */
static size_t skip_to_fork(const struct search *search, size_t node)
{
    while (node < search->tree->width) {
        const struct branch *sides = &search->tree->branches[2 * node];
        if (sides[0].latest.value - search->start < search->best.value)
            node = 2 * node + 1;
        else if (search->end + sides[1].earliest.value < search->best.value)
            node = 2 * node;
        else
            break;
    }
    return node;
}

static void search_under(struct search *search, size_t node)
{
    const struct call_tree *tree = search->tree;
    node = skip_to_fork(search, node);
    if (node >= tree->width) {
        search_leaf(search, node - tree->width);
        return;
    }
    const struct claim claims[] = {claim_of(search, &tree->branches[2 * node]),
                                   claim_of(search, &tree->branches[2 * node + 1])};
    size_t first = beats(claims[1], claims[0]);
    if (beats(claims[first], search->best))
        search_under(search, 2 * node + first);
    if (beats(claims[!first], search->best))
        search_under(search, 2 * node + !first);
}

uint32_t slow_calls_covering(const struct slow_calls *slow, uint32_t thread, int64_t start,
                             int64_t end, int64_t least)
{
    const struct thread *asking = &slow->trace->threads.items[thread];
    const struct call_tree *tree = &slow->trees[asking->process];
    struct search search = {tree, asking, start, end, {least, UINT64_MAX}};
    if (tree->branches && beats(claim_of(&search, &tree->branches[1]), search.best))
        search_under(&search, 1);
    return (uint32_t)search.best.rank;
}
