/* A growing string, and small helpers for C strings. */
#ifndef GPUGAP_BASE_TEXT_H
#define GPUGAP_BASE_TEXT_H

#include <stdarg.h>

#include "memory.h"

/* All zeros is an empty text. */
struct text {
    char *data;
    size_t length, capacity;
};

void text_deinit(struct text *text);
#define TEXT(name) CLEANUP(text_deinit) struct text name = {0}

void text_append(struct text *text, const char *data, size_t length);
void text_add(struct text *text, const char *string);
PRINTF(2) void text_format(struct text *text, const char *format, ...);
__attribute__((format(printf, 2, 0))) void text_vformat(struct text *text, const char *format,
                                                        va_list arguments);
void text_add_code_point(struct text *text, uint32_t point);

/* Adds `data` as valid UTF-8: each bad byte, and each NUL, becomes U+FFFD. */
void text_append_valid(struct text *text, const char *data, size_t length);

/* Adds what goes before item `index` of `count` in "a, b and c". */
void text_add_separator(struct text *text, size_t index, size_t count);

void text_clear(struct text *text);
const char *text_string(const struct text *text);

/* The caller owns the string; the text is left empty. */
char *text_take(struct text *text);

/* The caller owns the string. */
PRINTF(1) char *format_string(const char *format, ...);

bool starts_with(const char *string, const char *prefix);
bool ends_with(const char *string, const char *suffix);
const char *base_name(const char *path);

/* Whether the whole word is one of the names or globs, which '|' parts. "" stands for any word. */
bool is_among(const char *word, const char *names);

/* These take a list that ends in NULL. */
bool starts_with_any(const char *string, const char *const *prefixes);
bool contains_any(const char *string, const char *const *parts);

/* The length of the valid UTF-8 character at `data`, or 0. */
size_t utf8_decode(const char *data, size_t length, uint32_t *point);

/* Control and direction characters, which can make a terminal show something else. */
bool is_invisible(uint32_t point);

/* The length of the longest start of a valid string that has at most `most` bytes. */
size_t utf8_prefix(const char *string, size_t most);

/* Keeps the candidate that is the fewest edits from a mistyped word, ignoring case. */
struct nearest_word {
    const char *word, *best;
    size_t distance;
};

void nearest_word_offer(struct nearest_word *nearest, const char *candidate);

static inline const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
