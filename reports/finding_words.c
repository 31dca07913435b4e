#include "finding_words.h"

#include <inttypes.h>
#include <math.h>

#include "src/base/units.h"

enum {
    SLIGHT_PART = 20, /* of the first line's saving, for another to be worth its row */
    MINOR_PART = 10,  /* likewise of the first finding's */
    MOST_BEHIND = 3,
    MOST_CALLERS = 3,
};
#define LEAST_SHARE 0.1 /* for a worker's line or a caller, after the first, to be shown */

/* How many findings to show, and how many lines for the first and for each other. */
struct layout {
    size_t findings, first_sites, other_sites;
};

/* The first that fits is taken. */
static const struct layout layouts[] = {{3, 5, 3}, {3, 4, 2}, {3, 3, 1}, {2, 5, 3}, {2, 4, 2},
                                        {2, 3, 1}, {1, 5},    {1, 3},    {1, 1}};

struct findings {
    ARRAY(const struct finding *) all;
};

/* What a finding's saving is a share of. */
struct whole {
    int64_t length, steps; /* 0 steps: it is not told a step at a time */
};

static struct whole whole_of(const struct result *result, const struct finding *finding)
{
    const struct device_result *device = &result->devices.items[finding->device];
    if (finding->job_saving_ns > 0)
        return (struct whole){job_length(&result->job), result->job.steps};
    if (!finding_is_of_iterations(result, finding))
        return (struct whole){told_time_of(device, false).length};
    return (struct whole){told_step_of(device).length * device->iterations.count,
                          device->iterations.count};
}

void add_finding_saving(struct text *out, const struct result *result,
                        const struct finding *finding)
{
    struct whole whole = whole_of(result, finding);
    /* The range allows for a step that is longer than the headline's, which would read as nonsense.
     */
    int64_t high = min64(finding_whole_saving(finding, finding->saving_high_ns), whole.length),
            low = min64(finding_whole_saving(finding, finding->saving_low_ns), high),
            steps = max64(1, whole.steps);
    double least = floor(100 * share_of(low, whole.length)),
           most = fmin(99, ceil(100 * share_of(high, whole.length)));
    text_format(out, "%s%s (",
                format_time_range_within(low / steps, high / steps, whole.length / steps).text,
                whole.steps          ? " a step"
                : finding->recurring ? ""
                                     : ", once");
    if (least > 0 && least < most)
        text_format(out, "%.0f-", least);
    text_format(out, "%.0f%%%s)", most,
                !whole.steps && result->devices.items[finding->device].iterations.count
                    ? " of the window"
                    : "");
}

static void describe_title(struct document *document, const struct result *result,
                           const struct finding *finding)
{
    const struct device_result *device = &result->devices.items[finding->device];
    TEXT(title);
    TEXT(saving);
    text_add(&title, finding->title);
    if (finding->ranks.count) {
        text_add(&title, " on ");
        ranks_describe(&title, finding->ranks.items, finding->ranks.count, result->job.ranks);
    }
    if (!finding_is_of_iterations(result, finding) &&
        (uint64_t)finding->phase < device->phases.count) {
        const struct phase_result *loop = &device->phases.items[finding->phase];
        text_format(&title, loop->name[0] ? ", in the loop \"%s\"" : ", in the loop%s", loop->name);
        text_format(&title, " of %s steps at %s", format_count(loop->steps).text,
                    format_time(loop->start_ns).text);
    }
    text_add(&saving, finding->job_saving_ns > 0 ? "saves the job " : "saves ");
    add_finding_saving(&saving, result, finding);
    struct block *item = document_add(document, BLOCK_ITEM, "%s", title.data);
    item->aside = names_keep(&document->names, saving.data);
    item->finding = finding - result->findings.items + 1;
}

/* PyTorch is a place's package only where another library calls a part of it, such as its loader.
 */
static bool is_part_of_torch(const struct place *place)
{
    return strcmp(place->package, "torch") == 0 && place->file[0];
}

/* A line's own text says what it calls, but not which library further in takes the time. */
static void describe_place(struct document *document, const struct result *result, const char *lead,
                           const struct place *place, bool is_sampled, const char *note)
{
    struct source_line own = place_own_line(place);
    const char *code = result_quote(result, own);
    TEXT(text);
    if (!code) {
        (is_sampled ? place_describe_code : place_describe)(&text, place);
        document_add(document, BLOCK_DETAIL, note[0] ? "%s%s (%s)" : "%s%s%s", lead,
                     text.length ? text.data : "code with no stack", note);
        return;
    }
    if (place->package[0])
        text_format(&text, "in %s%s", is_part_of_torch(place) ? place->function : place->package,
                    note[0] ? ", " : "");
    text_add(&text, note);
    struct block *quote =
        document_add(document, BLOCK_QUOTE, "%s%s:%" PRId64, lead, base_name(own.file), own.line);
    quote->code = code;
    quote->aside = text.length ? names_format(&document->names, "(%s)", text.data) : NULL;
}

