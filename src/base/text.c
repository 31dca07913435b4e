#include "text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

void text_deinit(struct text *text)
{
    release(text->data);
    *text = (struct text){0};
}

static char *reserve(struct text *text, size_t more)
{
    if (text->length + more >= text->capacity) {
        text->capacity = 2 * (text->length + more) + 32;
        text->data = reallocate(text->data, text->capacity, 1);
    }
    return text->data + text->length;
}

void text_append(struct text *text, const char *data, size_t length)
{
    memcpy(reserve(text, length), data, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void text_add(struct text *text, const char *string)
{
    text_append(text, string, strlen(string));
}

void text_vformat(struct text *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (length > 0) {
        vsnprintf(reserve(text, (size_t)length), (size_t)length + 1, format, arguments);
        text->length += (size_t)length;
    }
}

void text_format(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
}

void text_add_code_point(struct text *text, uint32_t point)
{
    if (point == 0 || point > 0x10ffff || (point >= 0xd800 && point < 0xe000))
        point = 0xfffd;
    int more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    char bytes[4] = {(char)((more ? 0xff80u >> more : 0) | point >> 6 * more)};
    for (int i = 1; i <= more; i++)
        bytes[i] = (char)(0x80 | (point >> 6 * (more - i) & 0x3f));
    text_append(text, bytes, (size_t)more + 1);
}

size_t utf8_decode(const char *data, size_t length, uint32_t *point)
{
    const unsigned char *bytes = (const unsigned char *)data;
    *point = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4 || size > length)
        return 0;
    *point &= 0x7fu >> size;
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *point = *point << 6 | (bytes[i] & 0x3f);
    }
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    bool valid =
        *point >= least[size] && *point <= 0x10ffff && (*point < 0xd800 || *point > 0xdfff);
    return valid ? size : 0;
}

bool is_invisible(uint32_t point)
{
    return point < ' ' || (point >= 0x7f && point < 0xa0) || (point >= 0x2028 && point <= 0x202e) ||
           (point >= 0x2066 && point <= 0x2069) || point == 0xfffe || point == 0xffff;
}

size_t utf8_prefix(const char *string, size_t most)
{
    size_t length = strnlen(string, most);
    while (length > 0 && (string[length] & 0xc0) == 0x80)
        length--;
    return length;
}

void text_append_valid(struct text *text, const char *data, size_t length)
{
    size_t copied = 0;
    for (size_t at = 0; at < length;) {
        uint32_t point;
        size_t size = utf8_decode(data + at, length - at, &point);
        if (size && point) {
            at += size;
            continue;
        }
        text_append(text, data + copied, at - copied);
        text_add_code_point(text, 0xfffd);
        copied = ++at;
    }
    text_append(text, data + copied, length - copied);
}

void text_add_separator(struct text *text, size_t index, size_t count)
{
    if (index > 0)
        text_add(text, index + 1 == count ? " and " : ", ");
}

void text_clear(struct text *text)
{
    text->length = 0;
    if (text->data)
        text->data[0] = '\0';
}

const char *text_string(const struct text *text)
{
    return text->data ? text->data : "";
}

char *text_take(struct text *text)
{
    char *string = text->data ? text->data : copy_string("");
    *text = (struct text){0};
    return string;
}

char *format_string(const char *format, ...)
{
    struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);
    return text_take(&text);
}

bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(string + length - suffix_length, suffix) == 0;
}

const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool starts_with_any(const char *string, const char *const *prefixes)
{
    while (*prefixes && !starts_with(string, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

bool is_among(const char *word, const char *names)
{
    for (const char *name = names; *name; name += *name == '|') {
        size_t length = strcspn(name, "|"), plain = strcspn(name, "|*?[");
        if (strncmp(word, name, plain) == 0) {
            OWNED char *glob = format_string("%.*s", (int)length, name);
            if (fnmatch(glob, word, 0) == 0)
                return true;
        }
        name += length;
    }
    return !names[0];
}

bool contains_any(const char *string, const char *const *parts)
{
    while (*parts && !strstr(string, *parts))
        parts++;
    return *parts != NULL;
}

void nearest_word_offer(struct nearest_word *nearest, const char *candidate)
{
    enum { LONGEST = 128 };
    const char *word = nearest->word;
    size_t length = strnlen(word, LONGEST), row[LONGEST + 1];
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (size_t j = 0; candidate[j] && j < LONGEST; j++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t change = diagonal + (tolower((unsigned char)word[i - 1]) !=
                                        tolower((unsigned char)candidate[j]));
            diagonal = row[i];
            size_t gap = 1 + (row[i] < row[i - 1] ? row[i] : row[i - 1]);
            row[i] = change < gap ? change : gap;
        }
    }
    if (!nearest->best || row[length] < nearest->distance) {
        nearest->best = candidate;
        nearest->distance = row[length];
    }
}
