/* A job's first screen, and its tables of ranks and collectives. */
#include <ctype.h>
#include <math.h>

#include "slow_words.h"
#include "src/base/units.h"

enum { RANK_ROWS = 16, LINE_ROWS = 8 };

/* The devices whose time the job's figures are sums of. */
static int64_t member_count(const struct result *result)
{
    int64_t count = 0;
    ARRAY_EACH (device, &result->devices)
        count += device->rank_wait_ns >= 0;
    return max64(1, count);
}

static struct figure share_of_job(const struct result *result, int64_t time)
{
    return format_share(time / member_count(result), job_length(&result->job));
}

static struct figure per_step(const struct result *result, int64_t time)
{
    return format_time(time / max64(1, result->job.steps));
}

int64_t job_chief_device(const struct result *result)
{
    return result->straggler.device >= 0 ? result->straggler.device
           : result->findings.count      ? result->findings.items[0].device
                                         : 0;
}

static void add_job_headline(struct text *out, const struct result *result)
{
    const struct job_result *job = &result->job;
    const struct device_result *first = result->devices.items;
    int64_t traced = job->ranks - (int64_t)job->missing_ranks.count;
    add_program(out, result, first);
    text_format(out, ", %s", format_count(traced).text);
    if (job->missing_ranks.count)
        text_format(out, " of %s", format_count(job->ranks).text);
    text_format(out, " ranks%s%s: ", first->name[0] ? " on " : "", first->name);
    text_format(out, job->steps ? "a step takes %s" : "the run takes %s",
                format_time(job->step_ns).text);
    text_format(out, ", and they compute for %s of it", share_of_job(result, job->compute_ns).text);
}

static void describe_time(struct document *document, const struct result *result)
{
    const struct job_result *job = &result->job;
    const struct iteration_summary *steps =
        &result->devices.items[job_chief_device(result)].iterations;
    TEXT(text);
    if (job->steps)
        add_steps(&text, job->steps, steps);
    text_format(&text, "Waiting for each other takes %s of the ranks' time, and transfers %s%s.",
                share_of_job(result, job->exposed_wait_ns).text,
                share_of_job(result, job->exposed_transfer_ns).text,
                job->is_sampled ? ", by samples of their stacks" : "");
    if (job->unmatched)
        text_format(&text, " %s call%s could not be matched with another rank's.",
                    format_count(job->unmatched).text, plural(job->unmatched));
    text_add(&text, result->trace.complete ? "" : " Some traces are incomplete; see the warnings.");
    document_add(document, BLOCK_PARAGRAPH, "%s", text.data);
}

static void describe_missing(struct document *document, const struct result *result)
{
    const struct job_result *job = &result->job;
    if (!job->missing_ranks.count)
        return;
    TEXT(ranks);
    ranks_describe(&ranks, job->missing_ranks.items, job->missing_ranks.count, job->ranks);
    bool all_wait = job->exposed_transfer_ns / member_count(result) > job_length(job) / 10;
    document_add(document, BLOCK_PARAGRAPH, "%c%s %s not traced. %s",
                 toupper((unsigned char)ranks.data[0]), ranks.data + 1,
                 job->missing_ranks.count == 1 ? "was" : "were",
                 all_wait ? "What counts as transfer may be waiting for an untraced rank, so the "
                            "cause may lie there. Record all ranks to see."
                          : "The savings suppose that the untraced ranks keep up.");
}

static void describe_straggler(struct document *document, const struct result *result)
{
    if (result->straggler.device < 0)
        return;
    TEXT(name);
    device_describe(&name, result, &result->devices.items[result->straggler.device]);
    document_add(document, BLOCK_PARAGRAPH, "The straggler is %s: %s.", name.data,
                 result->straggler.reason);
}

void describe_job_diagnosis(struct document *document, const struct result *result,
                            enum extent_of_report extent)
{
    TEXT(headline);
    add_job_headline(&headline, result);
    document_add(document, BLOCK_TITLE, "%s", headline.data);
    describe_time(document, result);
    describe_missing(document, result);
    describe_straggler(document, result);
    describe_slow_rank(document, result);
    ARRAY_EACH (device, &result->devices)
        if (device->stall_ns >= 0) {
            TEXT(name);
            device_describe(&name, result, device);
            document_add(document, BLOCK_PARAGRAPH, "The recording stalls on %s.", name.data);
            struct subject subject = subject_of(document, result, device - result->devices.items);
            describe_stall(&subject);
            break;
        }
    if (!result->findings.count || result->findings.items[0].job_saving_ns <= 0)
        document_add(document, BLOCK_HEADING, "No fix on the traced ranks saves the job 2%%");
    describe_findings(document, result, -1, extent);
}

