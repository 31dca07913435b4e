/* An analysis result in words. It leads with the answer. */
#ifndef GPUGAP_REPORTS_REPORT_WORDS_H
#define GPUGAP_REPORTS_REPORT_WORDS_H

#include "finding_words.h"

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

/* The headline, and all that follows it up to the tables. */
void describe_diagnosis(const struct subject *subject, enum extent_of_report extent);

/* What follows the words for a window that has `widened_ns`. */
#define WIDENED_WORDS ", widened to whole steps"

/* The gap that the device's `stall_ns` names, or NULL. */
const struct gap_result *stall_of(const struct result *result, const struct device_result *device);

/* Parts of the diagnosis: that gap; a server's waits; and what a step is. */
void describe_stall(const struct subject *subject);
void describe_requests(const struct subject *subject);
void describe_context(const struct subject *subject);

/* For after the tables: the process's time, and the tracer's share. */
void describe_extent(const struct subject *subject);

/* Adds "30 steps, each one pass of train.py:41. ". */
void add_steps(struct text *out, int64_t count, const struct iteration_summary *steps);

/* `path` is what the suggested commands name; NULL suggests none. */
void describe_report(struct document *document, const struct result *result, const char *path,
                     enum extent_of_report extent);

/* Only the headline, the findings and the causes of a result's first device. */
void describe_answer(struct document *document, const struct result *result);

/* Whether its ranks were matched, and its findings are the job's. */
static inline bool is_job(const struct result *result)
{
    return result->job.collectives > 0;
}

/* These are for such a result. */
void describe_job_diagnosis(struct document *document, const struct result *result,
                            enum extent_of_report extent);
void describe_job_tables(struct document *document, const struct result *result);

/* The device to show first. */
int64_t job_chief_device(const struct result *result);

/* Adds "ncclAllReduce at train.py:47". */
void add_collective_line(struct text *out, const struct collective_result *line);

/* Outside a job: says so if the device's process spends much time waiting for other ranks. */
void describe_lone_rank(const struct subject *subject);

/* For several devices that are no such job: one line each, and the findings that they share. */
void describe_ranks(struct document *document, const struct result *result);

/* What --explain adds for one device. */
void describe_explanations(struct document *document, const struct result *result, int64_t device);

void describe_transfer_table(const struct subject *subject);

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

/* Adds "sort_reduce on NVIDIA H200: a step takes 1.31 ms, and the GPU is idle for 88% of it". */
void add_headline(struct text *out, const struct result *result,
                  const struct device_result *device);

#endif
