#include "spool_progress.h"

#include <stdio.h>

#include "src/base/files.h"
#include "src/trace/store.h"

enum { MOST_OPEN_RANGES = 1000 };

void spool_progress_describe(const struct spool_folder *folder, struct text *progress)
{
    for (size_t i = 0; i < folder->spools.count; i++) {
        const struct spool_reader *reader = &folder->spools.items[i].reader;
        if (reader->process == NONE)
            continue;
        text_format(progress, "spool %" PRIu32 " %" PRIu32 " %s\n", reader->process,
                    reader->next_piece, base_name(folder->list.all.items[i].stem));
        size_t count = 0;
        ARRAY_EACH (open, &reader->ranges.open)
            if (!open->has_ended && count++ < MOST_OPEN_RANGES)
                text_format(progress,
                            "range %" PRIu64 " %" PRId64 " %" PRIu32 " %" PRIu32 " %" PRIu32 "\n",
                            open->id, open->range.start, open->range.thread, open->range.name,
                            open->range.domain);
    }
}

static struct spool_reader *resume_spool(struct spool_folder *folder, const char *line)
{
    uint32_t process, next_piece;
    int name_at = 0;
    sscanf(line, "spool %9" SCNu32 " %9" SCNu32 " %n", &process, &next_piece, &name_at);
    for (size_t i = 0; name_at && i < folder->spools.count; i++) {
        const struct listed_spool *listed = &folder->list.all.items[i];
        struct followed_spool *spool = &folder->spools.items[i];
        if (process >= folder->trace->processes.count || !listed->pid ||
            strcmp(base_name(listed->stem), line + name_at) != 0)
            continue;
        while (spool->piece + 1 < listed->pieces.count &&
               listed->pieces.items[spool->piece].number < next_piece)
            spool->piece++;
        spool_reader_resume(&spool->reader, process, next_piece);
        return &spool->reader;
    }
    return NULL;
}

static void resume_range(struct spool_reader *reader, const char *line)
{
    struct trace *trace = reader->trace;
    uint64_t id;
    struct range range = {0};
    if (sscanf(line, "range %" SCNu64 " %" SCNd64 " %" SCNu32 " %" SCNu32 " %" SCNu32, &id,
               &range.start, &range.thread, &range.name, &range.domain) == 5 &&
        range.thread < trace->threads.count && range.name < names_count(&trace->names) &&
        range.domain < names_count(&trace->names))
        spool_ranges_add(&reader->ranges, SPOOL_START, id, range, trace);
}

static bool lacks_first_pieces(const struct spool_folder *folder)
{
    ARRAY_EACH (spool, &folder->list.all)
        if (spool->pieces.items->number)
            return true;
    return false;
}

struct error *spool_progress_resume(struct spool_folder *folder, const char *path)
{
    OWNED char *partial = format_string("%s/" SPOOL_PARTIAL_TRACE, path);
    if (!lacks_first_pieces(folder) || !is_regular_file(partial))
        return NULL;
    CLEANUP(database_close) struct database database = {0};
    TEXT(progress);
    TRY(database_open(partial, &database));
    TRY(store_read(&database, &ALL_TIME, folder->trace));
    TRY(store_read_progress(&database, &progress));
    TRY(snapshot_verify(&database.snapshot));
    /* The readers have taken nothing yet, and so hold nothing. */
    if (!progress.length)
        folder->spools.count = 0;
    struct spool_reader *reader = NULL;
    for (char *rest = progress.data, *line; (line = strsep(&rest, "\n"));)
        if (starts_with(line, "spool "))
            reader = resume_spool(folder, line);
        else if (reader)
            resume_range(reader, line);
    return NULL;
}
