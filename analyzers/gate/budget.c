#include "budget.h"

#include <ctype.h>
#include <fnmatch.h>
#include <strings.h>

#include "analyzers/timeline/host_index.h"
#include "src/trace/call_names.h"

void budget_deinit(struct budget *budget)
{
    array_deinit(&budget->rules);
    array_deinit(&budget->step_kernels);
    names_deinit(&budget->names);
}

bool call_selector_matches(const struct call_selector *selector, const char *api)
{
    if (selector->pattern)
        return fnmatch(selector->pattern, api, FNM_CASEFOLD) == 0;
    enum call_class class = call_classify(api).class;
    return selector->cause ==
           (class == CALL_HOST_FUNCTION ? CAUSE_CALLBACK : cause_of_class(class));
}

/* Word processors and keyboards put these in; each stands for its plain twin. */
static void add_plain(struct text *out, const char *line, size_t length)
{
    static const char *const twins[][2] = {
        {"\u00a0", " "},  {"\u202f", " "}, {"\u2009", " "},  {"\u3000", " "},  {"\t", " "},
        {"\ufeff", ""},   {"\u200b", ""},  {"\u2264", "<="}, {"\u2265", ">="}, {"\u201c", "\""},
        {"\u201d", "\""}, {"\uff05", "%"}, {"\x1a", ""},
    };
    for (size_t at = 0; at < length && line[at] != '#';) {
        size_t twin = 0;
        while (twin < COUNT_OF(twins) && !starts_with(line + at, twins[twin][0]))
            twin++;
        uint32_t point;
        size_t size = twin < COUNT_OF(twins) ? strlen(twins[twin][0])
                                             : utf8_decode(line + at, length - at, &point);
        if (twin < COUNT_OF(twins))
            text_add(out, twins[twin][1]);
        else if (size)
            text_append(out, line + at, size);
        else /* Latin-1, as older editors save a micro sign or a no-break space */
            text_add_code_point(out, line[at] == '\xa0' ? ' ' : (unsigned char)line[at]);
        at += size ? size : 1;
    }
}

struct parser {
    struct budget *budget;
    const char *at;
};

static const char *take_word(struct parser *parser, const char *stops)
{
    parser->at += strspn(parser->at, " ");
    size_t length = strcspn(parser->at, stops);
    struct names *names = &parser->budget->names;
    const char *word = names_get(names, names_intern(names, parser->at, length));
    parser->at += length;
    parser->at += strspn(parser->at, " ");
    return word;
}

static bool find_cause(const char *word, struct nearest_word *nearest, enum cause *found)
{
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        nearest_word_offer(nearest, cause_names[cause]);
        if (strcasecmp(word, cause_names[cause]) == 0) {
            *found = cause;
            return true;
        }
    }
    return false;
}

/* A bit for each state that the word stands for. */
static unsigned find_states(const char *word, struct nearest_word *nearest)
{
    nearest_word_offer(nearest, "wait");
    for (enum host_state state = 0; state < STATE_COUNT; state++) {
        nearest_word_offer(nearest, state_names[state]);
        if (strcasecmp(word, state_names[state]) == 0)
            return 1u << state;
    }
    return strcasecmp(word, "wait") == 0 ? WAITING_STATES : 0;
}

/* ROCm's calls mostly have CUDA's names with "hip" in front. */
static bool matches_real_call(const char *pattern, struct nearest_word *nearest)
{
    bool hip = strncasecmp(pattern, "hip", 3) == 0;
    OWNED char *twin = format_string("%s%s", hip ? "cu*" : "", pattern + (hip ? 3 : 0));
    for (int driver = 0; driver < 2; driver++)
        for (int64_t id = 0; call_name_by_id(driver, id); id++) {
            const char *name = call_name_by_id(driver, id);
            if (name[0] && fnmatch(twin, name, FNM_CASEFOLD) == 0)
                return true;
            if (name[0])
                nearest_word_offer(nearest, name);
        }
    return hip && call_classify(pattern).class != CALL_OTHER;
}

