#include "packing.h"

#include <strings.h>

static const struct packing packings[] = {
    {"compressed with zstd", "zstd -d", "\x28\xb5\x2f\xfd"},
    {"compressed with zstd", "zstd -d", "\x50\x2a\x4d\x18"}, /* as pzstd starts */
    {"compressed with xz", "xz -dk", "\3757zXZ"},
    {"compressed with bzip2", "bzip2 -dk", "BZh"},
    {"compressed with lz4", "lz4 -dm", "\x04\x22\x4d\x18"},
    {"compressed with lz4", "lz4 -dm", "\x02\x21\x4c\x18"},
    {"compressed with lzip", "lzip -dk", "LZIP"},
    {"compressed with compress", "gunzip -k", "\x1f\x9d"},
    {"gzipped twice", "gunzip -k", "\x1f\x8b"},
    {"a 7-Zip archive", "7z x", "7z\xbc\xaf\x27\x1c"},
    {"a zip archive", "unzip", "PK\3\4", 0, PACKED_IN_ZIP},
    {"a tar archive", "tar -xf", "ustar", 257, PACKED_IN_TAR},
};

const struct packing *packing_of(const struct input *input)
{
    for (const struct packing *packing = packings; packing < packings + COUNT_OF(packings);
         packing++)
        if (input->pending.length > packing->magic_at &&
            starts_with(input->pending.data + packing->magic_at, packing->magic))
            return packing;
    return NULL;
}

char *packing_first_member(const struct input *input)
{
    enum { TAR_NAME_SIZE = 100, ZIP_LENGTH_AT = 26, ZIP_NAME_AT = 30 };
    const struct packing *packing = packing_of(input);
    const char *head = input->pending.data;
    if (packing && packing->members == PACKED_IN_TAR)
        return format_string("%.*s", TAR_NAME_SIZE, head);
    if (packing && packing->members == PACKED_IN_ZIP && input->pending.length > ZIP_NAME_AT)
        return format_string("%.*s", (unsigned char)head[ZIP_LENGTH_AT], head + ZIP_NAME_AT);
    return copy_string("");
}

size_t unpacked_length(const char *name)
{
    static const char *const endings[] = {".gz", ".zst", ".zstd", ".xz",  ".lzma", ".bz2", ".lz4",
                                          ".lz", ".br",  ".z",    ".zip", ".7z",   ".tgz", ".tar"};
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        size_t size = strlen(endings[i]);
        if (length > size && strncasecmp(name + length - size, endings[i], size) == 0)
            length -= size;
    }
    return length;
}
