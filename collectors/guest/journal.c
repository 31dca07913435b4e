#include "journal.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

#include "common.h"
#include "doorbell.h"

enum {
    CAPACITY = 3 << 20,
    /* Events stop short of the end, so that the definitions they refer to still fit. */
    EVENT_CAPACITY = CAPACITY - (512 << 10),
    WAKE_AT = CAPACITY / 4,
    KNOWN_SLOTS = 1 << 14,
    MOST_NOTES = 16,
};

static struct {
    pthread_mutex_t lock;
    size_t used;
    unsigned half;
    uint32_t dropped_edges;
} journal = {.lock = PTHREAD_MUTEX_INITIALIZER};

static _Alignas(8) unsigned char halves[2][CAPACITY];
static _Atomic uint64_t known[KNOWN_SLOTS], generation; /* each slot is the sum of that and an id */

/* With the lock held. The record is `head_size` bytes of `head`, the tail, then zeros. */
static bool put(const struct spool_record *head, size_t head_size, const void *tail,
                size_t tail_size, size_t capacity)
{
    if (journal.used + head->size > capacity)
        return false;
    unsigned char *at = halves[journal.half] + journal.used;
    memcpy(at, head, head_size);
    if (tail) {
        memcpy(at + head_size, tail, tail_size);
        memset(at + head_size + tail_size, 0, head->size - head_size - tail_size);
    }
    journal.used += head->size;
    return true;
}

static void unlock(void)
{
    bool filling = journal.used >= WAKE_AT;
    pthread_mutex_unlock(&journal.lock);
    if (filling)
        doorbell_ring(&writer_bell);
}

bool journal_append(const struct spool_record *record)
{
    pthread_mutex_lock(&journal.lock);
    bool stored = put(record, record->size, NULL, 0, EVENT_CAPACITY);
    unlock();
    return stored;
}

void journal_append_edge(const struct spool_range_edge *edge)
{
    pthread_mutex_lock(&journal.lock);
    if (journal.dropped_edges) {
        struct spool_range_reset reset = {SPOOL_HEAD(range_reset, SPOOL_RANGE_RESET),
                                          .dropped = journal.dropped_edges};
        if (put(&reset.head, sizeof reset, NULL, 0, EVENT_CAPACITY - sizeof *edge))
            journal.dropped_edges = 0;
    }
    if (journal.dropped_edges || !put(&edge->head, sizeof *edge, NULL, 0, EVENT_CAPACITY))
        journal.dropped_edges += journal.dropped_edges < UINT32_MAX;
    unlock();
}

static _Atomic uint64_t *known_slot(uint64_t id)
{
    return &known[(id >> 32) % KNOWN_SLOTS];
}

bool journal_knows(uint64_t id)
{
    return atomic_load_explicit(known_slot(id), memory_order_acquire) == id + generation;
}

static void define(uint64_t id, const struct spool_record *head, size_t head_size, const void *tail,
                   size_t tail_size)
{
    pthread_mutex_lock(&journal.lock);
    if (put(head, head_size, tail, tail_size, CAPACITY))
        atomic_store_explicit(known_slot(id), id + generation, memory_order_release);
    unlock();
}

void journal_define(uint64_t id, const struct spool_record *record)
{
    define(id, record, record->size, NULL, 0);
}

uint64_t journal_string(const char *text)
{
    if (!text)
        return 0;
    size_t length = strnlen(text, SPOOL_MAX_STRING);
    struct spool_string string = string_head(text, length);
    if (!journal_knows(string.id))
        define(string.id, &string.head, sizeof string, text, length);
    return string.id;
}

static void define_note(const char *code, const char *message)
{
    struct spool_note note = {SPOOL_HEAD(note, SPOOL_NOTE), .code = journal_string(code),
                              .message = journal_string(message)};
    uint64_t id = hash_bytes(&note, sizeof note);
    if (!journal_knows(id))
        journal_define(id, &note.head);
}

/* The first of each code. Once its code is set, an entry never changes. */
static struct kept_note {
    _Atomic(const char *) code;
    char message[512];
} notes[MOST_NOTES];

static void keep_note(const char *code, const char *message)
{
    pthread_mutex_lock(&journal.lock);
    struct kept_note *note = notes;
    while (note < notes + MOST_NOTES && note->code && strcmp(note->code, code) != 0)
        note++;
    if (note < notes + MOST_NOTES && !note->code) {
        memcpy(note->message, message, strlen(message) + 1);
        note->code = code;
    }
    pthread_mutex_unlock(&journal.lock);
}

void journal_note(const char *code, const char *format, ...)
{
    char message[sizeof notes->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    keep_note(code, message);
    define_note(code, message);
}

void journal_repeat_notes(void)
{
    for (const struct kept_note *note = notes; note < notes + MOST_NOTES && note->code; note++)
        define_note(note->code, note->message);
}

const void *journal_take(size_t *size)
{
    pthread_mutex_lock(&journal.lock);
    const void *taken = halves[journal.half];
    *size = journal.used;
    journal.half ^= 1;
    journal.used = 0;
    pthread_mutex_unlock(&journal.lock);
    return taken;
}

void journal_define_anew(void)
{
    generation++;
}

void journal_forget(void)
{
    pthread_mutex_lock(&journal.lock);
    journal.used = journal.dropped_edges = 0;
    journal_define_anew();
    pthread_mutex_unlock(&journal.lock);
}

void journal_after_fork(void)
{
    /* Another thread may have held the lock; `used` moves last, so the records are whole. */
    pthread_mutex_init(&journal.lock, NULL);
    struct spool_range_reset reset = {SPOOL_HEAD(range_reset, SPOOL_RANGE_RESET), .forked = 1};
    put(&reset.head, sizeof reset, NULL, 0, CAPACITY);
}
