#include "place.h"

#include <inttypes.h>

const struct place nowhere = {"", 0, "", "", "", "", "", {"", 0, ""}};

/* From getNvtxStr in torch/csrc/profiler/util.cpp. A "seq" alone may be the user's own word. */
size_t range_name_length(const char *name)
{
    const char *id = strstr(name, ", op_id"), *sequence = id ? strstr(name, ", seq = ") : NULL;
    return id ? (size_t)((sequence && sequence < id ? sequence : id) - name) : strlen(name);
}

const char *range_name_keep(struct names *names, const char *name)
{
    size_t length = range_name_length(name);
    return name[length] ? names_get(names, names_intern(names, name, length)) : name;
}

struct place place_at(struct source_line line)
{
    return (struct place){line.file, line.line, line.function, "", "", "", "", line};
}

struct source_line place_line(const struct place *place)
{
    return place->own.file[0] ? place->own
                              : (struct source_line){place->file, place->line, place->function};
}

struct source_line place_own_line(const struct place *place)
{
    return place->package[0] ? place->own : place_line(place);
}

static void add_way_into_package(struct text *out, const struct place *place)
{
    const struct source_line *own = &place->own;
    if (own->file[0])
        text_format(out, "%s:%" PRId64 " > ", base_name(own->file), own->line);
    else if (own->function[0] && own->function[0] != '+')
        text_format(out, "%s > ", own->function);
    if (place->file[0])
        text_format(out, "%s ", place->package);
}

/* Some tools put all of a call's arguments into a range's name. */
static void add_range(struct text *out, const struct place *place, size_t start)
{
    enum { LONGEST = 70 };
    if (place->range[0] && strcmp(place->range, place->function) != 0)
        text_format(out, "%sin \"%.*s%s\"", out->length > start ? ", " : "",
                    (int)utf8_prefix(place->range, LONGEST), place->range,
                    strlen(place->range) > LONGEST ? "..." : "");
}

void place_describe(struct text *out, const struct place *place)
{
    size_t start = out->length;
    if (place->package[0])
        add_way_into_package(out, place);
    if (place->file[0]) {
        text_format(out, "%s:%" PRId64, base_name(place->file), place->line);
    } else if (place->function[0] == '+') {
        text_format(out, "%s%s", place->module, place->function);
    } else {
        text_add(out, place->function);
        if (place->module[0])
            text_format(out, " in %s", place->module);
    }
    /* A Python line that calls the user's own extension. */
    if (!place->package[0] && place->own.file[0] && strcmp(place->own.file, place->file) != 0)
        text_format(out, " > %s:%" PRId64, base_name(place->own.file), place->own.line);
    if (place->via[0])
        text_format(out, "%s%s", out->length > start ? " via " : "", place->via);
    add_range(out, place, start);
}

void place_append(struct text *out, const struct place *place)
{
    TEXT(words);
    place_describe(&words, place);
    if (words.length)
        text_format(out, "%s%s", starts_with(words.data, "in \"") ? " " : " at ", words.data);
}

void source_line_describe(struct text *out, struct source_line line)
{
    text_add(out, base_name(line.file));
    if (line.file[0] && line.line)
        text_format(out, ":%" PRId64, line.line);
    text_add(out, line.file[0] && line.function[0] ? " " : "");
    text_add(out, line.function);
}

void place_describe_code(struct text *out, const struct place *place)
{
    size_t start = out->length;
    if (place->package[0] && place->own.function[0] != '+') {
        source_line_describe(out, place->own);
        text_add(out, out->length > start ? " > " : "");
    }
    if (place->package[0] && (place->file[0] || !place->function[0]))
        text_format(out, "%s%s", place->package, place->file[0] ? " " : "");
    text_add(out, place->function[0] == '+' ? place->module : "");
    source_line_describe(out, (struct source_line){place->file, place->line, place->function});
    if (place->package[0] && !place->file[0] && place->function[0] && place->module[0] &&
        !starts_with(place->module, "libc."))
        text_format(out, " in %s", place->module);
    if (place->via[0])
        text_format(out, "%s%s", out->length > start ? " via " : "", place->via);
    if (!place_line(place).file[0])
        add_range(out, place, start);
}
