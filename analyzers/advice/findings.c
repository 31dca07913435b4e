#include "findings.h"

#include "advice.h"
#include "analyzers/fixes/capture.h"
#include "analyzers/fixes/ranges.h"
#include "explain.h"
#include "finding_sites.h"
#include "relations.h"

static bool is_counted(const struct draft *draft, const struct api *api)
{
    const struct trace *trace = draft->trial->model->trace;
    if (draft->trial->fix->counts)
        return draft->trial->fix->counts(trace, api);
    for (size_t i = 0; i < draft->finding->apis.count && i < NAMED_CALLS; i++)
        if (strcmp(draft->finding->apis.items[i], trace_name(trace, api->name)) == 0)
            return true;
    return false;
}

static void count_events(struct draft *draft)
{
    if (draft->trial->fix->concerns & ABOUT_BOTTLENECK)
        draft->count = draft->trial->count;
    ARRAY_EACH (charge, &draft->trial->charges.all) {
        const struct api *api = &draft->trial->model->trace->apis.items[charge->key.api];
        if (!charge->edited || !is_counted(draft, api))
            continue;
        draft->count += charge->count;
        draft->measured_count += charge->measured_count;
    }
}

/* Adds what the reader must know about the saving, beyond the fix's own evidence. */
static void add_conditions(struct text *out, const struct draft *draft, const struct estimate *told)
{
    if (draft->finding->waited_on[0])
        text_format(out, ". The launching thread is probably held up by %s on another thread",
                    draft->finding->waited_on);
    if (trial_overlaps_streams(draft->trial, draft->finding->saving_ns))
        text_add(out, ". Part of the saving is that kernels of different streams can then overlap");
    if (told->is_unpaced && told->after)
        text_format(out, ". If a producer sets the pace, this gains only after \"%s\"",
                    told->after->fix->title);
    else if (told->is_unpaced)
        text_add(out, ". The loop also waits for another thread or process; if that sets the "
                      "pace, speed it up too");
    else if (told->after)
        text_format(out, ". The saving comes on top of \"%s\"", told->after->fix->title);
}

/* Only gpugap's own recordings would have had the line. */
static bool lacks_debug_information(const struct draft *draft)
{
    const struct place *place = draft->place;
    return place->own.function[0] && !place->own.file[0] &&
           tracing_is_priced(draft->trial->model->trace);
}

static void add_words(const struct fix *fix, const struct draft *draft, const struct estimate *told,
                      struct finding *finding, struct names *names)
{
    TEXT(text);
    fix->write_evidence(&text, draft);
    add_conditions(&text, draft, told);
    finding->evidence = names_format(names, "%s.", text.data);
    text_clear(&text);
    finding->advice_source = advice_add(&text, fix, draft);
    const char *caveat = fix->caveat ? fix->caveat(draft) : NULL;
    text_format(&text, "%s%s%s", caveat ? " " : "", caveat ? caveat : "",
                lacks_debug_information(draft) ? " Build with -g to see the line." : "");
    finding->advice = names_keep(names, text.data);
}

/* That of the costliest call with a stack, since one program may use several. */
static enum language language_of(const struct trial *trial)
{
    const struct trace *trace = trial->model->trace;
    const struct charge *costliest = NULL;
    ARRAY_EACH (charge, &trial->charges.all)
        if (charge->key.site && (!costliest || charge->idle > costliest->idle))
            costliest = charge;
    enum language own = costliest ? language_of_site(trace, costliest->key.site) : LANGUAGE_UNKNOWN;
    enum language of_all = host_language(trial->model->timeline->host);
    return own ? own : of_all == LANGUAGE_THRUST && costliest ? LANGUAGE_CUDA : of_all;
}

/* What one device's findings are made from. */
struct maker {
    const struct decisions *decisions;
    struct result *result;
    int64_t device;
    double pace; /* from report_tracing */
};

static struct finding figures_of(const struct maker *maker, const struct decision *decision)
{
    const struct trial *trial = decision->trial;
    const struct estimate *traced = &decision->traced;
    int64_t untraced =
        (int64_t)((double)decision->untraced.gain.told * (trial_steps(trial) ? maker->pace : 1));
    int64_t worst_gap = trial->cost.worst_gap.start - trial->model->trace->facts.origin;
    return (struct finding){.device = maker->device,
                            .saving_ns = traced->gain.told,
                            .untraced_saving_ns =
                                tracing_is_priced(trial->model->trace) ? untraced : -1,
                            .untraced_uncertainty_ns = -1,
                            .outside_ns = trial_saving_outside(trial, traced->gain.told),
                            .basis = traced->gain.is_bound ? BASIS_BOUND : BASIS_REPLAY,
                            .after = traced->after ? traced->after->fix->id : "",
                            .same_as = "",
                            .recurring = trial->recurs,
                            .without_steps = trial->scope->parts == PART_REST,
                            .phase = trial->loop == NONE ? -1 : (int64_t)trial->loop,
                            .worst_gap_ns = trial->cost.worst ? max64(0, worst_gap) : -1,
                            .job_saving_ns = -1};
}

/* The id of a fix for waits that is reported for the same loop, or "". */
static const char *fix_for_waits(const struct decisions *decisions, const struct trial *trial)
{
    for (size_t scope = 0; scope < decisions->scope_count; scope++)
        for (size_t fix = 0; fix < fix_count; fix++) {
            const struct decision *other = &decisions->outcomes[scope].of[fix];
            if (fixes[fix]->depth == DEPTH_WAIT && other->verdict == VERDICT_KEPT &&
                other->trial->recurs && other->trial->loop == trial->loop)
                return fixes[fix]->id;
        }
    return "";
}

