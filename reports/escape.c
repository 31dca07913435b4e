#include "escape.h"

#include <ctype.h>

void escape_terminal(struct text *out, const char *string)
{
    size_t length = strlen(string);
    text_add(out, "");
    for (size_t at = 0; at < length;) {
        uint32_t point;
        size_t size = utf8_decode(string + at, length - at, &point);
        if (!size)
            text_add_code_point(out, 0xfffd);
        else if (point == '\n' || point == '\t' || point == '\r')
            text_add(out, point == '\n' ? "\\n" : point == '\t' ? "\\t" : "\\r");
        else if (is_invisible(point))
            text_format(out, point < 0x100 ? "\\x%02x" : "\\u%04x", point);
        else if (point == '[' && at >= 2 && starts_with(string + at - 2, "##"))
            text_add(out, "\\["); /* CI runners obey "##[" anywhere in a line */
        else
            text_append(out, string + at, size);
        at += size ? size : 1;
    }
}

/* Adds the terminal's form, with each of `specials` replaced by the string at its place. */
static void replace(struct text *out, const char *string, const char *specials,
                    const char *const *replacements)
{
    TEXT(visible);
    escape_terminal(&visible, string);
    text_add(out, "");
    for (const char *at = visible.data; *at; at++) {
        const char *special = strchr(specials, *at);
        if (special)
            text_add(out, replacements[special - specials]);
        else
            text_append(out, at, 1);
    }
}

void escape_markdown(struct text *out, const char *string)
{
    /* A zero-width space after "@" keeps a name from notifying someone. */
    static const char *const replacements[] = {"&lt;", "&gt;", "&amp;", "\\\\",    "\\`",
                                               "\\*",  "\\_",  "\\[",   "\\]",     "\\|",
                                               "\\~",  "\\#",  "\\$",   "@&#8203;"};
    if (string[strspn(string, " ")] == ':')
        text_add(out, "&#8203;");
    replace(out, string, "<>&\\`*_[]|~#$@", replacements);
}

void escape_xml(struct text *out, const char *string)
{
    replace(out, string, "<>&\"'",
            (const char *const[]){"&lt;", "&gt;", "&amp;", "&quot;", "&#39;"});
}

void escape_csv(struct text *out, const char *string)
{
    char first = string[strspn(string, " ")];
    text_add(out, first && strchr("=+-@", first) ? "\"'" : "\"");
    replace(out, string, "\"", (const char *const[]){"\"\""});
    text_add(out, "\"");
}

void escape_github(struct text *out, const char *string, bool property)
{
    replace(out, string, property ? "%:," : "%", (const char *const[]){"%25", "%3A", "%2C"});
}

void escape_shell(struct text *out, const char *string)
{
    bool plain = string[0] != '\0';
    for (const char *at = string; *at; at++)
        plain = plain && (isalnum((unsigned char)*at) || strchr("_-+./:=,@%", *at));
    text_add(out, plain ? "" : "'");
    for (const char *at = string; *at; at++)
        if (*at == '\'')
            text_add(out, "'\\''");
        else
            text_append(out, at, 1);
    text_add(out, plain ? "" : "'");
}