static struct error *parse_calls(struct parser *parser, struct call_selector *selector)
{
    const char *word = take_word(parser, " <>=");
    struct nearest_word nearest = {.word = word};
    if (!word[0])
        return error_create("expected a call, a glob or a cause, as in 'count cudaMalloc <= 0'");
    if (find_cause(word, &nearest, &selector->cause))
        return selector->cause <= CAUSE_API || selector->cause == CAUSE_CALLBACK
                   ? NULL
                   : error_create("'%s' has no calls to count; limit its time, as in '%s <= 10%%'",
                                  word, word);
    OWNED char *name = copy_string(word);
    name[ends_with(name, "()") ? strlen(name) - 2 : strlen(name)] = '\0';
    struct names *names = &parser->budget->names;
    selector->pattern = names_get(names, names_intern(names, name, call_name_length(name)));
    if (matches_real_call(selector->pattern, &nearest))
        return NULL;
    return error_create("'%s' %s; did you mean '%s'?", word,
                        strpbrk(word, "*?[") ? "matches no CUDA call" : "is no CUDA call or cause",
                        nearest.best);
}

static struct error *parse_operator(struct parser *parser, struct rule *rule)
{
    size_t length = strspn(parser->at, "<>=");
    rule->passes_below = memchr(parser->at, '<', length);
    rule->passes_above = memchr(parser->at, '>', length);
    rule->passes_equal = memchr(parser->at, '=', length);
    if (length == 0 || length > 2 || (rule->passes_below && rule->passes_above) ||
        (length == 2 && !rule->passes_equal))
        return error_create("expected <=, <, >=, > or == at '%s'", parser->at);
    parser->at += length;
    parser->at += strspn(parser->at, " ");
    return NULL;
}

static struct error *expect_word(const char *word, const char *wanted, const char *alias)
{
    if (strcasecmp(word, wanted) == 0 || strcasecmp(word, alias) == 0)
        return NULL;
    return error_create("unexpected '%s'; did you mean '%s'?", word, wanted);
}

static struct error *parse_limit(struct parser *parser, struct rule *rule)
{
    TRY(parse_operator(parser, rule));
    rule->by_baseline = strcasecmp(parser->at, "baseline") == 0;
    if (rule->by_baseline)
        return rule->kind == RULE_STATE && rule->passes_below && rule->passes_equal
                   ? NULL
                   : error_create("only a host's state takes that limit, as in 'wait <= baseline'; "
                                  "--baseline compares the counts by itself");
    TRY(parse_number(&parser->at, &rule->limit));
    const char *word = take_word(parser, " /");
    if (rule->kind != RULE_COUNT && word[0] && strcasecmp(word, "per") != 0) {
        int64_t unit = 1;
        rule->percent = strcmp(word, "%") == 0 || strcasecmp(word, "percent") == 0;
        if (!rule->percent)
            TRY(parse_time_unit(word, &unit));
        rule->limit *= (double)unit;
        word = take_word(parser, " /");
    } else if (rule->kind != RULE_COUNT && rule->limit != 0) {
        return error_create("the limit needs a unit: %%, ns, us, ms or s");
    } else if (isdigit((unsigned char)word[0]) || (word[0] == '%' && rule->kind == RULE_COUNT)) {
        return error_create("a count is a plain number, with no '%s' after it", word);
    }
    if (rule->percent && (rule->limit > 100 || rule->kind == RULE_WINDOW))
        return error_create("a percentage is a share of the window, so this rule could never fail");
    rule->per_iteration = word[0] || *parser->at == '/';
    if (word[0])
        TRY(expect_word(word, "per", "per"));
    parser->at += *parser->at == '/';
    word = rule->per_iteration ? take_word(parser, " ") : "step";
    if (strcasecmp(word, "step") != 0)
        TRY(expect_word(word, "iteration", "iter"));
    return *parser->at
               ? error_create("unexpected '%s' after the rule; start a comment with #", parser->at)
               : NULL;
}

