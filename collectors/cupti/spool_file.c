#include "spool_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "common.h"
#include "journal.h"
#include "settings.h"
#include "speech.h"

static struct {
    char path[PATH_MAX];
    bool open;
    uint64_t written;
    size_t queued;
} file;

static _Alignas(8) unsigned char queue[512 << 10];

static void give_up(int cause)
{
    file.open = false;
    /* A capture that has stopped waiting for this process has told its own user. */
    if (cause == ENOENT && settings.job[0])
        return;
    say_once("recording stopped, the program goes on: cannot write %s: %s; choose a folder with "
             "room, with -o",
             file.path, strerror(cause));
}

/*
 * The file is opened for each write. A program that closes every descriptor, as daemons do, could
 * otherwise reuse ours and have records written into a file of its own.
 */
static void write_bytes(const void *data, size_t size, int flags)
{
    if (!file.open || size == 0)
        return;
    int descriptor = open(file.path, O_WRONLY | O_APPEND | O_CLOEXEC | flags, 0666);
    int cause = descriptor < 0 ? errno : 0;
    for (const char *at = data; !cause && size > 0;) {
        ssize_t count = write(descriptor, at, size);
        if (count >= 0) {
            at += count;
            size -= (size_t)count;
            file.written += (uint64_t)count;
        } else if (errno != EINTR) {
            cause = errno;
        }
    }
    if (descriptor >= 0)
        close(descriptor);
    if (cause)
        give_up(cause);
}

static void write_end(enum spool_ending ending)
{
    struct spool_end end = {SPOOL_HEAD(end, SPOOL_END), .time = clock_ns(CLOCK_REALTIME),
                            .ending = ending};
    write_bytes(&end, sizeof end, 0);
    file.open = false;
}

/* Writes as many whole records as the size limit allows. */
static void write_records(const void *records, size_t size)
{
    uint64_t taken = file.written + sizeof(struct spool_end);
    if (taken + size <= settings.max_bytes) {
        write_bytes(records, size, 0);
        return;
    }
    size_t fits = 0;
    while (fits < size) {
        const struct spool_record *next = (const void *)((const char *)records + fits);
        if (taken + fits + next->size > settings.max_bytes)
            break;
        fits += next->size;
    }
    write_bytes(records, fits, 0);
    write_end(SPOOL_LIMIT_REACHED);
}

void spool_file_create(void)
{
    char host[65] = "";
    gethostname(host, sizeof host - 1);
    for (char *slash; (slash = strchr(host, '/'));)
        *slash = '_';
    snprintf(file.path, sizeof file.path, "%s/%s-%d-%" PRIu64 SPOOL_SUFFIX, settings.folder, host,
             (int)getpid(), clock_ns(CLOCK_REALTIME));
    struct spool_header header = {.version = SPOOL_VERSION, .pid = (uint32_t)getpid()};
    memcpy(header.magic, SPOOL_MAGIC, sizeof header.magic);
    file.open = true;
    file.written = file.queued = 0;
    write_bytes(&header, sizeof header, O_CREAT | O_EXCL);
}

void spool_file_flush(void)
{
    size_t size;
    const void *journal = journal_take(&size);
    write_records(journal, size);
    write_records(queue, file.queued);
    file.queued = 0;
}

void spool_file_append(const struct spool_record *record)
{
    if (file.queued + record->size > sizeof queue)
        spool_file_flush();
    memcpy(queue + file.queued, record, record->size);
    file.queued += record->size;
}

void spool_file_close(enum spool_ending ending)
{
    spool_file_flush();
    write_end(ending);
}

bool spool_file_is_open(void)
{
    return file.open;
}

uint64_t spool_file_size(void)
{
    return file.written;
}
