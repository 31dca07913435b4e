/* A kernel that waits for other ranks, but that no table knows. */
#include "graph.h"

/* Of the window. Ranks that do the same work differ by less. */
enum { LEAST_PART = 20 };

struct kernel_times {
    uint32_t name;
    const struct work_result *first;
    bool counts_differ;
    ARRAY(int64_t) totals;
};

/* It is short on the late rank and long on most others. Slow work is long on few. */
static bool is_suspect(const struct job *job, struct kernel_times *kernel)
{
    size_t count = kernel->totals.count;
    int64_t least = select_percentile(kernel->totals.items, count, 0),
            usual = select_percentile(kernel->totals.items, count, 51);
    return count == job->members.count && !kernel->counts_differ && usual / 2 > least &&
           usual - least > job_span(job) / LEAST_PART;
}

static bool keep_pace(const struct job *job)
{
    ARRAY_EACH (member, &job->members)
        if (llabs(member->log->end - member->log->start - job_span(job)) >
            job_span(job) / LEAST_PART)
            return false;
    return true;
}

/* A collective uses few blocks, which tells it from the work that the other of two ranks has more
 * of. */
void warn_of_unknown_collectives(const struct job *job)
{
    struct result *result = job->result;
    CLEANUP(names_deinit) struct names names = {0};
    CLEANUP(table_deinit) TABLE(struct kernel_times) kernels = {0};
    ARRAY_EACH (work, &result->work) {
        if (strcmp(work->kind, "kernel") != 0)
            continue;
        uint32_t name = names_add(&names, work->name);
        struct kernel_times *kernel = TABLE_ROW(&kernels, &name);
        kernel->first = kernel->first ? kernel->first : work;
        kernel->counts_differ |= work->count != kernel->first->count;
        *ARRAY_PUSH(&kernel->totals) = work->total_ns;
    }
    const struct work_result *suspect = NULL;
    ARRAY_EACH (kernel, &kernels) {
        if (is_suspect(job, kernel) && (!suspect || kernel->first->blocks < suspect->blocks))
            suspect = kernel->first;
        array_deinit(&kernel->totals);
    }
    if (suspect && keep_pace(job))
        result_warn(result, "unknown-collective",
                    "the ranks keep pace, and %s is far shorter on one of them than on the others, "
                    "as a collective is on the late rank; if it is one, name it with --comm",
                    suspect->name);
}
