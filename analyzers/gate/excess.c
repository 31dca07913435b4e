#include "excess.h"

#include <math.h>

#include "allow.h"
#include "analyzers/compare/runs.h"
#include "src/trace/call_table.h"

#define LATE_PART 0.9 /* of the baseline's steps; it may have ended, or begun, a little apart */
/* What PyTorch's allocator and lazy loading added for inputs of new sizes, with room to spare. */
#define MOST_FIRST_ALLOCATIONS 9
#define MOST_FIRST_LOADS 99
/* A run that was too short for so many of a line's bursts may lack them by chance. */
#define FEWEST_BURSTS 1.5

const char *const exception_names[EXCEPTION_COUNT] = {"uneven",  "start-up",  "unseen",
                                                      "allowed", "first use", "stray"};

void device_pair_init(struct device_pair *pair, const struct side *now, const struct side *before)
{
    *pair = (struct device_pair){0};
    loop_pairs_init(&pair->loops, now, before);
    for (size_t i = 0; i < 2; i++) {
        const struct side *side = pair->loops.sides[i];
        pair->sums[i].by_own_line =
            result_has_stacks(now->result) && result_has_stacks(before->result);
        pair->sites[i] =
            allocate(side->sites.all.count + side->device->kernels.count, sizeof(struct site_rows));
        ARRAY_EACH (site, &side->sites.all) {
            uint32_t row = site_sums_add(&pair->sums[i], side->device, *site);
            *ARRAY_PUSH(&pair->sites[i][row].all) = *site;
        }
        site_sums_add_kernels(&pair->sums[i], side->device);
    }
    sites_match(&pair->sums[BEFORE], &pair->sums[NOW]);
}

void device_pair_deinit(struct device_pair *pair)
{
    loop_pairs_deinit(&pair->loops);
    for (size_t i = 0; i < 2; i++) {
        for (size_t row = 0; row < pair->sums[i].all.count; row++)
            array_deinit(&pair->sites[i][row]);
        release(pair->sites[i]);
        site_sums_deinit(&pair->sums[i]);
    }
}

/* One line's calls on both sides. Either may have none. */
struct line {
    const struct loop_pairs *loops;
    const struct loop_pair *pair;
    struct site_rows sites[2];
};

/* Its calls in a phase, or with -1 outside the loops; with a rule, those that its frames cover. */
static struct loop_calls calls_in(const struct line *line, size_t side, int64_t phase,
                                  const struct rule *rule)
{
    struct loop_calls sum = {.first = INT64_MAX};
    ARRAY_EACH (site, &line->sites[side].all)
        ARRAY_EACH (calls, &(*site)->loops) {
            if (calls->phase != phase ||
                (rule && (calls->stack < 0 ||
                          !rule_allows_stack(rule, line->loops->sides[side]->result, *site,
                                             &(*site)->stacks.items[calls->stack]))))
                continue;
            sum.count += calls->count;
            sum.at_edges += calls->at_edges;
            sum.swing += calls->swing;
            sum.usual = min64(sum.usual, calls->usual) < 0 ? -1 : sum.usual + calls->usual;
            sum.first = calls->count ? min64(sum.first, calls->first) : sum.first;
        }
    return sum;
}

static double leeway_of(struct loop_calls before, const struct loop_pair *pair)
{
    return pair->length == LENGTH_EQUAL ? 0 : SWINGS * before.swing * fmax(1, pair->ratio);
}

/*
 * What it makes beyond the baseline's in this loop and outside the run's loops together.
 * Where the baseline shows no loop for this work, nothing tells its calls from those of set-up.
 */
