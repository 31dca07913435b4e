/*
 * A streaming JSON lexer for files that are gigabytes long and often not quite JSON. Memory follows
 * the longest token. It takes what PyTorch is known to write: raw control characters, bad escapes
 * and unescaped quotes in strings, bare NaN and inf, missing values, stray or missing commas.
 *
 * The end of the input and corruption are different tokens, and both repeat once reached.
 */
#ifndef GPUGAP_BASE_JSON_LEXER_H
#define GPUGAP_BASE_JSON_LEXER_H

#include "input.h"

enum { JSON_MAX_DEPTH = 256 };

enum json_token {
    JSON_END, /* inside a value, if `depth` is not 0: the file was cut off */
    JSON_ERROR,
    JSON_OBJECT,
    JSON_ARRAY,
    JSON_CLOSE,
    JSON_KEY,
    JSON_STRING,
    JSON_NUMBER,
    JSON_TRUE,
    JSON_FALSE,
    JSON_NULL,
};

struct json_lexer {
    /* The last key, string or number, unescaped and not NUL-terminated; valid until the next. */
    const char *text;
    size_t length;
    int depth;

    struct input *input;
    char *buffer, *at, *end; /* *end is a NUL, which stops every scanning loop */
    size_t capacity;
    int64_t consumed;
    bool drained, in_value;
    char closers[JSON_MAX_DEPTH];
    enum json_token held; /* JSON_END: none */
    struct text unescaped;
    struct error *error;
};

void json_lexer_init(struct json_lexer *lexer, struct input *input);
void json_lexer_deinit(struct json_lexer *lexer);

enum json_token json_next(struct json_lexer *lexer);

/* The value after a key; JSON_NULL where it is missing. */
enum json_token json_value(struct json_lexer *lexer);

/* Moves to the next key of the object being read. False at its end, or the input's. */
bool json_next_key(struct json_lexer *lexer);

/* Reads the first token of the array's next item. False at its end, or the input's. */
bool json_next_item(struct json_lexer *lexer, enum json_token *token);

/* Skips the rest of the value that began with `token`. */
void json_skip(struct json_lexer *lexer, enum json_token token);

/* Enters the value after a key if it is a JSON_OBJECT or JSON_ARRAY as wanted; else skips it. */
bool json_enter(struct json_lexer *lexer, enum json_token wanted);

/* Reads the value after a key, as json_scaled_integer does. Leaves `*value` if it is no number. */
bool json_read_integer(struct json_lexer *lexer, int decimals, int64_t *value);

static inline bool json_is(const struct json_lexer *lexer, const char *word)
{
    return lexer->length == strlen(word) && memcmp(lexer->text, word, lexer->length) == 0;
}

/* The last number or string times 10^decimals, exactly. False if it is no number, or too large. */
bool json_scaled_integer(const struct json_lexer *lexer, int decimals, int64_t *value);

/* The error behind JSON_ERROR, which the caller then owns; else NULL. */
MUST_CHECK struct error *json_take_error(struct json_lexer *lexer);

#endif
