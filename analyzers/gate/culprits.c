#include "culprits.h"

#include <math.h>

#include "allow.h"
#include "src/base/units.h"
#include "src/result/fields.h"
#include "src/trace/call_table.h"

enum { MOST_CULPRITS = 3 };

/* One with less of the first one's weight is no part of the story. */
#define LEAST_PART 0.1

struct suspect {
    struct culprit culprit;
    double weight, second_weight;
};

struct suspects {
    ARRAY(struct suspect) all;
};

COMPARE(heaviest_first, struct suspect)
{
    ORDER_BY(b->weight, a->weight);
    ORDER_BY(b->second_weight, a->second_weight);
    return place_compare(&a->culprit.place, &b->culprit.place);
}

/* Takes the suspects. */
static void name_heaviest(struct blame blame, struct suspects *suspects, size_t most)
{
    ARRAY_SORT(&suspects->all, heaviest_first, NULL);
    ARRAY_EACH (suspect, &suspects->all) {
        if (blame.check->culprits.count >= most || suspect->weight <= 1e-6 ||
            suspect->weight < suspects->all.items[0].weight * LEAST_PART)
            break;
        struct culprit *culprit = ARRAY_PUSH(&blame.check->culprits);
        *culprit = suspect->culprit;
        culprit->api = names_keep(blame.names, culprit->api);
        fields_detach(place_fields, &culprit->place, blame.names);
    }
    array_deinit(&suspects->all);
}

/* Weighs each line of `now` by what it has over its like in `before`, scaled by `factor`. */
static void weigh_lines(struct site_sums sums[2], double factor, struct suspects *suspects)
{
    sites_match(&sums[BEFORE], &sums[NOW]);
    ARRAY_EACH (site, &sums[NOW].all) {
        double earlier = site->earlier == NONE
                             ? 0
                             : (double)sums[BEFORE].all.items[site->earlier].count * factor;
        *ARRAY_PUSH(&suspects->all) = (struct suspect){
            {site->api, site->place, site->earlier == NONE}, (double)site->count - earlier};
    }
    site_sums_deinit(&sums[BEFORE]);
    site_sums_deinit(&sums[NOW]);
}

static void weigh_hints(const struct site_rows *now, const struct site_rows *before, double factor,
                        struct suspects *suspects)
{
    struct site_sums sums[2] = {{true}, {true}};
    site_sums_add_hints(&sums[BEFORE], before);
    site_sums_add_hints(&sums[NOW], now);
    weigh_lines(sums, factor, suspects);
}

static double main_ratio(const struct loop_pairs *loops)
{
    const struct loop_pair *pair = loop_pairs_main(loops);
    return pair && pair->ratio > 0 ? pair->ratio : 1;
}

/* A library's own thread makes the call, for a line that waits for its result. */
static bool is_for_waiting_line(struct blame blame)
{
    if (!blame.check->culprits.count)
        return false;
    const struct culprit *first = blame.check->culprits.items;
    enum call_class class = call_classify(first->api).class;
    return !place_own_line(&first->place).file[0] && (call_is_sync(class) || class == CALL_COPY) &&
           !strstr(first->api, "HtoD");
}

/* Without `before`, every line that waits is as likely, and none is new. */
static void name_waiting_lines(struct blame blame, const struct side *now,
                               const struct side *before, double ratio)
{
    if (!is_for_waiting_line(blame))
        return;
    struct culprit first = blame.check->culprits.items[0];
    struct suspects waits = {0};
    weigh_hints(&now->wait_sites, before ? &before->wait_sites : &(struct site_rows){0}, ratio,
                &waits);
    ARRAY_EACH (wait, &waits.all) {
        wait->weight *= wait->culprit.is_new ? 1 : LEAST_PART;
        wait->culprit = (struct culprit){first.api, wait->culprit.place, before != NULL};
    }
    size_t named = blame.check->culprits.count;
    blame.check->culprits.count = 0;
    name_heaviest(blame, &waits, MOST_CULPRITS);
    if (!blame.check->culprits.count)
        blame.check->culprits.count = named;
}

/* Against a baseline with no stacks a row holds all who call one line of a library. */
void blame_excess(struct blame blame, const struct device_pair *devices,
                  const struct excess *excess, const struct call_selector *calls)
{
    struct suspects suspects = {0};
    ARRAY_EACH (sum, &devices->sums[NOW].all) {
        size_t row = (size_t)(sum - devices->sums[NOW].all.items);
        double over = excess->by_site[row],
               rival = sum->rival == NONE ? 0 : excess->by_site[sum->rival];
        ARRAY_EACH (site, &devices->sites[NOW][row].all)
            if (fmax(over, rival) > 0 && call_selector_matches(calls, sum->api))
                *ARRAY_PUSH(&suspects.all) = (struct suspect){
                    {sum->api, (*site)->place, over > rival, .is_other = over <= rival},
                    over > rival ? fmin(over, (double)(*site)->count) : rival / 2,
                    -fabs((double)(*site)->count - over)};
    }
    name_heaviest(blame, &suspects, MOST_CULPRITS);
    const struct loop_pairs *loops = &devices->loops;
    name_waiting_lines(blame, loops->sides[NOW], loops->sides[BEFORE], main_ratio(loops));
}

