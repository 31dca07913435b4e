/* Decodes one process's spool into a trace, from bytes that may arrive in pieces of any size. */
#ifndef GPUGAP_IMPORT_SPOOL_READER_H
#define GPUGAP_IMPORT_SPOOL_READER_H

#include "spool_ranges.h"
#include "spool_workers.h"
#include "src/base/text.h"

struct spool_api_row {
    uint32_t number;
    uint16_t api;
};

struct spool_name_row {
    uint64_t id;
    uint32_t name;
};

struct spool_reader {
    struct trace *trace;
    struct symbolizer *symbolizer;
    struct text partial; /* the start of a record whose end has not arrived */
    uint32_t process;    /* NONE until the header is read, and in the spool of workers */
    int64_t pid;
    bool ended, corrupt;
    bool wants_header, is_broken_off;
    bool wants_reset;    /* it began at a later piece, and cannot read samples yet */
    uint32_t next_piece; /* the number that the next one should have */
    int64_t known_until; /* no work that ended before then is still to come */
    struct spool_sites sites;
    struct spool_ranges ranges;
    struct spool_samples samples;
    struct spool_workers workers;
    TABLE(struct spool_api_row) apis;
    TABLE(struct spool_name_row) kernel_names, range_names;
    ARRAY(struct spool_device) devices;
    ARRAY(uint32_t) streams; /* the trace's that are this process's */
    struct spool_clock last_clock;
};

bool spool_recognises(const char *head, size_t size);

void spool_reader_init(struct spool_reader *reader, struct trace *trace,
                       struct symbolizer *symbolizer);

/* Takes up a process whose earlier pieces are in the trace already. */
void spool_reader_resume(struct spool_reader *reader, uint32_t process, uint32_t next_piece);

/* The next bytes are the start of a piece, whatever came last. */
void spool_reader_begin_piece(struct spool_reader *reader);

/* Before the end: the process goes on, and is to be judged from `from` until what is known. */
void spool_reader_break_off(struct spool_reader *reader, int64_t from);

/* Fails only for a bad header. After a corrupt record it takes nothing more, and keeps the rest. */
MUST_CHECK struct error *spool_reader_feed(struct spool_reader *reader, const char *data,
                                           size_t size);

/* Before the end: a process that launched nothing in a capture still gets a GPU to be judged on. */
void spool_reader_keep_if_silent(struct spool_reader *reader);

void spool_note_lack_of_room(struct trace *trace);

/* Adds what only the end can tell, such as whether the spool was whole, and releases the reader. */
void spool_reader_finish(struct spool_reader *reader);

#endif
