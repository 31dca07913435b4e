/* A source file's content, and the hash by which a report knows that it is still what ran. */
#ifndef GPUGAP_BASE_SOURCE_TEXT_H
#define GPUGAP_BASE_SOURCE_TEXT_H

#include "text.h"

/* False unless it is a regular file that can be read, and no larger than people write. */
bool source_text_read(const char *path, struct text *content);

/* Its length and its CRC-32. Traces keep this, so it must never change. */
int64_t source_text_hash(const struct text *content);

/* Adds the line with that number, counting from 1, with each run of blanks made one space. */
void source_text_line(struct text *out, const struct text *content, int64_t number);

#endif
