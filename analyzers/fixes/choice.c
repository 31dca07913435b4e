#include "choice.h"

#include "analyzers/replay/replay.h"
#include "finding_sites.h"
#include "fix.h"

enum { WHOLE_WINDOW, ITERATIONS, MOST_SCOPES };
enum { UNCHANGED, EXPLAINED };

struct chooser {
    const struct model *model;
    const struct plan *plan;
    struct device_result *device;
    struct scope scopes[MOST_SCOPES];
    size_t scope_count;
    struct trial *trials[MOST_SCOPES]; /* by fix */
    ARRAY(struct variant) variants;
    bool faithful;
};

/* A fix that may only hide what a deeper one removes, and the variant that makes both. */
struct pair {
    struct trial *shallow, *deep;
    size_t both;
};

/* Streams can overlap only where their kernels leave multiprocessors free. */
static int64_t find_overlap_room(const struct timeline *timeline)
{
    int64_t multiprocessors = timeline->trace->devices.items[timeline->device].multiprocessors,
            room = 0;
    bool several_streams = false;
    uint32_t stream = NONE;
    for (const struct operation *operation = timeline->operations;
         operation < timeline->operations + timeline->count; operation++) {
        if (!timeline_in_window(timeline, operation))
            continue;
        several_streams |= stream != NONE && stream != operation->stream;
        stream = operation->stream;
        enum operation_kind kind = operation_type(timeline->trace, operation)->kind;
        if (kind == OP_COPY ||
            (kind == OP_KERNEL && operation->amount > 0 && operation->amount < multiprocessors))
            room += operation->end - operation->start;
    }
    return several_streams ? room : 0;
}

/* Other devices and other ranks are outside the replay, and may be what this one waits for. */
static bool stands_alone(const struct chooser *chooser)
{
    const struct timeline *timeline = chooser->model->timeline;
    ARRAY_EACH (stream, &timeline->trace->streams)
        if (stream->device != timeline->device && timeline->uses_device[stream->process])
            return false;
    return chooser->device->comm_only_ns * (100 / LEAST_PERCENT) <= chooser->device->window_ns;
}

static size_t add_variant(struct chooser *chooser, change_set changes, const struct scope *scope)
{
    struct variant *variant = ARRAY_PUSH(&chooser->variants);
    *(scope->steady_only ? &variant->in_iterations : &variant->in_window) = changes;
    return chooser->variants.count - 1;
}

static int64_t saving_of(const struct chooser *chooser, size_t variant)
{
    return max64(0, chooser->variants.items[UNCHANGED].end - chooser->variants.items[variant].end);
}

static bool is_promising(const struct trial *trial)
{
    const struct fix *fix = trial->fix;
    return trial->count &&
           (fix->recurs(trial) || (!trial->scope->steady_only && fix->helps_once)) &&
           is_worthwhile(fix->ceiling(trial), trial->scope);
}

static struct trial *costliest_at(struct trial *trials, enum depth depth)
{
    struct trial *found = NULL;
    for (struct trial *trial = trials; trial < trials + fix_count; trial++)
        if (trial->variant && trial->fix->depth == depth &&
            (!found || trial->cost.total > found->cost.total))
            found = trial;
    return found;
}

static struct pair pair_up(struct chooser *chooser, struct trial *trials, enum depth shallow)
{
    struct pair pair = {costliest_at(trials, shallow), costliest_at(trials, shallow - 1), 0};
    if (pair.shallow && pair.deep)
        pair.both = add_variant(chooser, CHANGE(pair.shallow->change) | CHANGE(pair.deep->change),
                                pair.deep->scope);
    return pair;
}

/* If the deeper fix removes half of the other's saving, the other is charged only with the rest. */
static void discount(const struct chooser *chooser, struct pair pair)
{
    if (!pair.both)
        return;
    struct trial *shallow = pair.shallow;
    int64_t deep = pair.deep->saving, left = max64(0, saving_of(chooser, pair.both) - deep);
    if (shallow->fix->depth == DEPTH_EXPOSED && left * 2 <= shallow->saving + shallow->saving / 10)
        shallow->saving = min64(left, deep - 1);
    else if (shallow->fix->depth == DEPTH_WAIT && left * 2 <= shallow->saving && left < deep)
        shallow->saving = left;
}

