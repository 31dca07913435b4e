#include "findings.h"

#include "advice.h"
#include "finding_sites.h"
#include "src/trace/call_names.h"

enum { LEAST_PERCENT = 2 };

/*
 * A fix is tried on the iterations alone, so that start-up cannot inflate it, and on the whole
 * window.
 */
enum scope { SCOPE_WINDOW, SCOPE_STEADY, SCOPE_COUNT };

struct trial {
    int64_t count; /* of the calls or stretches that it changes */
    struct fix_cost cost;
    size_t lane; /* 0: not tried */
    int64_t saving;
};

struct judge {
    const struct replay_input *input;
    const struct tally *tally;
    const struct timeline *timeline;
    struct device_result *device;
    int64_t spans[SCOPE_COUNT];
    size_t scope_count;
    struct trial trials[FIX_COUNT][SCOPE_COUNT];
    struct lane lanes[MAX_LANES];
    size_t lane_count;
    double copy_share;
    int64_t graph_builds, graph_runs, repeated_loads, repeated_allocations;
    int64_t overlap_room; /* the busy time that could overlap with other streams' */
    bool faithful;
};

enum { LANE_UNCHANGED, LANE_EXPLAINED, FIRST_FREE_LANE };

static void gather(struct judge *judge, enum fix fix, enum scope scope)
{
    struct trial *trial = &judge->trials[fix][scope];
    ARRAY_EACH (usage, &judge->tally->usages)
        if ((usage->key.marks & FIX_BIT(fix)) && usage_in_scope(usage, scope == SCOPE_STEADY))
            trial->count += usage->count;
    const struct fix_cost *costs = judge->tally->fixes[fix];
    trial->cost = costs[scope == SCOPE_STEADY || costs[1].worst >= costs[0].worst];
    trial->cost.total = costs[1].total + (scope == SCOPE_WINDOW ? costs[0].total : 0);
}

static void count_repeats(struct judge *judge)
{
    const struct trace *trace = judge->timeline->trace;
    ARRAY_EACH (usage, &judge->tally->usages) {
        if (usage->key.api == NONE)
            continue;
        const struct api *api = &trace->apis.items[usage->key.api];
        if (usage->key.marks & MARK_GRAPH_HEAD)
            judge->graph_runs += usage->count;
        if (api->kind.class == CALL_ALLOCATE)
            judge->repeated_allocations += usage->measured_count;
        if (api->kind.class == CALL_LOAD)
            judge->repeated_loads += usage->measured_count;
        if (call_finishes_graph(trace_name(trace, api->name)))
            judge->graph_builds += usage->count;
    }
}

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
static bool stands_alone(const struct judge *judge)
{
    const struct timeline *timeline = judge->timeline;
    ARRAY_EACH (stream, &timeline->trace->streams)
        if (stream->device != timeline->device && timeline->uses_device[stream->process])
            return false;
    return judge->device->comm_only_ns * (100 / LEAST_PERCENT) <= judge->device->window_ns;
}

/* Whether the cost comes again and again, and is not one event with some small company. */
static bool recurs(const struct judge *judge, enum fix fix, enum scope scope)
{
    const struct trial *trial = &judge->trials[fix][scope];
    const size_t *churn = judge->input->plan->churn;
    int64_t iterations = (int64_t)judge->input->iterations->count;
    bool spread = trial->cost.worst * 3 <= trial->cost.total * 2;
    switch (fix) {
    case FIX_REUSE_ALLOCATION:
        return churn[1] + (scope == SCOPE_WINDOW ? churn[0] : 0) >= 2 ||
               (iterations && spread && judge->repeated_allocations * 2 >= iterations &&
                (scope == SCOPE_STEADY || judge->scope_count == 1));
    case FIX_PIN_MEMORY:
    case FIX_OVERLAP_COPIES:
        return trial->count >= 3;
    case FIX_USE_GRAPH:
        return trial->count >= 20 && (iterations || judge->graph_runs >= 3);
    case FIX_REUSE_GRAPH:
        return trial->count >= 6 && spread && judge->graph_builds >= 2;
    case FIX_WARM_UP:
        return iterations && spread && judge->repeated_loads * 2 >= iterations;
    default:
        return trial->count >= 2 && spread;
    }
}

