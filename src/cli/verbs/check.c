#include "analyzers/gate/first_budget.h"
#include "analyzers/gate/gate.h"
#include "output.h"
#include "reports/check_words.h"
#include "reports/github.h"
#include "reports/json.h"
#include "reports/junit.h"
#include "src/base/files.h"
#include "src/base/input.h"
#include "src/cli/load/load.h"
#include "src/cli/load/older_budgets.h"
#include "src/cli/terminal.h"
#include "src/cli/verb.h"

#define FORMATS "text|json|markdown|junit|github"
enum { AS_TEXT, AS_JSON, AS_MARKDOWN, AS_JUNIT, AS_GITHUB };

static struct error *read_budget(const char *path, struct budget *budget, step_finder **finder)
{
    CLEANUP(input_close) struct input input;
    TRY(input_open(path, &input));
    OWNED char *text = allocate(BUDGET_MAX_BYTES + 2, 1);
    size_t length = 0;
    for (size_t count = 1; count > 0 && length <= BUDGET_MAX_BYTES; length += count)
        TRY(input_read(&input, text + length, BUDGET_MAX_BYTES + 1 - length, &count));
    if (length > BUDGET_MAX_BYTES)
        return error_create("a budget may be at most 1 MiB; is this the right file?");
    if (strlen(text) != length || input.cut_off)
        return error_create(
            "it is not whole text; save the budget as UTF-8, or make one with --init");
    *finder = older_budget_upgrade(text);
    return budget_parse(budget, text, true);
}

static struct error *gather_rules(const char *budget_path, const struct words *rules,
                                  bool has_baseline, struct budget *budget, step_finder **finder)
{
    if (budget_path)
        TRY(error_prefix(read_budget(budget_path, budget, finder), "%s", budget_path));
    ARRAY_EACH (rule, &rules->list)
        TRY(error_prefix(budget_parse(budget, *rule, false), "--rule '%s'", *rule));
    ARRAY_EACH (rule, &budget->rules)
        if (rule->by_baseline && !has_baseline)
            return error_create("the rule '%s' needs a baseline; give one with --baseline",
                                rule->text);
    ARRAY_EACH (rule, &budget->rules)
        if (rule_is_limit(rule))
            return NULL;
    return has_baseline ? NULL
                        : error_create("there is nothing to check: give --rule, --baseline, or a "
                                       "--budget with rules; --init writes one");
}

/*
 * The trace may come from another checkout, so a file is the longest end of its path that exists
 * here.
 */
static const char *path_in_checkout(const char *path)
{
    const char *root = getenv("GITHUB_WORKSPACE");
    for (const char *at = path; at; at = strchr(at, '/')) {
        at += *at == '/';
        OWNED char *candidate = format_string("%s/%s", root ? root : ".", at);
        if (is_regular_file(candidate))
            return at;
    }
    return path;
}

/* A library's utils.py is not the user's. */
static void relate_to_checkout(struct verdict *verdict)
{
    ARRAY_EACH (check, &verdict->checks)
        ARRAY_EACH (culprit, &check->culprits) {
            culprit->place.own.file = path_in_checkout(culprit->place.own.file);
            if (!culprit->place.package[0])
                culprit->place.file = path_in_checkout(culprit->place.file);
        }
}

/* A budget whose steps are not today's needs the traces read again, which a pipe cannot be. */
static struct error *load_for_budget(struct loader loader, step_finder *finder,
                                     const struct words *paths, struct runs *runs,
                                     struct verdict *verdict)
{
    if (!finder || loader.analysis.window.step)
        return NULL;
    verdict_note(verdict, "the budget is from the first release, whose iteration may be several "
                          "steps. Renew the budget with --init --force");
    ARRAY_EACH (path, &paths->list)
        if (!is_regular_file(*path) && !is_folder(*path))
            return NULL;
    loader.analysis.step_finder = finder;
    return load_runs(&loader, paths, runs);
}

static void write_verdict(struct verdict *verdict, int format, struct output *output)
{
    terminal_progress(NULL);
    relate_to_checkout(verdict);
    if (format == AS_JSON) {
        json_write_verdict(verdict, output->file);
    } else if (format == AS_JUNIT) {
        junit_write_verdict(verdict, output->file);
    } else {
        struct document document = {0};
        describe_verdict(&document, verdict);
        output_document(output, &document, format == AS_MARKDOWN);
        if (format == AS_GITHUB)
            github_write_verdict(verdict, output->file);
    }
}

