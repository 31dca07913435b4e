#include "recorder.h"

#include <inttypes.h>

#include "collectors/call_counts.h"
#include "collectors/paused_job.h"
#include "src/base/command.h"
#include "src/cli/installation.h"
#include "src/cli/sampling_probe.h"

#define USUAL_SAMPLE_RATE 1000
#define PIECE_BYTES (8 << 20)
#define FEWEST_PIECES 8 /* in all that a watched process keeps */

void recorder_init(struct recorder *recorder)
{
    *recorder = (struct recorder){
        .delay = -1,
        .duration = -1,
        .max_size = -1,
        .device_buffers = -1,
        .sample_rate = USUAL_SAMPLE_RATE,
        .program_output = -1,
        .options = {{OPTION_TEXT, "output", &recorder->output, "FILE",
                     "the trace; %p is the pid, %h the host, %q{VAR} a variable"},
                    {OPTION_FLAG, "force", &recorder->force, NULL, "replace FILE if it exists"},
                    {OPTION_TIME, "delay", &recorder->delay, "TIME",
                     "start recording this long after the program, such as 30s"},
                    {OPTION_TIME, "duration", &recorder->duration, "TIME",
                     "record for this long; the program goes on"},
                    {OPTION_BYTES, "max-size", &recorder->max_size, "SIZE",
                     "record about this much, such as 500MB; the program goes on"},
                    COLLECTOR_OPTIONS(recorder)},
        .collector_options = {
            {OPTION_FLAG, "graph-nodes", &recorder->graph_nodes, NULL,
             "record each node of a CUDA graph, at a higher cost"},
            {OPTION_FLAG, "no-call-sites", &recorder->no_call_sites, NULL,
             "do not record where calls came from"},
            {OPTION_COUNT, "sample-rate", &recorder->sample_rate, "HZ",
             "samples of host threads per second (default 1000; 0 is off)"},
            {OPTION_FLAG, "cpu-timer", &recorder->cpu_timer, NULL,
             "where perf events are refused, sample by a signal; not with io_uring"},
            {OPTION_COUNT, "device-buffers", &recorder->device_buffers, "N",
             "limit CUPTI's own buffers, 3.2 MB each (default 250)"},
        }};
}

struct error *recorder_check(const struct recorder *recorder)
{
    TRY(gathering_check_limits(recorder->duration, recorder->max_size));
    if (recorder->sample_rate > SPOOL_MOST_SAMPLE_RATE)
        return error_create("that would slow the program; give --sample-rate at most %d",
                            SPOOL_MOST_SAMPLE_RATE);
    return NULL;
}

static void add_number(struct path_list *settings, const char *name, int64_t value)
{
    /* An empty value overrides one that was inherited. */
    *ARRAY_PUSH(&settings->paths) = value > 0 && value < INT64_MAX
                                        ? format_string("%s=%" PRId64, name, value)
                                        : format_string("%s=", name);
}

struct error *recorder_add_settings(const struct recorder *recorder, struct collector_plan plan,
                                    struct path_list *settings, struct workers_plan *workers)
{
    OWNED char *collector = NULL;
    TRY(installation_find_collector(&collector));
    *ARRAY_PUSH(&settings->paths) = format_string("CUDA_INJECTION64_PATH=%s", collector);
    *ARRAY_PUSH(&settings->paths) = format_string("NVTX_INJECTION64_PATH=%s", collector);
    *ARRAY_PUSH(&settings->paths) = format_string(SPOOL_ENV_FOLDER "=%s", plan.spools);
    *ARRAY_PUSH(&settings->paths) = format_string(JOB_ENV_FOLDER "=%s", plan.job);
    add_number(settings, COUNTS_ENV_CALLS, 0);
    add_number(settings, SPOOL_ENV_FROM, plan.from);
    add_number(settings, SPOOL_ENV_UNTIL, plan.until);
    add_number(settings, SPOOL_ENV_MAX_BYTES, recorder->max_size);
    add_number(settings, SPOOL_ENV_WATCH, plan.watch_patience);
    add_number(settings, SPOOL_ENV_PIECE_BYTES,
               plan.watch_patience ? min64(PIECE_BYTES, recorder->max_size / FEWEST_PIECES)
                                   : PIECE_BYTES);
    add_number(settings, SPOOL_ENV_GRAPH_NODES, recorder->graph_nodes);
    add_number(settings, SPOOL_ENV_NO_SITES, recorder->no_call_sites);
    add_number(settings, SPOOL_ENV_DEVICE_BUFFERS, recorder->device_buffers);
    add_number(settings, SPOOL_ENV_SAMPLE_RATE, recorder->sample_rate);
    /* Only a seccomp filter can make a system call fatal, and the program inherits ours. */
    long filters = count_seccomp_filters();
    add_number(settings, SPOOL_ENV_FILTERS, filters);
    *workers = (struct workers_plan){plan.spools, plan.job, .rate = (uint32_t)recorder->sample_rate,
                                     .avoided = filters > 0 ? probe_sampling().fatal : 0,
                                     .is_watched = plan.watch_patience > 0};
    add_number(settings, SPOOL_ENV_AVOID, workers->avoided);
    add_number(settings, SPOOL_ENV_CPU_TIMER, recorder->cpu_timer || !io_uring_is_allowed());
    return NULL;
}

char *command_text(char *const *command)
{
    TEXT(line);
    for (char *const *word = command; *word; word++) {
        text_add(&line, word == command ? "" : " ");
        command_add_word(&line, *word);
    }
    return text_take(&line);
}
