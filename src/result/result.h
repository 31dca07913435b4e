/*
 * The analysis result: all that the renderers, the gate and diff know of a trace. It has the shape
 * of the JSON report, and a saved report reads back into the same thing.
 *
 * Times are nanoseconds; moments count from the trace's origin. `device` indexes `devices`. Strings
 * belong to `names`, and are "" where there is nothing to say.
 */
#ifndef GPUGAP_RESULT_RESULT_H
#define GPUGAP_RESULT_RESULT_H

#include "place.h"
#include "slow_result.h"
#include "src/base/names.h"
#include "src/base/sort.h"
#include "src/base/text.h"
#include "vocabulary.h"

#define RESULT_SCHEMA 2

/* The options that chose the window. A number that was not given is -1. */
struct window_choice {
    const char *kind; /* "work", "recorded", "block", "profiler", "range", "times" or "unknown" */
    const char *range, *step;
    bool steady;
    int64_t from_ns, to_ns, ignore_gaps_over_ns;
};

/* The life of the command that gpugap ran. All zeros where that is not known. */
struct process_times {
    int64_t wall_ns;
    int64_t before_cuda_ns, before_window_ns; /* both from its start */
    int64_t after_window_ns;
};

struct trace_summary {
    const char *source, *window, *command;
    struct window_choice window_choice;
    struct process_times process;
    bool complete, keeps_arguments;
    int64_t lost_records;
    int64_t exit_status; /* -1: unknown */
};

struct iteration_summary {
    int64_t count;        /* 0: none were found */
    const char *range;    /* the range that marks them, or "" */
    struct place loop;    /* the line that each passes once; all empty if none is known */
    const char *found_by; /* one of step_basis_names, or "" */
    int64_t operations;   /* in one */
    int64_t span_ns, idle_ns, startup_ns;
    int64_t outside_ns; /* idle time at their ends that both lack; a step's figures include it */
    int64_t median_ns, p99_ns, worst_ns;
    int64_t causes[CAUSE_COUNT]; /* idle time in one, on average */
    int64_t host_states[STATE_COUNT];
    /* The part of the device's that lies in them. If measured, the first may be below 0, but not
     * -1. */
    int64_t tracing_ns, tracing_uncertainty_ns;
    int64_t saving_ns, untraced_saving_ns; /* of the findings in them together */
    enum basis basis;
};

/* Later slow steps are a loop's own, unless most so far were slow. */
enum { MOST_WARM_UPS = 8 };

/* A loop, or the time before, between or after loops. */
struct phase_result {
    enum phase_kind kind;
    const char *name; /* the range that marks its steps, the function that holds it, or "" */
    struct place loop;
    int64_t start_ns, end_ns, idle_ns, steps;
    int64_t median_ns;                /* of a step; 0 if that is not known */
    int64_t launches, graph_launches; /* the second are among the first */
    int64_t slow_steps, slow_ns; /* the passes before it that count as start-up; -1 if not known */
    int64_t request_ns;          /* its part of the device's `requests` */
};

/* A phase's launches of kernels that share a short name. Any graph's is one of GRAPH_KERNEL. */
struct kernel_count {
    const char *name;
    int64_t count, phase;
    struct source_line own; /* the user's line that makes most; all empty if none is known */
};

#define GRAPH_KERNEL "graph"

/*
 * The steps at each end of a loop that the gate leaves out. Steps are cut at a launch,
 * which may lie anywhere in a pass, so these hold more or less than one. A short loop has none to
 * spare.
 */
static inline int64_t edge_steps(int64_t steps)
{
    return steps >= 5;
}

static inline int64_t counted_steps(int64_t steps)
{
    return steps - 2 * edge_steps(steps);
}

/* A site's calls by one stack: in one loop, or outside the loops. */
struct loop_calls {
    int64_t phase, stack; /* among its device's and its site's; -1 is no loop, and no stack */
    int64_t count;        /* in a loop's counted steps */
    int64_t at_edges;     /* in the steps before and after those */
    int64_t first;        /* the counted steps before the first call */
    int64_t usual;        /* what two thirds of those steps make; -1 if they agree on nothing */
    double swing;         /* how far their running count strays from an even pace */
    const char *after;    /* the kernel that most of them follow, or "" */
};