/* These are worth saying even when they happen once; the others cost as much to do as they save. */
static bool helps_once(enum fix fix)
{
    return fix == FIX_WARM_UP || fix == FIX_REMOVE_SYNC || fix == FIX_OVERLAP_HOST_WORK ||
           fix == FIX_MOVE_CALLBACK || fix == FIX_BATCH_COPIES;
}

static size_t add_lane(struct judge *judge, unsigned fixes, enum scope scope)
{
    judge->lanes[judge->lane_count] =
        (struct lane){.fixes = fixes,
                      .steady_only = scope == SCOPE_STEADY ? fixes : 0,
                      .copy_share = judge->copy_share};
    return judge->lane_count++;
}

static bool is_worthwhile(const struct judge *judge, int64_t time, enum scope scope)
{
    return time > 0 && time >= judge->spans[scope] / (100 / LEAST_PERCENT);
}

/* Copies can hide only under kernels, and each direction has one engine. */
static void plan_copy_overlap(struct judge *judge)
{
    const struct timeline *timeline = judge->timeline;
    int64_t by_direction[DIRECTION_COUNT] = {0}, all = 0, longest = 0;
    for (const struct operation *operation = timeline->operations;
         operation < timeline->operations + timeline->count; operation++)
        if (operation->amount > SMALL_COPY_BYTES && operation->launch != NONE &&
            timeline_in_window(timeline, operation) &&
            (judge->input->plan->marks[operation->launch] & FIX_BIT(FIX_OVERLAP_COPIES))) {
            int64_t *total = &by_direction[operation_type(timeline->trace, operation)->direction];
            *total += operation->end - operation->start;
            all += operation->end - operation->start;
            longest = max64(longest, *total);
        }
    int64_t kernels = judge->device->busy_ns - judge->device->copy_only_ns;
    judge->copy_share = share_of(max64(0, longest - kernels), all);
}

/* The most that a fix could save, which spares the replay the hopeless ones. */
static int64_t ceiling(const struct judge *judge, enum fix fix, enum scope scope)
{
    const struct device_result *device = judge->device;
    switch (fix) {
    case FIX_OVERLAP_HOST_WORK:
        return judge->trials[fix][scope].cost.total;
    case FIX_OVERLAP_COPIES:
        return device->copy_only_ns * 10 >= device->window_ns
                   ? min64(device->copy_only_ns, device->busy_ns - device->copy_only_ns)
                   : 0;
    case FIX_PIN_MEMORY:
    case FIX_BATCH_COPIES:
        return device->idle_ns + device->copy_only_ns;
    case FIX_WARM_UP:
    case FIX_MOVE_CALLBACK:
        return judge->trials[fix][scope].cost.total ? device->idle_ns : 0;
    default:
        if (fix == FIX_REMOVE_SYNC && judge->trials[fix][scope].cost.total == 0)
            return 0; /* no wait ever drained the queue */
        /* Without a wait, streams may also overlap more, but only on a device that has room. */
        return is_worthwhile(judge, device->idle_ns, scope) ? device->idle_ns + judge->overlap_room
                                                            : 0;
    }
}

static int64_t saving_of(const struct judge *judge, size_t lane)
{
    return max64(0, judge->lanes[LANE_UNCHANGED].end - judge->lanes[lane].end);
}

/*
 * Host code that follows a sync is exposed by the sync. If dropping the sync hides half of it, the
 * sync is to blame, and the host code is charged only with what would be left.
 */
