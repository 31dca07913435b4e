#include "bottleneck.h"

#include "src/trace/stacks.h"

enum {
    NAMED_PARTS = 3,  /* as many as one sentence holds and stays easy to read */
    LEAST_PART = 10,  /* we judge that under one part in this many is no place to start work */
    FEW_SAMPLES = 30, /* with fewer, a share is uncertain by a fifth of itself and more */
};

unsigned hide_bottleneck(const struct candidate *candidate)
{
    if ((candidate->facts & FACT_CAPTURED) ||
        (candidate->host_time < HOST_STRETCH && !candidate->is_first))
        return 0;
    const uint8_t *paced_by = candidate->model->paced_by;
    bool sets_pace =
        paced_by &&
        paced_by[candidate->visit.index] >> fixes[candidate->proposal->change]->bottleneck & 1;
    return EDIT_HIDE_HOST_WORK | (sets_pace ? EDIT_FEED : 0);
}

bool promising_if_costly(const struct trial *trial)
{
    return is_worthwhile(trial->cost.total, trial->scope);
}

bool recurs_if_periodic(const struct trial *trial)
{
    return recurs_if_spread(trial) ||
           (recurs_if_thrice(trial) &&
            is_worthwhile(trial->cost.total - trial->cost.worst, trial->scope));
}

static struct share_filter filter_of(const struct draft *draft)
{
    return fix_costs_filter(draft->trial->change, draft->trial->scope->parts);
}

#define EACH_SHARE(share, draft)                                   \
    ARRAY_EACH (share, &(draft)->trial->fix_costs->profile.shares) \
        if (share_passes(share, filter_of(draft)))

void bottleneck_add_cost(struct text *out, const struct draft *draft)
{
    int64_t steps = trial_steps(draft->trial);
    text_add(out, format_time(trial_whole_cost(draft->trial) / max64(1, steps)).text);
    if (steps)
        text_add(out, is_regular(draft->count, steps) ? " a step" : " a step on average");
    else if (draft->count > 1)
        text_format(out, " over %s stretches", format_count(draft->count).text);
}

struct portion {
    const char *name;
    int64_t idle;
};

COMPARE(compare_parts, struct portion)
{
    ORDER_BY(b->idle, a->idle);
    return strcmp(a->name, b->name);
}

/* A package, or else the user's function. The system's libraries only do what that asks. */
static const char *part_name(const struct host_site *site)
{
    static const char *const plain[] = {"python", "system", "generated", NULL};
    const char *function =
        site->place.own.function[0] ? site->place.own.function : site->place.function;
    if (site->library[0] && !(starts_with_any(site->library, plain) && function[0]))
        return site->library;
    return strcmp(function, "<module>") == 0 ? base_name(site->place.own.file)
           : function[0] == '+'              ? ""
                                             : function;
}

/* As shares, since the lines above give times for the same code, which are parts of the saving. */
static void add_parts(struct text *out, const struct draft *draft)
{
    CLEANUP(names_deinit) struct names names = {0};
    CLEANUP(array_deinit) struct host_sites sites = {0};
    CLEANUP(table_deinit) TABLE(struct portion) parts = {0};
    host_sites_gather(&draft->trial->fix_costs->profile, filter_of(draft), 0, &names, &sites);
    ARRAY_EACH (site, &sites.all) {
        const char *name = names_keep(&names, part_name(site));
        TABLE_ROW(&parts, &name)->idle += name[0] ? site->idle_ns : 0;
    }
    ARRAY_SORT(&parts, compare_parts, NULL);
    int64_t total = draft->trial->cost.total;
    size_t count = 0;
    while (count < parts.count && count < NAMED_PARTS &&
           parts.items[count].idle > total / LEAST_PART)
        count++;
    if (count == 1 && parts.items[0].idle > total - total / LEAST_PART) {
        text_format(out, ", in %s", parts.items[0].name);
        return;
    }
    text_add(out, count ? ": " : "");
    for (size_t i = 0; i < count; i++) {
        text_add_separator(out, i, count);
        text_format(out, "%s in %s", format_share(parts.items[i].idle, total).text,
                    parts.items[i].name);
    }
}

void bottleneck_add_evidence(struct text *out, const struct draft *draft, const char *opening)
{
    text_format(out, "%s ", opening);
    bottleneck_add_cost(out, draft);
    add_parts(out, draft);
    int64_t samples = 0, guessed = 0;
    EACH_SHARE (share, draft) {
        samples += share->samples;
        guessed += share->guessed;
    }
    if (samples < FEW_SAMPLES && is_most_of(guessed, draft->trial->cost.total))
        text_format(out, ". That rests on only %s sample%s; record for longer to be sure",
                    format_count(samples).text, plural(samples));
}

/* Stacks share their outer frames, so each frame is asked about once. */
struct frame_search {
    const struct trace *trace;
    const char *package, *function;
    uint32_t *found; /* by frame: the first match from there outwards, or 0; + 1 */
};

