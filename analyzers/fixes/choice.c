#include "choice.h"

#include "finding_sites.h"
#include "fix.h"

enum { WHOLE_WINDOW, ITERATIONS, MOST_SCOPES };

struct chooser {
    const struct model *model;
    const struct plan *plan;
    struct device_result *device;
    struct scope scopes[MOST_SCOPES];
    size_t scope_count;
    struct trial *trials[MOST_SCOPES]; /* by fix */
    bool is_doubtful[MOST_SCOPES];     /* for reasons outside the replay */
};

struct variants {
    ARRAY(struct variant) all;
};

/* A fix whose saving hangs on a deeper one, and the variant that shows how. */
struct pair {
    struct trial *shallow, *deep;
    size_t both;
};

/* Other devices and other ranks are outside the replay, and may be what this one waits for. */
static bool stands_alone(const struct chooser *chooser)
{
    const struct timeline *timeline = chooser->model->timeline;
    ARRAY_EACH (stream, &timeline->trace->streams)
        if (stream->device != timeline->device && timeline->uses_device[stream->process])
            return false;
    return !is_worthwhile(chooser->device->comm_only_ns, &chooser->scopes[WHOLE_WINDOW]);
}

static size_t add_variant(struct variants *variants, change_set changes, const struct scope *scope)
{
    struct variant *variant = ARRAY_PUSH(&variants->all);
    *(scope->steady_only ? &variant->in_iterations : &variant->in_window) = changes;
    return variants->all.count - 1;
}

static bool is_promising(const struct trial *trial)
{
    const struct fix *fix = trial->fix;
    return trial->count &&
           (fix->recurs(trial) || (!trial->scope->steady_only && fix->helps_once)) &&
           fix->is_promising(trial);
}

static struct trial *costliest_at(struct trial *trials, enum depth depth)
{
    struct trial *found = NULL;
    for (struct trial *trial = trials; trial < trials + fix_count; trial++)
        if (trial->is_replayed && trial->fix->depth == depth &&
            (!found || trial->cost.total > found->cost.total))
            found = trial;
    return found;
}

static struct pair pair_up(struct variants *variants, struct trial *trials, enum depth shallow)
{
    struct pair pair = {costliest_at(trials, shallow), costliest_at(trials, shallow - 1), 0};
    if (pair.shallow && pair.deep)
        pair.both = add_variant(variants, CHANGE(pair.shallow->change) | CHANGE(pair.deep->change),
                                pair.deep->scope);
    return pair;
}

/* A bound also holds what the hopeful replay gains by itself, which is no reason for the fix. */
static void settle(struct trial *trial, struct saving saving, bool is_doubtful)
{
    /* Kernels that share the GPU also share its memory, and may be slower for it. */
    is_doubtful |= saving.expected > trial->scope->span.idle + trial->scope->span.copy_only;
    trial->replayed = saving;
    trial->is_bound =
        is_doubtful || !saving.is_sure || (trial->fix->is_bound && trial->fix->is_bound(trial));
    if (is_worthwhile(saving.expected, trial->scope))
        trial->saving = trial->is_bound ? saving.most : saving.expected;
}

/*
 * A fix that pays in the iterations is reported for them, and otherwise for the whole window. Of
 * two with one id, the better is.
 */
static bool is_reported(const struct chooser *chooser, const struct trial *trial)
{
    const struct trial *all = trial - trial->change;
    for (const struct trial *other = all; other < all + fix_count; other++)
        if (strcmp(other->fix->id, trial->fix->id) == 0 &&
            (other->saving > trial->saving || (other->saving == trial->saving && other < trial)))
            return false;
    if (!trial->scope->steady_only && chooser->scope_count > ITERATIONS) {
        const struct trial *steady = &chooser->trials[ITERATIONS][trial->change];
        /* What another fix removes from the iterations does not come back as a one-off. */
        if (is_reported(chooser, steady) ||
            (steady->after && steady->cost.total * 2 > trial->cost.total))
            return false;
    }
    return is_worthwhile(trial->saving, trial->scope);
}

