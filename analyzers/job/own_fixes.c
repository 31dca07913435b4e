/*
 * A fix is first made on every rank that has a use for it. If one line holds most of what that
 * saves, the ranks with that line are a finding of their own. Ranks that add little are then left
 * out, so a finding names those that must change.
 */
#include "job_findings.h"

enum {
    ENOUGH_PERCENT = 85, /* of a saving, for fewer ranks to stand for all */
    ALIKE_FACTOR = 3,    /* ranks whose own gains differ by less have the same fault */
    MOST_SITES = 10,
};

/* One rank's use for a fix. */
struct use {
    struct member *member;
    const struct rank_gain *gain, *with; /* `with` is mended by the same change, or NULL */
    int64_t time;                        /* that both gain by themselves */
};

struct uses {
    ARRAY(struct use) all;
};

static const struct place *first_place(const struct finding *finding)
{
    return finding->sites.count ? &finding->sites.items[0].place : &nowhere;
}

static bool share_line(const struct place *one, const struct place *other)
{
    struct source_line a = place_line(one), b = place_line(other);
    return strcmp(a.file, b.file) == 0 && a.line == b.line &&
           (a.file[0] ||
            (strcmp(a.function, b.function) == 0 && strcmp(one->range, other->range) == 0));
}

static bool share_first_line(const struct rank_gain *a, const struct rank_gain *b)
{
    return share_line(first_place(&a->finding), first_place(&b->finding));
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

static int64_t saving_of(const struct job *job, const struct use *uses, size_t count)
{
    OWNED struct member_change *changes = allocate(job->members.count, sizeof *changes);
    for (const struct use *use = uses; use < uses + count; use++)
        changes[use->member - job->members.items] = (struct member_change){
            {relief_of(use->member, use->gain), relief_of(use->member, use->with)}};
    return job_saving(job, (struct job_change){changes});
}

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
    SKIP_WHILE(needed, uses->all.count, saving_of(job, all, at) < *saving / 100 * ENOUGH_PERCENT);
    size_t kept = needed;
    for (size_t i = needed; i < uses->all.count; i++)
        if (is_alike(&all[i], &all[needed - 1]))
            all[kept++] = all[i];
    *saving = kept < uses->all.count ? saving_of(job, all, kept) : *saving;
    uses->all.count = kept;
}

static const struct use *chief_of(const struct uses *uses)
{
    const struct use *chief = uses->all.items;
    ARRAY_EACH (use, &uses->all)
        chief = use->time > chief->time ? use : chief;
    return chief;
}

/* Whether the ranks lose their time in turn: the worst of each step, summed, far exceed any one. */
static bool moves(const struct job *job, const struct uses *uses)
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

static void add_sites(struct finding *finding, const struct finding *from)
{
    ARRAY_EACH (site, &from->sites) {
        struct site_result *same = NULL;
        ARRAY_EACH (known, &finding->sites)
            same = !same && share_line(&known->place, &site->place) ? known : same;
        if (same) {
            same->count += site->count;
            same->idle_ns += site->idle_ns;
            same->total_ns += site->total_ns;
        } else if (finding->sites.count < MOST_SITES) {
            *ARRAY_PUSH(&finding->sites) = *site;
        }
    }
}

/* The line where the other ranks wait longest, or NULL. */
static const struct collective_result *where_others_wait(const struct job *job)
{
    const struct collective_result *longest = NULL;
    ARRAY_EACH (line, &job->result->job.lines)
        longest = line->wait_ns > (longest ? longest->wait_ns : 0) ? line : longest;
    return longest;
}

static void write_evidence(const struct job *job, struct finding *finding, const struct uses *uses)
{
    const struct use *chief = chief_of(uses);
    TEXT(text);
    if (moves(job, uses))
        text_add(&text, "It stalls one rank after another, and each stall holds up all. ");
    text_add(&text, finding->evidence);
    if (finding->ranks.count > 1)
        text_format(&text, " That is on rank %lld.", (long long)chief->member->rank);
    if (chief->with)
        text_format(&text, " With %s there, the rank loses %s.",
                    strcmp(chief->with->finding.fix, "tame-gc") == 0 ? "the garbage collection"
                                                                     : "the rest of the code",
                    job_time_words(job, chief->time));
    const struct collective_result *line = where_others_wait(job);
    if (line && chief->member->doing_saving == finding->job_saving_ns) {
        text_format(&text, " The other%s in %s",
                    job->members.count == 2 ? " rank waits" : " ranks wait", line->call);
        struct source_line at = place_line(&line->place);
        if (at.file[0])
            text_format(&text, " at %s:%lld", base_name(at.file), (long long)at.line);
        text_add(&text, ".");
    }
    finding->evidence = names_keep(&job->result->names, text.data);
}

COMPARE(in_order_of_members, struct use)
{
    ORDER_BY(a->member, b->member);
    return 0;
}

static void blame_ranks(const struct job *job, const struct finding *finding,
                        const struct uses *uses)
{
    TEXT(doing);
    if (finding->sites.count)
        place_describe_code(&doing, first_place(finding));
    if (starts_with(text_string(&doing), "in \"")) {
        text_clear(&doing);
        text_format(&doing, "\"%s\"", first_place(finding)->range);
    }
    const char *words = doing.length          ? names_keep(&job->result->names, doing.data)
                        : finding->apis.count ? finding->apis.items[0]
                                              : "host code";
    if (uses->all.count < job->members.count || moves(job, uses))
        ARRAY_EACH (use, &uses->all)
            blame_finding(job, finding, use->member, words);
}

