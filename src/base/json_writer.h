/*
 * Writes JSON to a stream. Every function takes the member's key, or NULL inside an array. The
 * output is safe on a terminal.
 */
#ifndef GPUGAP_BASE_JSON_WRITER_H
#define GPUGAP_BASE_JSON_WRITER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct json_writer {
    FILE *out;
    int indented_levels; /* deeper values stay on their parent's line */
    bool in_html;        /* escapes what could end a script element */
    int depth;
    bool after_value;
};

void json_open_object(struct json_writer *writer, const char *key);
void json_close_object(struct json_writer *writer);
void json_open_array(struct json_writer *writer, const char *key);
void json_close_array(struct json_writer *writer);

/* NULL gives null. Bytes that are not UTF-8 become U+FFFD. */
void json_put_string(struct json_writer *writer, const char *key, const char *value);
void json_put_integer(struct json_writer *writer, const char *key, int64_t value);
void json_put_real(struct json_writer *writer, const char *key, double value);
void json_put_bool(struct json_writer *writer, const char *key, bool value);

/* `value` / 1000, exactly. */
void json_put_thousandths(struct json_writer *writer, const char *key, int64_t value);

#endif