static void fill_finding(const struct maker *maker, const struct decision *decision,
                         struct finding *finding)
{
    const struct trial *trial = decision->trial;
    const struct fix *fix = trial->fix;
    const struct device_result *device = &maker->result->devices.items[maker->device];
    *finding = figures_of(maker, decision);
    CLEANUP(behind_deinit) struct behind behind = {0};
    finding_locate(trial, decision->traced.after, finding, &behind, &maker->result->names);
    struct draft draft = {trial,
                          device,
                          finding,
                          finding->sites.count ? &finding->sites.items[0].place : &nowhere,
                          &behind,
                          language_of(trial),
                          &(struct capture){0}};
    count_events(&draft);
    int64_t gained =
        fix->part_gained ? fix->part_gained(&draft, finding->saving_ns) : finding->saving_ns;
    if (gained < finding->saving_ns) {
        finding->saving_ns = gained;
        finding->untraced_saving_ns = min64(finding->untraced_saving_ns, gained);
        ARRAY_EACH (site, &finding->sites)
            site->saving_ns = min64(site->saving_ns, gained);
    }
    if (fix->needs_waits_gone && fix->needs_waits_gone(&draft))
        finding->after = fix_for_waits(maker->decisions, trial);
    else
        finding->blockers.count = 0;
    if (fix->instead && fix->is_impossible(&draft))
        fix = fix->instead;
    finding->fix = fix->id;
    finding->title = fix->title;
    range_finding(decision, fix, device, finding);
    add_words(fix, &draft, &decision->untraced, finding, &maker->result->names);
}

/*
 * A stall that moves from rank to rank is rare on each, or seems only to follow a sync there. Yet
 * it holds up every step.
 */
static void add_minor(const struct maker *maker, const struct decision *decision,
                      struct finding_list *minor)
{
    enum { LEAST_STEP_PART = 10 };
    struct trial trial = *decision->trial;
    const struct iterations *steps = trial.model->iterations;
    bool is_minor =
        !trial.recurs || decision->traced.after ||
        (decision->verdict != VERDICT_KEPT && !is_worthwhile(trial.cost.total, trial.scope));
    if (!is_minor || !steps->count || !(trial.fix->concerns & ABOUT_HOST_WORK) || !trial.count ||
        trial.cost.worst < steps->median / LEAST_STEP_PART)
        return;
    bool recurs = trial.recurs;
    trial.recurs = true;
    trial.loop = (uint32_t)steps->main_phase;
    int64_t saving = decision->traced.after ? decision->traced.alone.told : trial.cost.total;
    struct gain gain = {saving, saving, true};
    struct estimate estimate = {gain, gain};
    fill_finding(maker, &(struct decision){&trial, VERDICT_KEPT, estimate, estimate},
                 ARRAY_PUSH(&minor->all));
    ARRAY_LAST(&minor->all)->recurring = recurs;
}

/* Fixes together gain at least what the best of them does, and at most what all of them do. */
static void hold_totals_to_findings(struct result *result, size_t first,
                                    struct device_result *device)
{
    int64_t *totals[2][2] = {
        {&device->saving_ns, &device->untraced_saving_ns},
        {&device->iterations.saving_ns, &device->iterations.untraced_saving_ns}};
    int64_t sums[2][2] = {{0}};
    for (const struct finding *finding = result->findings.items + first;
         finding < result->findings.items + result->findings.count; finding++)
        for (size_t i = 0; i <= finding_is_of_iterations(result, finding); i++) {
            sums[i][0] += finding->saving_ns;
            sums[i][1] += TOLD_SAVING(finding);
            *totals[i][1] = max64(*totals[i][1], finding->untraced_saving_ns);
        }
    for (size_t i = 0; i < 4; i++)
        *totals[i / 2][i % 2] = min64(*totals[i / 2][i % 2], sums[i / 2][i % 2]);
}

void choose_fixes(const struct model *model, const struct proposals *proposals,
                  const struct fix_costs *fix_costs, int64_t device, struct result *result,
                  struct finding_list *minor)
{
    CLEANUP(decisions_deinit) struct decisions decisions;
    decisions_init(&decisions, model, proposals, fix_costs, &result->devices.items[device]);
    size_t first = result->findings.count;
    struct device_result *own = &result->devices.items[device];
    const struct maker maker = {&decisions, result, device, report_tracing(&decisions, own)};
    bool is_changed = maker.pace != 1; /* from what the replay gave */
    for (size_t fix = 0; fix < fix_count; fix++) {
        for (size_t scope = 0; scope < decisions.scope_count; scope++)
            if (decisions.outcomes[scope].of[fix].verdict == VERDICT_KEPT) {
                const struct decision *decision = &decisions.outcomes[scope].of[fix];
                fill_finding(&maker, decision, ARRAY_PUSH(&result->findings));
                is_changed |= ARRAY_LAST(&result->findings)->saving_ns < decision->traced.gain.told;
            }
        if (minor)
            add_minor(&maker, &decisions.outcomes[decisions.scope_count - 1].of[fix], minor);
    }
    relate_findings(result, first);
    report_totals(&decisions, own);
    if (is_changed)
        hold_totals_to_findings(result, first, own);
    if (result->explains)
        explain_decisions(&decisions, result);
}

void title_findings(struct result *result)
{
    ARRAY_EACH (finding, &result->findings) {
        const struct fix *fix = fix_find(finding->fix);
        if (!finding->title[0])
            finding->title = fix ? fix->title : finding->fix;
    }
}
