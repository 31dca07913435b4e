/* The formats are in CPython's Objects/lnotab_notes.txt (3.10) and InternalDocs/code_objects.md. */
#include "python_lines.h"

/* Pairs of a length in bytes and a change of line. */
static int64_t line_in_pairs(const unsigned char *table, size_t size, int64_t line, int32_t offset)
{
    enum { NO_LINE = -128 };
    int64_t end = 0;
    for (size_t at = 0; at + 1 < size && end <= offset; at += 2) {
        int change = table[at + 1] < 128 ? table[at + 1] : table[at + 1] - 256;
        line += change == NO_LINE ? 0 : change;
        end += table[at];
    }
    return line;
}

/* Six bits a byte, the lowest first, with the sign in the lowest of all. */
static int64_t signed_number(const unsigned char *at, const unsigned char *end)
{
    int64_t number = 0;
    for (int shift = 0; at < end && shift < 36; shift += 6) {
        number |= (int64_t)(*at & 63) << shift;
        if (!(*at++ & 64))
            break;
    }
    return number & 1 ? -(number >> 1) : number >> 1;
}

/* Only an entry's first byte has the top bit. It holds a form, and a count of instructions. */
static int64_t line_in_entries(const unsigned char *table, size_t size, int64_t line,
                               int32_t offset)
{
    enum { ONE_LINE = 10, NO_COLUMNS = 13, LONG_FORM = 14 };
    int64_t end = 0;
    for (size_t at = 0; at < size && end <= offset; at++) {
        if (!(table[at] & 128))
            continue;
        int form = table[at] >> 3 & 15;
        if (form == NO_COLUMNS || form == LONG_FORM)
            line += signed_number(table + at + 1, table + size);
        else if (form >= ONE_LINE && form < NO_COLUMNS)
            line += form - ONE_LINE;
        end += INT64_C(2) * ((table[at] & 7) + 1);
    }
    return line;
}

uint32_t python_line_at(int minor, const unsigned char *table, size_t size, int32_t first_line,
                        int32_t offset)
{
    int64_t line = (minor == 10 ? line_in_pairs : line_in_entries)(table, size, first_line, offset);
    return line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}
