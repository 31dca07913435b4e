#include "json_writer.h"

#include <inttypes.h>
#include <math.h>

#include "text.h"

static bool is_always_plain(char byte)
{
    return byte > '#' && byte <= '~' && byte != '<' && byte != '\\';
}

/* CI runners obey "##[" anywhere in a line of their log. */
static void write_string(const struct json_writer *writer, const char *string)
{
    FILE *out = writer->out;
    size_t length = strlen(string), plain = 0;
    putc('"', out);
    for (size_t at = 0; at < length;) {
        if (is_always_plain(string[at])) {
            at++;
            continue;
        }
        uint32_t point;
        size_t size = utf8_decode(string + at, length - at, &point);
        bool control = is_invisible(point);
        bool markup =
            (point == '<' && writer->in_html) || (point == '#' && starts_with(string + at, "#["));
        if (size && !control && !markup && point != '"' && point != '\\') {
            at += size;
            continue;
        }
        fwrite(string + plain, 1, at - plain, out);
        if (point == '"' || point == '\\')
            fprintf(out, "\\%c", (char)point);
        else
            fprintf(out, "\\u%04x", size ? point : 0xfffd);
        plain = at += size ? size : 1;
    }
    fwrite(string + plain, 1, length - plain, out);
    putc('"', out);
}

static void begin_value(struct json_writer *writer, const char *key)
{
    if (writer->after_value)
        putc(',', writer->out);
    bool own_line = writer->depth > 0 && writer->depth <= writer->indented_levels;
    if (own_line)
        fprintf(writer->out, "\n%*s", writer->depth, "");
    if (key) {
        write_string(writer, key);
        fputs(own_line ? ": " : ":", writer->out);
    }
    writer->after_value = true;
}

static void open_value(struct json_writer *writer, const char *key, char bracket)
{
    begin_value(writer, key);
    putc(bracket, writer->out);
    writer->depth++;
    writer->after_value = false;
}

static void close_value(struct json_writer *writer, char bracket)
{
    if (writer->after_value && writer->depth <= writer->indented_levels)
        fprintf(writer->out, "\n%*s", writer->depth - 1, "");
    putc(bracket, writer->out);
    writer->after_value = true;
    if (--writer->depth == 0)
        putc('\n', writer->out);
}

void json_open_object(struct json_writer *writer, const char *key)
{
    open_value(writer, key, '{');
}

void json_close_object(struct json_writer *writer)
{
    close_value(writer, '}');
}

void json_open_array(struct json_writer *writer, const char *key)
{
    open_value(writer, key, '[');
}

void json_close_array(struct json_writer *writer)
{
    close_value(writer, ']');
}

void json_put_string(struct json_writer *writer, const char *key, const char *value)
{
    begin_value(writer, key);
    if (value)
        write_string(writer, value);
    else
        fputs("null", writer->out);
}

void json_put_integer(struct json_writer *writer, const char *key, int64_t value)
{
    begin_value(writer, key);
    fprintf(writer->out, "%" PRId64, value);
}

void json_put_real(struct json_writer *writer, const char *key, double value)
{
    begin_value(writer, key);
    fprintf(writer->out, "%.15g", isfinite(value) ? value : 0);
}

void json_put_bool(struct json_writer *writer, const char *key, bool value)
{
    begin_value(writer, key);
    fputs(value ? "true" : "false", writer->out);
}

void json_put_thousandths(struct json_writer *writer, const char *key, int64_t value)
{
    begin_value(writer, key);
    uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    fprintf(writer->out, "%s%" PRIu64 ".%03u", value < 0 ? "-" : "", size / 1000,
            (unsigned)(size % 1000));
}