/* The finding has the words of the rank that gains most, and the lines of all. */
static struct finding *add_finding(const struct job *job, struct uses *uses, int64_t saving)
{
    ARRAY_SORT(&uses->all, in_order_of_members, NULL);
    const struct use *chief = chief_of(uses);
    struct finding *finding = job_add_finding(job, &chief->gain->finding, saving);
    ARRAY_EACH (use, &uses->all) {
        finding_add_rank(finding, use->member);
        if (use != chief)
            add_sites(finding, &use->gain->finding);
        if (use->with)
            add_sites(finding, &use->with->finding);
    }
    if (saving) {
        blame_ranks(job, finding, uses);
        write_evidence(job, finding, uses);
    }
    return finding;
}

static bool has_line(const struct finding *finding, const struct place *place)
{
    ARRAY_EACH (site, &finding->sites)
        if (site->idle_ns >= finding->sites.items[0].idle_ns / ALIKE_FACTOR &&
            share_line(&site->place, place))
            return true;
    return !finding->sites.count && place == &nowhere;
}

/* Moves the uses with the first one's line from `from` to `to`. */
static void take_line(struct uses *from, struct uses *to)
{
    const struct rank_gain *first = from->all.items[0].gain;
    size_t left = 0;
    ARRAY_EACH (use, &from->all)
        if (use->gain == first || has_line(&use->gain->finding, first_place(&first->finding)))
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
    bool is_on_some = uses->all.count < job->members.count, moving = moves(job, uses);
    if (!(is_on_some && !moving ? job_can_blame(job, saving) : job_gains_by(job, saving)) ||
        (has_minor(uses) && !moving && !(is_on_some && chief_of(uses)->gain->finding.recurring)))
        return 0;
    struct finding *finding = add_finding(job, uses, saving);
    finding->recurring |= has_minor(uses);
    return saving;
}

static void report_rest(const struct job *job, struct uses *rest, int64_t saving)
{
    if (!job_can_blame(job, saving) || chief_of(rest)->gain->is_minor)
        return;
    struct finding *finding = add_finding(job, rest, saving);
    finding->evidence = names_format(&job->result->names,
                                     "%s The job gains this only once the later ranks are mended.",
                                     finding->evidence);
}

static int64_t try_fix(const struct job *job, struct uses *uses, int64_t least)
{
    ARRAY_SORT(&uses->all, most_needed_first, NULL);
    int64_t all = saving_of(job, uses->all.items, uses->all.count);
    if (!job_gains_by(job, all) || all < least)
        return 0;
    CLEANUP(array_deinit) struct uses rest = {0}, line = {0};
    ARRAY_EACH (use, &uses->all)
        *ARRAY_PUSH(&rest.all) = *use;
    take_line(&rest, &line);
    int64_t of_line = rest.all.count ? saving_of(job, line.all.items, line.all.count) : 0;
    if (of_line * 2 < all)
        return report(job, uses, all);
    int64_t reported = report(job, &line, of_line);
    if (reported)
        report_rest(job, &rest, all - of_line);
    return reported;
}

static bool is_of_job(const struct job *job, const struct rank_gain *gain)
{
    return finding_is_of_span(job->result, &gain->finding) &&
           (gain->finding.recurring || gain->is_minor || !job->steps);
}

/* A minor gain, if wanted, takes the place of the rank's own finding. */
static const struct rank_gain *gain_of(const struct job *job, const struct member *member,
                                       const char *fix, bool with_minor)
{
    const struct rank_gain *found = NULL;
    ARRAY_EACH (gain, &member->log->gains)
        if (strcmp(gain->finding.fix, fix) == 0 && is_of_job(job, gain) &&
            (gain->is_minor ? with_minor : !found))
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

static void gather_uses(const struct job *job, const char *fix, bool with_minor, struct uses *uses)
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

/* A stall that has been found to move among the ranks does not also happen once, nor does its sync.
 */
static bool is_reported(const struct job *job, const struct member *member,
                        const struct finding *own)
{
    ARRAY_EACH (stall, &member->log->gains)
        ARRAY_EACH (finding, &job->result->findings)
            if (stall->is_minor && stall->finding.worst_gap_ns == own->worst_gap_ns &&
                finding->job_saving_ns > 0 && strcmp(finding->fix, stall->finding.fix) == 0 &&
                has_line(finding, first_place(&stall->finding)))
                return true;
    return false;
}

/* What lies outside the job's steps saves them nothing. It is told once for each fix. */
static void add_the_rest(const struct job *job, const char *fix)
{
    CLEANUP(array_deinit) struct uses uses = {0};
    ARRAY_EACH (member, &job->members)
        ARRAY_EACH (gain, &member->log->gains)
            if (strcmp(gain->finding.fix, fix) == 0 && !gain->is_minor && !is_of_job(job, gain) &&
                !is_reported(job, member, &gain->finding))
                *ARRAY_PUSH(&uses.all) =
                    (struct use){member, gain, NULL, TOLD_SAVING(&gain->finding)};
    if (uses.all.count)
        add_finding(job, &uses, 0);
}

/* Returns the saving, if it was found through gains that are minor on their ranks. */
static int64_t try_own_fix(const struct job *job, const char *fix, int64_t least)
{
    CLEANUP(array_deinit) struct uses all = {0}, own = {0};
    gather_uses(job, fix, true, &all);
    gather_uses(job, fix, false, &own);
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
