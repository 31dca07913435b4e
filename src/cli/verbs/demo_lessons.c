#include "demo_lessons.h"

#include <math.h>

#include "reports/report_words.h"

static const struct device_result *device_of(const struct specimen *specimen)
{
    return &specimen->result.devices.items[0];
}

static int64_t window_of(const struct specimen *specimen)
{
    return device_of(specimen)->window_ns;
}

/* Kernels that overlap, as CUB's do at their ends, count once. */
static int64_t kernel_time(const struct specimen *specimen)
{
    int64_t time = 0;
    ARRAY_EACH (work, &specimen->result.work)
        time += strcmp(work->kind, "kernel") == 0 ? work->total_ns : 0;
    return min64(time, device_of(specimen)->busy_ns - device_of(specimen)->copy_only_ns);
}

static const char *top_fix(const struct specimen *specimen)
{
    return specimen->result.findings.count ? specimen->result.findings.items[0].fix : "none";
}

/* gap-zoo's kernels are timers of one block, which leave the GPU empty on purpose. */
static const struct finding *finding_on_gaps(const struct specimen *specimen)
{
    ARRAY_EACH (finding, &specimen->result.findings)
        if (strcmp(finding->fix, "fill-gpu") != 0)
            return finding;
    return NULL;
}

/* A workload leaves a figure of its own in its trace, as a range named "NAME=VALUE (figure)". */
static double figure_of(const struct specimen *specimen, const char *prefix)
{
    ARRAY_EACH (range, &specimen->trace.ranges)
        if (starts_with(trace_name(&specimen->trace, range->name), prefix))
            return strtod(trace_name(&specimen->trace, range->name) + strlen(prefix), NULL);
    return 0;
}

static void add_side_by_side(struct document *document, const struct specimen *specimens,
                             size_t count)
{
    document_add(document, BLOCK_HEADING, "The variants side by side");
    document_table(document, "lrrrrll",
                   "variant|time|in kernels|idle|operations|top cause|top fix");
    for (const struct specimen *specimen = specimens; specimen < specimens + count; specimen++) {
        const struct device_result *device = device_of(specimen);
        document_row(document, specimen->name, format_time(device->window_ns).text,
                     format_time(kernel_time(specimen)).text,
                     format_share(device->idle_ns, device->window_ns).text,
                     format_count(device->operations).text,
                     cause_names[largest_cause(device->causes)], top_fix(specimen));
    }
}

static void add_transfers(struct document *document, const struct specimen *specimen)
{
    struct subject subject = subject_of(document, &specimen->result, 0);
    size_t heading = document->blocks.count;
    describe_transfer_table(&subject);
    if (heading < document->blocks.count)
        document->blocks.items[heading].text = names_format(
            &document->names, "%s, in %s", document->blocks.items[heading].text, specimen->name);
}

static struct error *teach_sort_reduce(struct document *document, const struct specimen *specimens,
                                       size_t count)
{
    const struct device_result *slow = device_of(&specimens[0]);
    describe_answer(document, &specimens[0].result);
    add_side_by_side(document, specimens, count);
    document_add(
        document, BLOCK_PARAGRAPH,
        "Lesson: Thrust's hidden cudaMalloc and cudaFree are %s of the idle time; a caching "
        "allocator takes the run from %s to %s, and CUB, which does not wait either, to %s.",
        format_share(slow->causes[CAUSE_ALLOCATION], slow->idle_ns).text,
        format_time(slow->window_ns).text, format_time(window_of(&specimens[1])).text,
        format_time(window_of(&specimens[2])).text);
    return NULL;
}

static struct error *teach_struct_sort(struct document *document, const struct specimen *specimens,
                                       size_t count)
{
    add_side_by_side(document, specimens, count);
    add_transfers(document, &specimens[4]);
    document_add(
        document, BLOCK_PARAGRAPH,
        "Lesson: sorting whole structs takes %s in kernels (%s with float4 fields), sorting keys "
        "and gathering once %s, and gathering only the top 1,000 %s; filling a device_vector "
        "element by element makes %s tiny copies and takes %s, against %s for one.",
        format_time(kernel_time(&specimens[0])).text, format_time(kernel_time(&specimens[1])).text,
        format_time(kernel_time(&specimens[2])).text, format_time(kernel_time(&specimens[3])).text,
        format_count(device_of(&specimens[4])->operations).text,
        format_time(window_of(&specimens[4])).text, format_time(window_of(&specimens[5])).text);
    return NULL;
}

