/* document_write_text: for a terminal, a pipe or a CI log. */
#include "document.h"
#include "escape.h"

enum { WIDTH = 100, MAX_COLUMNS = 12, NARROWEST_CUT = 12 };

/* East Asian scripts and emoji take two columns. */
static size_t width_of_point(uint32_t point)
{
    return (point >= 0x1100 && point < 0x1160) || (point >= 0x2e80 && point < 0xd800) ||
                   (point >= 0xf900 && point < 0xff61) || point >= 0x1f300
               ? 2
               : 1;
}

/* The bytes of a valid string that fit in `room` columns; `*width` is how many they take. */
static size_t fit(const char *string, size_t room, size_t *width)
{
    size_t at = 0;
    *width = 0;
    for (uint32_t point; string[at]; *width += width_of_point(point)) {
        size_t size = utf8_decode(string + at, 4, &point);
        if (*width + width_of_point(point) > room)
            break;
        at += size;
    }
    return at;
}

/* GitHub obeys a line that starts with "::", even after spaces. */
static void write_line(struct text *line, const char *style, FILE *out)
{
    while (line->length && line->data[line->length - 1] == ' ')
        line->data[--line->length] = '\0';
    const char *text = text_string(line);
    int indent = (int)strspn(text, " ");
    fprintf(out, "%s%.*s%s%s%s\n", style, indent, text,
            starts_with(text + indent, "::") ? "\\" : "", text + indent, style[0] ? "\033[0m" : "");
    text_clear(line);
}

static void write_wrapped(const char *lead, const char *raw, const char *style, FILE *out)
{
    TEXT(visible);
    TEXT(line);
    escape_terminal(&visible, raw);
    size_t indent = strlen(lead), width;
    for (const char *at = visible.data; *at; at += strspn(at, " ")) {
        size_t length = fit(at, WIDTH - indent - starts_with(at, "::"), &width);
        const char *space = at[length] && at[length] != ' ' ? memrchr(at, ' ', length) : NULL;
        if (space && space > at)
            length = (size_t)(space - at);
        text_format(&line, "%*s%.*s", (int)indent, at == visible.data ? lead : "", (int)length, at);
        write_line(&line, style, out);
        at += length;
    }
}

static void add_cell(struct text *line, const char *cell, size_t room, bool right)
{
    size_t width, length = fit(cell, room, &width);
    bool cut = cell[length] != '\0';
    if (cut)
        length = fit(cell, room - 3, &width);
    int padding = (int)(room - width - (cut ? 3 : 0));
    text_format(line, "  %*s%.*s%s%*s", right ? padding : 0, "", (int)length, cell,
                cut ? "..." : "", right ? 0 : padding, "");
}

static void write_table(const struct block *table, bool colour, FILE *out)
{
    size_t columns = strlen(table->text), widths[MAX_COLUMNS] = {0}, total = 2 * columns;
    TEXT(cell);
    for (size_t i = 0; i < table->cells.count; i++) {
        size_t width;
        text_clear(&cell);
        escape_terminal(&cell, table->cells.items[i]);
        fit(cell.data, WIDTH, &width);
        if (width > widths[i % columns] && table->text[i % columns] != 'w') {
            total += width - widths[i % columns];
            widths[i % columns] = width;
        }
    }
    for (; total >= WIDTH; total--) {
        size_t widest = 0;
        for (size_t i = 0; i < columns; i++)
            widest = widths[i] > widths[widest] ? i : widest;
        widths[widest] -= widths[widest] > NARROWEST_CUT;
    }
    TEXT(line);
    for (size_t i = 0; i < table->cells.count; i++) {
        text_clear(&cell);
        escape_terminal(&cell, table->cells.items[i]);
        if (table->text[i % columns] == 'w') {
            text_add(&line, "  ");
            write_wrapped(line.data, table->cells.items[i], colour && i < columns ? "\033[2m" : "",
                          out);
            text_clear(&line);
            continue;
        }
        add_cell(&line, cell.data, widths[i % columns], table->text[i % columns] == 'r');
        if (i % columns == columns - 1)
            write_line(&line, colour && i < columns ? "\033[2m" : "", out);
    }
}

void document_write_text(const struct document *document, bool colour, FILE *out)
{
    const char *bold = colour ? "\033[1m" : "";
    int number = 0;
    TEXT(line);
    ARRAY_EACH (block, &document->blocks) {
        bool first = block == document->blocks.items;
        bool follows_list = !first && block[-1].kind >= BLOCK_ITEM;
        if (!first &&
            (block->kind <= BLOCK_HEADING || (block->kind == BLOCK_PARAGRAPH && follows_list)))
            putc('\n', out);
        char lead[16];
        switch (block->kind) {
        case BLOCK_TITLE:
        case BLOCK_HEADING:
            number = 0;
            write_wrapped("", block->text, bold, out);
            break;
        case BLOCK_PARAGRAPH:
            write_wrapped("", block->text, "", out);
            break;
        case BLOCK_ITEM:
            snprintf(lead, sizeof lead, "%d. ", ++number);
            write_wrapped(lead, block->text, bold, out);
            break;
        case BLOCK_BULLET:
        case BLOCK_DETAIL:
            write_wrapped(block->kind == BLOCK_BULLET ? " - " : "   ", block->text, "", out);
            break;
        case BLOCK_COMMAND:
            text_add(&line, "  ");
            escape_terminal(&line, block->text);
            write_line(&line, "", out);
            break;
        case BLOCK_TABLE:
            write_table(block, colour, out);
            break;
        }
    }
}
