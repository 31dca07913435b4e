#include "document.h"

#include "src/base/text.h"

void document_cut(struct document *document, size_t count)
{
    while (document->blocks.count > count)
        array_deinit(&document->blocks.items[--document->blocks.count].cells);
}

void document_deinit(struct document *document)
{
    document_cut(document, 0);
    array_deinit(&document->blocks);
    names_deinit(&document->names);
}

struct block *document_add(struct document *document, enum block_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = names_vformat(&document->names, format, arguments);
    va_end(arguments);
    *ARRAY_PUSH(&document->blocks) = (struct block){.kind = kind, .text = text};
    return ARRAY_LAST(&document->blocks);
}

void document_table(struct document *document, const char *alignments, const char *header)
{
    document_add(document, BLOCK_TABLE, "%s", alignments);
    OWNED char *titles = copy_string(header);
    for (char *rest = titles, *title; (title = strsep(&rest, "|"));)
        *ARRAY_PUSH(&ARRAY_LAST(&document->blocks)->cells) = names_keep(&document->names, title);
}

void document_row(struct document *document, ...)
{
    struct block *table = ARRAY_LAST(&document->blocks);
    va_list cells;
    va_start(cells, document);
    for (const char *column = table->text; *column; column++)
        *ARRAY_PUSH(&table->cells) = names_keep(&document->names, va_arg(cells, const char *));
    va_end(cells);
}
