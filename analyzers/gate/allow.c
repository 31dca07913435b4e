#include "allow.h"

#include <fnmatch.h>
#include <strings.h>

/* As "step *, op_id = *" is of the ranges "step 7" and "step", whose counter is gone. */
static bool is_long_name_of(const char *wanted, const char *range)
{
    size_t length = range_name_length(wanted);
    if (!wanted[length] || !range[0])
        return false;
    OWNED char *glob = format_string("%.*s", (int)length, wanted);
    const char *rest = starts_with(glob, range) ? glob + strlen(range) : "";
    return fnmatch(glob, range, FNM_CASEFOLD) == 0 ||
           strcmp(rest + strspn(rest, COUNTER_MARKS), "*") == 0;
}

/* `wanted` is a file, file:line, function or range, or a glob for one. */
static bool place_matches(const char *wanted, const struct place *place)
{
    OWNED char *with_line = format_string("%s:%lld", place->file, (long long)place->line);
    OWNED char *as_suffix = format_string("*/%s", wanted);
    const char *candidates[] = {place->file, with_line, place->function, place->via, place->range};
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        if (candidates[i][0] && (strcasecmp(wanted, candidates[i]) == 0 ||
                                 fnmatch(wanted, candidates[i], FNM_CASEFOLD) == 0 ||
                                 (i < 2 && fnmatch(as_suffix, candidates[i], FNM_CASEFOLD) == 0)))
            return true;
    return is_long_name_of(wanted, place->range);
}

static bool is_allowance_for(const struct rule *rule, const char *api)
{
    return rule->kind == RULE_ALLOW && call_selector_matches(&rule->calls, api);
}

bool budget_allows_call(const struct budget *budget, const char *api)
{
    ARRAY_EACH (rule, &budget->rules)
        if (is_allowance_for(rule, api) && !rule->place[0])
            return true;
    return false;
}

static bool rule_allows_site(const struct rule *rule, const struct site_result *site)
{
    return is_allowance_for(rule, site->api) &&
           (!rule->place[0] || place_matches(rule->place, &site->place));
}

bool budget_allows_site(const struct budget *budget, const struct site_result *site)
{
    ARRAY_EACH (rule, &budget->rules)
        if (rule_allows_site(rule, site))
            return true;
    return false;
}

bool rule_allows_stack(const struct rule *rule, const struct result *result,
                       const struct site_result *site, const struct stack_result *stack)
{
    for (size_t i = 0; is_allowance_for(rule, site->api) && i < stack->frames.count; i++) {
        const struct frame_result *frame = &result->frames.items[stack->frames.items[i]];
        struct place place =
            place_at((struct source_line){frame->file, frame->line, frame->function});
        if (place_matches(rule->place, &place))
            return true;
    }
    return false;
}

bool rule_allows_any(const struct rule *rule, const struct result *result)
{
    for (size_t i = 0; i < result_site_count(result); i++) {
        const struct site_result *site = result_site(result, i);
        if (rule_allows_site(rule, site))
            return true;
        ARRAY_EACH (stack, &site->stacks)
            if (rule_allows_stack(rule, result, site, stack))
                return true;
    }
    return false;
}

double budget_allowed_at(const struct budget *budget, const struct result *result,
                         const struct site_result *site, bool per_iteration)
{
    if (budget_allows_site(budget, site))
        return per_iteration ? site->per_iteration : (double)site->count;
    double allowed = 0;
    ARRAY_EACH (stack, &site->stacks)
        ARRAY_EACH (rule, &budget->rules)
            if (rule_allows_stack(rule, result, site, stack)) {
                allowed += per_iteration ? stack->per_iteration : (double)stack->count;
                break;
            }
    return allowed;
}
