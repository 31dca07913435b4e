#include "worker_spool.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "collectors/guest/common.h"
#include "collectors/guest/doorbell.h"
#include "collectors/guest/sampler/python_frames.h"
#include "collectors/guest/sampler/sample_log.h"
#include "collectors/guest/sampler/stack_copy.h"

static struct {
    char folder[PATH_MAX];
    FILE *file;
    bool has_begun, has_failed;
    uint64_t worker, start, piece_start;
    uint32_t piece;
} spool;

static void create(void)
{
    char path[PATH_MAX + 128], piece[48] = "";
    spool.piece_start = clock_ns(CLOCK_REALTIME);
    if (spool.piece)
        snprintf(piece, sizeof piece, SPOOL_PIECE_NAME, spool.piece, spool.piece_start);
    else
        spool.start = spool.piece_start;
    snprintf(path, sizeof path, "%s/workers-%d-%" PRIu64 "%s" SPOOL_SUFFIX, spool.folder,
             (int)getpid(), spool.start, piece);
    struct spool_header header = {.version = SPOOL_VERSION};
    memcpy(header.magic, SPOOL_MAGIC, sizeof header.magic);
    spool.file = spool.folder[0] ? fopen(path, "wxe") : NULL;
    spool.has_failed = !spool.file || fwrite(&header, sizeof header, 1, spool.file) != 1 ||
                       fflush(spool.file) != 0;
    /* A spool with no header would be taken for a traced process's. */
    if (spool.file && spool.has_failed)
        unlink(path);
}

/* After a failure nothing more is written, so the file ends in at most one broken record. */
static void write_record(const struct spool_record *record)
{
    if (!spool.file && !spool.has_failed)
        create();
    spool.has_failed = spool.has_failed || fwrite(record, record->size, 1, spool.file) != 1;
}

void worker_spool_write(void)
{
    sample_log_drain(write_record);
    spool.has_failed = spool.has_failed || (spool.file && fflush(spool.file) != 0);
}

static void forget(void)
{
    sample_log_forget();
    python_frames_forget();
    stack_copy_forget();
    spool.worker = 0;
}

bool worker_spool_piece_is_due(void)
{
    return spool.file && !spool.has_failed &&
           clock_ns(CLOCK_REALTIME) - spool.piece_start >= SPOOL_WATCHED_PIECE_NS;
}

void worker_spool_turn_piece(void)
{
    worker_spool_write();
    write_record(&(struct spool_record){sizeof(struct spool_record), SPOOL_NEXT_PIECE});
    fclose(spool.file);
    forget();
    spool.piece++;
    create();
    struct spool_piece piece = {SPOOL_HEAD(piece, SPOOL_PIECE), spool.piece_start, spool.piece};
    write_record(&piece.head);
    write_record(&(struct spool_record){sizeof(struct spool_record), SPOOL_SAMPLER_RESET});
}

void worker_spool_begin(const char *folder)
{
    worker_spool_write();
    if (spool.file)
        fclose(spool.file);
    if (spool.has_begun)
        forget();
    memset(&spool, 0, sizeof spool);
    snprintf(spool.folder, sizeof spool.folder, "%s", folder);
    spool.has_begun = folder[0];
}

bool worker_spool_turn_to(const struct spool_worker *worker)
{
    if (spool.worker != worker->id && !sample_log_append(&worker->head))
        return false;
    spool.worker = worker->id;
    return true;
}

void worker_spool_note_refusal(void)
{
    struct spool_sampling sampling = {SPOOL_HEAD(sampling, SPOOL_SAMPLING), 0,
                                      SPOOL_SOURCE_WORKERS};
    sample_log_append(&sampling.head);
}

bool worker_spool_is_due(void)
{
    return doorbell_wait(&writer_bell, 0);
}
