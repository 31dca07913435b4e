#include "src/cli/load/load.h"
#include "src/cli/verb.h"
#include "src/cli/watch/watching.h"

#define USUAL_SIZE (INT64_C(256) << 20)
#define LEAST_SIZE (INT64_C(8) << 20)

static struct error *check_options(const struct recorder *recorder, const struct thresholds *limits)
{
    if (limits->factor < 2)
        return error_create("that would save ordinary steps; give --slow-factor at least 2");
    if (limits->silence < SECOND)
        return error_create("records take a while to come; give --silence at least 1s");
    if (recorder->max_size < LEAST_SIZE)
        return error_create("that would keep too few steps; give --max-size at least 8MiB");
    return NULL;
}

static struct error *run(struct command_line *line, int *status)
{
    struct recorder recorder;
    recorder_init(&recorder);
    recorder.max_size = USUAL_SIZE;
    struct sentinel_plan plan = {
        .keep = 60 * SECOND, .thresholds = {2, 50 * MILLISECOND, 10 * SECOND, 3600 * SECOND, 10}};
    struct thresholds *limits = &plan.thresholds;
    const struct option options[] = {
        {OPTION_TEXT, "output", &recorder.output, "FILE",
         "the first trace; later ones are numbered. Takes %p, %h and %q{VAR}"},
        {OPTION_COUNT, "slow-factor", &limits->factor, "N",
         "a slow step takes N times as long as a typical one (default 2)"},
        {OPTION_TIME, "slow-by", &limits->least_extra, "TIME",
         "and at least this much longer (default 50ms)"},
        {OPTION_TIME, "silence", &limits->silence, "TIME",
         "save when the GPU finishes nothing for this long (default 10s)"},
        {OPTION_TIME, "cooldown", &limits->cooldown, "TIME",
         "save like slow steps this far apart, unless twice as slow (default 60min)"},
        {OPTION_COUNT, "max-saves", &limits->most_saves, "N", "save at most N traces (default 10)"},
        {OPTION_TIME, "keep", &plan.keep, "TIME",
         "keep this much for 'gpugap capture --last' (default 60s)"},
        {OPTION_BYTES, "max-size", &recorder.max_size, "SIZE",
         "keep at most this much of each process (default 256MiB)"},
        {OPTION_TEXT, "step", &plan.step, "WHAT",
         "the range, kernel or FILE:LINE that marks each step"},
        COLLECTOR_OPTIONS(&recorder),
        KEEP_ARGUMENTS_OPTION(&recorder.keep_arguments),
        {0}};
    line->takes_command = true;
    PARSE_OPTIONS(line, options);
    if (!line->command || !line->command[0])
        return usage_error(line, "watch needs a command, as in 'gpugap watch -- python train.py'");
    TRY(check_options(&recorder, limits));
    return watch_program(&recorder, plan, line->command, status);
}

const struct verb watch_verb = {
    "watch",
    "record a long job all the time, and save its slow steps",
    "[OPTIONS] -- COMMAND...",
    "Runs COMMAND unchanged, and keeps its last minute in $TMPDIR. When a step takes\n"
    "much longer than usual, or the GPU falls silent, it says why on stderr and saves\n"
    "that stretch as PROGRAM.gpugap, with typical steps and all the ranks on this\n"
    "host. The exit status is COMMAND's, or 125 to 127 if gpugap itself fails.",
    "gpugap watch -- python train.py\n"
    "gpugap watch -o slow/train.gpugap --slow-by 1s -- torchrun --nproc-per-node 8 train.py\n"
    "mpirun gpugap watch -o '%h.gpugap' -- ./solver",
    STATUS_OWN_FAILURE,
    run};