void blame_growth(struct blame blame, const struct side *now, const struct side *before,
                  const struct budget *budget, const struct call_selector *calls)
{
    CLEANUP(device_pair_deinit) struct device_pair devices;
    device_pair_init(&devices, now, before);
    ARRAY_EACH (pair, &devices.loops.all)
        if (!blame.check->culprits.count && (pair->phases[NOW] >= 0 || pair_is_window(pair))) {
            CLEANUP(excess_deinit) struct excess excess;
            excess_init(&excess, &devices, pair, budget);
            blame_excess(blame, &devices, &excess, calls);
        }
}

static void add_launches(struct site_sums *sums, struct source_line line, int64_t count)
{
    if (line.file[0] && count > 0)
        site_sums_add(
            sums, NULL,
            &(struct site_result){.api = "launches", .place = place_at(line), .count = count});
}

void blame_costliest(struct blame blame, const struct side *side, const struct budget *budget,
                     const struct call_selector *calls, enum blame_order order)
{
    struct suspects suspects = {0};
    bool a_step = order == BY_COUNT_A_STEP;
    ARRAY_EACH (row, &side->sites.all) {
        const struct site_result *site = *row;
        if (!call_selector_matches(calls, site->api))
            continue;
        double count = (a_step ? site->per_iteration : (double)site->count) -
                       budget_allowed_at(budget, side->result, site, a_step);
        *ARRAY_PUSH(&suspects.all) =
            (struct suspect){{site->api, site->place},
                             order == BY_TIME && count > 0 ? (double)site->idle_ns : count,
                             (double)site->idle_ns};
    }
    CLEANUP(site_sums_deinit) struct site_sums launches = {true};
    ARRAY_EACH (kernel, &side->device->kernels)
        if (order != BY_TIME && call_selector_matches(calls, "cudaLaunchKernel"))
            add_launches(&launches, kernel->own, kernel->count);
    ARRAY_EACH (line, &launches.all)
        *ARRAY_PUSH(&suspects.all) =
            (struct suspect){{line->api, line->place}, (double)line->count};
    name_heaviest(blame, &suspects, MOST_CULPRITS);
    name_waiting_lines(blame, side, NULL, 1);
}

/* The host's time by line and state, as sites whose count is the time. */
static void sum_host_time(const struct side *side, unsigned states, struct site_sums *sums)
{
    bool of_steps = side->device->iterations.count && side->device->stall_ns < 0;
    ARRAY_EACH (site, &side->host_sites)
        if (states >> (*site)->state & 1)
            site_sums_add(sums, NULL,
                          &(struct site_result){.api = state_names[(*site)->state],
                                                .place = (*site)->place,
                                                .count = of_steps ? (*site)->iterations_ns
                                                                  : (*site)->idle_ns});
}

void blame_states(struct blame blame, const struct side *now, const struct side *before,
                  unsigned states)
{
    struct site_sums sums[2] = {{true}, {true}};
    struct suspects suspects = {0};
    sum_host_time(now, states, &sums[NOW]);
    if (before)
        sum_host_time(before, states, &sums[BEFORE]);
    double factor =
        before ? share_of(now->device->iterations.count, before->device->iterations.count) : 0;
    weigh_lines(sums, factor > 0 ? factor : 1, &suspects);
    ARRAY_EACH (suspect, &suspects.all)
        suspect->culprit.is_new &= before != NULL;
    name_heaviest(blame, &suspects, MOST_CULPRITS);
}

/* Where no launch has a stack, the samples show where the launching thread runs. */
void blame_launches(struct blame blame, const struct loop_pairs *loops,
                    const struct loop_pair *pair, bool lost_graph)
{
    struct site_sums sums[2] = {{true}, {true}};
    struct suspects suspects = {0};
    CLEANUP(kernel_pairs_deinit) struct kernel_pairs kernels = {0};
    pair_kernels(loops, pair->phases, &kernels);
    ARRAY_EACH (kernel, &loops->sides[NOW]->device->kernels)
        if (pair->phases[NOW] < 0 || kernel->phase == pair->phases[NOW]) {
            const char *name = names_keep(&kernels.names, kernel->name);
            int64_t earlier = TABLE_ROW(&kernels.all, &name)->counts[BEFORE];
            add_launches(&sums[NOW], kernel->own,
                         kernel->count - llround((double)earlier * pair->ratio));
        }
    for (size_t side = 0, has_lines = sums[NOW].all.count; side < 2 && !has_lines; side++)
        ARRAY_EACH (site, &loops->sides[side]->host_sites)
            if ((*site)->state == STATE_RUNNING)
                add_launches(&sums[side], place_own_line(&(*site)->place), (*site)->iterations_ns);
    weigh_lines(sums, fmax(1, pair->ratio), &suspects);
    name_heaviest(blame, &suspects, MOST_CULPRITS - lost_graph);
    if (!lost_graph)
        return;
    weigh_hints(&loops->sides[BEFORE]->graph_sites, &loops->sides[NOW]->graph_sites, INFINITY,
                &suspects);
    ARRAY_EACH (suspect, &suspects.all)
        suspect->culprit =
            (struct culprit){suspect->culprit.api, suspect->culprit.place, .is_gone = true};
    name_heaviest(blame, &suspects, blame.check->culprits.count + 1);
}
