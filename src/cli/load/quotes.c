#include "quotes.h"

#include "src/base/source_text.h"

/* More than any report shows of a line. */
enum { LONGEST_QUOTE = 200 };

struct open_source {
    const char *file;
    struct text content;
};

static void add_quote(struct result *result, struct source_line line, const void *context)
{
    const struct open_source *source = context;
    if (strcmp(line.file, source->file) != 0 || result_quote(result, line))
        return;
    TEXT(raw);
    TEXT(text);
    source_text_line(&raw, &source->content, line.line);
    if (!raw.length)
        return;
    text_append_valid(&text, raw.data, raw.length);
    const char *kept =
        names_format(&result->names, "%.*s%s", (int)utf8_prefix(text.data, LONGEST_QUOTE),
                     text.data, text.length > LONGEST_QUOTE ? "..." : "");
    *ARRAY_PUSH(&result->quotes) = (struct source_quote){line, kept};
}

void quotes_load(struct result *result)
{
    ARRAY_EACH (noted, &result->sources) {
        struct open_source source = {noted->file};
        const char *path = noted->file;
        while (path && !(source_text_read(path, &source.content) &&
                         source_text_hash(&source.content) == noted->hash))
            path = (path = strchr(path, '/')) ? path + 1 : NULL;
        if (path)
            result_each_line(result, add_quote, &source);
        text_deinit(&source.content);
    }
}
