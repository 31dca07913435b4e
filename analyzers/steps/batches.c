/* A server's steps, where its code shows no loop over the batches. */
#include "loop_search.h"

/* Each step is the launches between two of the pauses. */
static void loop_between(const struct timeline *timeline, const struct intervals *pauses,
                         struct loop *loop)
{
    *loop = (struct loop){.label.basis = STEPS_BY_PATTERN, .launches = true, .computes = true};
    ARRAY_EACH (pause, &pauses->list) {
        size_t position = timeline_launched_from(timeline, 0, pause->start);
        if (position == timeline->count ||
            (loop->bounds.count && ARRAY_LAST(&loop->bounds)->position == position))
            continue;
        const struct operation *first = timeline_launched(timeline, position);
        int64_t device =
            max64(first->start, loop->bounds.count ? ARRAY_LAST(&loop->bounds)->device : INT64_MIN);
        *ARRAY_PUSH(&loop->bounds) =
            (struct bound){timeline_launch_time(timeline, first), device, position};
    }
}

/*
 * At any load, at least half of a queue's busy spells serve a single batch. So a loop that nearly
 * always makes several passes between two waits for requests lies inside the service of one.
 */
static bool is_inside_batches(const struct loop *loop, const struct loop *spells)
{
    OWNED int64_t *passes = allocate(loop_steps(spells), sizeof *passes);
    size_t next = 0;
    for (size_t spell = 0; spell < loop_steps(spells); spell++)
        for (; next < loop_steps(loop) &&
               loop->bounds.items[next].position < spells->bounds.items[spell + 1].position;
             next++)
            passes[spell] += loop->bounds.items[next].position >= spells->bounds.items[0].position;
    return select_percentile(passes, loop_steps(spells), 25) >= 2;
}

void loops_prefer_batches(struct loops *loops, const struct timeline *timeline,
                          const struct intervals *awaited)
{
    CLEANUP(loop_deinit) struct loop spells;
    loop_between(timeline, awaited, &spells);
    if (loop_steps(&spells) < FEWEST_TO_TRUST ||
        (loops->main && (loops->main->label.range || !is_inside_batches(loops->main, &spells))))
        return;
    loops_deinit(loops);
    *loops = (struct loops){0};
    *ARRAY_PUSH(&loops->all) = spells;
    loops->main = loops->all.items;
    spells = (struct loop){0};
}
