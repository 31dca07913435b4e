#include "uses.h"

const struct place *finding_first_place(const struct finding *finding)
{
    return finding->sites.count ? &finding->sites.items[0].place : &nowhere;
}

bool places_share_line(const struct place *one, const struct place *other)
{
    struct source_line a = place_line(one), b = place_line(other);
    return source_lines_match(a, b) && (a.file[0] || (strcmp(a.function, b.function) == 0 &&
                                                      strcmp(one->range, other->range) == 0));
}

static bool share_first_line(const struct rank_gain *a, const struct rank_gain *b)
{
    return places_share_line(finding_first_place(&a->finding), finding_first_place(&b->finding));
}

/* What a fix saves beyond the idle time that it is about, as in copies, lies anywhere. */
static struct relief relief_of(const struct member *member, const struct rank_gain *gain)
{
    if (!gain)
        return (struct relief){0};
    int64_t saving = TOLD_SAVING(&gain->finding),
            idle = gain->idle.stretches.count ? ARRAY_LAST(&gain->idle.stretches)->total : 0;
    return (struct relief){
        &gain->idle, share_of(min64(saving, idle), idle),
        share_of(max64(0, saving - idle), member->log->end - member->log->start)};
}

int64_t uses_saving(const struct job *job, const struct use *uses, size_t count)
{
    OWNED struct member_change *changes = allocate(job->members.count, sizeof *changes);
    for (const struct use *use = uses; use < uses + count; use++)
        changes[use->member - job->members.items] = (struct member_change){
            {relief_of(use->member, use->gain), relief_of(use->member, use->with)}};
    return job_saving(job, (struct job_change){changes});
}

const struct use *uses_chief(const struct uses *uses)
{
    const struct use *chief = uses->all.items;
    ARRAY_EACH (use, &uses->all)
        chief = use->time > chief->time ? use : chief;
    return chief;
}

/* The worst of each step, summed, far exceed any one rank's. */
bool uses_take_turns(const struct job *job, const struct uses *uses)
{
    OWNED int64_t *worst = allocate(job->cuts.count, sizeof *worst);
    int64_t in_turn = 0, most = 0;
    ARRAY_EACH (use, &uses->all) {
        int64_t own = 0;
        for (size_t step = 0; step + 1 < job->cuts.count; step++) {
            int64_t time = member_between(use->member, &use->gain->idle, job->cuts.items[step],
                                          job->cuts.items[step + 1]);
            in_turn += max64(0, time - worst[step]);
            worst[step] = max64(worst[step], time);
            own += time;
        }
        most = max64(most, own);
    }
    return in_turn / 3 * 2 > most;
}

bool gain_is_of_job(const struct job *job, const struct rank_gain *gain)
{
    return finding_is_of_span(job->result, &gain->finding) &&
           (gain->finding.recurring || gain->is_minor || !job->steps);
}

static const struct rank_gain *gain_of(const struct job *job, const struct member *member,
                                       const char *fix, bool with_minor)
{
    const struct rank_gain *found = NULL;
    ARRAY_EACH (gain, &member->log->gains)
        if (strcmp(gain->finding.fix, fix) == 0 && gain_is_of_job(job, gain) &&
            (gain->is_minor ? with_minor
                            : !found || (!found->is_minor && TOLD_SAVING(&gain->finding) >
                                                                 TOLD_SAVING(&found->finding))))
            found = gain;
    return found;
}

/*
 * A line that makes many objects also sets the garbage collector off, and mending it ends both.
 * Returns the fix that stands for the two at such a line.
 */
static const char *fix_for_garbage(const struct job *job)
{
    int64_t work = 0, garbage = 0;
    ARRAY_EACH (member, &job->members) {
        const struct rank_gain *a = gain_of(job, member, "overlap-host-work", true),
                               *b = gain_of(job, member, "tame-gc", true);
        if (a && b && share_first_line(a, b)) {
            work += a->finding.sites.count ? a->finding.sites.items[0].idle_ns : 0;
            garbage += b->finding.sites.count ? b->finding.sites.items[0].idle_ns : 0;
        }
    }
    return garbage / 3 > work ? "tame-gc" : "overlap-host-work";
}

void uses_gather(const struct job *job, const char *fix, bool with_minor, struct uses *uses)
{
    const char *twin = strcmp(fix, "tame-gc") == 0             ? "overlap-host-work"
                       : strcmp(fix, "overlap-host-work") == 0 ? "tame-gc"
                                                               : "";
    bool leads = twin[0] && strcmp(fix, fix_for_garbage(job)) == 0;
    ARRAY_EACH (member, &job->members) {
        const struct rank_gain *gain = gain_of(job, member, fix, with_minor),
                               *with = gain_of(job, member, twin, with_minor);
        with = gain && with && share_first_line(gain, with) ? with : NULL;
        if (gain && (!with || leads))
            *ARRAY_PUSH(&uses->all) = (struct use){member, gain, with,
                                                   TOLD_SAVING(&gain->finding) +
                                                       (with ? TOLD_SAVING(&with->finding) : 0)};
    }
}