static void discount_host_work(struct judge *judge, enum scope scope, size_t both_lane)
{
    struct trial *host = &judge->trials[FIX_OVERLAP_HOST_WORK][scope],
                 *sync = &judge->trials[FIX_REMOVE_SYNC][scope];
    int64_t left = max64(0, saving_of(judge, both_lane) - sync->saving);
    if (left * 2 <= host->saving + host->saving / 10)
        host->saving = min64(left, sync->saving - 1);
}

/* The costliest of the fixes that drop needless calls, or FIX_COUNT if none is being tried. */
static enum fix costliest_waste(const struct judge *judge, enum scope scope)
{
    static const enum fix wastes[] = {FIX_REUSE_ALLOCATION, FIX_REUSE_GRAPH, FIX_CACHE_QUERY};
    enum fix found = FIX_COUNT;
    for (size_t i = 0; i < COUNT_OF(wastes); i++)
        if (judge->trials[wastes[i]][scope].lane &&
            (found == FIX_COUNT ||
             judge->trials[wastes[i]][scope].cost.total > judge->trials[found][scope].cost.total))
            found = wastes[i];
    return found;
}

/*
 * Dropping a sync may only hide needless calls. Those are then to blame, and the sync for the rest.
 */
static void discount_sync(struct judge *judge, enum scope scope, size_t both_lane)
{
    struct trial *sync = &judge->trials[FIX_REMOVE_SYNC][scope];
    int64_t waste = judge->trials[costliest_waste(judge, scope)][scope].saving;
    int64_t left = max64(0, saving_of(judge, both_lane) - waste);
    if (left * 2 <= sync->saving && left < waste)
        sync->saving = left;
}

static void run_trials(struct judge *judge)
{
    size_t host_lanes[SCOPE_COUNT] = {0}, waste_lanes[SCOPE_COUNT] = {0};
    judge->lanes[LANE_EXPLAINED].only_explained = true;
    judge->lane_count = FIRST_FREE_LANE;
    for (enum scope scope = 0; scope < judge->scope_count; scope++) {
        for (enum fix fix = 0; fix < FIX_COUNT; fix++) {
            struct trial *trial = &judge->trials[fix][scope];
            gather(judge, fix, scope);
            if (trial->count &&
                (recurs(judge, fix, scope) || (scope == SCOPE_WINDOW && helps_once(fix))) &&
                is_worthwhile(judge, ceiling(judge, fix, scope), scope))
                trial->lane = add_lane(judge, FIX_BIT(fix), scope);
        }
        if (!judge->trials[FIX_REMOVE_SYNC][scope].lane)
            continue;
        if (judge->trials[FIX_OVERLAP_HOST_WORK][scope].lane)
            host_lanes[scope] =
                add_lane(judge, FIX_BIT(FIX_OVERLAP_HOST_WORK) | FIX_BIT(FIX_REMOVE_SYNC), scope);
        if (costliest_waste(judge, scope) != FIX_COUNT)
            waste_lanes[scope] = add_lane(
                judge, FIX_BIT(costliest_waste(judge, scope)) | FIX_BIT(FIX_REMOVE_SYNC), scope);
    }
    size_t untraced =
        judge->timeline->trace->facts.operation_cost ? add_lane(judge, 0, SCOPE_WINDOW) : 0;
    judge->lanes[untraced].untraced = untraced != 0;
    if (judge->lane_count == FIRST_FREE_LANE)
        return;

    struct replay_outcome outcome = replay_run(judge->input, judge->lanes, judge->lane_count);
    int64_t miss = max64(llabs(judge->lanes[LANE_EXPLAINED].end - outcome.recorded_end),
                         llabs(judge->lanes[LANE_UNCHANGED].end - outcome.recorded_end));
    judge->faithful =
        !outcome.lacks_edges &&
        !is_worthwhile(judge, miss + judge->device->causes[CAUSE_UNKNOWN], SCOPE_WINDOW) &&
        stands_alone(judge);
    if (untraced)
        judge->device->tracing_ns =
            min64(judge->device->idle_ns,
                  saving_of(judge, untraced) + judge->device->causes[CAUSE_TRACER]);
    for (enum scope scope = 0; scope < judge->scope_count; scope++) {
        for (enum fix fix = 0; fix < FIX_COUNT; fix++)
            judge->trials[fix][scope].saving =
                min64(saving_of(judge, judge->trials[fix][scope].lane), ceiling(judge, fix, scope));
        if (host_lanes[scope])
            discount_host_work(judge, scope, host_lanes[scope]);
        if (waste_lanes[scope])
            discount_sync(judge, scope, waste_lanes[scope]);
    }
}

