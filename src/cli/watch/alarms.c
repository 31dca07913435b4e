#include "alarms.h"

#include <stdlib.h>

#include "reports/slow_words.h"
#include "src/base/table.h"
#include "src/base/units.h"

/* Before a loop has had so many steps and so much time, it may be a part of the set-up. */
enum { FEWEST_STEPS = 10 };
#define LEAST_LOOP_TIME (500 * MILLISECOND)
/* A loop that has run for this long is the usual one, however long the one before it ran. */
#define LONGEST_LEAD (600 * SECOND)
enum {
    SILENCE_IN_SET_UP = 6, /* times the usual threshold */
    WORSE_FACTOR = 2,      /* for a cause to be saved again within its cooldown */
};

/* A slow step, a slowdown or a silence. */
struct event {
    const struct device_result *device;
    const char *what, *cause;
    const char *key; /* equal for events with one cause */
    int64_t extra;
    bool is_wait; /* for other ranks */
};

struct judging {
    const struct stretch_facts *stretch;
    const struct thresholds *thresholds;
    struct watch_memory *memory;
    struct names names;
    ARRAY(struct event) events;
    int64_t told_until;
};

static void add_event(struct judging *judging, const struct device_result *device, const char *what,
                      const struct slow_site *site, int64_t extra)
{
    /* Where records are missing, the step may not have been slow at all. */
    if (site && (site->kind == SLOW_UNKNOWN || site->kind == SLOW_TRACER))
        return;
    TEXT(words);
    if (site)
        add_slow_site(&words, site);
    const char *cause = names_keep(&judging->names, text_string(&words));
    *ARRAY_PUSH(&judging->events) = (struct event){
        device, what,
        cause,  site && slow_kind_is_anywhere(site->kind) ? slow_kind_names[site->kind] : cause,
        extra,  site && site->kind == SLOW_RANK};
}

static bool is_under_way(int64_t steps, int64_t step_time)
{
    return steps >= FEWEST_STEPS && steps * step_time >= LEAST_LOOP_TIME;
}

/* The last step may not have ended, and a silence that was dealt with is no news when it is over.
 */
static bool is_new(const struct judging *judging, const struct device_result *device,
                   const struct watched_process *owner, const struct slow_step *step)
{
    int64_t start = judging->stretch->trace->facts.origin + step->start_ns,
            end = start + step->duration_ns;
    return start / 2 + end / 2 > max64(owner->judged_until, judging->memory->told_until) &&
           (step->step < device->iterations.count || judging->stretch->is_last ||
            owner->life != WATCHED_RUNS) &&
           (owner->told_silence < start || owner->told_silence > end);
}

static struct loop_mark mark_loop(const struct iteration_summary *steps)
{
    uint64_t words = hash_bytes(steps->range, strlen(steps->range)) ^
                     hash_bytes(steps->loop.file, strlen(steps->loop.file));
    return (struct loop_mark){
        steps->loop.line || steps->range[0] ? words + (uint64_t)steps->loop.line : 0,
        steps->operations, steps->median_ns};
}

static bool are_alike(int64_t one, int64_t other)
{
    return max64(one, other) * 2 <= min64(one, other) * 3;
}

/* A line alone does not tell: two loops may be known only by a caller that they share. */
static bool is_same_loop(struct loop_mark one, struct loop_mark other)
{
    return (!one.place || !other.place || one.place == other.place) &&
           are_alike(one.operations, other.operations) && are_alike(one.step, other.step);
}

/* Where a stretch is mostly an evaluation, the training in it looks like one step of more work. */
static bool is_the_usual_loop(const struct device_result *device,
                              const struct watched_process *owner, const struct slow_step *step,
                              const struct slow_site *site)
{
    return owner->loop_lead && !is_same_loop(mark_loop(&device->iterations), owner->loop) && site &&
           site->kind == SLOW_MORE_WORK && step->extra_ns > SECOND;
}

