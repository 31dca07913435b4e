#include "site_costs.h"

#include <math.h>

#include "analyzers/fixes/fix.h"
#include "src/trace/stacks.h"

enum { MOST_CALLERS = 5 };

struct gatherer {
    struct site_costs *costs;
    const struct trial *trial;
    int64_t device;
    struct names *names;
};

/* The user's line that called the function in which the site's own line lies. */
static struct source_line caller_of(const struct gatherer *gatherer, uint32_t site,
                                    struct source_line own)
{
    const struct trace *trace = gatherer->trial->model->trace;
    bool has_passed = false;
    uint32_t at = trace->sites.items[site].stack;
    for (size_t depth = 0; at && depth < DEEPEST_STACK;
         depth++, at = trace->frames.items[at].caller) {
        const struct frame *frame = &trace->frames.items[at];
        if (has_passed && !frame->package && frame->file) {
            struct frame_result found = frame_report(trace, at, gatherer->names);
            return (struct source_line){found.file, found.line, found.function};
        }
        if (has_passed)
            break;
        has_passed =
            frame->line == own.line && strcmp(trace_name(trace, frame->file), own.file) == 0;
    }
    return nowhere.own;
}

static void add_caller(struct site_result *site, struct source_line line, int64_t cost)
{
    ARRAY_EACH (known, &site->callers)
        if (known->line.file == line.file && known->line.line == line.line) {
            known->share += (double)cost;
            return;
        }
    if (line.file[0] && cost > 0)
        *ARRAY_PUSH(&site->callers) = (struct caller_result){line, (double)cost};
}

static void add_cost(const struct gatherer *gatherer, uint32_t site, struct site_result cost)
{
    gatherer->costs->all += cost.saving_ns;
    if (place_compare(&cost.place, &nowhere) == 0)
        return;
    struct site_result key = {gatherer->device, "", cost.place};
    struct site_result *sum = table_row(&gatherer->costs->sites.table, sizeof key, &key,
                                        offsetof(struct site_result, count));
    sum->state = "";
    sum->count += cost.count;
    sum->idle_ns += cost.idle_ns;
    sum->total_ns += cost.total_ns;
    sum->saving_ns += cost.saving_ns;
    add_caller(sum, caller_of(gatherer, site, place_own_line(&cost.place)), cost.saving_ns);
}

static bool is_edited_by(const struct trial *other, const struct charge *charge)
{
    ARRAY_EACH (own, &other->charges.all)
        if (own->edited && own->key.api == charge->key.api && own->key.site == charge->key.site)
            return true;
    return false;
}

static int64_t weight_of(const struct trial *trial, const struct charge *charge)
{
    enum call_class class = trial->model->trace->apis.items[charge->key.api].kind.class;
    int64_t idle = charge_at_stake(charge, trial);
    switch (trial->fix->weight) {
    case BY_CALL_TIME:
        return charge->edited ? max64(idle, charge->total - charge->busy) : idle;
    case BY_CAPTURE:
        return charge->key.site && (class == CALL_BEGIN_CAPTURE || class == CALL_BUILD_GRAPH)
                   ? charge->total
                   : 0;
    case BY_WORK:
        return 0;
    default:
        return idle;
    }
}

static void add_charges(const struct gatherer *gatherer, const struct trial *after)
{
    const struct trial *trial = gatherer->trial;
    ARRAY_EACH (charge, &trial->charges.all) {
        if (after && is_edited_by(after, charge))
            continue;
        struct enclosing ranges = {charge->key.range, charge->key.library_range, 0};
        struct site_result cost = {.place = place_of(trial->model->timeline->host, charge->key.site,
                                                     ranges, gatherer->names),
                                   .count = charge->count,
                                   .idle_ns = charge_at_stake(charge, trial),
                                   .total_ns = charge->total};
        cost.saving_ns = weight_of(trial, charge);
        gatherer->costs->named += place_compare(&cost.place, &nowhere) != 0 ? charge->idle : 0;
        if (trial->fix->weight != BY_WORK || trial->fix->concerns)
            add_cost(gatherer, charge->key.site, cost);
    }
}