/* A GPU with less `fill` is not healthy, however busy. */
#define MOSTLY_EMPTY 0.25

#define TRACING_MEASURED "measured"

/* The time that a server's GPU idled for want of requests. All zeros for any other program. */
struct request_summary {
    int64_t idle_ns;
    bool is_guess;
    int64_t hold_ns; /* a timed wait in it that holds each batch back; 0: none */
    struct place hold;
};

/*
 * Its times are those of service, and leave `requests` out. In a saved report the window, its idle
 * time and the cause "host" take them in, as the state "request".
 */
struct device_result {
    int64_t id, rank;  /* rank -1: none */
    uint32_t in_trace; /* its row in the trace's devices; not saved */
    const char *file;  /* where several were merged, the one it came from, else NULL; not saved */
    const char *name, *host, *program;
    int64_t multiprocessors, operations;
    int64_t start_ns, window_ns, busy_ns, idle_ns, copy_only_ns, comm_only_ns;
    int64_t widened_ns; /* the window's time before the first work and after the last, for steps */
    double fill; /* the most of its multiprocessors that kernels can have used; -1: unknown */
    int64_t doubtful_ns; /* unknown time in which the GPU may have been busy */
    int64_t stall_ns;    /* when the gap starts in which a timed recording stalls; -1: none */
    int64_t causes[CAUSE_COUNT];
    int64_t host_states[STATE_COUNT]; /* they sum to the cause "host" */
    int64_t cpu_wait_ns;              /* idle time of any cause in which the launcher had no CPU */
    int64_t rank_wait_ns;             /* in a job's steps, for other ranks; -1 outside a job */
    int64_t clock_ns; /* in a job, what to add to its moments to align them with the others' */
    int64_t like; /* a device that makes the same calls, if this one's rows are left out; or -1 */
    struct request_summary requests;
    bool healthy;
    const char *health_doubt;                   /* why it only seems so, or NULL; not saved */
    int64_t tracing_ns, tracing_uncertainty_ns; /* -1, like every untraced figure: not known */
    const char *tracing_basis;                  /* "estimated", TRACING_MEASURED or "" */
    int64_t saving_ns, untraced_saving_ns;      /* of all its findings together */
    enum basis basis;
    struct iteration_summary iterations; /* of the longest loop */
    struct slow_steps slow_steps;
    struct drift drift;
    ARRAY(struct phase_result) phases;
    int64_t main_phase;                 /* that loop's place among them; -1: none */
    ARRAY(struct kernel_count) kernels; /* only in a result that is for comparing */
};

struct call_result {
    int64_t device;
    const char *api;
    int64_t count, idle_ns, total_ns;
    int64_t busy_ns; /* its time under a busy GPU, which is harmless */
    int64_t drains,
        exposed_ns; /* the calls that emptied the queue, and the idle time that followed */
    double per_iteration;
    int64_t repeats; /* those of `count` that another device of its process counts too, and first */
};

struct frame_result {
    const char *function, *file;
    int64_t line;
    const char *module, *package;
};

/* Those of a site's calls that came by one way. */
struct stack_result {
    ARRAY(int64_t) frames; /* indexes into the result's, innermost first */
    int64_t count;
    double per_iteration;
};

/* A line, in another thread or process, that was at work on what a place waited for. */
struct behind_result {
    struct place place;
    enum host_state state;
    double share;      /* of the time that those threads were at work, from 0 to 1 */
    int64_t saving_ns; /* the most that mending it alone gains, as traced */
};

/* One of several lines that call the function in which a site lies. */
struct caller_result {
    struct source_line line;
    double share; /* of the site's cost */
};

/* One call at one place; in a finding, all its calls there, and `api` is "". */
struct site_result {
    int64_t device;
    const char *api;
    struct place place;
    int64_t count, idle_ns, total_ns;
    double per_iteration;
    int64_t repeats;
    ARRAY(struct stack_result) stacks;  /* none in a finding */
    ARRAY(struct loop_calls) loops;     /* only in a result that is for comparing */
    ARRAY(struct behind_result) behind; /* only in a finding, as are the next two */
    ARRAY(struct caller_result) callers;
    int64_t saving_ns; /* its part of the finding's, as reports tell that */
    const char *state; /* in a finding: where samples name it, their main state; else "" */
};

