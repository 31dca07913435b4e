/* An analysis result in words. It leads with the answer. */
#ifndef GPUGAP_REPORTS_REPORT_WORDS_H
#define GPUGAP_REPORTS_REPORT_WORDS_H

#include "document.h"
#include "src/result/result.h"

enum { NOTABLE_PART = 50 /* of the window */ };

/* One device of a result, being described. */
struct subject {
    struct document *document;
    const struct result *result;
    const struct device_result *device;
    int64_t index;
};

static inline struct subject subject_of(struct document *document, const struct result *result,
                                        int64_t index)
{
    return (struct subject){document, result, &result->devices.items[index], index};
}

/* Less than half a percent hardly shows in a figure of three digits. */
static inline bool tracing_shows(int64_t tracing, int64_t whole)
{
    return tracing > 0 && tracing >= whole / 200;
}

/* All that follows the headline, with so many findings at `most`: one item for each. */
void describe_diagnosis(const struct subject *subject, size_t most);

/* The gap that the device's `stall_ns` names, or NULL. */
const struct gap_result *stall_of(const struct result *result, const struct device_result *device);

/* Parts of the diagnosis: that gap; and the process's time, the steps' spread and the tracer's
 * share. */
void describe_stall(const struct subject *subject);
void describe_requests(const struct subject *subject);
void describe_extent(const struct subject *subject);

/* `path` is what the suggested commands name; NULL suggests none. */
void describe_report(struct document *document, const struct result *result, const char *path);

/* Only the headline, the findings and the causes of a result's first device. */
void describe_answer(struct document *document, const struct result *result);

/* Whether its ranks were matched, and its findings are the job's. */
static inline bool is_job(const struct result *result)
{
    return result->job.collectives > 0;
}

/* These are for such a result. The diagnosis has one item for each of its first findings. */
void add_job_headline(struct text *out, const struct result *result);
void describe_job_diagnosis(struct document *document, const struct result *result, size_t most);
void describe_job_tables(struct document *document, const struct result *result);

/* The device to show first. */
int64_t job_chief_device(const struct result *result);

/* Adds "ncclAllReduce at train.py:47". */
void add_collective_line(struct text *out, const struct collective_result *line);

/* Outside a job: says so if the device's process spends much time waiting for other ranks. */
void describe_lone_rank(const struct subject *subject);

/* What follows a finding's evidence: its lines, with their time divided by `steps`, and its advice.
 */
void describe_remedy(struct document *document, const struct finding *finding, int64_t steps);

/* For several devices that are no such job: one line each, and the findings that they share. */
void describe_ranks(struct document *document, const struct result *result);

/* What --explain adds for one device. */
void describe_explanations(struct document *document, const struct result *result, int64_t device);

void describe_host_code(struct document *document, const struct result *result, int64_t device);

static inline bool gap_is_placed_by_samples(const struct gap_result *gap)
{
    return gap->host.count && place_compare(&gap->place, &gap->host.items[0].place) == 0;
}

/* For a gap that is not. Host time is then placed only by the call that drained the queue. */
void describe_gap_place(struct text *out, const struct gap_result *gap);

void describe_gaps(struct document *document, const struct result *result);

/* What goes before a share of idle time: "at most " where records are missing, or nothing. */
const char *idle_limit(const struct device_result *device);

/* Adds the script's name, or else the program's. */
void add_program(struct text *out, const struct result *result, const struct device_result *device);

/* Adds "sort_reduce on NVIDIA H200: 20 steps of 1.31 ms, idle 88%". */
void add_headline(struct text *out, const struct result *result,
                  const struct device_result *device);

#endif