static void find_slow_steps(struct judging *judging, const struct device_result *device,
                            const struct watched_process *owner)
{
    const struct slow_steps *slow = &device->slow_steps;
    ARRAY_EACH (step, &slow->slowest) {
        int64_t usual = step->duration_ns - step->extra_ns;
        const struct slow_site *site = step->site < 0 ? NULL : &slow->sites.all.items[step->site];
        if (!is_new(judging, device, owner, step) || !is_under_way(step->step - 1, usual) ||
            step->extra_ns < judging->thresholds->least_extra ||
            step->duration_ns / judging->thresholds->factor < usual ||
            is_the_usual_loop(device, owner, step, site))
            continue;
        add_event(judging, device,
                  names_format(&judging->names, "a step took %s, where a typical one takes %s",
                               format_time(step->duration_ns).text, format_time(usual).text),
                  site, step->extra_ns);
        judging->told_until = max64(judging->told_until, judging->stretch->trace->facts.origin +
                                                             step->start_ns + step->duration_ns);
    }
    const struct drift *drift = &device->drift;
    if (drift->sudden_step > 0 && is_under_way(drift->sudden_step - 1, drift->first_ns) &&
        drift->last_ns / judging->thresholds->factor >= drift->first_ns)
        add_event(judging, device,
                  names_format(&judging->names, "the steps slowed from %s to %s",
                               format_time(drift->first_ns).text, format_time(drift->last_ns).text),
                  drift->sites.all.items, drift->last_ns - drift->first_ns);
}

/* The start of the last step, or near it. */
static int64_t end_of_whole_steps(const struct device_result *device)
{
    int64_t end =
        device->phases.items[device->main_phase].end_ns - 2 * device->iterations.median_ns;
    ARRAY_EACH (step, &device->slow_steps.slowest)
        end = step->step == device->iterations.count ? min64(end, step->start_ns) : end;
    return end;
}

static void note_steps(struct watched_process *owner, const struct device_result *device,
                       int64_t until)
{
    struct loop_mark loop = mark_loop(&device->iterations);
    int64_t time = min64(device->iterations.span_ns, max64(0, until - owner->judged_until));
    bool is_same = is_same_loop(loop, owner->loop);
    if (is_same || time > owner->loop_lead)
        owner->loop = loop;
    owner->loop_lead = min64(LONGEST_LEAD, llabs(owner->loop_lead + (is_same ? time : -time)));
    owner->judged_until = max64(owner->judged_until, until);
    owner->usual_step = device->iterations.median_ns;
}

/* All are judged before any is noted, since one process may have several GPUs. */
static void judge_steps(struct judging *judging)
{
    struct watch_memory *memory = judging->memory;
    const struct trace *trace = judging->stretch->trace;
    for (size_t pass = 0; pass < 2; pass++)
        ARRAY_EACH (device, &judging->stretch->result->devices) {
            if (!is_under_way(device->iterations.count, device->iterations.median_ns))
                continue;
            struct watched_process *owner = watch_memory_owner(memory, trace, device->in_trace);
            int64_t until = trace->facts.origin + end_of_whole_steps(device);
            if (pass == 0)
                find_slow_steps(judging, device, owner);
            else
                note_steps(owner, device, until);
            memory->all.judged_until = max64(memory->all.judged_until, until);
            memory->has_seen_loop = true;
        }
    memory->told_until = max64(memory->told_until, judging->told_until);
}

/* Of ranks that hang, the one to name is one that does not wait for the GPU or for the others. */
static const struct gap_result *find_last_gap(const struct result *result)
{
    const struct gap_result *found = NULL;
    ARRAY_EACH (gap, &result->gaps)
        if (!gap->before[0] && gap->host.count &&
            gap->duration_ns > result->gaps.items->duration_ns / 2 &&
            (!found || (gap->cause == CAUSE_HOST && gap->host.items->state != STATE_RANK &&
                        (found->cause != CAUSE_HOST || found->host.items->state == STATE_RANK))))
            found = gap;
    return found;
}

static int64_t silence_of(const struct judging *judging, const struct watched_process *process)
{
    return min64(process->known_until, judging->stretch->end) - process->last_work;
}

static bool is_newly_silent(const struct judging *judging, const struct watched_process *process)
{
    const struct thresholds *thresholds = judging->thresholds;
    int64_t length = silence_of(judging, process);
    return process->last_work != process->told_silence && process->life == WATCHED_RUNS &&
           (process->usual_step ? length >= thresholds->silence &&
                                      length / thresholds->factor >= process->usual_step
                                : length / SILENCE_IN_SET_UP >= thresholds->silence);
}