static double excess_in_window(const struct line *line)
{
    double excess = 0, rest[2];
    for (size_t side = 0; side < 2; side++)
        rest[side] = (double)calls_in(line, side, -1, NULL).count;
    ARRAY_EACH (pair, &line->loops->all) {
        struct loop_calls calls[2] = {{0}};
        if (pair->phases[NOW] >= 0 && pair != line->pair)
            continue;
        for (size_t side = 0; side < 2; side++)
            if (pair->phases[side] >= 0)
                calls[side] = calls_in(line, side, pair->phases[side], NULL);
        excess += (double)(calls[NOW].count + calls[NOW].at_edges - calls[BEFORE].at_edges) -
                  (double)calls[BEFORE].count * pair->ratio;
        excess -= leeway_of(calls[BEFORE], pair);
    }
    if (line->pair->phases[BEFORE] < 0 && line->pair->length != LENGTH_EQUAL)
        rest[BEFORE] = (rest[BEFORE] + SWINGS * sqrt(rest[BEFORE])) * fmax(1, line->pair->ratio);
    return excess + rest[NOW] - rest[BEFORE];
}

/* Each rule counts by itself, so that one more can only excuse more. */
static double allowed_growth(const struct line *line, const struct budget *budget, double growth)
{
    const struct loop_pair *pair = line->pair;
    ARRAY_EACH (site, &line->sites[NOW].all)
        if (budget_allows_site(budget, *site))
            return growth;
    double allowed = 0;
    for (size_t i = 0;
         result_has_stacks(line->loops->sides[BEFORE]->result) && i < budget->rules.count; i++) {
        const struct rule *rule = &budget->rules.items[i];
        allowed += fmax(0, (double)calls_in(line, NOW, pair->phases[NOW], rule).count -
                               (double)calls_in(line, BEFORE, pair->phases[BEFORE], rule).count *
                                   pair->ratio);
    }
    return fmin(growth, allowed);
}

static bool is_late(const struct line *line, const struct loop_calls calls[2])
{
    const struct phase_result *loop = loop_of(line->loops, line->pair, NOW);
    if (!loop || line->pair->ratio <= 1 || calls[BEFORE].count ||
        calls[NOW].at_edges > calls[BEFORE].at_edges)
        return false;
    int64_t counted = counted_steps(loop->steps),
            passed = calls[NOW].first + edge_steps(loop->steps);
    return (double)passed * line->pair->ratio >= LATE_PART * (double)counted;
}

/* A library that allocates or loads now and then does so when an input first needs it. */
static bool is_first_use(const struct line *line, struct loop_calls now, double growth)
{
    const struct site_result *site = line->sites[NOW].all.items[0];
    enum call_class class = call_classify(site->api).class;
    return now.usual <= 0 && (class == CALL_LOAD ? growth <= MOST_FIRST_LOADS
                                                 : class == CALL_ALLOCATE && site->place.via[0] &&
                                                       growth <= MOST_FIRST_ALLOCATIONS);
}

/* A stretch of a run may hold a log line that the baseline's stretch fell between. */
static bool is_lone_burst(const struct line *line, struct loop_calls now, double growth)
{
    const struct phase_result *loop = loop_of(line->loops, line->pair, NOW);
    /* Only calls that all come in one step swing by nearly their number. */
    return is_cut_by_time(line->loops->sides[BEFORE]) && loop &&
           2 * growth < (double)counted_steps(loop->steps) && now.swing >= 0.9 * growth;
}