struct finding {
    int64_t device;
    const char *fix, *title; /* the fix's id, and its name for people */
    int64_t saving_ns, untraced_saving_ns;
    int64_t untraced_uncertainty_ns; /* what the uncertainty of the tracer's share does to it */
    int64_t saving_low_ns, saving_high_ns; /* what making it may gain; untraced if that is known */
    int64_t outside_ns; /* what it would save of the steps' `outside_ns`, on top of `saving_ns` */
    enum basis basis;
    const char *after;   /* a fix to make first, or "" */
    const char *same_as; /* a fix that mends the same cause, or "" */
    bool recurring;
    bool without_steps; /* the fix is made only outside the longest loop */
    int64_t phase;      /* the loop that it recurs in, among its device's phases; -1: none */
    ARRAY(const char *) apis;
    ARRAY(struct site_result) sites;
    ARRAY(struct site_result) blockers; /* the syncs in a step that stand in its way */
    const char *waited_on, *evidence, *advice, *advice_source;
    int64_t worst_gap_ns;  /* when the gap that it costs most in starts; -1 if it has none */
    ARRAY(int64_t) ranks;  /* in a job, those that must change; `device` is the chief of them */
    int64_t job_saving_ns; /* over the job's steps; -1 outside a job */
};

struct range_result {
    int64_t device;
    const char *name;
    int64_t idle_ns;
};

/* Host code between two calls. */
struct host_result {
    int64_t device;
    const char *after, *before, *range, *waited_on;
    int64_t count, idle_ns;
};

/* A stack, in another thread or process, that was at work on what another waited for. */
struct worker_stack {
    enum host_state state;
    double share;
    ARRAY(struct frame_result) stack;
};

/* Host time with one stack and state. */
struct host_stack {
    int64_t device;
    enum host_state state;
    int64_t idle_ns, samples;
    ARRAY(struct frame_result) stack, holder; /* innermost first; `holder` has the GIL */
    const char *reason;                       /* why it had no CPU */
    ARRAY(struct worker_stack) behind;
};

/* Host time at one line of the user's, or where there is none in one function or range. */
struct host_site {
    int64_t device;
    enum host_state state;
    struct place place;
    const char *library; /* the package that most of it is spent in */
    struct source_line holder;
    const char *reason;
    int64_t idle_ns, iterations_ns, samples; /* `iterations_ns`: the part that lies in those */
};

struct gap_call {
    const char *api;
    int64_t count, idle_ns;
};

struct gap_result {
    int64_t device, start_ns, duration_ns;
    enum cause cause; /* the largest of `causes` */
    int64_t causes[CAUSE_COUNT];
    const char *after, *before; /* the operations around it; "" at the window's ends */
    const char *drained_by, *waited_on, *reason;
    struct place place;
    ARRAY(struct gap_call) calls;
    ARRAY(struct host_site) host;
};

/* Kernels that share a short name, or copies of one kind, or memsets, or graphs. */
struct work_result {
    int64_t device;
    const char *kind, *name, *full_name;
    int64_t count, total_ns, median_ns;
    int64_t bytes, blocks; /* in all; in the longest launch */
    struct place place;    /* where most are launched, as far as stacks tell */
    const char *layer;     /* there, the class of the innermost forward(), or "" */
};

/* The copies of one kind that one line makes. */
struct transfer_result {
    int64_t device;
    const char *name;
    struct place place;
    int64_t count, bytes, total_ns;
};

/* A file that holds a finding's line, as it was when it ran. */
struct source_result {
    const char *file;
    int64_t hash;
};

/* The text of such a line, where the file is at hand. It is never saved. */
struct source_quote {
    struct source_line line;
    const char *text;
};

struct failure_result {
    int64_t device; /* -1: its process never reached a GPU */
    const char *api, *error;
    int64_t status;
    struct place place;
    int64_t count;
};

