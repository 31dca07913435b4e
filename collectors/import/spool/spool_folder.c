#include "spool_folder.h"

#include "collectors/import/symbols/source_blocks.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/files.h"
#include "src/base/sort.h"

/* Opened for each read, since a job may have more spools than a process may have descriptors. */
static ssize_t read_at(const char *path, void *buffer, size_t size, int64_t offset)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return -1;
    ssize_t count = pread(descriptor, buffer, size, offset);
    close(descriptor);
    return count;
}

static bool read_header(const char *path, struct spool_header *header)
{
    return is_regular_file(path) && read_at(path, header, sizeof *header, 0) == sizeof *header &&
           spool_recognises(header->magic, sizeof header->magic);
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

void spool_folder_init(struct spool_folder *folder, const char *path, struct trace *trace)
{
    *folder = (struct spool_folder){.path = path, .trace = trace};
    trace->facts.source = names_add(&trace->names, "gpugap");
}

struct known_spool {
    const char *path;
    size_t row;
};

struct known_spools {
    ARRAY(struct known_spool) by_path;
};

COMPARE(by_path, struct known_spool)
{
    return strcmp(a->path, b->path);
}

static void list_known(const struct spool_folder *folder, struct known_spools *known)
{
    for (size_t row = 0; row < folder->spools.count; row++)
        *ARRAY_PUSH(&known->by_path) = (struct known_spool){folder->spools.items[row].path, row};
    ARRAY_SORT(&known->by_path, by_path, NULL);
}

/* `known` are those of earlier surveys: a listing has no path twice. */
static struct followed_spool *follow(struct spool_folder *folder, const struct known_spools *known,
                                     const char *path)
{
    const struct known_spool *sorted = known->by_path.items;
    size_t next = 0;
    SKIP_WHILE(next, known->by_path.count, strcmp(sorted[at].path, path) < 0);
    if (next < known->by_path.count && strcmp(sorted[next].path, path) == 0)
        return &folder->spools.items[sorted[next].row];
    struct spool_header header;
    if (!read_header(path, &header))
        return NULL;
    struct followed_spool *spool = ARRAY_PUSH(&folder->spools);
    spool->path = copy_string(path);
    spool_reader_init(&spool->reader, folder->trace, &folder->symbolizer);
    spool->reader.pid = header.pid;
    return spool;
}

struct error *spool_folder_survey(struct spool_folder *folder, int64_t *total, int64_t *unread)
{
    CLEANUP(path_list_deinit) struct path_list list = {0};
    TRY(list_folder(folder->path, &list));
    CLEANUP(array_deinit) struct known_spools known = {0};
    list_known(folder, &known);
    *total = *unread = 0;
    folder->unreadable = 0;
    ARRAY_EACH (entry, &list.paths) {
        struct followed_spool *spool = follow(folder, &known, *entry);
        if (!spool && ends_with(*entry, SPOOL_SUFFIX))
            folder->unreadable = names_add(&folder->trace->names, base_name(*entry));
        struct stat status;
        if (!spool || stat(*entry, &status) != 0)
            continue;
        spool->size = max64(status.st_size, spool->offset);
        *total += spool->size;
        *unread += spool->size - spool->offset;
    }
    return NULL;
}

static struct error *read_spools(struct spool_folder *folder, bool of_workers, int64_t *limit)
{
    enum { CHUNK = 256 << 10 };
    OWNED char *buffer = reallocate(NULL, CHUNK, 1);
    ARRAY_EACH (spool, &folder->spools)
        while (of_workers == !spool->reader.pid && *limit > 0 && spool->offset < spool->size) {
            ssize_t count = read_at(
                spool->path, buffer,
                (size_t)min64(min64(CHUNK, *limit), spool->size - spool->offset), spool->offset);
            if (count <= 0)
                return error_create("cannot read %s: %s", spool->path,
                                    count ? strerror(errno) : "it shrank");
            TRY(error_prefix(spool_reader_feed(&spool->reader, buffer, (size_t)count), "%s",
                             spool->path));
            spool->offset += count;
            *limit -= count;
        }
    return NULL;
}

/* The spool of workers refers to the others' processes. */
struct error *spool_folder_read(struct spool_folder *folder, int64_t limit)
{
    TRY(read_spools(folder, false, &limit));
    return read_spools(folder, true, &limit);
}

int followed_spool_ending(const struct followed_spool *spool)
{
    struct spool_end end;
    bool ended =
        read_at(spool->path, &end, sizeof end, spool->size - (int64_t)sizeof end) == sizeof end &&
        end.head.size == sizeof end && end.head.type == SPOOL_END;
    return ended ? (int)(end.ending & 0xff) : -1;
}

static int32_t rank_of(const struct followed_spool *spool)
{
    const struct spool_reader *reader = &spool->reader;
    return reader->process == NONE ? -1 : reader->trace->processes.items[reader->process].rank;
}

/* Launchers and helpers start CUDA too. A silent process counts only if none stands for it. */
static void keep_silent_processes(struct spool_folder *folder)
{
    CLEANUP(table_deinit) TABLE(int32_t) working = {0};
    bool has_ranks = false;
    ARRAY_EACH (spool, &folder->spools) {
        has_ranks |= rank_of(spool) >= 0;
        if (spool->reader.streams.count)
            TABLE_INTERN(&working, &(int32_t){rank_of(spool)});
    }
    ARRAY_EACH (spool, &folder->spools) {
        int32_t rank = rank_of(spool);
        if ((rank >= 0 || !has_ranks) && TABLE_FIND(&working, &rank) == NONE)
            spool_reader_keep_if_silent(&spool->reader);
    }
}

void spool_folder_finish(struct spool_folder *folder)
{
    keep_silent_processes(folder);
    ARRAY_EACH (spool, &folder->spools) {
        spool_reader_finish(&spool->reader);
        release(spool->path);
    }
    if (folder->unreadable) {
        folder->trace->facts.complete = false;
        trace_note(folder->trace, "incomplete",
                   "the spool %s is empty or cannot be read, so its process is missing",
                   trace_name(folder->trace, folder->unreadable));
    }
    folder->unreadable = 0;
    if (folder->spools.count)
        source_blocks_add(&folder->symbolizer, folder->trace);
    array_deinit(&folder->spools);
    symbolizer_deinit(&folder->symbolizer);
}
