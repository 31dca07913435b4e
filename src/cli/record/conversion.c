#include "conversion.h"

#include <fcntl.h>
#include <unistd.h>

#include "neighbours.h"
#include "processes.h"
#include "src/base/progress.h"

/*
 * A short recording is left alone until it ends, so that converting it cannot disturb the program.
 */
#define BACKLOG (INT64_C(64) << 20)
#define BETWEEN_CHECKPOINTS (INT64_C(32) << 20)
#define BATCH (INT64_C(8) << 20)

void conversion_init(struct conversion *conversion, const char *folder)
{
    *conversion = (struct conversion){folder, format_string("%s/" SPOOL_PARTIAL_TRACE, folder)};
    trace_init(&conversion->trace);
    spool_folder_init(&conversion->folder, &conversion->trace, NULL);
}

void conversion_deinit(struct conversion *conversion)
{
    spool_folder_finish(&conversion->folder);
    store_writer_close(&conversion->store);
    release(conversion->file);
    trace_deinit(&conversion->trace);
    error_destroy(conversion->error);
}

void conversion_discard(struct conversion *conversion)
{
    store_writer_close(&conversion->store);
    if (!conversion->has_checkpoint)
        unlink(conversion->file);
}

static void survey(struct conversion *conversion)
{
    struct error *error = spool_folder_survey(&conversion->folder, conversion->path);
    conversion->total = conversion->folder.list.bytes;
    if (conversion->error)
        error_destroy(error);
    else
        conversion->error = error;
}

/*
 * The spools are deleted next, so the store must be on disk. Starting early keeps the last wait
 * short.
 */
static void write_back(const struct conversion *conversion, bool wait)
{
    int descriptor = open(conversion->file, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    if (wait)
        fdatasync(descriptor);
    else
        sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    close(descriptor);
}

static struct error *drain(struct conversion *conversion)
{
    if (!conversion->store.handle)
        TRY(store_writer_open(conversion->file, &conversion->store));
    conversion->operations += (int64_t)conversion->trace.operations.count;
    TRY(store_writer_drain(&conversion->store, &conversion->trace));
    write_back(conversion, false);
    return NULL;
}

static struct error *checkpoint(struct conversion *conversion)
{
    TEXT(progress);
    spool_progress_describe(&conversion->folder, &progress);
    TRY(store_writer_checkpoint(&conversion->store, &conversion->trace, text_string(&progress)));
    write_back(conversion, true);
    conversion->has_checkpoint = true;
    conversion->unsaved = 0;
    spool_folder_delete_read(&conversion->folder);
    return NULL;
}

static int64_t unread(const struct conversion *conversion, bool only_finished)
{
    return spool_folder_unread(&conversion->folder, only_finished);
}

static struct error *convert_piece(struct conversion *conversion)
{
    conversion->unsaved += unread(conversion, true);
    TRY(spool_folder_read_finished(&conversion->folder));
    conversion->unsaved -= unread(conversion, true);
    TRY(drain(conversion));
    return conversion->unsaved >= BETWEEN_CHECKPOINTS ? checkpoint(conversion) : NULL;
}

/* It never rests between two checkpoints, so that the folder can be read meanwhile. */
bool conversion_keep_up(struct conversion *conversion)
{
    survey(conversion);
    if (conversion->error || unread(conversion, true) + conversion->unsaved < BACKLOG)
        return false;
    conversion->error = convert_piece(conversion);
    /* If the disk is full, the spools have the better claim to it. */
    if (conversion->error)
        conversion_discard(conversion);
    return true;
}

int64_t spools_find_writer(const struct spool_list *list)
{
    ARRAY_EACH (spool, &list->all)
        if (listed_spool_ending(spool) < 0 && process_has_collector(spool->pid))
            return spool->pid;
    return 0;
}

int64_t conversion_find_writer(struct conversion *conversion)
{
    survey(conversion);
    return spools_find_writer(&conversion->folder.list);
}

size_t conversion_count_ended(const struct conversion *conversion, enum spool_ending ending)
{
    size_t count = 0;
    ARRAY_EACH (spool, &conversion->folder.list.all)
        count += listed_spool_ending(spool) == (int)ending;
    return count;
}

bool conversion_has_spool_of(const struct conversion *conversion, int64_t pid)
{
    ARRAY_EACH (spool, &conversion->folder.spools)
        if (spool->reader.pid == pid)
            return true;
    return false;
}

struct error *conversion_finish(struct conversion *conversion, struct command_end ended)
{
    survey(conversion);
    struct error *error = conversion->error;
    conversion->error = NULL;
    TRY(error);
    int64_t waiting = unread(conversion, false);
    do {
        if (waiting >= BACKLOG && unread(conversion, true)) {
            TRY(convert_piece(conversion));
        } else {
            TRY(spool_folder_read(&conversion->folder, BATCH));
            TRY(drain(conversion));
        }
        progress_update(waiting - unread(conversion, false) + 1, waiting + 1);
    } while (unread(conversion, false) > 0);
    spool_folder_finish(&conversion->folder);
    spool_exit_apply(ended, &conversion->trace);
    neighbours_note(&conversion->trace, ended.status < 0 || conversion->program_goes_on);
    TRY(store_writer_commit(&conversion->store, &conversion->trace));
    store_writer_close(&conversion->store);
    write_back(conversion, true);
    return NULL;
}