/* Ranks fall silent one after another. A silence that has been told need not be read again. */
static void note_silence(const struct judging *judging, struct watched_process *process,
                         bool is_told)
{
    if (is_told && silence_of(judging, process) > judging->thresholds->silence / 2)
        process->told_silence = process->last_work;
    if (process->last_work && process->told_silence == process->last_work)
        process->judged_until = judging->stretch->end;
}

/* Returns the length of one that is new, or 0. A process without a loop may rest as it likes. */
static int64_t find_silence(const struct judging *judging)
{
    struct watch_memory *memory = judging->memory;
    int64_t length = 0;
    if (!watch_memory_has_loop(memory) && is_newly_silent(judging, &memory->all))
        length = silence_of(judging, &memory->all);
    EACH_WATCHED (process, memory)
        if (watched_has_loop(process) && is_newly_silent(judging, process))
            length = max64(length, silence_of(judging, process));
    note_silence(judging, &memory->all, length);
    EACH_WATCHED (process, memory)
        note_silence(judging, process, length);
    return length;
}

static bool judge_silence(struct judging *judging)
{
    const struct thresholds *thresholds = judging->thresholds;
    const struct result *result = judging->stretch->result;
    int64_t length = judging->stretch->is_last ? 0 : find_silence(judging);
    if (!length)
        return false;
    const struct gap_result *gap = find_last_gap(result);
    TEXT(place);
    if (gap)
        place_describe_code(&place, &gap->host.items->place);
    const char *cause =
        place.length ? names_format(&judging->names, "the host is at %s", place.data) : "";
    *ARRAY_PUSH(&judging->events) = (struct event){
        gap ? &result->devices.items[gap->device] : NULL,
        names_format(&judging->names, "the GPU has finished nothing for %s",
                     format_time(length).text),
        cause, names_format(&judging->names, "silence %s", cause), thresholds->silence};
    return true;
}

/* Half of the saves are kept for causes that are new. */
static bool is_worth_saving(const struct judging *judging, const struct event *event)
{
    struct watch_memory *memory = judging->memory;
    const struct thresholds *thresholds = judging->thresholds;
    struct saved_cause *cause =
        watch_memory_cause(memory, hash_bytes(event->key, strlen(event->key)));
    if (cause->time &&
        (memory->saves * 2 >= thresholds->most_saves || cause->time == judging->stretch->end ||
         (judging->stretch->end - cause->time < thresholds->cooldown &&
          event->extra / WORSE_FACTOR < cause->extra)))
        return false;
    *cause = (struct saved_cause){cause->words, judging->stretch->end, event->extra};
    return true;
}

static void add_words(struct text *out, const struct result *result, const struct event *event)
{
    text_add(out, out->length ? "\n" : "");
    if (result->devices.count > 1 && event->device) {
        text_add(out, "on ");
        device_describe(out, result, event->device);
        text_add(out, ", ");
    }
    text_format(out, "%s%s%s", event->what, event->cause[0] ? ": " : "", event->cause);
}

void alarm_raise(struct alarm *alarm, const struct stretch_facts *stretch,
                 const struct thresholds *thresholds, struct watch_memory *memory)
{
    struct judging judging = {stretch, thresholds, memory};
    judge_steps(&judging);
    alarm->is_silence = judge_silence(&judging);
    bool all_wait = true;
    ARRAY_EACH (event, &judging.events)
        all_wait &= event->is_wait;
    ARRAY_EACH (event, &judging.events) {
        if (event->is_wait && !all_wait)
            continue;
        if (is_worth_saving(&judging, event))
            add_words(&alarm->words, stretch->result, event);
        else
            memory->passed_over++;
    }
    EACH_WATCHED (process, memory)
        if (process->life == WATCHED_HAS_ENDED && process->last_work <= stretch->end)
            process->life = WATCHED_IS_DONE_WITH;
    alarm->is_unsaved = memory->saves >= thresholds->most_saves;
    memory->saves += alarm->words.length && !alarm->is_unsaved;
    names_deinit(&judging.names);
    array_deinit(&judging.events);
}
