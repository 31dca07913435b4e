/* document_write_markdown: for a pull-request comment or a job summary. */
#include "document.h"
#include "escape.h"

static void add_table(struct text *out, const struct block *table)
{
    size_t columns = strlen(table->text);
    for (size_t i = 0; i < table->cells.count; i++) {
        text_add(out, "| ");
        escape_markdown(out, table->cells.items[i]);
        text_add(out, i % columns == columns - 1 ? " |\n" : " ");
        for (size_t column = 0; i == columns - 1 && column < columns; column++)
            text_format(out, "|%s%s", table->text[column] == 'r' ? "--:" : ":--",
                        column == columns - 1 ? "|\n" : "");
    }
}

void document_write_markdown(const struct document *document, FILE *out)
{
    static const char *const leads[] = {
        [BLOCK_TITLE] = "## ",  [BLOCK_HEADING] = "### ", [BLOCK_PARAGRAPH] = "",
        [BLOCK_ITEM] = "1. ",   [BLOCK_BULLET] = "- ",    [BLOCK_DETAIL] = "   - ",
        [BLOCK_QUOTE] = "   - "};
    TEXT(text);
    ARRAY_EACH (block, &document->blocks) {
        bool in_list = block->kind >= BLOCK_ITEM && block->kind <= BLOCK_QUOTE;
        bool first = block == document->blocks.items;
        if (!first && !(in_list && block[-1].kind >= BLOCK_ITEM && block[-1].kind <= BLOCK_QUOTE))
            text_add(&text, "\n");
        if (block->kind == BLOCK_TABLE) {
            add_table(&text, block);
            continue;
        }
        if (block->kind == BLOCK_COMMAND) {
            /* A command holds a kernel's or a file's name, so it is escaped too. */
            text_add(&text, "<code>");
            escape_markdown_code(&text, block->text);
            text_add(&text, "</code>\n");
            continue;
        }
        text_add(&text, leads[block->kind]);
        escape_markdown(&text, block->text);
        if (block->code) {
            text_add(&text, " <code>");
            escape_markdown_code(&text, block->code);
            text_add(&text, "</code>");
        }
        if (block->aside) {
            text_add(&text, block->code ? " " : ": ");
            escape_markdown(&text, block->aside);
        }
        text_add(&text, "\n");
    }
    fputs(text_string(&text), out);
}