static void run_trials(struct chooser *chooser)
{
    struct device_result *device = chooser->device;
    struct pair pairs[MOST_SCOPES][2];
    ARRAY_PUSH(&chooser->variants);
    ARRAY_PUSH(&chooser->variants)->only_explained = true;
    for (size_t scope = 0; scope < chooser->scope_count; scope++) {
        struct trial *trials = chooser->trials[scope];
        for (struct trial *trial = trials; trial < trials + fix_count; trial++)
            if (is_promising(trial))
                trial->variant = add_variant(chooser, CHANGE(trial->change), trial->scope);
        pairs[scope][0] = pair_up(chooser, trials, DEPTH_EXPOSED);
        pairs[scope][1] = pair_up(chooser, trials, DEPTH_WAIT);
    }
    bool traced = chooser->model->trace->facts.operation_cost;
    if (traced)
        ARRAY_PUSH(&chooser->variants)->everywhere = EDIT_UNTRACE;
    if (chooser->variants.count == EXPLAINED + 1)
        return;

    struct variant *variants = chooser->variants.items;
    struct replay_outcome outcome =
        replay(chooser->model, chooser->plan, variants, chooser->variants.count);
    int64_t miss = max64(llabs(variants[EXPLAINED].end - outcome.recorded_end),
                         llabs(variants[UNCHANGED].end - outcome.recorded_end));
    chooser->faithful =
        !outcome.lacks_edges &&
        !is_worthwhile(miss + device->causes[CAUSE_UNKNOWN], &chooser->scopes[WHOLE_WINDOW]) &&
        stands_alone(chooser);
    if (traced)
        device->tracing_ns =
            min64(device->idle_ns,
                  saving_of(chooser, chooser->variants.count - 1) + device->causes[CAUSE_TRACER]);
    for (size_t scope = 0; scope < chooser->scope_count; scope++) {
        struct trial *trials = chooser->trials[scope];
        for (struct trial *trial = trials; trial < trials + fix_count; trial++)
            trial->saving = min64(saving_of(chooser, trial->variant), trial->fix->ceiling(trial));
        discount(chooser, pairs[scope][0]);
        discount(chooser, pairs[scope][1]);
    }
}

static const struct finding *add_finding(const struct chooser *chooser, const struct trial *trial,
                                         struct result *result)
{
    const struct fix *fix = trial->fix;
    bool bound = !chooser->faithful || (fix->is_bound && fix->is_bound(trial));
    int64_t worst_gap = trial->cost.worst_gap.start - chooser->model->trace->facts.origin;
    struct finding *finding = ARRAY_PUSH(&result->findings);
    *finding = (struct finding){.device = chooser->device - result->devices.items,
                                .fix = fix->id,
                                .title = fix->title,
                                .saving_ns = trial->saving,
                                .basis = bound ? BASIS_BOUND : BASIS_REPLAY,
                                .recurring = trial->scope->is_loop && fix->recurs(trial),
                                .worst_gap_ns = trial->cost.worst ? max64(0, worst_gap) : -1};
    finding_locate(trial, finding, &result->names);
    brief_write(trial, finding, &result->names);
    return finding;
}

/* A fix that pays in the iterations is reported for them, and otherwise for the whole window. */
static void add_findings(const struct chooser *chooser, struct result *result)
{
    struct device_result *device = chooser->device;
    struct variant together = {0};
    size_t count = 0;
    for (size_t fix = 0; fix < fix_count; fix++)
        for (size_t scope = chooser->scope_count; scope-- > 0;) {
            const struct trial *trial = &chooser->trials[scope][fix];
            if (!is_worthwhile(trial->saving, trial->scope))
                continue;
            if (add_finding(chooser, trial, result)->basis == BASIS_BOUND)
                device->basis = BASIS_BOUND;
            *(scope == ITERATIONS ? &together.in_iterations : &together.in_window) |= CHANGE(fix);
            device->saving_ns = max64(device->saving_ns, trial->saving);
            count++;
            break;
        }
    if (count < 2)
        return;
    replay(chooser->model, chooser->plan, &together, 1);
    int64_t most = device->idle_ns + device->copy_only_ns + chooser->scopes[WHOLE_WINDOW].room;
    device->saving_ns = max64(device->saving_ns,
                              min64(most, chooser->variants.items[UNCHANGED].end - together.end));
}

static void find_scopes(struct chooser *chooser)
{
    const struct iterations *iterations = chooser->model->iterations;
    int64_t window = chooser->device->window_ns, steady = intervals_length(&iterations->steady);
    int64_t room = min64(find_overlap_room(chooser->model->timeline), chooser->device->busy_ns / 2);
    /* Iterations that nearly fill the window are the window: its ends are parts of them too. */
    bool apart = iterations->count && start_up_is_long(steady, window);
    chooser->scopes[WHOLE_WINDOW] = (struct scope){false, !apart, window, room};
    chooser->scopes[ITERATIONS] = (struct scope){true, true, steady, room};
    chooser->scope_count = apart ? 2 : 1;
}

void choose_fixes(const struct model *model, const struct proposals *proposals,
                  const struct ledger *ledger, int64_t device, struct result *result)
{
    struct chooser chooser = {model, &proposals->plan, &result->devices.items[device]};
    find_scopes(&chooser);
    for (size_t scope = 0; scope < chooser.scope_count; scope++) {
        chooser.trials[scope] = allocate(fix_count, sizeof(struct trial));
        for (size_t fix = 0; fix < fix_count; fix++)
            trial_init(&chooser.trials[scope][fix], &proposals->by_fix[fix], ledger, chooser.device,
                       &chooser.scopes[scope]);
    }
    run_trials(&chooser);
    add_findings(&chooser, result);
    for (size_t scope = 0; scope < chooser.scope_count; scope++) {
        for (size_t fix = 0; fix < fix_count; fix++)
            trial_deinit(&chooser.trials[scope][fix]);
        free(chooser.trials[scope]);
    }
    array_deinit(&chooser.variants);
}

void title_findings(struct result *result)
{
    ARRAY_EACH (finding, &result->findings) {
        const struct fix *fix = fix_find(finding->fix);
        if (!finding->title[0])
            finding->title = fix ? fix->title : finding->fix;
    }
}
