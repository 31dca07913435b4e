#include "twins.h"

#include <sys/stat.h>

#include "collectors/import/packing.h"
#include "collectors/import/spool/spool_list.h"
#include "collectors/import/xla/xla.h"
#include "collectors/spool_format.h"
#include "content.h"
#include "repeats.h"
#include "src/base/files.h"
#include "src/base/sort.h"
#include "src/base/units.h"
#include "src/cli/terminal.h"

/* XLA's JSON may be capped, and names no GPU. JAX makes Perfetto's copy from that. */
static const struct {
    const char *ending, *better; /* what follows the same stem */
    enum { ALWAYS, IF_UP_TO_DATE, IF_XPLANE_IS_READ, IF_IT_IS_NOT } when;
} forms[] = {
    {".nsys-rep", ".sqlite", IF_UP_TO_DATE},
    {".qdrep", ".sqlite", IF_UP_TO_DATE},
    {".qdstrm", ".sqlite", IF_UP_TO_DATE},
    {".qdstrm", ".nsys-rep", IF_UP_TO_DATE},
    {".qdstrm", ".qdrep", IF_UP_TO_DATE},
    {".trace.json.gz", ".xplane.pb|.xplane.pb.gz", IF_XPLANE_IS_READ},
    {".trace.json", ".xplane.pb|.xplane.pb.gz", IF_XPLANE_IS_READ},
    {".xplane.pb", ".trace.json|.trace.json.gz", IF_IT_IS_NOT},
    {"perfetto_trace.json.gz", "*.xplane.pb|*.xplane.pb.gz|*.trace.json.gz", ALWAYS},
};

#define SPOOL_ENDINGS SPOOL_SUFFIX "|" SPOOL_SUFFIX "/|" SPOOL_SUFFIX "-[0-9]*"

COMPARE(by_name, char *const)
{
    return strcmp(*a, *b);
}

/* Another path that is this one's first `stem` bytes and then one of `endings`, or NULL for none.
 */
static const char *find_twin(const struct words *sorted, const char *path, size_t stem,
                             const char *endings)
{
    const char *const *paths = sorted->list.items;
    size_t next = 0;
    SKIP_WHILE(next, sorted->list.count, strncmp(paths[at], path, stem) < 0);
    for (; next < sorted->list.count && strncmp(paths[next], path, stem) == 0; next++)
        if (paths[next] != path &&
            (endings ? is_among(paths[next] + stem, endings) : !paths[next][stem]))
            return paths[next];
    return NULL;
}

/* nsys goes by the same test when it decides whether to export again. */
static bool is_newer(const char *path, const char *other)
{
    struct stat own, others;
    return stat(path, &own) == 0 && stat(other, &others) == 0 &&
           (own.st_mtime - others.st_mtime) * SECOND + own.st_mtim.tv_nsec > others.st_mtim.tv_nsec;
}

static bool has_better_form(const struct words *sorted, const char *path)
{
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (!ends_with(path, forms[i].ending) ||
            forms[i].when == (xplane_is_readable() ? IF_IT_IS_NOT : IF_XPLANE_IS_READ))
            continue;
        const char *twin =
            find_twin(sorted, path, strlen(path) - strlen(forms[i].ending), forms[i].better);
        if (twin && !(forms[i].when == IF_UP_TO_DATE && is_newer(path, twin)))
            return true;
    }
    return false;
}

/* The file beside it that it is made from, if that has since been written anew; else NULL. */
static char *find_newer_original(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (forms[i].when != IF_UP_TO_DATE || !ends_with(path, forms[i].better))
            continue;
        char *original = format_string("%.*s%s", (int)(strlen(path) - strlen(forms[i].better)),
                                       path, forms[i].ending);
        if (is_newer(original, path))
            return original;
        release(original);
    }
    return NULL;
}

/* One that can be read is told by its events, in case it is of an earlier run. */
static const char *find_unpacked(const struct words *sorted, const char *path)
{
    size_t stem = unpacked_length(path);
    const char *twin = path[stem] ? find_twin(sorted, path, stem, NULL) : NULL;
    return twin && content_of(path).is_packed ? twin : NULL;
}

/* As when `record --force` is killed: the trace is then the stale one. */
static bool is_later(const char *spools, const char *trace)
{
    struct stat status;
    return stat(trace, &status) == 0 && spool_folder_start(spools) > (status.st_mtime + 1) * SECOND;
}

/* Of a trace and the folder of spools beside it, the other one if that is to be read. */
static const char *find_newer(const struct words *sorted, const char *path)
{
    const char *spools = find_twin(sorted, path, strlen(path), SPOOL_ENDINGS);
    if (spools && is_later(spools, path))
        return spools;
    const char *suffix = NULL;
    for (const char *at = path; (at = strstr(at, SPOOL_SUFFIX)); at++)
        suffix = at;
    if (!suffix || !is_among(suffix, SPOOL_ENDINGS) || !is_folder(path))
        return NULL;
    const char *trace = find_twin(sorted, path, (size_t)(suffix - path), NULL);
    return trace && !is_later(path, trace) ? trace : NULL;
}

static bool has_better_twin(const struct words *sorted, const char *path)
{
    OWNED char *original = find_newer_original(path);
    const char *twin = original ? find_twin(sorted, original, strlen(original), NULL) : NULL;
    if (original && !twin)
        terminal_say("warning: %s is older than %s, and may be of an earlier run; give that, or "
                     "export it again",
                     path, original);
    if (!twin && (twin = find_unpacked(sorted, path)))
        terminal_say("passing over %s, which lies unpacked in %s", path, twin);
    else if (twin || (twin = find_newer(sorted, path)))
        terminal_say("passing over %s, which is older than %s", path, twin);
    return twin || has_better_form(sorted, path);
}

static void drop_same_files(struct words *paths)
{
    CLEANUP(table_deinit) struct firsts firsts = {0};
    size_t kept = 0;
    ARRAY_EACH (path, &paths->list) {
        struct stat status;
        if (stat(strcmp(*path, "-") == 0 ? "/dev/stdin" : *path, &status) != 0 ||
            !is_repeat(&firsts, (struct identity){status.st_dev, status.st_ino}, *path))
            paths->list.items[kept++] = *path;
    }
    paths->list.count = kept;
}

void twins_drop(struct words *paths)
{
    CLEANUP(words_deinit) struct words sorted = {0};
    ARRAY_EACH (path, &paths->list)
        *ARRAY_PUSH(&sorted.list) = *path;
    ARRAY_SORT(&sorted.list, by_name, NULL);
    size_t kept = 0;
    ARRAY_EACH (path, &paths->list)
        if (!has_better_twin(&sorted, *path))
            paths->list.items[kept++] = *path;
    paths->list.count = kept;
    drop_same_files(paths);
}
