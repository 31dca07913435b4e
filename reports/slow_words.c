#include "slow_words.h"

#include "src/base/units.h"

enum {
    LEAD_SITES = 3,
    TABLE_SITES = 6,
    LEAST_SITE_PART = 4,  /* of the extra time */
    LEADING_PART = 20,    /* for one that is most of some step's */
    LEAST_DRIFT_PART = 4, /* a host's own speed changes by less */
};
/* However long the loop, its owner notices a step that takes this much more. */
#define NOTICED_SPIKE (100 * MILLISECOND)

static const char *const kind_words[SLOW_KIND_COUNT] = {[SLOW_HOST] = "host code",
                                                        [SLOW_GC] = "a garbage collection",
                                                        [SLOW_COMPILE] = "compiling",
                                                        [SLOW_OUTPUT] = "writing output",
                                                        [SLOW_INPUT] = "waiting for input",
                                                        [SLOW_GIL] = "waiting for the GIL",
                                                        [SLOW_CPU] = "waiting for a CPU",
                                                        [SLOW_RANK] = "waiting for other ranks",
                                                        [SLOW_ALLOCATION] = "allocation",
                                                        [SLOW_LOADING] = "loading kernels",
                                                        [SLOW_CALL] = "a call",
                                                        [SLOW_LAUNCH] = "launching",
                                                        [SLOW_CALLBACK] = "a host function",
                                                        [SLOW_QUEUED] = "work that sat queued",
                                                        [SLOW_SLOWER_WORK] = "slower GPU work",
                                                        [SLOW_MORE_WORK] = "more GPU work",
                                                        [SLOW_TRACER] = "the tracer",
                                                        [SLOW_UNKNOWN] =
                                                            "time that the trace does not explain"};

static void add_what(struct text *out, const struct slow_site *site, bool names_work)
{
    enum { LONGEST_NAME = 30 };
    bool is_call = site->kind == SLOW_CALL || site->kind == SLOW_ALLOCATION;
    bool is_work = site->kind == SLOW_SLOWER_WORK || site->kind == SLOW_MORE_WORK;
    bool sleeps = site->kind == SLOW_HOST && strcmp(site->state, state_names[STATE_SLEEP]) == 0;
    text_add(out, is_call && site->name[0] ? site->name
                  : sleeps                 ? "a sleep"
                                           : kind_words[site->kind]);
    if (is_work && names_work)
        text_format(out, " such as %.*s%s", (int)utf8_prefix(site->name, LONGEST_NAME), site->name,
                    strlen(site->name) > LONGEST_NAME ? "..." : "");
}

void add_slow_site(struct text *out, const struct slow_site *site)
{
    struct source_line own = place_own_line(&site->place);
    add_what(out, site, !own.file[0]);
    struct place line = own.file[0] ? place_at(own) : site->place;
    /* The program's own name tells its owner nothing. */
    line.module = line.package[0] || line.function[0] == '+' ? line.module : "";
    place_append(out, &line);
}

static void add_period(struct text *out, const char *lead, struct period period)
{
    if (period.steps > 0)
        text_format(out, "%severy %s steps", lead, format_count(period.steps).text);
    else if (period.time_ns > 0)
        text_format(out, "%sabout every %s", lead, format_time(period.time_ns).text);
}

/* Those that lead, as the end of a sentence. In a job, a wait is named only if nothing else is. */
static void add_sites(struct text *out, const struct slow_sites *sites, int64_t extra, bool of_job)
{
    const struct slow_site *shown[LEAD_SITES];
    size_t count = 0;
    ARRAY_EACH (site, &sites->all)
        if (count < LEAD_SITES && !(of_job && site->kind == SLOW_RANK) &&
            site->extra_ns >= extra / (site->steps ? LEADING_PART : LEAST_SITE_PART))
            shown[count++] = site;
    if (!count && sites->all.count)
        shown[count++] = sites->all.items;
    for (size_t i = 0; i < count; i++) {
        text_add(out, i ? "; " : ": ");
        add_slow_site(out, shown[i]);
        add_period(out, ", ", shown[i]->period);
        if (shown[i]->extra_ns < extra / 4 * 3)
            text_format(out, " (%s)", format_share(shown[i]->extra_ns, extra).text);
    }
    text_add(out, ".");
}

bool slow_steps_matter(const struct device_result *device)
{
    const struct slow_steps *slow = &device->slow_steps;
    return slow->slowest.count && steps_stand_for_run(device) &&
           (slow->extra_ns >= device->iterations.span_ns / (NOTABLE_PART / 2) ||
            slow->slowest.items->extra_ns >= max64(NOTICED_SPIKE, device->iterations.median_ns));
}

static bool drift_matters(const struct device_result *device)
{
    const struct drift *drift = &device->drift;
    return steps_stand_for_run(device) &&
           drift->last_ns - drift->first_ns > drift->first_ns / LEAST_DRIFT_PART;
}

static bool is_mostly_one(const struct slow_steps *slow)
{
    return slow->slowest.items->extra_ns > slow->extra_ns / 10 * 9;
}

static void add_count(struct text *out, const struct device_result *device)
{
    const struct slow_steps *slow = &device->slow_steps;
    const struct slow_step *slowest = slow->slowest.items;
    if (is_mostly_one(slow))
        text_format(out, "Step %s takes %s more than a typical one",
                    format_count(slowest->step).text, format_time(slowest->extra_ns).text);
    else
        text_format(out, "%s slow steps add %s, %s of the loop", format_count(slow->count).text,
                    format_time(slow->extra_ns).text,
                    format_share(slow->extra_ns, device->iterations.span_ns).text);
}

