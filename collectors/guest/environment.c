#include "environment.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Neither an array nor an entry is ever freed, since a thread may still be reading it. */
static struct {
    char **entries;
    size_t room;
} own;

static bool make_room(size_t count)
{
    if (count <= own.room)
        return true;
    char **entries = calloc(2 * count, sizeof *entries);
    if (!entries)
        return false;
    own.entries = entries;
    own.room = 2 * count;
    return true;
}

void environment_add(const char *name, const char *value)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char *entry;
    if (getenv(name) || !make_room(count + 2) || asprintf(&entry, "%s=%s", name, value) < 0)
        return;
    for (size_t i = 0; i < count; i++)
        own.entries[i] = environ[i];
    own.entries[count + 1] = NULL;
    /* The array may be in use, so its new end comes first, and the entry before the array. */
    atomic_thread_fence(memory_order_release);
    own.entries[count] = entry;
    atomic_thread_fence(memory_order_release);
    environ = own.entries;
}