/* Calls that are alike. Few launches have a stack, so one without takes its kernel's last. */
struct work_cost {
    struct {
        uint32_t site, range, library_range, sampled_frame;
    } key;
    int64_t count, time;
};

/* In a trace with no stacks of launches: the user's frame in a sample that was taken among them. */
static uint32_t frame_sampled_at(const struct host_index *host, const struct call *launch)
{
    const struct sample *sample =
        sample_near(&host->samples, host_master_of(host, launch->thread), launch->start);
    return sample && sample->activity == ACTIVITY_RUNNING &&
                   sample->start <= launch->end + HOST_STRETCH / 4 &&
                   sample->end >= launch->start - HOST_STRETCH / 4
               ? host->samples.stacks[sample->stack].own
               : 0;
}

static void add_work(const struct gatherer *gatherer)
{
    const struct trial *trial = gatherer->trial;
    const struct timeline *timeline = trial->model->timeline;
    const struct trace *trace = timeline->trace;
    CLEANUP(table_deinit) TABLE(struct work_cost) all = {0};
    OWNED struct last_place {
        uint32_t site, sampled_frame;
    } *last = allocate(operation_identity_limit(trace), sizeof *last);
    EACH_EDITED_OPERATION (work, trial) {
        const struct call *launch = timeline_launch(timeline, work);
        struct last_place own = {launch->site}, *known = &last[operation_identity(trace, work)];
        if (operation_type(trace, work)->kind == OP_KERNEL) {
            own.sampled_frame =
                own.site || known->site ? 0 : frame_sampled_at(timeline->host, launch);
            own = *known = own.site || own.sampled_frame ? own : *known;
        }
        struct enclosing ranges =
            range_index_at(&timeline->host->ranges, launch->thread, launch->start);
        const uint32_t key[] = {own.site, ranges.own, ranges.library, own.sampled_frame};
        struct work_cost *cost = TABLE_ROW(&all, &key);
        cost->count++;
        cost->time += work->end - work->start;
    }
    ARRAY_EACH (cost, &all) {
        uint32_t frame = cost->key.sampled_frame;
        struct place place =
            frame ? place_in_frame(trace, frame, trace->frames.items[frame].line, gatherer->names)
                  : place_of(timeline->host, cost->key.site,
                             (struct enclosing){cost->key.range, cost->key.library_range},
                             gatherer->names);
        bool has_charges = trial->fix->concerns;
        add_cost(gatherer, cost->key.site,
                 (struct site_result){.place = place,
                                      .count = has_charges ? 0 : cost->count,
                                      .total_ns = has_charges ? 0 : cost->time,
                                      .saving_ns = cost->time});
    }
}

COMPARE(largest_share_first, struct caller_result)
{
    ORDER_BY(b->share, a->share);
    ORDER_BY(a->line.line, b->line.line);
    return strcmp(a->line.file, b->line.file);
}

void site_costs_init(struct site_costs *costs, const struct trial *trial, const struct trial *after,
                     int64_t device, struct names *names)
{
    *costs = (struct site_costs){0};
    const struct gatherer gatherer = {costs, trial, device, names};
    add_charges(&gatherer, after);
    if (trial->fix->weight == BY_WORK)
        add_work(&gatherer);
    ARRAY_SORT(&costs->sites, compare_finding_sites, NULL);
    ARRAY_EACH (site, &costs->sites) {
        ARRAY_SORT(&site->callers, largest_share_first, NULL);
        site->callers.count =
            site->callers.count > 1 ? (size_t)min64((int64_t)site->callers.count, MOST_CALLERS) : 0;
        ARRAY_EACH (caller, &site->callers)
            caller->share = round(1000 * caller->share / (double)site->saving_ns) / 1000;
    }
}

void site_costs_deinit(struct site_costs *costs)
{
    ARRAY_EACH (site, &costs->sites)
        array_deinit(&site->callers);
    table_deinit(&costs->sites);
}
