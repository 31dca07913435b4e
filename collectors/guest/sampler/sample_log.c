#include "sample_log.h"

#include "collectors/guest/common.h"
#include "collectors/guest/doorbell.h"

enum { CAPACITY = 1 << 20, WAKE_AT = CAPACITY / 4, KNOWN_SLOTS = 1 << 16 };

/* No record wraps: one of size 0 says that the next is at the start. */
static _Alignas(8) unsigned char ring[CAPACITY];
static _Atomic uint64_t appended, drained; /* bytes, ever */
static uint64_t known[KNOWN_SLOTS];

static size_t skipped_before(size_t size)
{
    size_t left = CAPACITY - appended % CAPACITY;
    return left < size ? left : 0;
}

bool sample_log_has_room(size_t size)
{
    return appended - drained + skipped_before(size) + size <= CAPACITY;
}

bool sample_log_append(const struct spool_record *record)
{
    if (!sample_log_has_room(record->size))
        return false;
    uint64_t at = appended + skipped_before(record->size);
    memset(ring + appended % CAPACITY, 0, sizeof *record);
    memcpy(ring + at % CAPACITY, record, record->size);
    appended = at + record->size;
    if (appended - drained >= WAKE_AT)
        doorbell_ring(&writer_bell);
    return true;
}

uint64_t sample_log_define(uint64_t id, const struct spool_record *record)
{
    uint64_t *slot = &known[(id >> 32) % KNOWN_SLOTS];
    if (*slot != id && !sample_log_append(record))
        return 0;
    return *slot = id;
}

uint64_t sample_log_string(const char *text)
{
    static struct {
        struct spool_string string;
        char text[SAMPLE_LOG_LONGEST_STRING + 8];
    } record;
    size_t length = strnlen(text, SAMPLE_LOG_LONGEST_STRING);
    record.string = string_head(text, length);
    memset(mempcpy(record.text, text, length), 0, 8);
    return sample_log_define(record.string.id, &record.string.head);
}

void sample_log_forget(void)
{
    memset(known, 0, sizeof known);
}

void sample_log_drain(void (*write)(const struct spool_record *record))
{
    for (uint64_t end = appended; drained < end;) {
        const struct spool_record *record = (const void *)(ring + drained % CAPACITY);
        if (record->size)
            write(record);
        drained += record->size ? record->size : CAPACITY - drained % CAPACITY;
    }
}