static void describe_callers(struct document *document, const struct site_result *site)
{
    size_t count = 0;
    while (count < site->callers.count && count < MOST_CALLERS &&
           site->callers.items[count].share >= LEAST_SHARE)
        count++;
    TEXT(text);
    for (size_t i = 0; i < count; i++) {
        const struct caller_result *caller = &site->callers.items[i];
        text_add_separator(&text, i, count);
        text_format(&text, "%s:%" PRId64 " (%.0f%%)", base_name(caller->line.file),
                    caller->line.line, 100 * caller->share);
    }
    if (count)
        document_add(document, BLOCK_DETAIL, "called from %s", text.data);
}

/* Its part of the saving is shown for one of `steps`, unless that is 0. */
static void describe_site(struct document *document, const struct result *result,
                          const struct site_result *site, int64_t steps, size_t most_behind)
{
    OWNED char *part = copy_string(
        steps && site->saving_ns >= steps ? format_time(site->saving_ns / steps).text : "");
    describe_place(document, result, "", &site->place, site->state[0], part);
    describe_callers(document, site);
    for (size_t i = 0; i < site->behind.count && i < most_behind; i++) {
        const struct behind_result *line = &site->behind.items[i];
        OWNED char *share = format_string("%.0f%%", 100 * line->share);
        if (i == 0 || line->share >= LEAST_SHARE)
            describe_place(document, result, "behind it: ", &line->place, true, share);
    }
}

/* Every wait in a step must go, however little it costs while the others are there. */
static bool is_worth_a_row(const struct finding *finding, const struct site_result *site)
{
    const struct site_result *first = finding->sites.items;
    return strcmp(finding->fix, "remove-sync") == 0 && finding->recurring
               ? site->count >= first->count / SLIGHT_PART ||
                     site->saving_ns >= first->saving_ns / SLIGHT_PART
           : first->saving_ns ? site->saving_ns >= first->saving_ns / SLIGHT_PART
                              : site->idle_ns >= first->idle_ns / SLIGHT_PART;
}

/* The reader edits one line, however many of a library's lie under it. */
static bool share_a_row(const struct result *result, const struct site_result *a,
                        const struct site_result *b)
{
    struct source_line one = place_own_line(&a->place), other = place_own_line(&b->place);
    return one.file[0] && source_lines_match(one, other) && !b->behind.count &&
           strcmp(a->place.package, b->place.package) == 0 &&
           (a->place.package[0] || result_quote(result, one)) &&
           (!is_part_of_torch(&a->place) || strcmp(a->place.function, b->place.function) == 0);
}

struct rows {
    ARRAY(struct site_result) all; /* they borrow the sites' lists */
};

static void gather_rows(const struct result *result, const struct finding *finding,
                        struct rows *rows)
{
    ARRAY_EACH (site, &finding->sites) {
        struct site_result *same = NULL;
        ARRAY_EACH (row, &rows->all)
            same = !same && share_a_row(result, row, site) ? row : same;
        if (same)
            same->saving_ns += site->saving_ns;
        else if (is_worth_a_row(finding, site))
            *ARRAY_PUSH(&rows->all) = *site;
    }
    ARRAY_EACH (row, &rows->all)
        row->saving_ns = finding_whole_saving(finding, row->saving_ns);
    ARRAY_SORT(&rows->all, compare_finding_sites, NULL);
}

/* A range that all the lines are in, such as the step's own, tells none of them from another. */
static void drop_shared_range(struct site_result *rows, size_t count)
{
    bool is_shared = count > 1;
    for (size_t i = 1; i < count; i++)
        is_shared &= strcmp(rows[i].place.range, rows->place.range) == 0;
    for (size_t i = 0; is_shared && i < count; i++)
        if (rows[i].place.file[0])
            rows[i].place.range = "";
}

static void describe_finding(struct document *document, const struct result *result,
                             const struct finding *finding, size_t most_sites)
{
    describe_title(document, result, finding);
    CLEANUP(array_deinit) struct rows rows = {0};
    gather_rows(result, finding, &rows);
    size_t count = rows.all.count;
    size_t shown = count < most_sites ? count : most_sites;
    drop_shared_range(rows.all.items, shown);
    for (size_t i = 0; i < shown; i++)
        describe_site(document, result, &rows.all.items[i],
                      count > 1 ? max64(1, whole_of(result, finding).steps) : 0,
                      (size_t)min64(MOST_BEHIND, (int64_t)most_sites));
    OWNED char *more = count > most_sites
                           ? format_string(" --all shows %zu more line%s.", count - most_sites,
                                           plural((int64_t)(count - most_sites)))
                           : copy_string("");
    document_add(document, BLOCK_DETAIL, "%s%s", finding->evidence, more);
    document_add(document, BLOCK_DETAIL, "%s", finding->advice);
}

