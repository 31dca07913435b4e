#include "findings.h"

#include "advice.h"
#include "analyzers/fixes/decision.h"
#include "analyzers/fixes/fix.h"
#include "explain.h"
#include "finding_sites.h"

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
    const struct span *span = &draft->trial->scope->span;
    if (draft->finding->waited_on[0])
        text_format(out, ". The launching thread is probably held up by %s on another thread",
                    draft->finding->waited_on);
    if (!draft->trial->fix->bound && draft->finding->saving_ns > span->idle + span->copy_only)
        text_add(out, ". Beyond the idle time, kernels of different streams can then overlap: "
                      "the GPU has room for that");
    if (told->is_unpaced && told->after)
        text_format(out, ". If a producer sets the pace, this gains only after \"%s\"",
                    told->after->fix->title);
    else if (told->is_unpaced)
        text_add(out, ". The loop also waits for another thread or process; if that sets the "
                      "pace, speed it up too");
    else if (told->after) {
        text_format(out, ". The saving is what is left after \"%s\"; alone it is ",
                    told->after->fix->title);
        draft_add_time(out, draft, told->alone.told);
    }
}

/* Sets `evidence` and `advice` from the rest of the finding, and the saving to what they gain. */
static void add_words(const struct decision *decision, const struct device_result *device,
                      const struct behind *behind, struct finding *finding, struct names *names)
{
    const struct fix *fix = decision->trial->fix;
    struct draft draft = {decision->trial, device, finding,
                          finding->sites.count ? &finding->sites.items[0].place : &nowhere, behind};
    count_events(&draft);
    if (fix->part_gained) {
        int64_t gained = fix->part_gained(&draft, finding->saving_ns);
        if (gained < finding->saving_ns)
            finding->untraced_saving_ns = min64(finding->untraced_saving_ns, gained);
        finding->saving_ns = gained;
    }
    TEXT(text);
    fix->write_evidence(&text, &draft);
    add_conditions(&text, &draft, &decision->untraced);
    finding->evidence = names_format(names, "%s.", text.data);
    const char *caveat = fix->caveat ? fix->caveat(&draft) : NULL;
    text_clear(&text);
    finding->advice_source = advice_add(&text, &draft);
    finding->advice =
        names_format(names, "%s%s%s", text_string(&text), caveat ? " " : "", caveat ? caveat : "");
}

static void fill_finding(const struct decision *decision, int64_t device, struct result *result,
                         struct finding *finding)
{
    const struct trial *trial = decision->trial;
    const struct estimate *traced = &decision->traced;
    int64_t saving = traced->gain.told, untraced = decision->untraced.gain.told;
    int64_t worst_gap = trial->cost.worst_gap.start - trial->model->trace->facts.origin;
    bool is_priced = tracing_is_priced(trial->model->trace);
    *finding = (struct finding){.device = device,
                                .fix = trial->fix->id,
                                .title = trial->fix->title,
                                .saving_ns = saving,
                                .untraced_saving_ns = is_priced ? untraced : -1,
                                .untraced_uncertainty_ns =
                                    is_priced ? untraced_uncertainty(saving, untraced) : -1,
                                .basis = traced->gain.is_bound ? BASIS_BOUND : BASIS_REPLAY,
                                .after = traced->after ? traced->after->fix->id : "",
                                .recurring = trial->recurs,
                                .without_steps = trial->scope->parts == PART_REST,
                                .phase = trial->loop == NONE ? -1 : (int64_t)trial->loop,
                                .worst_gap_ns = trial->cost.worst ? max64(0, worst_gap) : -1,
                                .job_saving_ns = -1};
    CLEANUP(behind_deinit) struct behind behind = {0};
    finding_locate(trial, finding, &behind, &result->names);
    add_words(decision, &result->devices.items[device], &behind, finding, &result->names);
}

/*
 * A stall that moves from rank to rank is rare on each, or seems only to follow a sync there. Yet
 * it holds up every step.
 */
static void add_minor(const struct decision *decision, int64_t device, struct result *result,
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
    fill_finding(&(struct decision){&trial, VERDICT_KEPT, estimate, estimate}, device, result,
                 ARRAY_PUSH(&minor->all));
    ARRAY_LAST(&minor->all)->recurring = recurs;
}

/* Where advice mends only a part, the replay of all fixes together gains more than it will. */
static void limit_totals(struct result *result, size_t first, struct device_result *device)
{
    int64_t sums[2][2] = {{0}}; /* of all, and of those in the steps; as traced, and untraced */
    for (const struct finding *finding = result->findings.items + first;
         finding < result->findings.items + result->findings.count; finding++)
        for (size_t i = 0; i <= finding_is_of_iterations(result, finding); i++) {
            sums[i][0] += finding->saving_ns;
            sums[i][1] += TOLD_SAVING(finding);
        }
    device->saving_ns = min64(device->saving_ns, sums[0][0]);
    device->untraced_saving_ns = min64(device->untraced_saving_ns, sums[0][1]);
    device->iterations.saving_ns = min64(device->iterations.saving_ns, sums[1][0]);
    device->iterations.untraced_saving_ns =
        min64(device->iterations.untraced_saving_ns, sums[1][1]);
}

void choose_fixes(const struct model *model, const struct proposals *proposals,
                  const struct fix_costs *fix_costs, int64_t device, struct result *result,
                  struct finding_list *minor)
{
    CLEANUP(decisions_deinit) struct decisions decisions;
    decisions_init(&decisions, model, proposals, fix_costs, &result->devices.items[device]);
    size_t first = result->findings.count;
    bool is_partial = false;
    for (size_t fix = 0; fix < fix_count; fix++) {
        for (size_t scope = 0; scope < decisions.scope_count; scope++)
            if (decisions.outcomes[scope].of[fix].verdict == VERDICT_KEPT) {
                const struct decision *decision = &decisions.outcomes[scope].of[fix];
                fill_finding(decision, device, result, ARRAY_PUSH(&result->findings));
                is_partial |= ARRAY_LAST(&result->findings)->saving_ns < decision->traced.gain.told;
            }
        if (minor)
            add_minor(&decisions.outcomes[decisions.scope_count - 1].of[fix], device, result,
                      minor);
    }
    report_totals(&decisions, &result->devices.items[device]);
    if (is_partial)
        limit_totals(result, first, &result->devices.items[device]);
    report_tracing(&decisions, &result->devices.items[device]);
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