/* If the deeper fix removes half of the other's saving, the other is charged only with the rest. */
static void discount(const struct chooser *chooser, struct pair pair,
                     const struct variants *variants)
{
    struct trial *shallow = pair.shallow, *deep = pair.deep;
    if (!pair.both || !is_reported(chooser, deep) || deep->after)
        return;
    struct saving both = variants->all.items[pair.both].saving;
    int64_t left = max64(0, both.expected - deep->replayed.expected);
    if (left * 2 > shallow->replayed.expected || left >= deep->replayed.expected)
        return;
    bool is_bound = shallow->is_bound || deep->is_bound || !both.is_sure;
    if (is_bound && is_worthwhile(left, shallow->scope))
        left = max64(left, both.most - deep->replayed.least);
    if (left >= shallow->saving)
        return;
    shallow->after = deep;
    shallow->is_bound = is_bound;
    shallow->alone = shallow->saving;
    shallow->saving = left;
}

/* The costliest fix for host time that ends a wait for a producer; or that does not. */
static struct trial *costliest_holdup(const struct chooser *chooser, struct trial *trials,
                                      bool feeds)
{
    struct trial *found = NULL;
    for (struct trial *trial = trials; trial < trials + fix_count; trial++)
        if (trial->is_replayed && (trial->fix->concerns & ABOUT_HOST_WORK) &&
            ((chooser->plan->used[trial->change] & EDIT_FEED) != 0) == feeds &&
            (!found || trial->cost.total > found->cost.total))
            found = trial;
    return found;
}

static struct pair pair_with_pace(const struct chooser *chooser, struct variants *variants,
                                  struct trial *trials)
{
    struct pair pair = {costliest_holdup(chooser, trials, false),
                        costliest_holdup(chooser, trials, true), 0};
    if (chooser->model->paced_by && pair.shallow) {
        pair.both = add_variant(variants, CHANGE(pair.shallow->change), pair.shallow->scope);
        variants->all.items[pair.both].everywhere = EDIT_FEED;
    }
    return pair;
}

/* A wait for an answer looks like one for a producer, and must not hide much host time. */
static void look_past_pace(const struct chooser *chooser, struct pair pair,
                           const struct variants *variants)
{
    struct trial *held = pair.shallow;
    if (!pair.both || held->after)
        return;
    struct saving unpaced = variants->all.items[pair.both].saving;
    const struct trial *feed = pair.deep && is_reported(chooser, pair.deep) ? pair.deep : NULL;
    if (unpaced.expected <= 2 * held->replayed.expected ||
        (feed && unpaced.expected * 2 < feed->saving))
        return;
    settle(held, unpaced, true);
    held->is_unpaced = true;
    held->after = feed;
}

static void run_trials(struct chooser *chooser, size_t scope)
{
    struct device_result *device = chooser->device;
    struct trial *trials = chooser->trials[scope];
    CLEANUP(array_deinit) struct variants variants = {0};
    for (struct trial *trial = trials; trial < trials + fix_count; trial++)
        if ((trial->is_replayed = is_promising(trial)))
            add_variant(&variants, CHANGE(trial->change), trial->scope);
    struct pair waits = pair_up(&variants, trials, DEPTH_WAIT),
                exposed = pair_up(&variants, trials, DEPTH_EXPOSED),
                paced = pair_with_pace(chooser, &variants, trials);
    bool untraces = scope == WHOLE_WINDOW && chooser->model->trace->facts.operation_cost;
    if (untraces)
        ARRAY_PUSH(&variants.all)->everywhere = EDIT_UNTRACE;

    int64_t unexplained = replay(chooser->model, chooser->plan, &chooser->scopes[scope].span,
                                 variants.all.items, variants.all.count);
    int64_t unknown = scope == WHOLE_WINDOW
                          ? device->causes[CAUSE_UNKNOWN]
                          : device->iterations.causes[CAUSE_UNKNOWN] * device->iterations.count;
    chooser->is_doubtful[scope] =
        is_worthwhile(unexplained + unknown, &chooser->scopes[scope]) || !stands_alone(chooser);
    const struct variant *variant = variants.all.items;
    for (struct trial *trial = trials; trial < trials + fix_count; trial++)
        if (trial->is_replayed)
            settle(trial, variant++->saving, chooser->is_doubtful[scope]);
    discount(chooser, waits, &variants);
    discount(chooser, exposed, &variants);
    look_past_pace(chooser, paced, &variants);
    if (untraces)
        device->tracing_ns = min64(device->idle_ns, ARRAY_LAST(&variants.all)->saving.expected +
                                                        device->causes[CAUSE_TRACER]);
}

