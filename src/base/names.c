#include "names.h"

#include "table.h"
#include "text.h"

void names_deinit(struct names *names)
{
    ARRAY_EACH (name, &names->all)
        release(name->string);
    array_deinit(&names->all);
    release(names->slots);
    *names = (struct names){0};
}

/* The slot that holds this string, or the empty one where it would go. */
static uint32_t *find_slot(const struct names *names, const char *data, size_t length,
                           uint32_t hash)
{
    for (size_t at = hash;; at++) {
        uint32_t *slot = &names->slots[at & (names->slot_count - 1)];
        if (*slot == 0)
            return slot;
        const struct name *name = &names->all.items[*slot - 1];
        if (name->hash == hash && name->length == length && memcmp(name->string, data, length) == 0)
            return slot;
    }
}

static void make_room(struct names *names)
{
    if (2 * names_count(names) <= names->slot_count)
        return;
    release(names->slots);
    names->slot_count = names->slot_count ? 2 * names->slot_count : 256;
    names->slots = allocate(names->slot_count, sizeof *names->slots);
    for (uint32_t i = 0; i < names->all.count; i++) {
        const struct name *name = &names->all.items[i];
        *find_slot(names, name->string, name->length, name->hash) = i + 1;
    }
}

uint32_t names_intern(struct names *names, const char *data, size_t length)
{
    if (length == 0)
        return 0;
    make_room(names);
    uint32_t *slot = find_slot(names, data, length, (uint32_t)hash_bytes(data, length));
    if (*slot)
        return *slot;

    TEXT(valid);
    text_append_valid(&valid, data, length);
    uint32_t hash = (uint32_t)hash_bytes(valid.data, valid.length);
    slot = find_slot(names, valid.data, valid.length, hash);
    if (*slot == 0) {
        *ARRAY_PUSH(&names->all) =
            (struct name){copy_string(valid.data), (uint32_t)valid.length, hash};
        *slot = (uint32_t)names->all.count;
    }
    return *slot;
}

uint32_t names_add(struct names *names, const char *string)
{
    return string ? names_intern(names, string, strlen(string)) : 0;
}

const char *names_keep(struct names *names, const char *string)
{
    return names_get(names, names_add(names, string));
}

const char *names_vformat(struct names *names, const char *format, va_list arguments)
{
    TEXT(text);
    text_vformat(&text, format, arguments);
    return names_keep(names, text.data);
}

const char *names_format(struct names *names, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *kept = names_vformat(names, format, arguments);
    va_end(arguments);
    return kept;
}

void names_erase(struct names *names, uint32_t name)
{
    names->all.items[name - 1].string[0] = '\0';
    names->all.items[name - 1].length = 0;
}
