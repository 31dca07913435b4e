/*
 * A verb's command line. Each verb lists its options, bound to its own variables; so does its help.
 */
#ifndef GPUGAP_CLI_OPTIONS_H
#define GPUGAP_CLI_OPTIONS_H

#include "src/base/text.h"

struct words {
    ARRAY(const char *) list;
};

void words_deinit(struct words *words);

enum option_type {
    OPTION_END,
    OPTION_FLAG,   /* bool */
    OPTION_TEXT,   /* const char * */
    OPTION_CHOICE, /* int: the index among the choices in `argument`, parted by '|' */
    OPTION_TIME,   /* int64_t, as are the next two */
    OPTION_BYTES,
    OPTION_COUNT,
    OPTION_EACH, /* struct words: one value each time it is given */
    OPTION_LIST, /* struct words: all the operands that follow it */
    OPTION_MORE, /* `value` points to further options */
};

struct option {
    enum option_type type;
    const char *name; /* "output" also answers to -o */
    void *value;
    const char *argument, *help;
};

struct command_line {
    const struct verb *verb;
    char **arguments;   /* after the verb; ends in NULL */
    bool takes_command; /* the first operand starts a command, even without "--" */
    struct words operands;
    char **command; /* what follows "--", or NULL */
    bool helped;    /* --help was given and answered; the verb is to return */
};

MUST_CHECK struct error *options_parse(struct command_line *line, const struct option *options);

/* Parses, and returns from the verb on an error or after --help. */
#define PARSE_OPTIONS(line, options)                               \
    do {                                                           \
        struct error *parse_error_ = options_parse(line, options); \
        if (parse_error_ || (line)->helped)                        \
            return parse_error_;                                   \
    } while (0)

/* For verbs that take files and no command: "--" only ends their options. */
void options_command_as_operands(struct command_line *line);

/* The place of `word` among choices parted by '|', in any letter case; -1 if it is none of them. */
int choice_index(const char *choices, const char *word);

MUST_CHECK struct error *usage_error(const struct command_line *line, const char *problem);

#endif
