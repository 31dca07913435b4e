#include "alarms.h"

#include "reports/slow_words.h"
#include "src/base/table.h"
#include "src/base/units.h"

/* Before a loop has had so many steps and so much time, it may be a part of the set-up. */
enum { FEWEST_STEPS = 10 };
#define LEAST_LOOP_TIME (500 * MILLISECOND)
/* A saved stretch has at least this before its slow step. */
enum { TYPICAL_STEPS = 30 };
#define TYPICAL_TIME (2 * SECOND)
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

int64_t watch_needs_from(const struct watch_memory *memory)
{
    return memory->judged_until - max64(TYPICAL_TIME, TYPICAL_STEPS * memory->usual_step);
}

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

/* The last step may not have ended, and a silence that was dealt with is no news once it is over.
 */
static bool is_new(const struct judging *judging, const struct device_result *device,
                   const struct slow_step *step)
{
    const struct watch_memory *memory = judging->memory;
    int64_t start = judging->stretch->origin + step->start_ns, end = start + step->duration_ns;
    return start / 2 + end / 2 > max64(memory->judged_until, memory->told_until) &&
           (step->step < device->iterations.count || judging->stretch->is_last) &&
           (memory->told_silence < start || memory->told_silence > end);
}

static void find_slow_steps(struct judging *judging, const struct device_result *device)
{
    const struct slow_steps *slow = &device->slow_steps;
    ARRAY_EACH (step, &slow->slowest) {
        int64_t usual = step->duration_ns - step->extra_ns;
        if (!is_new(judging, device, step) || !is_under_way(step->step - 1, usual) ||
            step->extra_ns < judging->thresholds->least_extra ||
            step->duration_ns / judging->thresholds->factor < usual)
            continue;
        add_event(judging, device,
                  names_format(&judging->names, "a step took %s, where a typical one takes %s",
                               format_time(step->duration_ns).text, format_time(usual).text),
                  step->site < 0 ? NULL : &slow->sites.all.items[step->site], step->extra_ns);
        judging->told_until = max64(judging->told_until,
                                    judging->stretch->origin + step->start_ns + step->duration_ns);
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

static void judge_steps(struct judging *judging)
{
    struct watch_memory *memory = judging->memory;
    int64_t judged = memory->judged_until, usual = 0;
    ARRAY_EACH (device, &judging->stretch->result->devices) {
        if (!is_under_way(device->iterations.count, device->iterations.median_ns))
            continue;
        find_slow_steps(judging, device);
        judged = max64(judged, judging->stretch->origin + end_of_whole_steps(device));
        usual = max64(usual, device->iterations.median_ns);
    }
    memory->usual_step = usual ? usual : memory->usual_step;
    memory->judged_until = judged;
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

static bool judge_silence(struct judging *judging)
{
    struct watch_memory *memory = judging->memory;
    const struct thresholds *thresholds = judging->thresholds;
    const struct result *result = judging->stretch->result;
    memory->last_work = max64(memory->last_work, judging->stretch->last_work);
    int64_t length = judging->stretch->end - memory->last_work;
    if (memory->last_work == memory->told_silence || judging->stretch->is_last ||
        (memory->usual_step
             ? length < thresholds->silence || length / thresholds->factor < memory->usual_step
             : length / SILENCE_IN_SET_UP < thresholds->silence))
        return false;
    memory->told_silence = memory->last_work;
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

/* The place of the cause, or else that of the one which was saved longest ago. */
static struct saved_cause *recall(struct watch_memory *memory, uint64_t words)
{
    struct saved_cause *oldest = memory->causes;
    for (struct saved_cause *cause = memory->causes; cause < memory->causes + REMEMBERED_CAUSES;
         cause++) {
        if (cause->time && cause->words == words)
            return cause;
        oldest = cause->time < oldest->time ? cause : oldest;
    }
    *oldest = (struct saved_cause){words};
    return oldest;
}

/* Half of the saves are kept for causes that are new. */
static bool is_worth_saving(const struct judging *judging, const struct event *event)
{
    struct watch_memory *memory = judging->memory;
    const struct thresholds *thresholds = judging->thresholds;
    struct saved_cause *cause = recall(memory, hash_bytes(event->key, strlen(event->key)));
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
    alarm->is_unsaved = memory->saves >= thresholds->most_saves;
    memory->saves += alarm->words.length && !alarm->is_unsaved;
    names_deinit(&judging.names);
    array_deinit(&judging.events);
}