struct rank_row {
    const struct device_result *device;
    const struct late_rank *late;
};

COMPARE(latest_first, struct rank_row)
{
    ORDER_BY(b->late ? b->late->caused_wait_ns : 0, a->late ? a->late->caused_wait_ns : 0);
    return 0;
}

static void describe_rank_rows(struct document *document, const struct result *result)
{
    static const struct late_rank never = {.doing = ""};
    size_t count = result->devices.count;
    OWNED struct rank_row *rows = allocate(count, sizeof *rows);
    for (size_t i = 0; i < count; i++)
        rows[i] = (struct rank_row){&result->devices.items[i], &never};
    ARRAY_EACH (late, &result->job.late)
        rows[late->device].late = late;
    if (count > RANK_ROWS)
        sort_items(rows, count, sizeof *rows, latest_first, NULL);
    document_add(document, BLOCK_HEADING, "Ranks%s",
                 result->job.steps ? ", with times for one step" : "");
    document_table(document, "lrrrrl", "device|idle|waits|is waited for|times last|because of");
    for (const struct rank_row *row = rows; row < rows + count && row < rows + RANK_ROWS; row++) {
        TEXT(name);
        device_describe(&name, result, row->device);
        struct told_time told = row->device->iterations.count ? told_step_of(row->device)
                                                              : told_time_of(row->device, false);
        document_row(
            document, name.data, format_share(told.idle, told.length).text,
            row->device->rank_wait_ns < 0 ? "" : per_step(result, row->device->rank_wait_ns).text,
            per_step(result, row->late->caused_wait_ns).text,
            format_count(row->late->times_last).text, row->late->doing);
    }
    if (count > RANK_ROWS)
        document_add(document, BLOCK_PARAGRAPH,
                     "These %d cause most waiting; the JSON report has all %zu.", RANK_ROWS, count);
}

void add_collective_line(struct text *out, const struct collective_result *line)
{
    text_add(out, line->call);
    place_append(out, &line->place);
}

static void describe_lines(struct document *document, const struct result *result)
{
    const struct job_result *job = &result->job;
    int64_t steps = max64(1, job->steps), members = member_count(result);
    document_add(document, BLOCK_HEADING, "Collectives, for one rank%s",
                 job->steps ? " and step" : "");
    document_table(document, "rrrrll", "calls|bytes|waiting|transfer|mostly last|call");
    for (size_t i = 0; i < job->lines.count && i < LINE_ROWS; i++) {
        const struct collective_result *line = &job->lines.items[i];
        TEXT(name);
        TEXT(last);
        add_collective_line(&name, line);
        if (line->last_rank >= 0 && line->last_wait_ns > line->wait_ns / 3 * 2)
            ranks_describe(&last, &line->last_rank, 1, job->ranks);
        document_row(document,
                     format_rate(floor((double)line->count * 100 / (double)steps) / 100).text,
                     line->bytes >= steps ? format_bytes(line->bytes / steps).text : "",
                     per_step(result, line->wait_ns / members).text,
                     per_step(result, line->transfer_ns / members).text,
                     last.length     ? last.data
                     : line->wait_ns ? "varies"
                                     : "",
                     name.data);
    }
}

void describe_job_tables(struct document *document, const struct result *result)
{
    describe_rank_rows(document, result);
    describe_lines(document, result);
}

void describe_lone_rank(const struct subject *subject)
{
    enum { LEAST_PART = 10 };
    const struct device_result *device = subject->device;
    const struct result *result = subject->result;
    bool of_steps = steps_stand_for_run(device);
    int64_t length = of_steps ? device->iterations.span_ns : device->window_ns;
    int64_t all = 0, longest = 0;
    const struct host_site *site = NULL;
    ARRAY_EACH (other, &result->host_sites) {
        if (other->state != STATE_RANK || other->device != subject->index)
            continue;
        int64_t time = of_steps ? other->iterations_ns : other->idle_ns;
        all += time;
        if (time > longest) {
            site = other;
            longest = time;
        }
    }
    if (!site || all < length / LEAST_PART)
        return;
    TEXT(place);
    place_describe(&place, &site->place);
    document_add(
        subject->document, BLOCK_PARAGRAPH,
        "For %s of the time, the GPU idles while this rank waits for others%s at %s. The cause "
        "may lie in a rank that was not traced; report on all of them together to see.",
        format_share(all, length).text, all - longest > all / LEAST_PART ? ", longest" : "",
        text_string(&place));
}
