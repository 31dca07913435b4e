#include "spool_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "collectors/disk_room.h"
#include "common.h"
#include "doorbell.h"
#include "journal.h"
#include "sampler/board.h"
#include "sandbox.h"
#include "settings.h"
#include "speech.h"

/* How long a write is tried again. Meanwhile records wait in their buffers. */
#define PATIENCE (30 * SECOND)
#define PATIENCE_AT_EXIT (500 * MILLISECOND)
#define RETRY_PERIOD (5 * MILLISECOND)
#define MOST_HEADROOM (UINT64_C(8) << 20)

enum {
    MOST_PIECES = 1024, /* that are kept under watch */
    PIECE_PATH_MAX = PATH_MAX + 64,
};

static struct {
    char stem[PATH_MAX], path[PIECE_PATH_MAX];
    struct piece {
        uint64_t time, written_before;
    } pieces[MOST_PIECES]; /* by number, as a ring */
    uint32_t oldest, newest;
    bool open, is_out_of_room;
    uint64_t written, room_at_first, allowance;
    size_t queued;
    _Atomic uint64_t exit_time;
} file;

static _Alignas(8) unsigned char queue[512 << 10];

static struct piece *piece_at(uint32_t number)
{
    return &file.pieces[number % MOST_PIECES];
}

static uint64_t written_since(uint32_t number)
{
    return file.written - piece_at(number)->written_before;
}

static void name_piece(uint32_t number, char path[PIECE_PATH_MAX])
{
    if (number)
        snprintf(path, PIECE_PATH_MAX, "%s" SPOOL_PIECE_NAME SPOOL_SUFFIX, file.stem, number,
                 piece_at(number)->time);
    else
        snprintf(path, PIECE_PATH_MAX, "%s" SPOOL_SUFFIX, file.stem);
}

static void give_up(int cause)
{
    file.open = false;
    /* A capture that has stopped waiting for this process has told its own user. */
    if (cause == ENOENT && settings_record_on_request())
        return;
    say_once("recording stopped, the program goes on: cannot write %s: %s; %s", file.path,
             strerror(cause),
             cause == EMFILE ? "raise 'ulimit -n'" : "choose another folder, with -o");
}

/* The others pass, as when the program has used up its descriptors for a moment. */
static bool is_final(int cause)
{
    return cause == ENOENT || cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
}

/*
 * Returns 0, or why not all was written. The file is opened for each write. A program that closes
 * every descriptor, as daemons do, could otherwise reuse ours and get records in a file of its own.
 */
static int try_to_write(const char **data, size_t *size)
{
    int descriptor =
        open(file.path,
             O_WRONLY | O_APPEND | O_CLOEXEC | (written_since(file.newest) ? 0 : O_CREAT), 0666);
    if (descriptor < 0)
        return errno;
    ssize_t count = 0;
    for (; *size > 0 && (count = write(descriptor, *data, *size)) >= 0; *data += count) {
        *size -= (size_t)count;
        file.written += (uint64_t)count;
    }
    int cause = count < 0 ? errno : 0;
    close(descriptor);
    return cause;
}

static void write_bytes(const void *data, size_t size)
{
    uint64_t start = clock_ns(CLOCK_MONOTONIC);
    const char *rest = data;
    for (int cause; file.open && size > 0 && (cause = try_to_write(&rest, &size));) {
        uint64_t exit_time = file.exit_time, now = clock_ns(CLOCK_MONOTONIC);
        if (is_final(cause) || now - start > PATIENCE ||
            (exit_time && now - exit_time > PATIENCE_AT_EXIT))
            give_up(cause);
        else
            doorbell_wait(&(struct doorbell){0}, RETRY_PERIOD);
    }
}

static void write_end(enum spool_ending ending)
{
    bool lacks_room = ending == SPOOL_LIMIT_REACHED && file.is_out_of_room;
    struct spool_end end = {SPOOL_HEAD(end, SPOOL_END), .time = clock_ns(CLOCK_REALTIME),
                            .ending = lacks_room ? SPOOL_OUT_OF_ROOM : ending};
    write_bytes(&end, sizeof end);
    file.open = false;
}

