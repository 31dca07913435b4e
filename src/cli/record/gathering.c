#include "gathering.h"

#include <fcntl.h>
#include <unistd.h>

#include "collectors/disk_room.h"
#include "src/base/command.h"
#include "src/base/temporary.h"
#include "src/cli/installation.h"
#include "src/cli/terminal.h"

/* After a limit, collectors usually finish in this time; one in a stopped process never does. */
#define QUIET_FINISH (5 * SECOND)
/* In a longer one gpugap may have been stopped, as by Ctrl-Z, and the program with it. */
#define LONGEST_TURN SECOND
#define LEAST_MAX_SIZE (64 << 10)

struct error *gathering_check_limits(int64_t duration, int64_t max_size)
{
    if (duration == 0 || (max_size >= 0 && max_size < LEAST_MAX_SIZE))
        return error_create("that would record nothing; give --duration more than 0, and "
                            "--max-size at least 64KiB");
    return NULL;
}

struct error *gathering_init(struct gathering *gathering, const char *pattern, const char *stem,
                             bool replace, int64_t max_size)
{
    *gathering = (struct gathering){.until = INT64_MAX, .max_size = max_size, .ended.status = -1};
    TRY(trace_path_reserve(pattern, stem, replace, &gathering->path));
    gathering->room_at_first = disk_room(gathering->path.spools);
    conversion_init(&gathering->conversion, gathering->path.spools);
    return NULL;
}

void gathering_deinit(struct gathering *gathering)
{
    if (gathering->conversion.file)
        conversion_deinit(&gathering->conversion);
    trace_path_deinit(&gathering->path);
}

void gathering_begin(struct gathering *gathering)
{
    temporary_keep(gathering->path.spools);
    gathering->has_spools = true;
}

bool gathering_steps_aside(struct gathering *gathering)
{
    OWNED char *reason = reason_to_step_aside();
    if (reason) {
        trace_note(&gathering->conversion.trace, "other-profiler", "%s", reason);
        gathering->conversion.trace.facts.complete = false;
    }
    return reason != NULL;
}

void gathering_note_missing_driver(struct gathering *gathering)
{
    if (!gathering->conversion.total && !driver_is_installed())
        trace_note(&gathering->conversion.trace, "no-driver", NO_DRIVER);
}

/* Each collector minds its own spool, but not those of processes that have ended. */
static bool is_out_of_room(struct gathering *gathering)
{
    struct conversion *conversion = &gathering->conversion;
    uint64_t size = (uint64_t)conversion->total;
    if (size <= disk_allowance(gathering->room_at_first, disk_room(gathering->path.spools), size))
        return conversion_count_ended(conversion, SPOOL_OUT_OF_ROOM);
    spool_note_lack_of_room(&conversion->trace);
    return true;
}

bool gathering_has_ended(struct gathering *gathering, bool at_once)
{
    const struct conversion *conversion = &gathering->conversion;
    int64_t now = real_time();
    bool full =
        gathering->max_size > 0 && (conversion->total >= gathering->max_size ||
                                    conversion_count_ended(conversion, SPOOL_LIMIT_REACHED));
    if (now < gathering->until && (full || at_once || is_out_of_room(gathering))) {
        OWNED char *stop_file = format_string("%s/" SPOOL_STOP_FILE, gathering->path.spools);
        int descriptor = open(stop_file, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
        if (descriptor >= 0)
            close(descriptor);
        gathering->until = now;
    }
    return now >= gathering->until;
}

int64_t gathering_awaited_writer(struct gathering *gathering, bool is_hurried)
{
    int64_t writer = conversion_find_writer(&gathering->conversion);
    int64_t now = real_time();
    if (now > gathering->until)
        gathering->waited +=
            min64(LONGEST_TURN, now - max64(gathering->until, gathering->looked_at));
    gathering->looked_at = now;
    if (!writer || gathering->waited <= QUIET_FINISH)
        return writer;
    if (is_hurried || gathering->waited > CUPTI_PATIENCE) {
        trace_note(&gathering->conversion.trace, "incomplete",
                   "process %" PRId64 " is alive, but did not hand over its last records in time; "
                   "check that it is not stopped, and record again",
                   writer);
        return 0;
    }
    if (!gathering->has_named_writer)
        terminal_say("waiting for process %" PRId64 " to hand over its last records", writer);
    gathering->has_named_writer = true;
    return writer;
}

void note_command(struct trace *trace, const char *command, bool keep_arguments)
{
    OWNED char *kept = keep_arguments ? copy_string(command) : command_without_arguments(command);
    trace->facts.command = names_intern(&trace->names, kept, utf8_prefix(kept, SPOOL_MAX_STRING));
    trace->facts.features |= keep_arguments ? TRACE_KEEPS_ARGUMENTS : 0;
}

struct error *gathering_save(struct gathering *gathering, const char *command, bool keep_arguments)
{
    struct conversion *conversion = &gathering->conversion;
    note_command(&conversion->trace, command, keep_arguments);
    struct error *error = conversion_finish(conversion, gathering->ended);
    error = error ? error : trace_path_publish(&gathering->path, conversion->file);
    if (error && conversion->total) {
        conversion_discard(conversion);
        return error_prefix(error, "the recording is kept in %s, which 'gpugap report' reads",
                            gathering->path.spools);
    }
    remove_tree(gathering->path.spools);
    gathering->has_spools = false;
    return error;
}

/* A fault comes first: the rest follows from it. */
const char *trace_problem(const struct trace *trace)
{
    static const char *const codes[] = {"device-fault", "other-profiler", "no-cupti",
                                        "cupti-failed", "no-driver",      "incomplete"};
    const char *problem = NULL;
    for (size_t i = 0; i < COUNT_OF(codes) && !problem; i++)
        problem = trace_find_note(trace, codes[i]);
    return problem;
}

bool gathering_has_device(const struct gathering *gathering)
{
    return gathering->conversion.trace.streams.count > 0;
}

void gathering_announce(const struct gathering *gathering, const char *why_empty,
                        const char *ending)
{
    const struct conversion *conversion = &gathering->conversion;
    const char *file = gathering->path.file, *problem = trace_problem(&conversion->trace);
    const char *lack = trace_find_note(&conversion->trace, "low-disk");
    if (lack)
        terminal_say("%s", lack);
    if (conversion->operations == 0)
        terminal_say("no GPU work was recorded in %s: %s", file, problem ? problem : why_empty);
    else if (!conversion->trace.facts.complete)
        terminal_say("wrote %s, which is incomplete: %s", file,
                     problem ? problem : "records were lost");
    else if (ending)
        terminal_say("wrote %s (%s GPU operations)%s", file,
                     format_count(conversion->operations).text, ending);
}