static double gigabytes_a_second(const struct specimen *specimen)
{
    return figure_of(specimen, "bytes_written=") / (double)max64(1, kernel_time(specimen));
}

static struct error *teach_write_coalescing(struct document *document,
                                            const struct specimen *specimens, size_t count)
{
    document_add(document, BLOCK_HEADING, "The variants side by side");
    document_table(document, "lrr", "variant|in the kernel|GB/s written");
    for (const struct specimen *specimen = specimens; specimen < specimens + count; specimen++)
        document_row(document, specimen->name, format_time(kernel_time(specimen)).text,
                     gigabytes_a_second(specimen) > 0
                         ? format_count(llround(gigabytes_a_second(specimen))).text
                         : "");
    document_add(
        document, BLOCK_PARAGRAPH,
        "Lesson: with the write gone the kernel takes %s and not %s, but only because the compiler "
        "deletes its loop: a write that almost never happens takes %s, and a strided one %s; "
        "coalescing matters when writing is all the work, at %.0f against %.0f GB/s.",
        format_time(kernel_time(&specimens[2])).text, format_time(kernel_time(&specimens[0])).text,
        format_time(kernel_time(&specimens[4])).text, format_time(kernel_time(&specimens[1])).text,
        gigabytes_a_second(&specimens[5]), gigabytes_a_second(&specimens[6]));
    return NULL;
}

static struct error *teach_kernel_timing(struct document *document,
                                         const struct specimen *specimens, size_t count)
{
    describe_answer(document, &specimens[0].result);
    document_add(document, BLOCK_HEADING, "The variants side by side");
    document_table(document, "lrrrl",
                   "variant|by CUDA events|by the trace|idle in sync|failed calls");
    for (const struct specimen *specimen = specimens; specimen < specimens + count; specimen++) {
        const struct failure_result *failure = specimen->result.failures.items;
        document_row(document, specimen->name,
                     names_format(&document->names, "%.3f ms", figure_of(specimen, "event_ms=")),
                     names_format(&document->names, "%.3f ms", (double)kernel_time(specimen) / 1e6),
                     format_time(device_of(specimen)->causes[CAUSE_SYNC]).text,
                     specimen->result.failures.count
                         ? names_format(&document->names, "%s: %s", failure->api, failure->error)
                         : "");
    }
    double events = figure_of(&specimens[0], "event_ms="),
           traced = (double)max64(1, kernel_time(&specimens[0])) / 1e6;
    document_add(document, BLOCK_PARAGRAPH,
                 "Lesson: CUDA events give milliseconds, here within %.2f%% of the trace, and the "
                 "long wait costs only %s of idle time; a kernel that seems to take %.3f ms never "
                 "ran, as its unchecked launch failed.",
                 100 * fabs(events - traced) / traced,
                 format_time(device_of(&specimens[0])->causes[CAUSE_SYNC]).text,
                 figure_of(&specimens[2], "event_ms="));
    return NULL;
}

static int64_t range_time(const struct trace *trace, const char *name)
{
    ARRAY_EACH (range, &trace->ranges)
        if (strcmp(trace_name(trace, range->name), name) == 0)
            return range->end - range->start;
    return 0;
}

static struct error *teach_sort_scaling(struct document *document, const struct specimen *specimens,
                                        size_t count)
{
    (void)count;
    document_add(document, BLOCK_HEADING, "Time by size");
    document_table(document, "rrrrr", "integers|on the host|on the device|GPU idle|only copying");
    int64_t crossover = 0;
    for (int64_t size = 1000;; size *= 10) {
        int64_t host = range_time(
            &specimens->trace, names_format(&document->names, "%lld on the host", (long long)size));
        if (host == 0)
            break;
        struct analysis_options options = ANALYSIS_DEFAULTS;
        options.window.range =
            names_format(&document->names, "%lld on the device", (long long)size);
        CLEANUP(result_deinit) struct result result;
        result_init(&result);
        TRY(analyze(&specimens->trace, &options, &result));
        const struct device_result *device = &result.devices.items[0];
        document_row(document, format_count(size).text, format_time(host).text,
                     format_time(device->window_ns).text,
                     format_share(device->idle_ns, device->window_ns).text,
                     format_share(device->copy_only_ns, device->window_ns).text);
        crossover = device->window_ns >= host ? 0 : crossover ? crossover : size;
    }
    if (crossover)
        document_add(
            document, BLOCK_PARAGRAPH,
            "Lesson: with its transfers, the device wins from %s integers on; at smaller sizes its "
            "fixed cost of calls outweighs the sort, and the GPU is mostly idle.",
            format_count(crossover).text);
    else
        document_add(document, BLOCK_PARAGRAPH,
                     "Lesson: the host wins at the largest of these sizes, so the crossover lies "
                     "beyond them.");
    return NULL;
}