static bool is_once(const struct finding *finding)
{
    return !finding->recurring || finding->job_saving_ns == 0;
}

static bool mends_line_of(const struct finding *finding, const struct site_result *other)
{
    struct source_line line = place_line(&other->place);
    ARRAY_EACH (site, &finding->sites) {
        struct source_line own = place_line(&site->place);
        if (line.file[0] && site->saving_ns >= other->saving_ns / 2 &&
            source_lines_match(own, line))
            return true;
    }
    return false;
}

/* It is the same fix elsewhere in the run, or another way to mend a line, and gains nothing more.
 */
static bool repeats(const struct finding *finding, const struct finding *shown)
{
    if (strcmp(finding->title, shown->title) == 0)
        return finding->device == shown->device;
    if (finding->same_as[0])
        return strcmp(finding->same_as, shown->fix) == 0;
    return !finding->after[0] && finding->sites.count && mends_line_of(shown, finding->sites.items);
}

static void choose_leading(const struct result *result, const struct findings *findings,
                           struct findings *leading)
{
    ARRAY_EACH (finding, &findings->all) {
        const struct finding *first = findings->all.items[0];
        bool is_comparable = likely_saving(*finding) >= likely_saving(first) / MINOR_PART;
        bool leads = is_once(first) == is_once(*finding)
                         ? is_comparable
                         : is_once(first) &&
                               (is_comparable ||
                                steps_stand_for_run(&result->devices.items[(*finding)->device]));
        ARRAY_EACH (shown, &leading->all)
            leads &= !repeats(*finding, *shown);
        if (leads)
            *ARRAY_PUSH(&leading->all) = *finding;
    }
}

static void describe_rest(struct document *document, const struct findings *findings,
                          const struct findings *leading, size_t shown)
{
    size_t counts[2] = {0};
    ARRAY_EACH (finding, &findings->all)
        counts[is_once(*finding)]++;
    for (size_t i = 0; i < shown; i++)
        counts[is_once(leading->all.items[i])]--;
    TEXT(text);
    if (counts[0])
        text_format(&text, "%zu smaller finding%s%s", counts[0], plural((int64_t)counts[0]),
                    counts[1] ? ", and " : "");
    if (counts[1])
        text_format(&text, "%zu%s%s that happen%s once", counts[1], counts[0] ? "" : " finding",
                    counts[0] ? "" : plural((int64_t)counts[1]), counts[1] == 1 ? "s" : "");
    if (text.length)
        document_add(document, BLOCK_PARAGRAPH, "Also: %s. --all shows %s.", text.data,
                     counts[0] + counts[1] == 1 ? "it" : "them");
}

static void fit_to_screen(struct document *document, const struct result *result,
                          const struct findings *findings)
{
    CLEANUP(array_deinit) struct findings leading = {0};
    choose_leading(result, findings, &leading);
    size_t before = document->blocks.count, title = before;
    while (title > 0 && document->blocks.items[--title].kind != BLOCK_TITLE) {
    }
    for (const struct layout *layout = layouts; layout < layouts + COUNT_OF(layouts); layout++) {
        document_cut(document, before);
        size_t shown = 0;
        for (; shown < leading.all.count && shown < layout->findings; shown++)
            describe_finding(document, result, leading.all.items[shown],
                             shown ? layout->other_sites : layout->first_sites);
        describe_rest(document, findings, &leading, shown);
        if (document_count_lines(document, title) < SCREEN_LINES)
            break;
    }
}

void describe_findings(struct document *document, const struct result *result, int64_t device,
                       enum extent_of_report extent)
{
    CLEANUP(array_deinit) struct findings findings = {0}, none = {0};
    ARRAY_EACH (finding, &result->findings)
        if (device < 0 || finding->device == device)
            *ARRAY_PUSH(&findings.all) = finding;
    if (extent == ALL_FINDINGS)
        ARRAY_EACH (finding, &findings.all)
            describe_finding(document, result, *finding, SIZE_MAX / 2);
    else if (findings.all.count && findings.all.items[0]->job_saving_ns == 0)
        describe_rest(document, &findings, &none, 0);
    else
        fit_to_screen(document, result, &findings);
}
