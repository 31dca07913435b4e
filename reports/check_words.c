#include "check_words.h"

#include "src/base/units.h"

enum { MOST_ROWS = 10, MOST_DIFFERENCES = 50 };

void describe_verdict(struct document *document, const struct verdict *verdict)
{
    size_t passed = 0;
    ARRAY_EACH (check, &verdict->checks)
        passed += check->outcome == OUTCOME_PASSED;
    if (verdict->outcome == OUTCOME_UNDECIDED)
        document_add(document, BLOCK_TITLE, "gpugap check: cannot decide");
    else
        document_add(document, BLOCK_TITLE, "gpugap check: %s (%zu of %zu checks hold)",
                     outcome_name(verdict->outcome), passed, verdict->checks.count);
    ARRAY_EACH (check, &verdict->checks) {
        const char *mark = check->outcome == OUTCOME_PASSED   ? "ok"
                           : check->outcome == OUTCOME_FAILED ? "FAILED"
                                                              : "UNDECIDED";
        document_add(document, BLOCK_BULLET, "%s: %s: %s", mark, check->rule, check->message);
        ARRAY_EACH (culprit, &check->culprits) {
            TEXT(text);
            culprit_describe(&text, culprit);
            document_add(document, BLOCK_DETAIL, "%s", text.data);
        }
    }
    ARRAY_EACH (note, &verdict->notes)
        document_add(document, BLOCK_PARAGRAPH, "Note: %s.", *note);
    if (verdict->explanations.count)
        document_add(document, BLOCK_HEADING, "How the runs were compared");
    ARRAY_EACH (explanation, &verdict->explanations)
        document_add(document, BLOCK_BULLET, "%s", *explanation);
}

static const char *change_of(struct document *document, const struct compared *row)
{
    int64_t change = row->time[1] - row->time[0];
    return names_format(&document->names, "%s%s", change > 0 ? "+" : "", format_time(change).text);
}

static const char *counts_of(struct document *document, const struct compared *row)
{
    if (!row->counted)
        return "";
    if (row->count[0] == row->count[1])
        return names_keep(&document->names, format_rate(row->count[0]).text);
    return names_format(&document->names, "%s to %s", format_rate(row->count[0]).text,
                        format_rate(row->count[1]).text);
}

static void describe_notes(struct document *document, const struct comparison *comparison)
{
    ARRAY_EACH (note, &comparison->notes)
        document_add(document, BLOCK_BULLET, "%s", *note);
}

/*
 * Whether the row is among its section's first, which are shown; `*first` if it is the very first.
 */
static bool is_shown(const struct comparison *comparison, const struct compared *row, bool *first)
{
    size_t index = (size_t)(row - comparison->rows.items);
    *first = index == 0 || row[-1].section != row->section;
    return row->section == SECTION_CAUSES || index < MOST_ROWS ||
           row[-MOST_ROWS].section != row->section;
}

static void add_step_change(struct text *out, const struct compared_step *step)
{
    int64_t gain = step->time[0] - step->time[1];
    text_format(out, "a step went from %s to %s", format_time(step->time[0]).text,
                format_time(step->time[1]).text);
    if (gain)
        text_format(out, ", %s (%s) %s", format_time(llabs(gain)).text,
                    format_share(llabs(gain), step->time[0]).text, gain > 0 ? "less" : "more");
}

/* The gain is set against the first finding that is gone and foretold it; else against the first.
 */
static const struct compared_finding *credited(const struct comparison *comparison, int64_t gain)
{
    const struct compared_finding *first = NULL;
    ARRAY_EACH (finding, &comparison->findings) {
        if (finding->fate != FATE_GONE)
            continue;
        if (gain >= finding->low && gain <= finding->high)
            return finding;
        first = first ? first : finding;
    }
    return first;
}

static void describe_fates(struct document *document, const struct comparison *comparison)
{
    static const char *const leads[] = {"Gone", "Still there", "New"};
    int64_t gain = comparison->step.time[0] - comparison->step.time[1];
    const struct compared_finding *foretold = gain > 0 ? credited(comparison, gain) : NULL;
    for (enum fate fate = 0; fate < FATE_COUNT; fate++)
        ARRAY_EACH (finding, &comparison->findings) {
            if (finding->fate != fate)
                continue;
            TEXT(text);
            text_format(&text, "%s: %s%s%s, which %s %s a step", leads[fate], finding->title,
                        finding->place[0] ? " at " : "", finding->place,
                        fate == FATE_NEW ? "would save" : "was to save",
                        format_time_range_within(finding->low, finding->high,
                                                 comparison->step.time[fate == FATE_NEW])
                            .text);
            if (finding == foretold)
                text_format(&text, ". The gain of %s is %s that", format_time(gain).text,
                            gain < finding->low    ? "under"
                            : gain > finding->high ? "over"
                                                   : "within");
            else if (fate == FATE_GONE && gain <= 0)
                text_add(&text, ". The step is no faster, so something else may only hide it");
            document_add(document, BLOCK_BULLET, "%s.", text.data);
        }
}