static struct frame_search frame_search_for(const struct draft *draft, const char *package,
                                            const char *function)
{
    const struct trace *trace = draft->trial->model->trace;
    struct frame_search search = {trace, package, function,
                                  allocate(trace->frames.count, sizeof *search.found)};
    search.found[0] = 1;
    return search;
}

static void frame_search_deinit(struct frame_search *search)
{
    release(search->found);
}

/* The innermost frame that matches, or 0. */
static uint32_t find_frame(struct frame_search *search, uint32_t stack)
{
    const struct frame *frames = search->trace->frames.items;
    uint32_t at = stack;
    while (!search->found[at] &&
           !frame_is_among(search->trace, &frames[at], search->package, search->function))
        at = frames[at].caller;
    if (!search->found[at])
        search->found[at] = at + 1;
    for (; stack != at; stack = frames[stack].caller)
        search->found[stack] = search->found[at];
    return search->found[at] - 1;
}

static int64_t time_under(const struct draft *draft, const char *package, const char *function)
{
    const struct trace *trace = draft->trial->model->trace;
    CLEANUP(frame_search_deinit)
    struct frame_search search = frame_search_for(draft, package, function);
    int64_t time = 0;
    EACH_SHARE (share, draft)
        if (find_frame(&search, share->key.stack) || find_frame(&search, share->key.under))
            time += share->idle;
    int64_t in_calls = 0;
    ARRAY_EACH (charge, &draft->trial->charges.all)
        if (find_frame(&search, trace->sites.items[charge->key.site].stack))
            in_calls += charge->idle;
    const struct fix *fix = draft->trial->fix;
    return fix->concerns & ABOUT_BOTTLENECK ? time
                                            : max64(fix->is_launch_bound ? time : 0, in_calls);
}

bool bottleneck_is_under(const struct draft *draft, const char *package, const char *function)
{
    return is_most_of(time_under(draft, package, function), draft->trial->cost.total);
}

static uint32_t own_frame_of(const struct draft *draft, uint32_t stack)
{
    return stack ? draft->trial->model->timeline->host->samples.stacks[stack].own : 0;
}

/* Whether the user's innermost line called into the package; not the package into that line. */
static bool calls_into(const struct draft *draft, uint32_t stack, struct frame_search *package)
{
    return find_frame(package, stack) > own_frame_of(draft, stack);
}

static bool is_at_first_site(const struct draft *draft, const struct host_share *share)
{
    const struct trace *trace = draft->trial->model->trace;
    uint32_t stack = share->key.under ? share->key.under : share->key.stack;
    const struct frame *own = &trace->frames.items[own_frame_of(draft, stack)];
    return own->line == draft->place->own.line &&
           strcmp(trace_name(trace, own->file), draft->place->own.file) == 0;
}

bool bottleneck_touches(const struct draft *draft, const char *package, const char *function,
                        bool only_first_site)
{
    CLEANUP(frame_search_deinit)
    struct frame_search search = frame_search_for(draft, package, function);
    int64_t all = 0, inside = 0;
    EACH_SHARE (share, draft) {
        if (only_first_site && !is_at_first_site(draft, share))
            continue;
        all += share->idle;
        if (calls_into(draft, share->key.stack, &search) ||
            calls_into(draft, share->key.under, &search))
            inside += share->idle;
    }
    return inside * LEAST_PART > all;
}

bool bottleneck_has_activity(const struct draft *draft, enum activity activity)
{
    int64_t time = 0;
    EACH_SHARE (share, draft)
        time += share->key.activity == activity ? share->idle : 0;
    return is_most_of(time, draft->trial->cost.total);
}

bool bottleneck_has_purpose(const struct draft *draft, enum purpose purpose)
{
    const struct stack_facts *stacks = draft->trial->model->timeline->host->samples.stacks;
    int64_t time = 0;
    EACH_SHARE (share, draft)
        time += stacks && stacks[share->key.stack].purpose == purpose ? share->idle : 0;
    return is_most_of(time, draft->trial->cost.total);
}

bool waits_for_loader(const struct draft *draft)
{
    return bottleneck_is_under(
        draft, "torch",
        "_try_get_data|enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__");
}

bool waits_for_answer(const struct draft *draft)
{
    return bottleneck_has_purpose(draft, PURPOSE_REQUEST);
}

bool bottleneck_is_placed(const struct draft *draft)
{
    return draft->finding->sites.count && draft->finding->sites.items[0].place.own.function[0];
}

bool bottleneck_has_stacks(const struct draft *draft)
{
    return bottleneck_is_under(draft, "", "");
}

const char *bottleneck_reason(const struct draft *draft)
{
    const struct host_share *largest = NULL;
    int64_t time = 0;
    EACH_SHARE (share, draft)
        if (share->key.reason) {
            largest = !largest || share->idle > largest->idle ? share : largest;
            time += share->idle;
        }
    return largest && is_most_of(time, draft->trial->cost.total)
               ? trace_name(draft->trial->model->trace, largest->key.reason)
               : "";
}
