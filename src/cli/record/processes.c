#include "processes.h"

#include <inttypes.h>
#include <stdio.h>

#include "collectors/spool_format.h"
#include "src/base/files.h"
#include "src/base/text.h"

bool process_has_collector(int64_t pid)
{
    OWNED char *path = format_string("/proc/%" PRId64 "/maps", pid);
    FILE *maps = fopen(path, "re");
    bool found = false;
    for (char line[4352]; maps && !found && fgets(line, sizeof line, maps);)
        found = strstr(line, "libgpugap-cupti") != NULL;
    if (maps)
        fclose(maps);
    return found;
}

static int64_t parent_of(int64_t pid)
{
    static const char key[] = "PPid:";
    OWNED char *path = format_string("/proc/%" PRId64 "/status", pid);
    OWNED char *line = last_line_of(path, key);
    return line && starts_with(line, key) ? strtoll(line + strlen(key), NULL, 10) : 0;
}

bool process_descends_from(int64_t pid, int64_t ancestor)
{
    while (pid > 0 && pid != ancestor)
        pid = parent_of(pid);
    return pid > 0;
}

/* Adds those of its variables that hold a rank. */
static void read_ranks(int64_t pid, struct text *ranks)
{
    static const char *const variables[] = {SPOOL_RANK_VARIABLES};
    OWNED char *path = format_string("/proc/%" PRId64 "/environ", pid);
    FILE *file = fopen(path, "re");
    OWNED char *entry = NULL;
    for (size_t size = 0; file && getdelim(&entry, &size, '\0', file) > 0;)
        for (size_t i = 0; i < COUNT_OF(variables); i++)
            if (starts_with(entry, variables[i]) && entry[strlen(variables[i])] == '=')
                text_add(ranks, entry);
    if (file)
        fclose(file);
}

bool process_ranks_match(int64_t pid, int64_t other)
{
    TEXT(ranks);
    TEXT(others);
    read_ranks(pid, &ranks);
    read_ranks(other, &others);
    return ranks.length && strcmp(ranks.data, text_string(&others)) == 0;
}

int64_t process_launcher(int64_t pid)
{
    int64_t ancestor = pid;
    while (ancestor > 0 && process_ranks_match(pid, ancestor))
        ancestor = parent_of(ancestor);
    return ancestor == pid ? 0 : ancestor;
}
