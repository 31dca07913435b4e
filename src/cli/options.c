#include "options.h"

#include <stdio.h>
#include <strings.h>

#include "src/base/units.h"
#include "verb.h"

void words_deinit(struct words *words)
{
    array_deinit(&words->list);
}

struct error *usage_error(const struct command_line *line, const char *problem)
{
    return error_create("%s; see 'gpugap %s --help'", problem, line->verb->name);
}

static void print_options(const struct option *options)
{
    for (const struct option *option = options; option->type; option++) {
        if (option->type == OPTION_MORE) {
            print_options(option->value);
            continue;
        }
        OWNED char *form =
            format_string("%s--%s %s", strcmp(option->name, "output") == 0 ? "-o, " : "",
                          option->name, option->argument ? option->argument : "");
        if (strlen(form) > 24)
            printf("  %s\n%27s%s\n", form, "", option->help);
        else
            printf("  %-24s %s\n", form, option->help);
    }
}

static void print_lines(const char *lead, const char *lines)
{
    for (const char *at = lines; *at; at += strcspn(at, "\n"), at += *at == '\n')
        printf("  %s%.*s\n", lead, (int)strcspn(at, "\n"), at);
}

static void print_help(const struct verb *verb, const struct option *options)
{
    OWNED char *lead = format_string("gpugap %s ", verb->name);
    puts("Usage:");
    print_lines(lead, verb->usage);
    printf("\n%s\n\nOptions:\n", verb->about);
    print_options(options);
    puts("\nExamples:");
    print_lines("", verb->examples);
}

static const struct option *find_option(const struct option *options, struct nearest_word *name)
{
    for (const struct option *option = options; option->type; option++) {
        const struct option *found = option->type == OPTION_MORE ? find_option(option->value, name)
                                     : strcmp(option->name, name->word) == 0 ? option
                                                                             : NULL;
        if (found)
            return found;
        if (option->name)
            nearest_word_offer(name, option->name);
    }
    return NULL;
}

int choice_index(const char *choices, const char *word)
{
    OWNED char *all = copy_string(choices);
    char *rest = all;
    for (int index = 0; rest; index++)
        if (strcasecmp(strsep(&rest, "|"), word) == 0)
            return index;
    return -1;
}

static struct error *set_value(const struct option *option, const char *value)
{
    switch (option->type) {
    case OPTION_TEXT:
        *(const char **)option->value = value;
        return value[0] ? NULL : error_create("its value is empty");
    case OPTION_CHOICE:
        *(int *)option->value = choice_index(option->argument, value);
        return *(int *)option->value >= 0
                   ? NULL
                   : error_create("'%s' is not one of %s", value, option->argument);
    case OPTION_TIME:
        return parse_time(value, option->value);
    case OPTION_BYTES:
        return parse_bytes(value, option->value);
    case OPTION_COUNT:
        return parse_count(value, option->value);
    default:
        *ARRAY_PUSH(&((struct words *)option->value)->list) = value;
        return NULL;
    }
}

/* Moves `*at` to the last argument that the option takes. `*operands` is where operands now go. */
static struct error *parse_option(struct command_line *line, const struct option *options,
                                  char ***at, struct words **operands)
{
    const char *argument = **at, *value = NULL;
    bool is_long = argument[1] == '-',
         is_output = !is_long && argument[1] == 'o' && !starts_with(argument, "-output");
    const char *start = argument + 1 + is_long;
    OWNED char *name =
        is_output ? copy_string("output") : format_string("%.*s", (int)strcspn(start, "="), start);
    if (is_output ? argument[2] : start[strlen(name)])
        value = is_output ? argument + 2 : start + strlen(name) + 1;
    struct nearest_word nearest = {.word = name};
    const struct option *option = find_option(options, &nearest);
    if (!option && nearest.best && nearest.distance <= 3)
        return error_create("%s has no option %s; did you mean --%s?", line->verb->name, argument,
                            nearest.best);
    if (!option)
        return error_create("%s has no option %s; see 'gpugap %s --help'", line->verb->name,
                            argument, line->verb->name);
    *operands = option->type == OPTION_LIST ? option->value : &line->operands;
    if (option->type == OPTION_FLAG) {
        *(bool *)option->value = true;
        return value ? error_create("--%s takes no value", name) : NULL;
    }
    if (!value && (!(*at)[1] || strcmp((*at)[1], "--") == 0))
        return error_create("--%s needs a value: %s", name, option->argument);
    return error_prefix(set_value(option, value ? value : *++*at), "--%s", name);
}

struct error *options_parse(struct command_line *line, const struct option *options)
{
    struct words *operands = &line->operands;
    for (char **at = line->arguments; *at && !line->command; at++) {
        bool is_option = (*at)[0] == '-' && (*at)[1];
        if (strcmp(*at, "--help") == 0 || strcmp(*at, "-h") == 0) {
            print_help(line->verb, options);
            line->helped = true;
            return NULL;
        }
        if (strcmp(*at, "--") == 0 || (!is_option && line->takes_command))
            line->command = at + is_option;
        else if (is_option)
            TRY(parse_option(line, options, &at, &operands));
        else
            *ARRAY_PUSH(&operands->list) = *at;
    }
    return NULL;
}

void options_command_as_operands(struct command_line *line)
{
    for (char **at = line->command; at && *at; at++)
        *ARRAY_PUSH(&line->operands.list) = *at;
}
