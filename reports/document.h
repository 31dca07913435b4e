/*
 * What is to be said to a reader, apart from how it looks. Each kind of result is put into words
 * once, as a document, which is then written as text or as Markdown. Its strings are raw: the
 * writers escape.
 */
#ifndef GPUGAP_REPORTS_DOCUMENT_H
#define GPUGAP_REPORTS_DOCUMENT_H

#include <stdio.h>

#include "src/base/names.h"

enum block_kind {
    BLOCK_TITLE,
    BLOCK_HEADING,
    BLOCK_PARAGRAPH,
    BLOCK_ITEM, /* of a numbered list, which a heading restarts */
    BLOCK_BULLET,
    BLOCK_DETAIL,  /* belongs to the item or bullet before it */
    BLOCK_QUOTE,   /* likewise: a place, and a line of its source. It is cut, and never wrapped */
    BLOCK_COMMAND, /* never wrapped */
    BLOCK_TABLE,
};

struct block {
    enum block_kind kind;
    const char *text;          /* a table's is its columns: 'l' or 'r' for each one's alignment */
    const char *aside;         /* or NULL: what an item saves, or what follows a quote */
    const char *code;          /* a quote's */
    int64_t finding;           /* that an item is, among its result's, + 1; or 0 */
    ARRAY(const char *) cells; /* by row, the header first */
};

/* All zeros is empty. */
struct document {
    struct names names;
    ARRAY(struct block) blocks;
};

void document_deinit(struct document *document);

/* The block lasts until the next is added. */
PRINTF(3)
struct block *document_add(struct document *document, enum block_kind kind, const char *format,
                           ...);

/*
 * `header` has a title for each column, parted by '|'. Put long names in the last column, which is
 * cut to fit; or, as 'w' after plain ASCII columns, wrapped.
 */
void document_table(struct document *document, const char *alignments, const char *header);

/* Adds a row to the last table: one string for each of its columns. */
void document_row(struct document *document, ...);

/* Leaves that many blocks. */
void document_cut(struct document *document, size_t count);

/* How many lines of text the blocks from `first` on make. */
size_t document_count_lines(const struct document *document, size_t first);

/* Within 100 columns. */
void document_write_text(const struct document *document, bool colour, FILE *out);
void document_write_markdown(const struct document *document, FILE *out);

#endif