static struct error *teach_gap_zoo(struct document *document, const struct specimen *specimens,
                                   size_t count)
{
    document_add(document, BLOCK_HEADING,
                 "Each case, predicted from its slow variant and measured on its fixed one");
    document_table(document, "llrrrr", "case|top fix|slow|predicted|fixed|error");
    size_t cases = 0, right = 0, decoys = 0, clean = 0;
    OWNED int64_t *errors = allocate(count, sizeof *errors); /* in millionths of the window */
    for (const struct specimen *slow = specimens; slow < specimens + count; slow++) {
        const struct finding *top = finding_on_gaps(slow);
        const char *fix = top ? top->fix : "none";
        if (starts_with(slow->name, "decoy")) {
            decoys++;
            clean += !top;
            document_row(document, slow->name, fix, format_time(window_of(slow)).text, "", "", "");
        } else if (!ends_with(slow->name, ".fixed")) {
            int64_t predicted = window_of(slow) - (top ? top->saving_ns : 0);
            int64_t miss = llabs(predicted - window_of(slow + 1));
            right += starts_with(slow->name, fix);
            errors[cases++] = (int64_t)(1e6 * share_of(miss, window_of(slow)));
            document_row(document, slow->name, fix, format_time(window_of(slow)).text,
                         format_time(predicted).text, format_time(window_of(slow + 1)).text,
                         format_share(miss, window_of(slow)).text);
        }
    }
    document_add(document, BLOCK_PARAGRAPH,
                 "Lesson: the planted fix ranks first in %zu of %zu cases, the predicted time is "
                 "within %s of the window at the median, and %zu of %zu decoys, whose slow calls "
                 "lie under a busy GPU, get no finding on gaps. (The kernels here are timers of "
                 "one block, so some reports add fill-gpu.)",
                 right, cases, format_share(select_percentile(errors, cases, 50), 1000000).text,
                 clean, decoys);
    return NULL;
}

#define PAIR(name) name " " name ".fixed "

/* clang-format off */
const struct workload workloads[] = {
    {"sort-reduce", "Thrust's hidden allocations", "default cached cub", teach_sort_reduce},
    {"struct-sort", "sorting large structs, and tiny copies",
     "direct-array direct-float4 key-index top-1000 fill-each fill-once", teach_struct_sort},
    {"write-coalescing", "what a write costs, and what the compiler deletes",
     "coalesced strided shared-only shared-then-global rarely large-coalesced large-strided",
     teach_write_coalescing},
    {"kernel-timing", "CUDA events, a harmless wait and an unchecked launch",
     "full early-exit failed-launch", teach_kernel_timing},
    {"sort-scaling", "the size at which the GPU wins", "sizes", teach_sort_scaling},
    {"gap-zoo", "slow and fixed programs for most fixes, and decoys",
     PAIR("reuse-allocation") PAIR("reuse-allocation.pinned") PAIR("reuse-allocation.pool")
     PAIR("reuse-allocation.streams") PAIR("remove-sync") PAIR("remove-sync.read-back")
     PAIR("remove-sync.threads") PAIR("overlap-host-work") PAIR("move-callback") PAIR("pin-memory")
     PAIR("batch-copies") PAIR("overlap-copies") PAIR("use-graph") PAIR("reuse-graph")
     PAIR("cache-query") PAIR("warm-up") PAIR("use-own-streams")
     "decoy.long-sync decoy.full-queue decoy.bystander "
     "decoy.covering-streams decoy.large-upload", teach_gap_zoo},
};
/* clang-format on */

const size_t workload_count = COUNT_OF(workloads);