/* Idle time by cause in one slice of the window, for drawing. It is not saved. */
struct cause_slice {
    int64_t device, start_ns, duration_ns;
    int64_t causes[CAUSE_COUNT];
};

/* One step of the longest loop, or several in a row. Likewise. */
struct step_mark {
    int64_t device, start_ns, duration_ns;
    int64_t first, count; /* the first step is 1 */
    int64_t total_ns;     /* less what the window leaves out */
    int64_t slowest, slowest_start_ns, slowest_ns;
};

struct warning {
    const char *code, *message;
};

/* One decision of the analysis, and its reason, for --explain. */
struct explanation {
    int64_t device;
    const char *topic; /* "steps" or "fixes" */
    const char *text;
};

/* A job's size is taken as unknown beyond this. */
enum { LARGEST_JOB = 1 << 20 };

/* A rank that others wait for. */
struct late_rank {
    int64_t rank, device;
    int64_t caused_wait_ns, times_last;
    const char *doing; /* what most of its lateness lies in, as a phrase; or "" */
};

/* The collectives, or the sends or receives, of one line. */
struct collective_result {
    const char *call;
    struct place place;
    int64_t count, bytes; /* on the rank that makes most */
    int64_t wait_ns, transfer_ns;
    int64_t last_rank, last_wait_ns; /* the one that causes most of that waiting; -1: none */
};

/* Times are sums over the traced ranks and the steps. All zeros where there is no job. */
struct job_result {
    int64_t ranks;
    ARRAY(int64_t) missing_ranks;
    int64_t steps, step_ns; /* without steps, the second is the whole time */
    int64_t collectives, unmatched;
    int64_t wait_ns, transfer_ns;
    int64_t compute_ns, exposed_wait_ns, exposed_transfer_ns; /* exposed: no work hides it */
    bool is_sampled; /* the waits were seen by samples, and not timed */
    ARRAY(struct late_rank) late;
    ARRAY(struct collective_result) lines;
};

/* One rank's part in one collective, for drawing. It is not saved. */
struct collective_mark {
    int64_t device, start_ns, wait_ns, transfer_ns;
    int64_t line, late_device; /* among the job's lines; -1 if it waits for none */
};

/* The rank that causes most of a job's waiting. */
struct straggler {
    int64_t device; /* -1: none stands out */
    const char *reason;
};

struct result {
    struct names names;
    int64_t schema;
    struct trace_summary trace;
    struct job_result job;
    struct straggler straggler;
    ARRAY(struct device_result) devices;
    ARRAY(struct finding) findings;
    ARRAY(struct call_result) calls;
    ARRAY(struct site_result) sites;
    /* Only for comparing: sites past a device's first 500; graphs; waits that make no call. */
    ARRAY(struct site_result) more_sites, graph_sites, wait_sites;
    ARRAY(struct frame_result) frames;
    ARRAY(struct range_result) ranges;
    ARRAY(struct host_result) host_code;
    ARRAY(struct host_stack) host;
    ARRAY(struct host_site) host_sites;
    ARRAY(struct gap_result) gaps;
    ARRAY(struct work_result) work;
    ARRAY(struct transfer_result) transfers;
    ARRAY(struct source_result) sources;
    ARRAY(struct source_quote) quotes;
    ARRAY(struct failure_result) failures;
    ARRAY(struct warning) warnings;
    ARRAY(struct cause_slice) slices;
    ARRAY(struct step_mark) steps;
    ARRAY(struct collective_mark) collectives;
    ARRAY(struct rank_log) rank_logs; /* in rank_log.h */
    const char *remark; /* what its reader says of a saved report, after its name; or NULL */
    bool explains;      /* explanations are wanted; not saved */
    ARRAY(struct explanation) explanations;
};

void result_init(struct result *result);
void result_deinit(struct result *result);

/* `sites`, and then `more_sites`. */
static inline size_t result_site_count(const struct result *result)
{
    return result->sites.count + result->more_sites.count;
}

static inline const struct site_result *result_site(const struct result *result, size_t index)
{
    return index < result->sites.count ? &result->sites.items[index]
                                       : &result->more_sites.items[index - result->sites.count];
}

