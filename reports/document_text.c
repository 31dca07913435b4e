/* document_write_text: for a terminal, a pipe or a CI log. */
#include <ctype.h>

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

/* Not between a figure and its unit, which has one or two letters. */
static bool may_break_at(const char *at)
{
    return *at == ' ' && !(isdigit((unsigned char)at[-1]) && strcspn(at + 1, " ,.;:)/") <= 2);
}

static void write_wrapped(const char *lead, const char *raw, const char *style, FILE *out)
{
    TEXT(visible);
    TEXT(line);
    escape_terminal(&visible, raw);
    size_t indent = strlen(lead), width;
    for (const char *at = visible.data; *at; at += strspn(at, " ")) {
        size_t length = fit(at, WIDTH - indent - starts_with(at, "::"), &width);
        size_t words = length;
        while (at[length] && words > 0 && !may_break_at(at + words))
            words--;
        length = words ? words : length;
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

static size_t width_of(const char *raw)
{
    TEXT(visible);
    size_t width;
    escape_terminal(&visible, raw);
    fit(text_string(&visible), SIZE_MAX, &width);
    return width;
}

static void write_item(const struct block *item, int number, const char *style, FILE *out)
{
    OWNED char *lead = format_string("%d. ", number);
    size_t width = strlen(lead) + width_of(item->text) + (item->aside ? width_of(item->aside) : 0);
    bool is_apart = width + 2 <= WIDTH;
    OWNED char *text = !item->aside
                           ? copy_string(item->text)
                           : format_string("%s%s%*s%s", item->text, is_apart ? "" : ":",
                                           is_apart ? (int)(WIDTH - width) : 1, "", item->aside);
    write_wrapped(lead, text, style, out);
}

static void write_quote(const struct block *quote, FILE *out)
{
    enum { LEAST_CODE = 40, SPACES = 5 };
    TEXT(line);
    TEXT(code);
    size_t width = SPACES + width_of(quote->text),
           after = quote->aside ? 2 + width_of(quote->aside) : 0;
    if (width + LEAST_CODE > WIDTH) {
        write_wrapped("   ", quote->text, "", out);
        width = SPACES;
    }
    text_add(&line, "   ");
    escape_terminal(&line, width > SPACES ? quote->text : "");
    escape_terminal(&code, quote->code);
    after = width + (size_t)min64(LEAST_CODE, (int64_t)width_of(quote->code)) + after > WIDTH
                ? 0
                : after;
    add_cell(&line, code.data,
             (size_t)min64((int64_t)(WIDTH - width - after), (int64_t)width_of(quote->code)),
             false);
    if (after) {
        text_add(&line, "  ");
        escape_terminal(&line, quote->aside);
    }
    write_line(&line, "", out);
}

static bool stands_apart(const struct block *block)
{
    bool follows_list = block[-1].kind >= BLOCK_ITEM;
    return block->kind <= BLOCK_HEADING || (block->kind == BLOCK_PARAGRAPH && follows_list) ||
           (block->kind == BLOCK_ITEM && block[-1].kind != BLOCK_HEADING);
}

size_t document_count_lines(const struct document *document, size_t first)
{
    struct document part = {
        .blocks.raw = {document->blocks.items + first, document->blocks.count - first}};
    OWNED char *text = NULL;
    size_t size = 0, lines = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return 0;
    document_write_text(&part, false, out);
    fclose(out);
    for (size_t i = 0; i < size; i++)
        lines += text[i] == '\n';
    return lines;
}

void document_write_text(const struct document *document, bool colour, FILE *out)
{
    const char *bold = colour ? "\033[1m" : "";
    int number = 0;
    TEXT(line);
    ARRAY_EACH (block, &document->blocks) {
        if (block != document->blocks.items && stands_apart(block))
            putc('\n', out);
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
            write_item(block, ++number, bold, out);
            break;
        case BLOCK_QUOTE:
            write_quote(block, out);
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