/* The command line looks at the disk too, only less often. */
static uint64_t measure_room(void)
{
    return sandbox_allows_extras() ? disk_room(settings.folder) : UINT64_MAX;
}

static uint64_t room_limit(void)
{
    return file.allowance < settings.max_bytes ? file.allowance : settings.max_bytes;
}

static bool drops_old_pieces(void)
{
    return settings.watch_patience && sandbox_allows_extras();
}

/* Under watch, the command deletes old pieces too, so the recording need never end. */
static uint64_t size_limit(void)
{
    return settings.watch_patience ? UINT64_MAX : room_limit();
}

/* Writes as many whole records as the limit allows. */
static void write_records(const void *records, size_t size)
{
    if (!file.open || size == 0)
        return;
    file.allowance =
        disk_allowance(file.room_at_first, measure_room(),
                       settings.watch_patience ? written_since(file.oldest) : file.written);
    uint64_t taken = file.written + sizeof(struct spool_end), limit = size_limit();
    if (taken + size <= limit) {
        write_bytes(records, size);
        return;
    }
    size_t fits = 0;
    while (fits < size) {
        const struct spool_record *next = (const void *)((const char *)records + fits);
        if (taken + fits + next->size > limit)
            break;
        fits += next->size;
    }
    write_bytes(records, fits);
    file.is_out_of_room |= limit < settings.max_bytes;
    write_end(SPOOL_LIMIT_REACHED);
}

static void begin_piece(uint32_t number, uint64_t time)
{
    *piece_at(file.newest = number) = (struct piece){time, file.written};
    name_piece(number, file.path);
    struct spool_header header = {.version = SPOOL_VERSION, .pid = (uint32_t)getpid()};
    memcpy(header.magic, SPOOL_MAGIC, sizeof header.magic);
    write_bytes(&header, sizeof header);
}

void spool_file_create(void)
{
    size_t name_at = strlen(settings.folder) + 1;
    uint64_t now = clock_ns(CLOCK_REALTIME);
    snprintf(file.stem, sizeof file.stem, "%s/%s-%d-%" PRIu64, settings.folder, settings.host,
             (int)getpid(), now);
    for (char *slash; (slash = strchr(file.stem + name_at, '/'));)
        *slash = '_';
    file.open = true;
    file.is_out_of_room = false;
    file.written = file.queued = file.oldest = 0;
    file.allowance = UINT64_MAX;
    file.room_at_first = measure_room();
    begin_piece(0, now);
    sampler_board.token = settings.cuda_start;
    struct spool_board board = {SPOOL_HEAD(board, SPOOL_BOARD), (uintptr_t)&sampler_board,
                                sampler_board.token};
    write_bytes(&board, sizeof board);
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

static void drop_old_pieces(void)
{
    while (drops_old_pieces() && file.oldest + 1 < file.newest &&
           (written_since(file.oldest) + settings.piece_bytes > room_limit() ||
            file.newest - file.oldest >= MOST_PIECES - 1)) {
        char path[PIECE_PATH_MAX];
        name_piece(file.oldest++, path);
        unlink(path);
    }
}

bool spool_file_turn_piece(void)
{
    uint64_t now = clock_ns(CLOCK_REALTIME);
    if (!settings.piece_bytes || !file.open ||
        (written_since(file.newest) < settings.piece_bytes &&
         (!settings.watch_patience || now - piece_at(file.newest)->time < SPOOL_WATCHED_PIECE_NS)))
        return false;
    spool_file_append(&(struct spool_record){sizeof(struct spool_record), SPOOL_NEXT_PIECE});
    spool_file_flush();
    begin_piece(file.newest + 1, now);
    struct spool_piece piece = {SPOOL_HEAD(piece, SPOOL_PIECE), now, file.newest};
    write_bytes(&piece, sizeof piece);
    drop_old_pieces();
    return true;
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

bool spool_file_is_nearly_full(void)
{
    uint64_t limit = size_limit(), headroom = limit / 8;
    bool is_full = file.written >= limit - (headroom < MOST_HEADROOM ? headroom : MOST_HEADROOM);
    file.is_out_of_room |= is_full && limit < settings.max_bytes;
    return is_full;
}

void spool_file_hurry(void)
{
    file.exit_time = clock_ns(CLOCK_MONOTONIC);
}
