/* The stage that replays the fixes as traced: each alone, and the pairs that may interact. */
#include "stages.h"
#include "variants.h"

static const struct trial *costliest(const struct trials *trials, change_set among)
{
    const struct trial *found = NULL;
    for (size_t fix = 0; fix < fix_count; fix++)
        if ((among & CHANGE(fix)) && (!found || trials->of[fix].cost.total > found->cost.total))
            found = &trials->of[fix];
    return found;
}

static struct pair pair_at_depth(const struct trials *trials, change_set replayed, enum depth depth)
{
    change_set shallow = 0, deep = 0;
    for (size_t fix = 0; fix < fix_count; fix++) {
        shallow |= fixes[fix]->depth == depth ? CHANGE(fix) & replayed : 0;
        deep |= fixes[fix]->depth == depth - 1 ? CHANGE(fix) & replayed : 0;
    }
    return (struct pair){deep ? costliest(trials, shallow) : NULL, costliest(trials, deep)};
}

/* Of the fixes for host time: one that ends no wait for a producer, and one that does. */
static struct pair pair_with_producer(const struct trials *trials, change_set replayed)
{
    change_set host = 0, feeding = 0;
    for (size_t fix = 0; trials->model->paced_by && fix < fix_count; fix++) {
        host |= fixes[fix]->concerns & ABOUT_HOST_WORK ? CHANGE(fix) & replayed : 0;
        feeding |= trials->plan->used[fix] & EDIT_FEED ? CHANGE(fix) : 0;
    }
    return (struct pair){costliest(trials, host & ~feeding), costliest(trials, host & feeding)};
}

/* Other devices and other ranks are outside the replay, and may be what this one waits for. */
static bool stands_alone(const struct trials *trials)
{
    const struct timeline *timeline = trials->model->timeline;
    ARRAY_EACH (process, &timeline->processes->rows)
        if (timeline->host->users.processes[*process].device_count > 1)
            return false;
    return !is_worthwhile(trials->device->comm_only_ns + trials->device->host_states[STATE_RANK],
                          trials->window);
}

static int64_t unknown_time(const struct trials *trials)
{
    const struct iteration_summary *steps = &trials->device->iterations;
    return trials->scope->parts == PART_STEPS ? steps->causes[CAUSE_UNKNOWN] * steps->count
                                              : trials->device->causes[CAUSE_UNKNOWN];
}

static void add_pair(struct variants *variants, struct pair *pair)
{
    const struct variant plain = {0};
    if (pair->shallow)
        variants_add(variants, variant_with(variant_with(plain, pair->deep), pair->shallow),
                     &pair->both);
}

struct replays replay_screened(const struct trials *trials, const struct verdicts *screened)
{
    const struct variant plain = {0}, unpaced = {.everywhere = EDIT_FEED};
    struct replays replays = {0};
    change_set replayed = 0;
    CLEANUP(variants_deinit) struct variants variants = {0};
    for (size_t fix = 0; fix < fix_count; fix++)
        if (screened->of[fix] == VERDICT_KEPT && !fixes[fix]->bound) {
            replayed |= CHANGE(fix);
            variants_add(&variants, variant_with(plain, &trials->of[fix]), &replays.alone[fix]);
        }
    replays.waits = pair_at_depth(trials, replayed, DEPTH_WAIT);
    replays.exposed = pair_at_depth(trials, replayed, DEPTH_EXPOSED);
    replays.paced = pair_with_producer(trials, replayed);
    add_pair(&variants, &replays.waits);
    add_pair(&variants, &replays.exposed);
    if (replays.paced.shallow)
        variants_add(&variants, variant_with(unpaced, replays.paced.shallow), &replays.paced.both);
    /* If the window is the only scope, its findings are all that there are. */
    if (trials->window->is_loop && __builtin_popcountll(replayed) > 1) {
        replays.together = replayed;
        variants_add(&variants, (struct variant){replays.together}, &replays.together_saving);
    }
    int64_t unexplained =
        variants_replay(&variants, trials->model, trials->plan, &trials->scope->span);
    replays.is_doubtful =
        is_worthwhile(unexplained + unknown_time(trials), trials->scope) || !stands_alone(trials);
    return replays;
}