static void add_finding(const struct judge *judge, enum fix fix, enum scope scope, int64_t device,
                        struct result *result)
{
    const struct trial *trial = &judge->trials[fix][scope];
    bool bound = !judge->faithful || fix == FIX_OVERLAP_HOST_WORK || fix == FIX_OVERLAP_COPIES ||
                 (fix == FIX_PIN_MEMORY && judge->input->plan->rate_assumed);
    struct finding *finding = ARRAY_PUSH(&result->findings);
    *finding = (struct finding){
        .device = device,
        .fix = fix,
        .saving_ns = trial->saving,
        .basis = bound ? BASIS_BOUND : BASIS_REPLAY,
        .recurring =
            recurs(judge, fix, scope) && (scope == SCOPE_STEADY || judge->scope_count == 1),
        .worst_gap_ns = trial->cost.worst ? max64(0, trial->cost.worst_gap.start -
                                                         judge->timeline->trace->facts.origin)
                                          : -1};
    finding_locate(judge->tally, scope == SCOPE_STEADY, trial->cost.total, finding, &result->names);
    advice_write(&(struct advice_input){judge->tally, judge->device, scope == SCOPE_STEADY,
                                        trial->cost.total},
                 finding, &result->names);
}

void findings_add(const struct replay_input *input, const struct tally *tally, int64_t device,
                  struct result *result)
{
    struct judge judge = {.input = input,
                          .tally = tally,
                          .timeline = tally->timeline,
                          .device = &result->devices.items[device]};
    judge.spans[SCOPE_WINDOW] = judge.device->window_ns;
    judge.spans[SCOPE_STEADY] = intervals_length(&input->iterations->steady);
    /*
     * Iterations that nearly fill the window are the window: its ends are parts of iterations too.
     */
    judge.scope_count = input->iterations->count && start_up_is_long(judge.spans[SCOPE_STEADY],
                                                                     judge.spans[SCOPE_WINDOW])
                            ? 2
                            : 1;
    judge.overlap_room = min64(find_overlap_room(judge.timeline), judge.device->busy_ns / 2);
    count_repeats(&judge);
    plan_copy_overlap(&judge);
    run_trials(&judge);

    struct lane together = {.copy_share = judge.copy_share};
    for (enum fix fix = 0; fix < FIX_COUNT; fix++)
        for (size_t scope = judge.scope_count; scope-- > 0;)
            if (is_worthwhile(&judge, judge.trials[fix][scope].saving, scope)) {
                add_finding(&judge, fix, scope, device, result);
                together.fixes |= FIX_BIT(fix);
                together.steady_only |= scope == SCOPE_STEADY ? FIX_BIT(fix) : 0;
                judge.device->saving_ns =
                    max64(judge.device->saving_ns, ARRAY_LAST(&result->findings)->saving_ns);
                if (ARRAY_LAST(&result->findings)->basis == BASIS_BOUND)
                    judge.device->basis = BASIS_BOUND;
                break;
            }
    if (together.fixes & (together.fixes - 1)) {
        replay_run(input, &together, 1);
        int64_t most = judge.device->idle_ns + judge.device->copy_only_ns + judge.overlap_room;
        judge.device->saving_ns = max64(
            judge.device->saving_ns, min64(most, judge.lanes[LANE_UNCHANGED].end - together.end));
    }
}
