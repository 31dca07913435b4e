/*
 * A file read as people save it: plain or gzipped, with or without a byte-order mark, in UTF-8 or
 * UTF-16. It is opened once and read forwards, so a pipe will do.
 */
#ifndef GPUGAP_BASE_INPUT_H
#define GPUGAP_BASE_INPUT_H

#include <zlib.h>

#include "text.h"

enum { INPUT_HEAD_SIZE = 512 };

struct input {
    gzFile file;
    struct text pending; /* decoded and not yet read; on opening, the file's first bytes */
    size_t pending_at;
    enum { INPUT_BYTES, INPUT_UTF16_LE, INPUT_UTF16_BE } encoding;
    uint32_t surrogate;
    int64_t size; /* on disk; 0 for a pipe */
    bool cut_off; /* the gzip stream ended early */
};

MUST_CHECK struct error *input_open(const char *path, struct input *input);
void input_open_memory(const void *data, size_t size, struct input *input);
void input_close(struct input *input);

bool input_is_gzipped(const struct input *input);

/* `*count` is 0 only at the end. */
MUST_CHECK struct error *input_read(struct input *input, char *buffer, size_t size, size_t *count);

#endif
