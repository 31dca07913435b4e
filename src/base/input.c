#include "input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "progress.h"

static struct error *read_bytes(struct input *input, void *buffer, size_t size, size_t *count)
{
    int got = input->file ? gzread(input->file, buffer, (unsigned)size) : 0, code = Z_OK;
    *count = got > 0 ? (size_t)got : 0;
    if (input->file) {
        gzerror(input->file, &code);
        progress_update(gzoffset(input->file), input->size);
    }
    input->cut_off |= code == Z_BUF_ERROR;
    if (code == Z_ERRNO)
        return error_create("cannot read it: %s", strerror(errno));
    if (code != Z_OK && code != Z_BUF_ERROR)
        return error_create("its gzip data is corrupt; copy the file again");
    return NULL;
}

static void decode_utf16(struct input *input, const unsigned char *bytes, size_t count)
{
    size_t high = input->encoding == INPUT_UTF16_LE;
    for (size_t i = 0; i + 1 < count; i += 2) {
        uint32_t unit = (uint32_t)bytes[i + high] << 8 | bytes[i + !high];
        if (unit >> 10 == 0xd800 >> 10) {
            input->surrogate = unit;
            continue;
        }
        if (unit >> 10 == 0xdc00 >> 10 && input->surrogate)
            unit = 0x10000 + ((input->surrogate & 0x3ff) << 10 | (unit & 0x3ff));
        input->surrogate = 0;
        text_add_code_point(&input->pending, unit);
    }
}

static void begin(struct input *input, const unsigned char *head, size_t count)
{
    if (count >= 2 && (memcmp(head, "\xff\xfe", 2) == 0 || memcmp(head, "\xfe\xff", 2) == 0)) {
        input->encoding = head[0] == 0xff ? INPUT_UTF16_LE : INPUT_UTF16_BE;
        decode_utf16(input, head + 2, count - 2);
        return;
    }
    size_t mark = 0;
    while (count >= mark + 3 && memcmp(head + mark, "\xef\xbb\xbf", 3) == 0)
        mark += 3;
    text_append(&input->pending, (const char *)head + mark, count - mark);
}

struct error *input_open(const char *path, struct input *input)
{
    *input = (struct input){0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return error_create("cannot open it: %s; check the path", strerror(errno));
    input->size = S_ISREG(status.st_mode) ? status.st_size : 0;
    input->file = gzdopen(descriptor, "rb");
    if (!input->file) {
        close(descriptor);
        return error_create("cannot open it: out of memory");
    }
    gzbuffer(input->file, 64 << 10);
    unsigned char head[INPUT_HEAD_SIZE];
    size_t count;
    TRY(read_bytes(input, head, sizeof head, &count));
    begin(input, head, count);
    return NULL;
}

void input_open_memory(const void *data, size_t size, struct input *input)
{
    *input = (struct input){0};
    begin(input, data, size);
}

void input_close(struct input *input)
{
    if (input->file)
        gzclose(input->file);
    text_deinit(&input->pending);
    *input = (struct input){0};
}

bool input_is_gzipped(const struct input *input)
{
    return input->file && !gzdirect(input->file);
}

struct error *input_read(struct input *input, char *buffer, size_t size, size_t *count)
{
    if (input->pending_at == input->pending.length) {
        if (input->encoding == INPUT_BYTES)
            return read_bytes(input, buffer, size, count);
        unsigned char wide[16 << 10];
        TRY(read_bytes(input, wide, sizeof wide, count));
        text_clear(&input->pending);
        input->pending_at = 0;
        decode_utf16(input, wide, *count);
    }
    size_t left = input->pending.length - input->pending_at;
    *count = left < size ? left : size;
    memcpy(buffer, text_string(&input->pending) + input->pending_at, *count);
    input->pending_at += *count;
    return NULL;
}