static struct error *write_budget(const struct loader *loader, const struct words *traces,
                                  const char *path, bool force, int *status)
{
    CLEANUP(output_close) struct output output = {0};
    CLEANUP(runs_deinit) struct runs runs = {0};
    TRY(output_check_apart(path, traces));
    TRY(output_open(path, force, &output));
    TRY(load_runs(loader, traces, &runs));
    ARRAY_EACH (run, &runs.all) {
        const char *doubt = result_doubt(&run->result);
        doubt = doubt ? doubt : result_doubt_of_calls(&run->result);
        if (doubt) {
            *status = OUTCOME_UNDECIDED;
            return error_create("%s is no good run to make a budget from: %s", run->name, doubt);
        }
    }
    TEXT(budget);
    first_budget_write(&runs, &budget);
    terminal_progress(NULL);
    fputs(budget.data, output.file);
    return output_commit(&output);
}

static struct error *run(struct command_line *line, int *status)
{
    CLEANUP(loader_deinit) struct loader loader;
    loader_init(&loader);
    loader.analysis.for_comparing = true;
    loader.analysis.without_findings = true;
    CLEANUP(words_deinit) struct words rules = {0};
    CLEANUP(words_deinit) struct words baseline_paths = {0};
    const char *path = NULL, *budget_path = NULL;
    bool init = false, force = false;
    int format = -1;
    const struct option options[] = {
        {OPTION_EACH, "rule", &rules, "RULE", "such as 'idle <= 20%'; may be repeated"},
        {OPTION_TEXT, "budget", &budget_path, "FILE", "rules, one a line"},
        {OPTION_EACH, "baseline", &baseline_paths, "TRACE",
         "a good run, or its saved JSON report; may be repeated"},
        {OPTION_FLAG, "init", &init, NULL, "write a budget that TRACE passes, to --budget or -o"},
        {OPTION_FLAG, "force", &force, NULL, "let --init replace an existing budget"},
        {OPTION_FLAG, "explain", &loader.analysis.explains, NULL,
         "also give the loops that were found, and each comparison"},
        {OPTION_CHOICE, "format", &format, FORMATS,
         "github is text, with annotations on the guilty lines"},
        {OPTION_TEXT, "output", &path, "FILE", "write here and not to stdout"},
        LOADER_OPTIONS(&loader),
        {0}};
    PARSE_OPTIONS(line, options);
    options_command_as_operands(line);
    if (line->operands.list.count == 0)
        return usage_error(line, "check needs a trace");
    if (init)
        return write_budget(&loader, &line->operands, path ? path : budget_path, force, status);

    CLEANUP(budget_deinit) struct budget budget = {0};
    CLEANUP(output_close) struct output output = {0};
    step_finder *finder = NULL;
    TRY(gather_rules(budget_path, &rules, baseline_paths.list.count > 0, &budget, &finder));
    TRY(output_check_apart(path, &baseline_paths));
    TRY(output_check_apart(path,
                           &(struct words){.list.raw = {&budget_path, budget_path != NULL, 1}}));
    TRY(output_open_report(path, &line->operands, &output));
    CLEANUP(runs_deinit) struct runs runs = {0};
    CLEANUP(runs_deinit) struct runs baselines = {0};
    CLEANUP(runs_deinit) struct runs limited = {0};
    CLEANUP(verdict_deinit) struct verdict verdict = {.explains = loader.analysis.explains};
    TRY(load_runs(&loader, &baseline_paths, &baselines));
    /* A job's first finding says why its late rank is late. */
    ARRAY_EACH (rule, &budget.rules)
        loader.analysis.without_findings &= rule->states != 1u << STATE_RANK;
    TRY(load_runs(&loader, &line->operands, &runs));
    TRY(load_for_budget(loader, finder, &line->operands, &limited, &verdict));
    gate_check(&(struct gate){&runs, &baselines,
                              limited.all.count && runs_iterate(&limited) ? &limited : &runs,
                              &budget, &verdict});
    write_verdict(&verdict, output_format_for(format, path, FORMATS), &output);
    TRY(output_commit(&output));
    *status = (int)verdict.outcome;
    return NULL;
}

const struct verb check_verb = {
    "check",
    "pass or fail a run, in CI",
    "[OPTIONS] TRACE...",
    "Holds each TRACE to rules, and to a baseline's counts of allocations, blocking\n"
    "calls, copies, loads and launches, however many steps each ran. A step that takes\n"
    "four times the baseline's fails too. Exit status:\n"
    "0 passed, 1 failed, 2 a bad rule or file, 3 cannot decide (a crashed program,\n"
    "lost records, no GPU work, a missing rank). Rules:\n\n"
    "  idle <= 20%\n"
    "  allocation <= 500us per step\n"
    "  count cudaMalloc <= 0\n"
    "  count sync <= 2 per step\n"
    "  wait <= baseline\n"
    "  rank <= 10%\n"
    "  allow cudaStreamSynchronize at solver.cu",
    "gpugap check new.gpugap --baseline main.json\n"
    "gpugap check new.gpugap --rule 'count allocation <= 0 per step'\n"
    "gpugap check good.gpugap --init --budget gpu.budget\n"
    "gpugap check new.gpugap --budget gpu.budget --format junit -o gpugap.xml",
    STATUS_USAGE,
    run};