static void add_turn(struct text *out, const struct drift *drift)
{
    if (drift->sudden_step > 0)
        text_format(out, ", mostly at step %s", format_count(drift->sudden_step).text);
}

static bool is_only_a_stall(const struct device_result *device)
{
    const struct slow_step *slowest = device->slow_steps.slowest.items;
    return is_mostly_one(&device->slow_steps) && device->stall_ns >= slowest->start_ns &&
           device->stall_ns < slowest->start_ns + slowest->duration_ns;
}

static void describe_lead(struct document *document, const char *lead,
                          const struct device_result *device)
{
    TEXT(text);
    if (slow_steps_matter(device) && !is_only_a_stall(device)) {
        add_count(&text, device);
        add_sites(&text, &device->slow_steps.sites, device->slow_steps.extra_ns, lead[0]);
    }
    if (drift_matters(device)) {
        text_add(&text, text.length ? " " : "");
        int64_t growth = device->drift.last_ns - device->drift.first_ns;
        text_format(&text, "The steps get %s slower",
                    format_share(growth, device->drift.first_ns).text);
        add_turn(&text, &device->drift);
        add_sites(&text, &device->drift.sites, growth, lead[0]);
    }
    if (text.length)
        document_add(document, BLOCK_PARAGRAPH, "%s%s", lead, text.data);
}

void describe_slow_steps(const struct subject *subject)
{
    if (!is_job(subject->result))
        describe_lead(subject->document, "", subject->device);
}

static int64_t own_extra(const struct slow_sites *sites)
{
    int64_t extra = 0;
    ARRAY_EACH (site, &sites->all)
        extra += site->kind == SLOW_RANK ? 0 : site->extra_ns;
    return extra;
}

/* All ranks have the same slow steps. The one that does not just wait in them is the cause. */
void describe_slow_rank(struct document *document, const struct result *result)
{
    const struct device_result *chief = NULL;
    double most = -1;
    ARRAY_EACH (device, &result->devices) {
        double extra =
            (slow_steps_matter(device) ? (double)own_extra(&device->slow_steps.sites) : 0) +
            (drift_matters(device)
                 ? (double)own_extra(&device->drift.sites) * (double)device->iterations.count / 2
                 : 0);
        if ((slow_steps_matter(device) || drift_matters(device)) && extra > most) {
            chief = device;
            most = extra;
        }
    }
    if (!chief)
        return;
    TEXT(lead);
    text_add(&lead, "On ");
    device_describe(&lead, result, chief);
    text_add(&lead, ": ");
    describe_lead(document, lead.data, chief);
}

static void describe_rows(struct document *document, const struct slow_sites *sites, bool has_steps)
{
    for (size_t i = 0; i < sites->all.count && i < TABLE_SITES; i++) {
        const struct slow_site *site = &sites->all.items[i];
        TEXT(period);
        TEXT(what);
        TEXT(where);
        add_period(&period, "", site->period);
        add_what(&what, site, true);
        (site->state[0] ? place_describe_code : place_describe)(&where, &site->place);
        text_format(&what, "%s%s", where.length ? ": " : "", text_string(&where));
        if (i == 0)
            document_table(document, has_steps ? "rrll" : "rl",
                           has_steps ? "extra|steps|period|what" : "a step|what");
        if (has_steps)
            document_row(document, format_time(site->extra_ns).text,
                         site->steps ? format_count(site->steps).text : "", text_string(&period),
                         what.data);
        else
            document_row(document, format_time(site->extra_ns).text, what.data);
    }
}

static void describe_slow_table(const struct subject *subject)
{
    const struct slow_steps *slow = &subject->device->slow_steps;
    const struct slow_step *slowest = slow->slowest.items;
    document_add(subject->document, BLOCK_HEADING, "Slow steps, against typical ones");
    describe_rows(subject->document, &slow->sites, true);
    TEXT(period);
    add_period(&period, "", slow->period);
    TEXT(text);
    if (slow->count > 2)
        text_format(&text, "%s steps are slow, and come %s. ", format_count(slow->count).text,
                    period.length ? period.data : "at no fixed period");
    document_add(subject->document, BLOCK_PARAGRAPH,
                 "%sThe slowest is step %s, which starts at %s and takes %s.", text_string(&text),
                 format_count(slowest->step).text, format_moment(slowest->start_ns).text,
                 format_time(slowest->duration_ns).text);
}

void describe_slow_tables(const struct subject *subject)
{
    enum { LEAST_PART = 100 }; /* of the loop; every run has a few hiccups */
    const struct device_result *device = subject->device;
    const struct drift *drift = &device->drift;
    if (slow_steps_matter(device) ||
        (device->slow_steps.slowest.count &&
         device->slow_steps.extra_ns >= device->iterations.span_ns / LEAST_PART))
        describe_slow_table(subject);
    if (!drift->first_ns)
        return;
    document_add(subject->document, BLOCK_HEADING, "Late steps, against early ones");
    describe_rows(subject->document, &drift->sites, false);
    TEXT(turn);
    add_turn(&turn, drift);
    document_add(subject->document, BLOCK_PARAGRAPH, "The median step goes from %s to %s%s.",
                 format_time(drift->first_ns).text, format_time(drift->last_ns).text,
                 turn.length ? turn.data : ", little by little");
}
