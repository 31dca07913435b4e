#include "source_blocks.h"

#include <ctype.h>
#include <strings.h>
#include <sys/stat.h>

#include "src/base/sort.h"
#include "src/base/source_text.h"
#include "src/base/units.h"

enum { TAB_WIDTH = 8 };

struct open_block {
    struct code_block block;
    size_t indent;
    uint32_t head;           /* the line that opens it */
    bool has_brace, is_flat; /* the second: its body is not indented, so only a brace ends it */
};

struct scanner {
    struct trace *trace;
    const struct frame *frames; /* this file's, by line */
    size_t frame_count;
    ARRAY(struct open_block) open;
    uint32_t line;
    const char *closer; /* what ends the long string or comment that it is in, or NULL */
};

/* `words` are parted by spaces. Fortran's may be in capitals. */
static bool begins_with_word(const char *text, const char *words)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    for (const char *word = words; *word; word += strspn(word, " ")) {
        size_t own = strcspn(word, " ");
        if (own == length && strncasecmp(word, text, length) == 0)
            return true;
        word += own;
    }
    return false;
}

static void add_block(struct scanner *scanner, struct code_block block)
{
    size_t next = 0;
    SKIP_WHILE(next, scanner->frame_count, scanner->frames[at].line < block.first_line);
    block.file = scanner->frames->file;
    if (next < scanner->frame_count && scanner->frames[next].line <= block.last_line)
        TABLE_INTERN(&scanner->trace->code_blocks, &block);
}

/* Those that a line of `code` ends, or with NULL all. */
static void close_blocks(struct scanner *scanner, const char *code, size_t indent,
                         uint32_t last_line)
{
    while (scanner->open.count && ARRAY_LAST(&scanner->open)->indent >= indent) {
        struct open_block *open = ARRAY_LAST(&scanner->open);
        bool is_level = code && open->indent == indent;
        open->is_flat |= is_level && open->has_brace && open->head == last_line;
        if (is_level && open->is_flat && *code != '}')
            return;
        scanner->open.count--;
        open->block.last_line = last_line;
        add_block(scanner, open->block);
        if (is_level && open->is_flat)
            return;
    }
}

/* "for step in range(steps_per_epoch)" does not. */
static bool counts_epochs(const char *head)
{
    const char *epoch = strcasestr(head, "epoch");
    OWNED char *before = format_string("%.*s", epoch ? (int)(epoch - head) : 0, head);
    return epoch && !is_among(before, "*[Ss]tep*|*[Bb]atch*|*[Ii]ter*");
}

/* A loop's first line is passed each time. An "if"'s is too, unless its body stands beside it. */
static void open_block(struct scanner *scanner, const char *code, size_t indent)
{
    uint32_t line = scanner->line;
    bool after_brace = *code == '}';
    code += strspn(code, "} \t");
    code += begins_with_word(code, "async") ? strlen("async ") * (code[5] == ' ') : 0;
    struct code_block block = {.first_line = line};
    if (begins_with_word(code, "for while do loop") && !after_brace) {
        block.kind = counts_epochs(code) ? CODE_EPOCH_LOOP : CODE_LOOP;
    } else if (begins_with_word(code, "if elif else except catch")) {
        block = (struct code_block){.kind = CODE_BRANCH, .first_line = line + !strchr(code, ';')};
    } else if (starts_with(code, "class ")) {
        code += strlen("class ");
        block.kind = CODE_CLASS;
        block.name = names_intern(&scanner->trace->names, code, strcspn(code, " (:[{"));
    } else {
        /* A comprehension. */
        if (strstr(code, " for ") && strstr(code, " in "))
            add_block(scanner, (struct code_block){0, CODE_LOOP, line, line});
        return;
    }
    const char *brace = strrchr(code, '{');
    *ARRAY_PUSH(&scanner->open) =
        (struct open_block){block, indent, line, brace && !brace[1 + strspn(brace + 1, " \t")]};
}