/* Adds the warning unless it is there already. */
PRINTF(3) void result_warn(struct result *result, const char *code, const char *format, ...);

/* Adds an explanation about the last device, if they are wanted: whole sentences. */
PRINTF(3) void result_explain(struct result *result, const char *topic, const char *format, ...);

bool result_has_warning(const struct result *result, const char *code);

/* Adds the devices of `from`, and all about them. Call result_order after the last. */
void result_merge(struct result *into, const struct result *from);

/* Puts devices in order of rank, host and id, and every other list in order of cost. */
void result_order(struct result *result);

/* Those orders, for lists that are cut to their costliest rows. */
compare_fn compare_site_results, compare_range_results, compare_host_results, compare_work_results,
    compare_host_stacks, compare_host_sites, compare_transfers, compare_finding_sites;

/* Puts the time without requests into its totals, for saving; or with -1 takes it out again. */
void device_count_requests(struct device_result *device, int sign);

bool window_options_agree(const struct window_choice *a, const struct window_choice *b);

/* Whether the steps leave so much of the window that the reader must be told of the rest. */
bool start_up_is_long(int64_t span, int64_t window);

/* Whether its longest loop is enough of the run to stand for it, in time or in the GPU's work. */
bool steps_stand_for_run(const struct device_result *device);

/* Whether a finding's saving is all in the longest loop, and so can be given a step at a time. */
bool finding_is_of_iterations(const struct result *result, const struct finding *finding);

/* Whether it is of the time that a job is judged on: the steps, or with none the window. */
bool finding_is_of_span(const struct result *result, const struct finding *finding);

/* A stretch of the run, its idle time, and the tracer's time that both leave out. */
struct told_time {
    int64_t length, idle, tracing;
};

/* The device's window, or its iterations, as reports tell them: less tracing, if that is known. */
struct told_time told_time_of(const struct device_result *device, bool of_steps);

/* One whole step, on average: as traced, and as reports tell it. The device must have steps. */
struct told_time traced_step_of(const struct device_result *device);
struct told_time told_step_of(const struct device_result *device);

/* One step's part of some of the steps' idle time, which is taken to recur in `outside_ns`. */
int64_t idle_a_step(const struct iteration_summary *steps, int64_t idle);

/* What the headline is about: that step if the steps stand for the run, or else the window. */
struct told_time headline_time_of(const struct device_result *device);

/* The finding's saving, or a part or a bound of it, with its like share of `outside_ns`. */
int64_t finding_whole_saving(const struct finding *finding, int64_t saving);

/* Likewise the saving of a finding, a device or its iterations. */
#define TOLD_SAVING(of) ((of)->untraced_saving_ns < 0 ? (of)->saving_ns : (of)->untraced_saving_ns)

/* What findings are ranked by. */
static inline int64_t likely_saving(const struct finding *finding)
{
    return finding->saving_low_ns / 2 + finding->saving_high_ns / 2;
}

/* Calls `visit` on each line of the user's that a finding names. */
void result_each_line(struct result *result,
                      void (*visit)(struct result *, struct source_line, const void *),
                      const void *context);

/* The line's text, or NULL. */
const char *result_quote(const struct result *result, struct source_line line);

/* The time that a job's figures are of, on one rank. */
static inline int64_t job_length(const struct job_result *job)
{
    return job->step_ns * max64(1, job->steps);
}

/* Whether so much of its time is doubtful that its idle share means little. */
bool device_is_doubtful(const struct device_result *device);

enum cause largest_cause(const int64_t causes[CAUSE_COUNT]);

/* Adds its code, with who holds the GIL or why there is no CPU; or that the code is not known. */
void host_site_describe(struct text *out, const struct host_site *site);

/* Adds "rank 3", "ranks 0, 2 and 5-7" or "all 8 ranks". They are in order. */
void ranks_describe(struct text *out, const int64_t *ranks, size_t count, int64_t job_size);

/* Adds "rank 3 on node7, GPU 1", with only the parts that tell the result's devices apart. */
void device_describe(struct text *out, const struct result *result,
                     const struct device_result *device);

#endif
