#include "kept.h"

#include <pthread.h>

#include "common.h"
#include "journal.h"
#include "settings.h"

enum { CAPACITY = 4 << 20, SLOTS = 1 << 16, MOST_STRINGS = SLOTS / 2, DEVICES_ROOM = 16 << 10 };

static struct {
    pthread_mutex_t lock;
    _Atomic size_t used; /* moves last, so what lies before it can be read without the lock */
    size_t strings;
    atomic_bool is_full;
} kept = {.lock = PTHREAD_MUTEX_INITIALIZER};

static _Alignas(8) unsigned char records[CAPACITY];
static uint64_t string_ids[SLOTS];

/* With the lock held. */
static void put(const struct spool_record *head, size_t head_size, const char *tail, size_t length)
{
    if (kept.used + head->size > CAPACITY)
        return;
    unsigned char *end = mempcpy(mempcpy(records + kept.used, head, head_size), tail, length);
    memset(end, 0, head->size - head_size - length);
    kept.used += head->size;
}

static void keep_string(const char *text)
{
    size_t length = strnlen(text, SPOOL_MAX_STRING);
    struct spool_string string = string_head(text, length);
    pthread_mutex_lock(&kept.lock);
    size_t slot = (string.id >> 32) % SLOTS;
    while (string_ids[slot] && string_ids[slot] != string.id)
        slot = (slot + 1) % SLOTS;
    if (!string_ids[slot] && kept.strings < MOST_STRINGS &&
        kept.used + string.head.size <= CAPACITY - DEVICES_ROOM) {
        put(&string.head, sizeof string, text, length);
        string_ids[slot] = string.id;
        kept.strings++;
    }
    kept.is_full |= !string_ids[slot];
    pthread_mutex_unlock(&kept.lock);
}

static bool is_wanted(void)
{
    return settings.job[0] || settings.piece_bytes;
}

/* In this order, a spool that begins in between gets the string from one or the other. */
uint64_t kept_string(const char *text)
{
    if (text && is_wanted())
        keep_string(text);
    return journal_string(text);
}

void kept_device(const struct spool_device *device, const char *name)
{
    if (!is_wanted() || !name)
        return;
    struct spool_string string = string_head(name, strlen(name));
    pthread_mutex_lock(&kept.lock);
    put(&string.head, sizeof string, name, strlen(name));
    put(&device->head, sizeof *device, "", 0);
    pthread_mutex_unlock(&kept.lock);
}

void kept_replay(void (*write)(const struct spool_record *record))
{
    for (size_t at = 0, end = kept.used; at < end;) {
        const struct spool_record *record = (const void *)(records + at);
        write(record);
        at += record->size;
    }
    if (kept.is_full && (settings_record_on_request() || settings.watch_patience))
        journal_note("lost-ranges",
                     "the program registered more NVTX names than gpugap keeps, so some "
                     "ranges have none; GPU work and calls are unaffected");
}

void kept_after_fork(void)
{
    pthread_mutex_init(&kept.lock, NULL);
}
