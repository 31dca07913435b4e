/*
 * A fix is first made on every rank that has a use for it. If one line holds most of what that
 * saves, the ranks with that line are a finding of their own. Ranks that add little are then left
 * out, so a finding names those that must change.
 */
#include "uses.h"

enum {
    ENOUGH_PERCENT = 85, /* of a saving, for fewer ranks to stand for all */
    ALIKE_FACTOR = 3,    /* ranks whose own gains differ by less have the same fault */
};

/* What a rank gains beyond its waiting is likeliest to count. */
COMPARE(most_needed_first, struct use)
{
    ORDER_BY(b->time - b->member->exposed_wait, a->time - a->member->exposed_wait);
    return 0;
}

/* Whether a rank has the same fault as the last that must change, and no more time to spare. */
static bool is_alike(const struct use *use, const struct use *last)
{
    return use->time >= last->time / ALIKE_FACTOR &&
           use->member->exposed_wait <= last->member->exposed_wait + use->time * ALIKE_FACTOR;
}

/* Keeps the first few that give most of `*saving`, and sets that to theirs. */
static void keep_needed(const struct job *job, struct uses *uses, int64_t *saving)
{
    struct use *all = uses->all.items;
    size_t needed = 1;
    SKIP_WHILE(needed, uses->all.count, uses_saving(job, all, at) < *saving / 100 * ENOUGH_PERCENT);
    size_t kept = needed;
    for (size_t i = needed; i < uses->all.count; i++)
        if (is_alike(&all[i], &all[needed - 1]))
            all[kept++] = all[i];
    *saving = kept < uses->all.count ? uses_saving(job, all, kept) : *saving;
    uses->all.count = kept;
}

static bool has_line(const struct finding *finding, const struct place *place)
{
    ARRAY_EACH (site, &finding->sites)
        if (site->idle_ns >= finding->sites.items[0].idle_ns / ALIKE_FACTOR &&
            places_share_line(&site->place, place))
            return true;
    return !finding->sites.count && place == &nowhere;
}

/* Moves the uses with the first one's line from `from` to `to`. */
static void take_line(struct uses *from, struct uses *to)
{
    const struct rank_gain *first = from->all.items[0].gain;
    size_t left = 0;
    ARRAY_EACH (use, &from->all)
        if (use->gain == first ||
            has_line(&use->gain->finding, finding_first_place(&first->finding)))
            *ARRAY_PUSH(&to->all) = *use;
        else
            from->all.items[left++] = *use;
    from->all.count = left;
}

static bool has_minor(const struct uses *uses)
{
    ARRAY_EACH (use, &uses->all)
        if (use->gain->is_minor)
            return true;
    return false;
}

/*
 * What is minor on a rank counts only as the reason why it is late: as a stall that moves, or as
 * one that recurs on some of the ranks. Returns the saving if it was reported.
 */
static int64_t report(const struct job *job, struct uses *uses, int64_t saving)
{
    keep_needed(job, uses, &saving);
    bool is_on_some = uses->all.count < job->members.count, moving = uses_take_turns(job, uses);
    if (!(is_on_some && !moving ? job_can_blame(job, saving) : job_gains_by(job, saving)) ||
        (has_minor(uses) && !moving && !(is_on_some && uses_chief(uses)->gain->finding.recurring)))
        return 0;
    struct finding *finding = uses_add_finding(job, uses, saving);
    finding->recurring |= has_minor(uses);
    return saving;
}

static void report_rest(const struct job *job, struct uses *rest, int64_t saving)
{
    if (!job_can_blame(job, saving) || uses_chief(rest)->gain->is_minor)
        return;
    struct finding *finding = uses_add_finding(job, rest, saving);
    finding->evidence = names_format(&job->result->names,
                                     "%s The job gains this only once the later ranks are mended.",
                                     finding->evidence);
}

static int64_t try_fix(const struct job *job, struct uses *uses, int64_t least)
{
    ARRAY_SORT(&uses->all, most_needed_first, NULL);
    int64_t all = uses_saving(job, uses->all.items, uses->all.count);
    if (!job_gains_by(job, all) || all < least)
        return 0;
    CLEANUP(array_deinit) struct uses rest = {0}, line = {0};
    ARRAY_EACH (use, &uses->all)
        *ARRAY_PUSH(&rest.all) = *use;
    take_line(&rest, &line);
    int64_t of_line = rest.all.count ? uses_saving(job, line.all.items, line.all.count) : 0;
    if (of_line * 2 < all)
        return report(job, uses, all);
    int64_t reported = report(job, &line, of_line);
    if (reported)
        report_rest(job, &rest, all - of_line);
    return reported;
}

/* A stall that moves among the ranks does not also happen once, nor does its sync. */
static bool is_reported(const struct job *job, const struct member *member,
                        const struct finding *own)
{
    ARRAY_EACH (stall, &member->log->gains)
        ARRAY_EACH (finding, &job->result->findings)
            if (stall->is_minor && stall->finding.worst_gap_ns == own->worst_gap_ns &&
                finding->job_saving_ns > 0 && strcmp(finding->fix, stall->finding.fix) == 0 &&
                has_line(finding, finding_first_place(&stall->finding)))
                return true;
    return false;
}

/* What lies outside the job's steps saves them nothing. It is told once for each fix. */
static void add_the_rest(const struct job *job, const char *fix)
{
    CLEANUP(array_deinit) struct uses uses = {0};
    ARRAY_EACH (member, &job->members)
        ARRAY_EACH (gain, &member->log->gains)
            if (strcmp(gain->finding.fix, fix) == 0 && !gain->is_minor &&
                !gain_is_of_job(job, gain) && !is_reported(job, member, &gain->finding))
                *ARRAY_PUSH(&uses.all) =
                    (struct use){member, gain, NULL, TOLD_SAVING(&gain->finding)};
    if (uses.all.count)
        uses_add_finding(job, &uses, 0);
}

/* Returns the saving, if it was found through gains that are minor on their ranks. */
static int64_t try_own_fix(const struct job *job, const char *fix, int64_t least)
{
    CLEANUP(array_deinit) struct uses all = {0}, own = {0};
    uses_gather(job, fix, true, &all);
    uses_gather(job, fix, false, &own);
    int64_t saving = has_minor(&all) ? try_fix(job, &all, least) : 0;
    if (!saving && own.all.count)
        try_fix(job, &own, least);
    add_the_rest(job, fix);
    return saving;
}

/*
 * A sync is no finding of its own if it saves no more than what it exposes: a stall that makes its
 * rank late, or the turns that ranks take on a shared GPU.
 */
void try_own_fixes(const struct job *job, int64_t sharing)
{
    CLEANUP(names_deinit) struct names fixes = {0};
    ARRAY_EACH (member, &job->members)
        ARRAY_EACH (gain, &member->log->gains)
            names_add(&fixes, gain->finding.fix);
    int64_t exposed = sharing;
    ARRAY_EACH (fix, &fixes.all)
        if (!is_among(fix->string, sharing ? "remove-sync|overlap-communication|stop-sharing-gpu"
                                           : "remove-sync|overlap-communication"))
            exposed = max64(exposed, try_own_fix(job, fix->string, 0) / ENOUGH_PERCENT * 100);
    try_own_fix(job, "remove-sync", exposed);
}