/* Blanks a string that ends on its line, and returns what follows. A lone quote is no string. */
static char *blank_string(char *start)
{
    char *end = start + 1;
    while (*end && *end != *start)
        end += *end == '\\' && end[1] ? 2 : 1;
    if (!*end)
        return start + 1;
    memset(start + 1, ' ', (size_t)(end - start - 1));
    return end + 1;
}

/* Ends the line where a comment or a long string begins, and notes if that goes on past it. */
static void cut_prose(struct scanner *scanner, char *line)
{
    static const char *const marks[][2] = {{"\"\"\"", "\"\"\""}, {"'''", "'''"}, {"/* ", "*/"},
                                           {"/**", "*/"},        {"// ", ""},    {"# ", ""}};
    char *first = NULL;
    for (char *at = line; *at;) {
        if (scanner->closer) {
            first = first ? first : at;
            char *end = strstr(at, scanner->closer);
            if (!end)
                break;
            at = end + strlen(scanner->closer);
            scanner->closer = NULL;
            continue;
        }
        size_t mark = 0;
        while (mark < COUNT_OF(marks) && !starts_with(at, marks[mark][0]))
            mark++;
        if (mark == COUNT_OF(marks)) {
            at = *at == '"' || *at == '\'' ? blank_string(at) : at + 1;
            continue;
        }
        first = first ? first : at;
        if (!marks[mark][1][0])
            break;
        scanner->closer = marks[mark][1];
        at += strlen(marks[mark][0]) - (*at == '/');
    }
    if (first)
        *first = '\0';
}

static void scan_file(struct scanner *scanner, char *content)
{
    uint32_t last_code = 0;
    for (char *line; (line = strsep(&content, "\n"));) {
        scanner->line++;
        line[strcspn(line, "\r\n")] = '\0';
        cut_prose(scanner, line);
        const char *code = line + (starts_with(line, "\ufeff") ? strlen("\ufeff") : 0);
        size_t indent = 0;
        for (; *code == ' ' || *code == '\t'; code++)
            indent += *code == ' ' ? 1 : TAB_WIDTH - indent % TAB_WIDTH;
        /* These may stand left of the block that they belong to. */
        if (!*code || strchr("#{)]/!", *code))
            continue;
        /* The brace that closes a block is where its objects are destroyed. */
        close_blocks(scanner, code, indent,
                     strcmp(code, "}") == 0 || starts_with(code, "} while") ? scanner->line
                                                                            : last_code);
        open_block(scanner, code, indent);
        last_code = scanner->line;
    }
    close_blocks(scanner, NULL, 0, last_code);
}

static bool is_as_it_ran(const struct symbolizer *symbolizer, const struct trace *trace,
                         const struct frame *frame)
{
    const char *path = trace_name(trace, frame->file);
    int64_t limit = frame->module ? symbolizer_built(symbolizer, trace_name(trace, frame->module))
                                  : symbolizer->earliest / SECOND;
    struct stat status;
    return path[0] == '/' && stat(path, &status) == 0 && status.st_mtime <= limit;
}

COMPARE(by_file_and_line, struct frame)
{
    ORDER_BY(a->file, b->file);
    ORDER_BY(a->line, b->line);
    return 0;
}

void source_blocks_add(const struct symbolizer *symbolizer, struct trace *trace)
{
    CLEANUP(array_deinit) ARRAY(struct frame) frames = {0};
    ARRAY_EACH (frame, &trace->frames)
        if (frame->file && frame->line)
            *ARRAY_PUSH(&frames) = *frame;
    ARRAY_SORT(&frames, by_file_and_line, NULL);
    for (size_t first = 0, end = 0; first < frames.count; first = end) {
        const struct frame *frame = &frames.items[first];
        while (end < frames.count && frames.items[end].file == frame->file)
            end++;
        TEXT(content);
        if (!is_as_it_ran(symbolizer, trace, frame) ||
            !source_text_read(trace_name(trace, frame->file), &content))
            continue;
        struct source_file file = {source_text_hash(&content), frame->file};
        TABLE_INTERN(&trace->source_files, &file);
        struct scanner scanner = {trace, frame, end - first};
        scan_file(&scanner, content.data);
        array_deinit(&scanner.open);
    }
}