/* Adds the line to its call, and returns its own excess, which is negative if it makes fewer. */
static double add_line(const struct line *line, const struct budget *budget,
                       struct call_excess *call)
{
    const struct loop_pair *pair = line->pair;
    struct loop_calls calls[2];
    for (size_t side = 0; side < 2; side++) {
        bool has_them = pair->phases[side] >= 0 || pair_is_window(pair);
        calls[side] =
            has_them ? calls_in(line, side, pair->phases[side], NULL) : (struct loop_calls){0};
        call->counts[side] += calls[side].count;
        call->at_edges[side] += calls[side].at_edges;
    }
    double leeway = leeway_of(calls[BEFORE], pair), in_window = excess_in_window(line),
           growth = pair_is_window(pair)
                        ? in_window
                        : (double)calls[NOW].count - (double)calls[BEFORE].count * pair->ratio;
    /* Calls that came several times and are now gone may have moved, and come as unevenly there. */
    if (leeway > 0 && !calls[NOW].count && -growth >= FEWEST_BURSTS * calls[BEFORE].swing)
        return growth - calls[BEFORE].swing;
    /* A drop that chance explains makes up for nothing. */
    if (growth <= 0)
        return growth + leeway < 0 ? growth : 0;
    double in_each_step = pair_has_steps(pair) && calls[BEFORE].usual >= 0
                              ? (double)(calls[NOW].usual - calls[BEFORE].usual) *
                                    (double)counted_steps(loop_of(line->loops, pair, NOW)->steps)
                              : 0;
    double left[] = {
        [EXCEPTION_UNEVEN] = fmax(growth - leeway, in_each_step),
        [EXCEPTION_START_UP] = in_window + (in_each_step > 0 ? leeway : 0),
        [EXCEPTION_UNSEEN] =
            is_late(line, calls) || is_lone_burst(line, calls[NOW], growth) ? 0 : growth,
        [EXCEPTION_ALLOWED] = growth - allowed_growth(line, budget, growth),
        [EXCEPTION_FIRST_USE] = is_first_use(line, calls[NOW], growth) ? 0 : growth,
    };
    for (size_t exception = 0; exception < COUNT_OF(left); exception++) {
        double excused = growth - fmin(growth, fmax(0, left[exception]));
        call->excused[exception] += excused;
        growth -= excused;
    }
    call->is_at_new_site |= growth > 0 && !calls[BEFORE].count;
    return growth;
}

/* A loop with no more of a call, in all or for its length, passes whatever its lines do. */
static void decide(struct call_excess *call, const struct loop_pairs *loops,
                   const struct loop_pair *pair)
{
    const struct phase_result *loop = loop_of(loops, pair, NOW);
    bool is_no_more =
        pair->phases[BEFORE] >= 0 && pair->ratio >= 1 &&
        call->counts[NOW] + call->at_edges[NOW] <= call->counts[BEFORE] + call->at_edges[BEFORE];
    double strays = loop ? fmin(MOST_STRAYS, ceil((double)loop->steps / 2) - 1) : 0;
    double left = is_no_more ? 0 : round(call->excess);
    call->excused[EXCEPTION_START_UP] += fmax(0, call->excess - fmax(0, left));
    call->excused[EXCEPTION_STRAY] = left <= strays ? fmax(0, left) : 0;
    call->excess = left <= strays ? 0 : left;
    call->fails = call->excess > 0;
}

void excess_init(struct excess *excess, const struct device_pair *devices,
                 const struct loop_pair *pair, const struct budget *budget)
{
    const struct site_sums *sums = devices->sums;
    *excess = (struct excess){.by_site = allocate(sums[NOW].all.count, sizeof(double))};
    OWNED bool *has_twin = allocate(sums[BEFORE].all.count, sizeof *has_twin);
    for (size_t side = 2; side-- > 0;)
        for (uint32_t row = 0; row < sums[side].all.count; row++) {
            const struct site_sum *sum = &sums[side].all.items[row];
            struct line line = {&devices->loops, pair};
            line.sites[side] = devices->sites[side][row];
            if (!line.sites[side].all.count || (side == BEFORE && has_twin[row]))
                continue;
            if (sum->earlier != NONE) {
                line.sites[BEFORE] = devices->sites[BEFORE][sum->earlier];
                has_twin[sum->earlier] = true;
            }
            const char *api = names_keep(&excess->apis, sum->api);
            struct call_excess *call = TABLE_ROW(&excess->calls, &api);
            double own = add_line(&line, budget, call);
            call->excess += own;
            if (side == NOW)
                excess->by_site[row] = own;
        }
    ARRAY_EACH (call, &excess->calls)
        decide(call, &devices->loops, pair);
}

void excess_deinit(struct excess *excess)
{
    names_deinit(&excess->apis);
    table_deinit(&excess->calls);
    release(excess->by_site);
}