void describe_diff(struct document *document, const struct comparison *comparison)
{
    static const char *const headings[] = {"Totals",
                                           "Idle time by cause",
                                           "Idle time by call",
                                           "Idle time by site",
                                           "Idle time by host code",
                                           "Time by kernel",
                                           "Copies, memsets and graphs"};
    size_t changes = 0, open = 0;
    ARRAY_EACH (row, &comparison->rows) {
        changes += !row->within_noise;
        open += row->too_few_runs;
    }
    const char *verdict =
        changes                    ? "what changed"
        : comparison->too_few_runs ? "too few runs to tell whether anything changed"
        : open ? "all changes are within noise as assumed; too few runs to measure it"
               : "all changes are within noise";
    TEXT(step);
    if (comparison->step.time[0])
        add_step_change(&step, &comparison->step);
    document_add(document, BLOCK_TITLE, "gpugap diff: %s",
                 changes && step.length ? step.data : verdict);
    if (step.length && !changes)
        document_add(document, BLOCK_PARAGRAPH, "A%s.", step.data + 1);
    else if (step.length && comparison->step.within_noise)
        document_add(
            document, BLOCK_PARAGRAPH,
            "Two runs of one program can differ by that much; the tables show what else changed.");
    if (changes)
        describe_fates(document, comparison);
    for (size_t side = 0; side < 2; side++)
        document_add(document, BLOCK_BULLET,
                     comparison->runs[side] > 1 ? "%s: %s and others, medians of %zu runs"
                                                : "%s: %s",
                     side ? "after" : "before", comparison->sides[side], comparison->runs[side]);
    describe_notes(document, comparison);
    if (comparison->per_iteration)
        document_add(document, BLOCK_PARAGRAPH,
                     "The sides ran different numbers of steps, so figures are for one step.");
    size_t real_changes = 0; /* in this section; larger noise does not crowd them out */
    ARRAY_EACH (row, &comparison->rows) {
        bool first, is_large = is_shown(comparison, row, &first);
        real_changes = (first ? 0 : real_changes) + !row->within_noise;
        if (!is_large && (row->within_noise || real_changes > MOST_ROWS))
            continue;
        if (first) {
            document_add(document, BLOCK_HEADING, "%s", headings[row->section]);
            document_table(document, "rrrrll",
                           row->counted ? "before|after|change|count||" : "before|after|change|||");
        }
        document_row(document, format_time(row->time[0]).text, format_time(row->time[1]).text,
                     change_of(document, row), counts_of(document, row),
                     row->too_few_runs   ? "too few runs"
                     : row->within_noise ? "within noise"
                                         : "",
                     row->name);
    }
    if (comparison->runs[0] < 3 || comparison->runs[1] < 3)
        document_add(document, BLOCK_PARAGRAPH,
                     "With under three runs a side the noise is assumed. Give more with --before "
                     "and --after to have it measured.");
}

static void describe_side_by_side(struct document *document, const struct compared *row, bool first)
{
    static const char *const headings[] = {"Totals",  "Idle time by cause",        "Calls", "", "",
                                           "Kernels", "Copies, memsets and graphs"};
    static const char *const headers[] = {"A|B|",
                                          "A|B|",
                                          "count A|count B|time A|time B||",
                                          "",
                                          "",
                                          "count A|count B|median A|median B||",
                                          "count A|count B|bytes A|bytes B||"};
    if (first) {
        document_add(document, BLOCK_HEADING, "%s", headings[row->section]);
        document_table(document, row->counted ? "rrrrll" : "rrl", headers[row->section]);
    }
    if (!row->counted) {
        document_row(document, format_time(row->time[0]).text, format_time(row->time[1]).text,
                     row->name);
        return;
    }
    bool bytes = row->section == SECTION_TRANSFERS;
    document_row(document, format_rate(row->count[0]).text, format_rate(row->count[1]).text,
                 (bytes ? format_count(row->bytes[0]) : format_time(row->time[0])).text,
                 (bytes ? format_count(row->bytes[1]) : format_time(row->time[1])).text,
                 row->differs                     ? "DIFFERS"
                 : row->count[0] != row->count[1] ? "may differ"
                                                  : "",
                 row->name);
}

void describe_crosscheck(struct document *document, const struct comparison *comparison)
{
    size_t count = comparison->differences.count;
    if (comparison->outcome == OUTCOME_FAILED)
        document_add(document, BLOCK_TITLE, "gpugap crosscheck: failed, with %zu difference%s",
                     count, plural((int64_t)count));
    else
        document_add(document, BLOCK_TITLE, "gpugap crosscheck: %s",
                     comparison->outcome == OUTCOME_PASSED
                         ? "passed; counts, kernel names and bytes are equal"
                         : "cannot decide");
    document_add(document, BLOCK_BULLET, "A: %s", comparison->sides[0]);
    document_add(document, BLOCK_BULLET, "B: %s", comparison->sides[1]);
    describe_notes(document, comparison);
    if (count)
        document_add(document, BLOCK_HEADING, "Differences, A against B");
    for (size_t i = 0; i < count && i < MOST_DIFFERENCES; i++)
        document_add(document, BLOCK_BULLET, "%s", comparison->differences.items[i]);
    if (count > MOST_DIFFERENCES)
        document_add(document, BLOCK_PARAGRAPH, "--format json lists the other %zu.",
                     count - MOST_DIFFERENCES);
    ARRAY_EACH (row, &comparison->rows) {
        bool first;
        if (is_shown(comparison, row, &first))
            describe_side_by_side(document, row, first);
    }
}
