#include "conversion.h"

#include <fcntl.h>
#include <unistd.h>

#include "neighbours.h"
#include "processes.h"
#include "src/base/progress.h"

/*
 * A short recording is left alone until it ends, so that converting it cannot disturb the program.
 */
#define BACKLOG (INT64_C(96) << 20)
#define BATCH (INT64_C(8) << 20)

void conversion_init(struct conversion *conversion, const char *folder)
{
    *conversion = (struct conversion){.file = format_string("%s/.trace", folder)};
    trace_init(&conversion->trace);
    spool_folder_init(&conversion->folder, folder, &conversion->trace);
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
    unlink(conversion->file);
}

static void survey(struct conversion *conversion)
{
    struct error *error =
        spool_folder_survey(&conversion->folder, &conversion->total, &conversion->unread);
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

static struct error *convert_batch(struct conversion *conversion)
{
    if (!conversion->store.handle)
        TRY(store_writer_open(conversion->file, &conversion->store));
    TRY(spool_folder_read(&conversion->folder, BATCH));
    conversion->unread -= min64(conversion->unread, BATCH);
    conversion->operations += (int64_t)conversion->trace.operations.count;
    TRY(store_writer_drain(&conversion->store, &conversion->trace));
    write_back(conversion, false);
    return NULL;
}

bool conversion_keep_up(struct conversion *conversion)
{
    survey(conversion);
    if (conversion->error || conversion->unread < BACKLOG)
        return false;
    conversion->error = convert_batch(conversion);
    /* If the disk is full, the spools have the better claim to it. */
    if (conversion->error)
        conversion_discard(conversion);
    return true;
}

int64_t conversion_find_writer(struct conversion *conversion)
{
    survey(conversion);
    ARRAY_EACH (spool, &conversion->folder.spools)
        if (followed_spool_ending(spool) < 0 && process_has_collector(spool->reader.pid))
            return spool->reader.pid;
    return 0;
}

size_t conversion_count_ended(const struct conversion *conversion, enum spool_ending ending)
{
    size_t count = 0;
    ARRAY_EACH (spool, &conversion->folder.spools)
        count += followed_spool_ending(spool) == (int)ending;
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
    int64_t waiting = conversion->unread;
    do {
        TRY(convert_batch(conversion));
        progress_update(waiting - conversion->unread + 1, waiting + 1);
    } while (conversion->unread > 0);
    spool_folder_finish(&conversion->folder);
    spool_exit_apply(ended, &conversion->trace);
    neighbours_note(&conversion->trace, ended.status < 0);
    TRY(store_writer_commit(&conversion->store, &conversion->trace));
    store_writer_close(&conversion->store);
    write_back(conversion, true);
    return NULL;
}
