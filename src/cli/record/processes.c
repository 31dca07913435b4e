#include "processes.h"

#include <inttypes.h>
#include <stdio.h>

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