static struct error *parse_allow(struct parser *parser, struct rule *rule)
{
    if (strcasecmp(parser->at, "time") == 0) {
        rule->kind = RULE_ALLOW_TIME;
        return NULL;
    }
    TRY(parse_calls(parser, &rule->calls));
    if (!*parser->at)
        return NULL;
    TRY(expect_word(take_word(parser, " "), "at", "in"));
    parser->at += *parser->at == '"';
    rule->place = take_word(parser, "\"");
    return rule->place[0] ? NULL : error_create("expected a file, function or range after 'at'");
}

static struct error *parse_rule(struct parser *parser, struct rule *rule)
{
    static const char *const kinds[] = {[RULE_IDLE] = "idle",
                                        [RULE_BUSY] = "busy",
                                        [RULE_WINDOW] = "window",
                                        [RULE_COUNT] = "count",
                                        [RULE_ALLOW] = "allow"};
    const char *word = take_word(parser, " <>=");
    struct nearest_word nearest = {.word = word}, unused = nearest;
    rule->kind = RULE_CAUSE;
    for (enum rule_kind kind = 0; kind < COUNT_OF(kinds); kind++)
        if (kinds[kind]) {
            nearest_word_offer(&nearest, kinds[kind]);
            rule->kind = strcasecmp(word, kinds[kind]) == 0 ? kind : rule->kind;
        }
    if (rule->kind == RULE_ALLOW)
        return parse_allow(parser, rule);
    if (rule->kind == RULE_COUNT)
        TRY(parse_calls(parser, &rule->calls));
    if (rule->kind == RULE_CAUSE && (rule->states = find_states(word, &nearest)))
        rule->kind = RULE_STATE;
    if (rule->kind == RULE_CAUSE && !find_cause(word, &nearest, &rule->calls.cause))
        return word[0] && matches_real_call(word, &unused)
                   ? error_create("'%s' is a call; did you mean 'count %s'?", word, word)
                   : error_create("'%s' is no cause, state or keyword; did you mean '%s'?", word,
                                  nearest.best);
    return parse_limit(parser, rule);
}

static struct error *parse_version(struct parser *parser)
{
    int64_t version;
    TRY(parse_count(parser->at, &version));
    return version <= BUDGET_VERSION
               ? NULL
               : error_create("the budget has version %lld, and this gpugap reads version %d; "
                              "upgrade gpugap",
                              (long long)version, BUDGET_VERSION);
}

static struct error *parse_line(struct budget *budget, const char *line)
{
    enum { LONGEST_LINE = 1000, MOST_RULES = 1000 };
    struct parser parser = {budget, line};
    if (strlen(line) > LONGEST_LINE)
        return error_create("a rule is longer than the limit of 1,000 bytes");
    if (budget->rules.count + budget->step_kernels.count == MOST_RULES)
        return error_create("there are more rules than the limit of 1,000");
    if (strcasecmp(take_word(&parser, " "), "version") == 0)
        return parse_version(&parser);
    if (strncasecmp(line, BUDGET_STEP_KERNEL, strlen(BUDGET_STEP_KERNEL)) == 0) {
        *ARRAY_PUSH(&budget->step_kernels) =
            names_keep(&budget->names, line + strlen(BUDGET_STEP_KERNEL));
        return NULL;
    }
    struct rule rule = {.text = names_keep(&budget->names, line), .place = ""};
    parser.at = line;
    TRY(parse_rule(&parser, &rule));
    *ARRAY_PUSH(&budget->rules) = rule;
    return NULL;
}

struct error *budget_parse(struct budget *budget, const char *text, bool numbered)
{
    for (size_t number = 1; *text; number++) {
        size_t length = strcspn(text, "\r\n");
        TEXT(line);
        add_plain(&line, text, length);
        text += length + (starts_with(text + length, "\r\n") ? 2 : text[length] != '\0');
        while (line.length && line.data[line.length - 1] == ' ')
            line.data[--line.length] = '\0';
        struct error *error =
            line.length ? parse_line(budget, line.data + strspn(line.data, " ")) : NULL;
        TRY(numbered ? error_prefix(error, "line %zu", number) : error);
    }
    return NULL;
}
