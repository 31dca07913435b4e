#include "conversion.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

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
    free(conversion->file);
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

/*
 * A pid alone could be a zombie, another host's, or a program that it has since been replaced by.
 */
static bool has_collector(int64_t pid)
{
    OWNED char *path = format_string("/proc/%" PRId64 "/maps", pid);
    FILE *maps = fopen(path, "re");
    bool found = false;
    for (char line[4352]; maps && !found && fgets(line, sizeof line, maps);)
        found = strstr(line, "libgpugap-cupti") != NULL;
    if (maps)
        fclose(maps);
    return found;
}

int64_t conversion_find_writer(struct conversion *conversion)
{
    survey(conversion);
    ARRAY_EACH (spool, &conversion->folder.spools)
        if (followed_spool_ending(spool) < 0 && has_collector(spool->reader.pid))
            return spool->reader.pid;
    return 0;
}

bool conversion_reached_limit(const struct conversion *conversion)
{
    ARRAY_EACH (spool, &conversion->folder.spools)
        if (followed_spool_ending(spool) == SPOOL_LIMIT_REACHED)
            return true;
    return false;
}

struct error *conversion_finish(struct conversion *conversion)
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
    TRY(store_writer_commit(&conversion->store, &conversion->trace));
    store_writer_close(&conversion->store);
    write_back(conversion, true);
    return NULL;
}