static const struct finding *add_finding(const struct chooser *chooser, const struct trial *trial,
                                         struct result *result)
{
    const struct fix *fix = trial->fix;
    int64_t worst_gap = trial->cost.worst_gap.start - chooser->model->trace->facts.origin;
    struct finding *finding = ARRAY_PUSH(&result->findings);
    *finding = (struct finding){.device = chooser->device - result->devices.items,
                                .fix = fix->id,
                                .title = fix->title,
                                .saving_ns = trial->saving,
                                .basis = trial->is_bound ? BASIS_BOUND : BASIS_REPLAY,
                                .after = trial->after ? trial->after->fix->id : "",
                                .recurring = trial->scope->is_loop && fix->recurs(trial),
                                .worst_gap_ns = trial->cost.worst ? max64(0, worst_gap) : -1};
    finding_locate(trial, finding, &result->names);
    brief_write(trial, finding, &result->names);
    return finding;
}

static void add_findings(const struct chooser *chooser, struct result *result)
{
    struct device_result *device = chooser->device;
    struct variant together = {0};
    size_t count = 0;
    for (size_t fix = 0; fix < fix_count; fix++)
        for (size_t scope = 0; scope < chooser->scope_count; scope++) {
            const struct trial *trial = &chooser->trials[scope][fix];
            if (!is_reported(chooser, trial))
                continue;
            if (add_finding(chooser, trial, result)->basis == BASIS_BOUND)
                device->basis = BASIS_BOUND;
            *(scope == ITERATIONS ? &together.in_iterations : &together.in_window) |= CHANGE(fix);
            device->saving_ns = max64(device->saving_ns, trial->saving);
            count++;
        }
    if (count < 2)
        return;
    const struct scope *window = &chooser->scopes[WHOLE_WINDOW];
    replay(chooser->model, chooser->plan, &window->span, &together, 1);
    if (!together.saving.is_sure || chooser->is_doubtful[WHOLE_WINDOW] ||
        together.saving.expected > window->span.idle + window->span.copy_only)
        device->basis = BASIS_BOUND;
    int64_t saving = device->basis == BASIS_BOUND ? together.saving.most : together.saving.expected;
    device->saving_ns = max64(device->saving_ns, saving);
}

/* Iterations that nearly fill the window are the window: its ends are parts of them too. */
static void find_scopes(struct chooser *chooser)
{
    const struct model *model = chooser->model;
    const struct intervals *steady = &model->iterations->steady;
    struct scope *window = &chooser->scopes[WHOLE_WINDOW];
    *window = (struct scope){false, true, span_of(model, &model->timeline->window)};
    chooser->scope_count = 1;
    if (!steady->list.count || !start_up_is_long(intervals_length(steady), window->span.length))
        return;
    window->is_loop = false;
    chooser->scopes[ITERATIONS] = (struct scope){true, true, span_of(model, steady)};
    chooser->scope_count = 2;
}

void choose_fixes(const struct model *model, const struct proposals *proposals,
                  const struct ledger *ledger, int64_t device, struct result *result)
{
    struct chooser chooser = {model, &proposals->plan, &result->devices.items[device]};
    find_scopes(&chooser);
    for (size_t scope = chooser.scope_count; scope-- > 0;) {
        chooser.trials[scope] = allocate(fix_count, sizeof(struct trial));
        for (size_t fix = 0; fix < fix_count; fix++)
            trial_init(&chooser.trials[scope][fix], &proposals->by_fix[fix], ledger,
                       &chooser.scopes[scope]);
        run_trials(&chooser, scope);
    }
    add_findings(&chooser, result);
    for (size_t scope = 0; scope < chooser.scope_count; scope++) {
        for (size_t fix = 0; fix < fix_count; fix++)
            trial_deinit(&chooser.trials[scope][fix]);
        free(chooser.trials[scope]);
    }
}

void title_findings(struct result *result)
{
    ARRAY_EACH (finding, &result->findings) {
        const struct fix *fix = fix_find(finding->fix);
        if (!finding->title[0])
            finding->title = fix ? fix->title : finding->fix;
    }
}
