#include "nvtx_payload.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collectors/guest/common.h"
#include "collectors/guest/journal.h"
#include "collectors/guest/kept.h"
#include "collectors/guest/utf8.h"
#include "nccl.h"

enum { MOST_SCHEMAS = 1024, MOST_TEXT = 1024, SLOTS = 2 * MOST_SCHEMAS };

static struct abi_nvtx_type type_sizes[ABI_NVTX_TYPE_STRING];

enum text_form { NO_TEXT, TEXT_INLINE, TEXT_POINTER, TEXT_HANDLE };

struct field {
    size_t offset, size, alignment; /* size 0: unknown, or it varies */
    enum text_form form;
    unsigned width; /* of a character */
};

/* A hash table that only grows. A row is claimed by its key, and read once it is ready. */
static struct schema {
    _Atomic uint64_t key;
    atomic_bool ready;
    uint64_t name;
    struct field message, numbers[NCCL_FIELD_COUNT];
} schemas[SLOTS];

void nvtx_payload_learn_types(const struct abi_nvtx_type *types)
{
    /* The first row's size is the number of rows. */
    for (size_t i = 1; types && i < types[0].size && i < ABI_NVTX_TYPE_STRING; i++)
        type_sizes[i] = types[i];
}

static struct field pointer_field(enum text_form form, unsigned width)
{
    return (struct field){0, sizeof(void *), sizeof(void *), form, width};
}

static struct field text_field(const struct abi_nvtx_entry *entry, unsigned width)
{
    uint64_t array = entry->flags & ABI_NVTX_ENTRY_ARRAY;
    bool is_ended = !entry->length && array == ABI_NVTX_ENTRY_ENDED_ARRAY;
    bool is_plain = !entry->length && !array;
    if (entry->flags & ABI_NVTX_ENTRY_POINTER)
        return pointer_field(is_ended || is_plain ? TEXT_POINTER : NO_TEXT, width);
    if (is_plain)
        return pointer_field(TEXT_POINTER, width);
    if (is_ended || (entry->length && array <= ABI_NVTX_ENTRY_FIXED_ARRAY))
        return (struct field){0, width * entry->length, width, TEXT_INLINE, width};
    return (struct field){0};
}

static struct field field_of(const struct abi_nvtx_entry *entry)
{
    static const uint8_t widths[] = {1, 1, 2, 4};
    uint64_t array = entry->flags & ABI_NVTX_ENTRY_ARRAY;
    if (entry->flags & ABI_NVTX_ENTRY_RELATIVE)
        return (struct field){0};
    if (entry->type - ABI_NVTX_TYPE_STRING < sizeof widths)
        return text_field(entry, widths[entry->type - ABI_NVTX_TYPE_STRING]);
    if (entry->flags & ABI_NVTX_ENTRY_POINTER)
        return pointer_field(NO_TEXT, 0);
    if (entry->type == ABI_NVTX_TYPE_HANDLE && !array)
        return pointer_field(TEXT_HANDLE, 0);
    if (entry->type >= ABI_NVTX_TYPE_STRING || array > ABI_NVTX_ENTRY_FIXED_ARRAY)
        return (struct field){0};
    struct abi_nvtx_type type = type_sizes[entry->type];
    return (struct field){0, type.size * (array ? entry->length : 1), type.alignment};
}

/* A field without an offset follows the one before it, as in a C struct. */
static void find_fields(const struct abi_nvtx_schema *schema, bool is_nccl, struct schema *row)
{
    size_t packing = schema->fields & ABI_NVTX_SCHEMA_PACKING ? schema->packing : 0;
    size_t end = 0;
    bool end_is_known = true;
    for (size_t i = 0; i < schema->entry_count; i++) {
        const struct abi_nvtx_entry *entry = &schema->entries[i];
        struct field field = field_of(entry);
        size_t step = packing && packing < field.alignment ? packing : field.alignment;
        field.offset = entry->offset ? entry->offset : step ? (end + step - 1) / step * step : end;
        bool is_placed = end_is_known || entry->offset;
        if ((entry->flags & ABI_NVTX_ENTRY_MESSAGE) && is_placed && !row->message.form)
            row->message = field;
        for (size_t number = 0; is_nccl && is_placed && number < NCCL_FIELD_COUNT; number++)
            if (entry->name && strcmp(entry->name, nccl_field_name(number)) == 0)
                row->numbers[number] = field;
        end_is_known = is_placed && field.size;
        end = field.offset + field.size;
    }
}

/* The row with that key, or the free one where it would go. The table is never over half full. */
static struct schema *row_for(uint64_t key)
{
    size_t at = key >> 32;
    for (uint64_t found; (found = schemas[at % SLOTS].key) && found != key;)
        at++;
    return &schemas[at % SLOTS];
}

/* NULL if the key has a row already. */
static struct schema *claim_row(uint64_t key)
{
    for (uint64_t found = 0; found != key;) {
        struct schema *row = row_for(key);
        found = 0;
        if (atomic_compare_exchange_strong(&row->key, &found, key))
            return row;
    }
    return NULL;
}

