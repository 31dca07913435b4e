/* The job's finding for one fix on some of its ranks. */
#include "src/result/fields.h"
#include "uses.h"

enum { MOST_SITES = 10 };

static void add_sites(const struct job *job, struct finding *finding, const struct finding *from)
{
    ARRAY_EACH (site, &from->sites) {
        struct site_result *same = NULL;
        ARRAY_EACH (known, &finding->sites)
            same = !same && places_share_line(&known->place, &site->place) ? known : same;
        if (same) {
            same->count += site->count;
            same->idle_ns += site->idle_ns;
            same->total_ns += site->total_ns;
        } else if (finding->sites.count < MOST_SITES) {
            *ARRAY_PUSH(&finding->sites) = *site;
            fields_detach(finding_site_fields, ARRAY_LAST(&finding->sites), &job->result->names);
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
    const struct use *chief = uses_chief(uses);
    TEXT(text);
    if (uses_take_turns(job, uses))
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
        place_describe_code(&doing, finding_first_place(finding));
    if (starts_with(text_string(&doing), "in \"")) {
        text_clear(&doing);
        text_format(&doing, "\"%s\"", finding_first_place(finding)->range);
    }
    const char *words = doing.length          ? names_keep(&job->result->names, doing.data)
                        : finding->apis.count ? finding->apis.items[0]
                                              : "host code";
    if (uses->all.count < job->members.count || uses_take_turns(job, uses))
        ARRAY_EACH (use, &uses->all)
            blame_finding(job, finding, use->member, words);
}

struct finding *uses_add_finding(const struct job *job, struct uses *uses, int64_t saving)
{
    ARRAY_SORT(&uses->all, in_order_of_members, NULL);
    const struct use *chief = uses_chief(uses);
    struct finding *finding = job_add_finding(job, &chief->gain->finding, saving);
    ARRAY_EACH (use, &uses->all) {
        finding_add_rank(finding, use->member);
        if (use != chief)
            add_sites(job, finding, &use->gain->finding);
        if (use->with)
            add_sites(job, finding, &use->with->finding);
    }
    int64_t idle = 0;
    ARRAY_EACH (site, &finding->sites)
        idle += site->idle_ns;
    ARRAY_EACH (site, &finding->sites)
        if (saving && idle)
            site->saving_ns = (int64_t)(share_of(site->idle_ns, idle) * (double)saving);
    if (saving) {
        blame_ranks(job, finding, uses);
        write_evidence(job, finding, uses);
    }
    return finding;
}
