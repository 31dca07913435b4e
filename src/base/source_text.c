#include "source_text.h"

#include <stdio.h>
#include <sys/stat.h>
#include <zlib.h>

/* A larger file is generated. The hash of this length still fits a double, as JSON's readers need.
 */
enum { LARGEST_SOURCE = (2 << 20) - 1 };

bool source_text_read(const char *path, struct text *content)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size <= 0 ||
        status.st_size > LARGEST_SOURCE)
        return false;
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    OWNED char *bytes = allocate((size_t)status.st_size, 1);
    size_t size = fread(bytes, 1, (size_t)status.st_size, file);
    fclose(file);
    text_clear(content);
    text_append(content, bytes, size);
    return size > 0;
}

int64_t source_text_hash(const struct text *content)
{
    return (int64_t)(content->length << 32 |
                     crc32(0, (const Bytef *)content->data, (uInt)content->length));
}

void source_text_line(struct text *out, const struct text *content, int64_t number)
{
    const char *at = content->data + (starts_with(content->data, "\ufeff") ? strlen("\ufeff") : 0);
    for (; number > 1 && at; number--)
        at = (at = strchr(at, '\n')) ? at + 1 : NULL;
    for (size_t start = out->length; number == 1 && at;) {
        at += strspn(at, " \t\r\f");
        size_t length = strcspn(at, " \t\r\f\n");
        if (!length)
            break;
        text_format(out, "%s%.*s", out->length > start ? " " : "", (int)length, at);
        at += length;
    }
}