static uint64_t key_of(uint64_t domain, uint64_t id)
{
    return hash_mix(hash_mix(1, domain), id) | 1;
}

uint64_t nvtx_payload_register(uint64_t domain, const struct abi_nvtx_schema *schema)
{
    static _Atomic uint64_t registered;
    if (!schema)
        return 0;
    uint64_t number = registered++;
    uint64_t id =
        schema->fields & ABI_NVTX_SCHEMA_ID ? schema->id : ABI_NVTX_FIRST_TOOL_ID + number;
    struct schema *row = number < MOST_SCHEMAS ? claim_row(key_of(domain, id)) : NULL;
    if (row) {
        row->name = schema->fields & ABI_NVTX_SCHEMA_NAME ? kept_string(schema->name) : 0;
        if (schema->entries && schema->type <= ABI_NVTX_SCHEMA_DYNAMIC)
            find_fields(schema, nccl_is_domain(domain), row);
        row->ready = true;
    }
    return id;
}

/* It may be unaligned, and may fill its room with no 0 after it. */
static uint64_t define_text(const char *at, size_t room, unsigned width)
{
    static const char zero[sizeof(uint32_t)];
    _Alignas(uint32_t) char copy[MOST_TEXT + sizeof zero] = "";
    for (size_t i = 0; i + width <= room && i < MOST_TEXT; i += width)
        if (memcmp(memcpy(copy + i, at + i, width), zero, width) == 0)
            break;
    if (width == 1)
        return journal_string(copy);
    char text[MOST_TEXT];
    utf8_encode(copy, width, text, sizeof text);
    return journal_string(text);
}

/* A futex is compared by the kernel, and is one call that no seccomp filter refuses a thread. */
static bool is_readable(uintptr_t page)
{
    int saved = errno;
    long result = syscall(SYS_futex, page, FUTEX_CMP_REQUEUE_PRIVATE, 0, NULL, &(int){0}, 0);
    bool can_read = result >= 0 || errno == EAGAIN;
    errno = saved;
    return can_read;
}

/* Nothing checks a schema untraced, so a pointer in a payload may lead nowhere. */
static uint64_t define_text_behind(const char *pointer, unsigned width)
{
    uintptr_t size = (uintptr_t)getpagesize(), page = (uintptr_t)pointer & -size;
    size_t room = page + size - (uintptr_t)pointer;
    if (!is_readable(page))
        return 0;
    return define_text(pointer, room < MOST_TEXT && is_readable(page + size) ? MOST_TEXT : room,
                       width);
}

/* NULL if the payload is too short to hold it. */
static const char *find_in(const struct abi_nvtx_payload *payload, const struct field *field)
{
    bool fits = field->offset <= payload->size && field->size <= payload->size - field->offset;
    return payload->data && fits ? (const char *)payload->data + field->offset : NULL;
}

static const struct schema *schema_of(uint64_t domain, const struct abi_nvtx_payload *payload)
{
    uint64_t key = key_of(domain, payload->schema);
    const struct schema *row = row_for(key);
    return row->key == key && row->ready ? row : NULL;
}

static uint64_t read_message(const struct field *field, const struct abi_nvtx_payload *payload)
{
    const char *at = find_in(payload, field);
    if (field->form == NO_TEXT || !at)
        return 0;
    if (field->form == TEXT_INLINE)
        return define_text(at, field->size ? field->size : payload->size - field->offset,
                           field->width);
    char *pointer;
    memcpy(&pointer, at, sizeof pointer);
    return field->form == TEXT_HANDLE ? (uintptr_t)pointer
                                      : define_text_behind(pointer, field->width);
}

struct payload_names nvtx_payload_names(uint64_t domain, const struct abi_nvtx_payload *payloads,
                                        size_t count)
{
    struct payload_names names = {0};
    for (size_t i = 0; payloads && i < count; i++) {
        const struct schema *row = schema_of(domain, &payloads[i]);
        if (!row)
            continue;
        uint64_t message = read_message(&row->message, &payloads[i]);
        if (message)
            names.message = message;
        if (!names.schema)
            names.schema = row->name;
    }
    return names;
}

struct nccl_payload nvtx_payload_of_nccl(uint64_t domain, const struct abi_nvtx_payload *payload)
{
    struct nccl_payload numbers = NCCL_NO_PAYLOAD;
    const struct schema *row = schema_of(domain, payload);
    for (size_t i = 0; row && i < NCCL_FIELD_COUNT; i++) {
        const char *at = find_in(payload, &row->numbers[i]);
        int32_t narrow;
        if (at && row->numbers[i].size == sizeof numbers.fields[i]) {
            memcpy(&numbers.fields[i], at, sizeof numbers.fields[i]);
        } else if (at && row->numbers[i].size == sizeof narrow) {
            memcpy(&narrow, at, sizeof narrow);
            numbers.fields[i] = narrow;
        }
    }
    return numbers;
}
