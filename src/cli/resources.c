#include "resources.h"

#include <sched.h>

#include "src/base/memory.h"
#include "src/base/pages.h"
#include "src/base/parallel.h"
#include "src/base/units.h"

#define USUAL_MEMORY (INT64_C(512) << 20)
#define LEAST_MEMORY (64 << 10)
/* Much of the analysis is serial, so that the last four of these already gain little. */
#define MOST_THREADS 8

static struct error *read_setting(const char *name, struct error *(*parse)(const char *, int64_t *),
                                  int64_t *value)
{
    const char *text = getenv(name);
    return text && text[0] ? error_prefix(parse(text, value), "%s", name) : NULL;
}

struct error *resources_choose(void)
{
    cpu_set_t allowed;
    int64_t memory = USUAL_MEMORY, threads = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                                                 ? CPU_COUNT(&allowed)
                                                 : MOST_THREADS;
    TRY(read_setting("GPUGAP_MEMORY", parse_bytes, &memory));
    TRY(read_setting("GPUGAP_THREADS", parse_count, &threads));
    pages_limit((size_t)max64(memory, LEAST_MEMORY));
    parallel_limit((size_t)min64(threads, MOST_THREADS));
    return NULL;
}
