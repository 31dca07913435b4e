#include "spool_list.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "spool_reader.h"
#include "src/base/files.h"
#include "src/base/sort.h"

static bool read_at(const char *path, void *buffer, size_t size, int64_t offset)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    ssize_t count = pread(descriptor, buffer, size, offset);
    close(descriptor);
    return count == (ssize_t)size;
}

static bool read_header(const char *path, struct spool_header *header)
{
    return is_regular_file(path) && read_at(path, header, sizeof *header, 0) &&
           spool_recognises(header->magic, sizeof header->magic);
}

struct found_piece {
    const char *stem;
    struct piece_file file; /* its path is borrowed */
};

static struct found_piece parse_name(char *path, struct names *names)
{
    struct found_piece found = {.file = {path}};
    size_t length = strlen(path);
    const char *dash = strrchr(base_name(path), '-');
    if (dash && ends_with(dash, SPOOL_SUFFIX)) {
        char *rest;
        found.file.time = strtoll(dash + 1, &rest, 10);
        length -= strlen(SPOOL_SUFFIX);
        if (sscanf(rest, "+%9" SCNu32 "+%19" SCNd64, &found.file.number, &found.file.time) == 2)
            length = (size_t)(rest - path);
    }
    found.stem = names_get(names, names_intern(names, path, length));
    return found;
}

COMPARE(by_number, struct found_piece)
{
    ORDER_BY(a->file.number, b->file.number);
    return 0;
}

static void measure(struct spool_list *list, struct piece_file *piece)
{
    struct stat status;
    if (stat(piece->path, &status) == 0 && status.st_size > piece->size) {
        list->bytes += status.st_size - piece->size;
        piece->size = status.st_size;
    }
}

/* A listing can miss a file that was just made, so a spool that is followed takes only its next. */
static void add_piece(struct spool_list *list, size_t followed, const struct found_piece *found)
{
    uint32_t row = TABLE_FIND(&list->all, &found->stem);
    struct piece_file *last = row == NONE ? NULL : ARRAY_LAST(&list->all.items[row].pieces);
    if (last && (found->file.number <= last->number ||
                 (row < followed && found->file.number > last->number + 1)))
        return;
    struct spool_header header;
    if (!read_header(found->file.path, &header)) {
        if (!last && ends_with(found->file.path, SPOOL_SUFFIX) && name_exists(found->file.path))
            list->unreadable = names_keep(&list->names, base_name(found->file.path));
        return;
    }
    if (last)
        measure(list, last);
    struct listed_spool *spool = TABLE_ROW(&list->all, &found->stem);
    spool->pid = header.pid;
    *ARRAY_PUSH(&spool->pieces) = found->file;
    ARRAY_LAST(&spool->pieces)->path = copy_string(found->file.path);
}

struct error *spool_list_update(struct spool_list *list, const char *folder)
{
    CLEANUP(path_list_deinit) struct path_list entries = {0};
    TRY(list_folder(folder, &entries));
    CLEANUP(array_deinit) ARRAY(struct found_piece) found = {0};
    ARRAY_EACH (path, &entries.paths)
        *ARRAY_PUSH(&found) = parse_name(*path, &list->names);
    ARRAY_SORT(&found, by_number, NULL);
    size_t followed = list->all.count;
    list->unreadable = NULL;
    ARRAY_EACH (piece, &found)
        add_piece(list, followed, piece);
    ARRAY_EACH (spool, &list->all)
        measure(list, ARRAY_LAST(&spool->pieces));
    return NULL;
}

void spool_list_deinit(struct spool_list *list)
{
    ARRAY_EACH (spool, &list->all) {
        ARRAY_EACH (piece, &spool->pieces)
            release(piece->path);
        array_deinit(&spool->pieces);
    }
    table_deinit(&list->all);
    names_deinit(&list->names);
}

void listed_spool_delete(struct listed_spool *spool, size_t count)
{
    struct piece_file *pieces = spool->pieces.items;
    for (size_t i = 0; i < count; i++)
        unlink(pieces[i].path);
    count -= count == spool->pieces.count;
    for (size_t i = 0; i < count; i++)
        release(pieces[i].path);
    spool->pieces.count -= count;
    memmove(pieces, pieces + count, spool->pieces.count * sizeof *pieces);
}

int listed_spool_ending(const struct listed_spool *spool)
{
    const struct piece_file *last = ARRAY_LAST(&spool->pieces);
    struct spool_end end;
    bool ended = read_at(last->path, &end, sizeof end, last->size - (int64_t)sizeof end) &&
                 end.head.size == sizeof end && end.head.type == SPOOL_END;
    return ended ? (int)(end.ending & 0xff) : -1;
}

bool spool_folder_recognises(const char *path)
{
    CLEANUP(path_list_deinit) struct path_list list = {0};
    error_destroy(list_folder(path, &list));
    struct spool_header header;
    ARRAY_EACH (entry, &list.paths)
        if (ends_with(*entry, SPOOL_SUFFIX) && read_header(*entry, &header))
            return true;
    return false;
}

int64_t spool_folder_start(const char *path)
{
    CLEANUP(path_list_deinit) struct path_list list = {0};
    error_destroy(list_folder(path, &list));
    int64_t start = INT64_MAX;
    ARRAY_EACH (entry, &list.paths) {
        const char *dash = strrchr(base_name(*entry), '-');
        if (dash && ends_with(dash, SPOOL_SUFFIX))
            start = min64(start, strtoll(dash + 1, NULL, 10));
    }
    return start < INT64_MAX ? start : 0;
}
