#include "spool_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "collectors/import/symbols/source_blocks.h"
#include "src/base/files.h"
#include "src/base/units.h"

/* Work near the start of a piece may have been launched before it. */
#define LEAD (250 * MILLISECOND)

void spool_folder_init(struct spool_folder *folder, struct trace *trace,
                       struct symbolizer *symbolizer)
{
    *folder = (struct spool_folder){trace, symbolizer ? symbolizer : &folder->own_symbolizer};
    trace->facts.source = names_add(&trace->names, "gpugap");
}

struct error *spool_folder_survey(struct spool_folder *folder, const char *path)
{
    TRY(spool_list_update(&folder->list, path));
    while (folder->spools.count < folder->list.all.count) {
        int64_t pid = folder->list.all.items[folder->spools.count].pid;
        struct followed_spool *spool = ARRAY_PUSH(&folder->spools);
        spool_reader_init(&spool->reader, folder->trace, folder->symbolizer);
        spool->reader.pid = pid;
    }
    return NULL;
}

static struct listed_spool *files_of(const struct spool_folder *folder,
                                     const struct followed_spool *spool)
{
    return &folder->list.all.items[spool - folder->spools.items];
}

static bool is_in_last_piece(const struct spool_folder *folder, const struct followed_spool *spool)
{
    return spool->piece + 1 == files_of(folder, spool)->pieces.count;
}

int64_t spool_folder_unread(const struct spool_folder *folder, bool only_finished)
{
    int64_t unread = 0;
    ARRAY_EACH (spool, &folder->spools) {
        const struct listed_spool *files = files_of(folder, spool);
        for (size_t piece = spool->piece; piece + only_finished < files->pieces.count; piece++)
            unread += files->pieces.items[piece].size - (piece == spool->piece ? spool->offset : 0);
    }
    return unread;
}

static struct error *feed(struct followed_spool *spool, int descriptor, int64_t end)
{
    enum { CHUNK = 128 << 10 };
    OWNED char *buffer = reallocate(NULL, CHUNK, 1);
    while (spool->offset < end) {
        ssize_t count =
            pread(descriptor, buffer, (size_t)min64(CHUNK, end - spool->offset), spool->offset);
        if (count <= 0)
            return error_create("cannot read it: %s", count ? strerror(errno) : "it shrank");
        TRY(spool_reader_feed(&spool->reader, buffer, (size_t)count));
        spool->offset += count;
    }
    return NULL;
}

/* Opened for each read, since a job may have more spools than a process may have descriptors. */
static struct error *read_piece(struct spool_folder *folder, struct followed_spool *spool,
                                int64_t *limit)
{
    const struct piece_file *piece = &files_of(folder, spool)->pieces.items[spool->piece];
    int64_t count = min64(*limit, piece->size - spool->offset);
    int descriptor = open(piece->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_create("cannot read %s: %s", piece->path, strerror(errno));
    struct error *error = feed(spool, descriptor, spool->offset + count);
    close(descriptor);
    TRY(error_prefix(error, "%s", piece->path));
    *limit -= count;
    if (spool->offset == piece->size && !is_in_last_piece(folder, spool)) {
        spool->piece++;
        spool->offset = 0;
        spool_reader_begin_piece(&spool->reader);
    }
    return NULL;
}

static struct error *read_spool(struct spool_folder *folder, struct followed_spool *spool,
                                int64_t *limit)
{
    while (*limit > 0 && (!is_in_last_piece(folder, spool) ||
                          spool->offset < ARRAY_LAST(&files_of(folder, spool)->pieces)->size))
        TRY(read_piece(folder, spool, limit));
    return NULL;
}

/* The spool of workers refers to the others' processes. */
struct error *spool_folder_read(struct spool_folder *folder, int64_t limit)
{
    for (int of_workers = 0; of_workers < 2; of_workers++)
        ARRAY_EACH (spool, &folder->spools)
            if (of_workers == !spool->reader.pid)
                TRY(read_spool(folder, spool, &limit));
    return NULL;
}

struct error *spool_folder_read_finished(struct spool_folder *folder)
{
    ARRAY_EACH (spool, &folder->spools)
        if (!is_in_last_piece(folder, spool))
            return read_piece(folder, spool, &(int64_t){INT64_MAX});
    return NULL;
}

void spool_folder_delete_read(struct spool_folder *folder)
{
    ARRAY_EACH (spool, &folder->spools) {
        listed_spool_delete(files_of(folder, spool), spool->piece);
        spool->piece = 0;
    }
}

/* Its oldest pieces may go at any moment. `*start` is raised if it has none from so early. */
static struct error *read_spool_since(struct spool_folder *folder, struct followed_spool *spool,
                                      int64_t from, int64_t *start)
{
    const struct piece_file *pieces = files_of(folder, spool)->pieces.items;
    for (;; spool->piece++) {
        const struct piece_file *piece = &pieces[spool->piece];
        bool is_last = is_in_last_piece(folder, spool);
        if (!is_last && piece[1].time <= from - LEAD)
            continue;
        spool->reader.next_piece = (uint32_t)max64(1, piece->number);
        spool->reader.wants_reset = piece->number > 0;
        struct error *error = read_piece(folder, spool, &(int64_t){INT64_MAX});
        if (!error && piece->number && spool->reader.pid)
            *start = max64(*start, piece->time + LEAD);
        if (!error || name_exists(piece->path))
            return error ? error : read_spool(folder, spool, &(int64_t){INT64_MAX});
        error_destroy(error);
        if (is_last)
            return NULL;
    }
}

struct error *spool_folder_read_since(struct spool_folder *folder, int64_t from,
                                      struct time_span *covered)
{
    *covered = (struct time_span){from, from};
    for (int of_workers = 0; of_workers < 2; of_workers++)
        ARRAY_EACH (spool, &folder->spools)
            if (of_workers == !spool->reader.pid)
                TRY(read_spool_since(folder, spool, from, &covered->start));
    ARRAY_EACH (spool, &folder->spools) {
        spool_reader_break_off(&spool->reader, covered->start);
        covered->end = max64(covered->end, spool->reader.known_until);
    }
    return NULL;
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
    ARRAY_EACH (spool, &folder->spools)
        spool_reader_finish(&spool->reader);
    if (folder->list.unreadable) {
        folder->trace->facts.complete = false;
        trace_note(folder->trace, "incomplete",
                   "the spool %s is empty or cannot be read, so its process is missing",
                   folder->list.unreadable);
    }
    if (folder->spools.count)
        source_blocks_add(folder->symbolizer, folder->trace);
    array_deinit(&folder->spools);
    spool_list_deinit(&folder->list);
    symbolizer_deinit(&folder->own_symbolizer);
    spool_folder_init(folder, folder->trace, NULL);
}
