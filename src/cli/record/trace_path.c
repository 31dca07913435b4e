#include "trace_path.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collectors/spool_format.h"
#include "src/base/files.h"
#include "src/base/temporary.h"
#include "src/base/text.h"

#define SUFFIX ".gpugap"

static struct error *expand(const char *pattern, bool only_variables, struct text *out)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    for (const char *at = pattern; *at; at++) {
        const char *close = starts_with(at, "%q{") ? strchr(at, '}') : NULL;
        if (*at != '%' || (only_variables && !close)) {
            text_append(out, at, 1);
        } else if (close) {
            OWNED char *name = format_string("%.*s", (int)(close - at - 3), at + 3);
            const char *value = getenv(name);
            if (!value)
                return error_create(
                    "a file's name has %%q{%s}, but that variable is not set; check what "
                    "your launcher calls it",
                    name);
            text_add(out, value);
            at = close;
        } else if (*++at == 'p') {
            text_format(out, "%d", (int)getpid());
        } else if (*at == 'h' || *at == '%') {
            text_add(out, *at == 'h' ? host : "%");
        } else {
            return error_create("-o takes %%p, %%h and %%q{VAR}; write %%%% for a percent sign");
        }
    }
    return NULL;
}

struct error *path_with_variables(const char *pattern, struct text *path)
{
    return expand(pattern, true, path);
}

/* Making the folder claims the name, even against ranks that start at the same moment. */
static int claim(struct trace_path *path, const char *file, const char *ending)
{
    OWNED char *folder = format_string("%s" SPOOL_SUFFIX "%s", file, ending);
    HOLD_SIGNALS;
    if (mkdir(folder, 0777) != 0)
        return errno;
    path->file = copy_string(file);
    path->spools = realpath(folder, NULL);
    if (!path->spools)
        return errno;
    temporary_add(path->spools);
    return 0;
}

static struct error *cannot_write(const char *file, int cause)
{
    return error_create("cannot write %s: %s; %s, with -o", file, strerror(cause),
                        write_remedy(cause));
}

static struct error *need_file_name(const char *file)
{
    struct stat status;
    if (!file[0] || ends_with(file, "/") || (stat(file, &status) == 0 && !S_ISREG(status.st_mode)))
        return error_create("%s is not a regular file; name the trace itself, as in -o run.gpugap",
                            file[0] ? file : "''");
    return NULL;
}

struct error *trace_path_stem(const char *pattern, const char *program, char **stem)
{
    if (!pattern) {
        *stem = format_string("%.100s", base_name(program) + (base_name(program)[0] == '-'));
        return NULL;
    }
    TEXT(name);
    TRY(expand(pattern, false, &name));
    const char *file = text_string(&name), *base = base_name(file);
    TRY(need_file_name(file));
    OWNED char *folder = format_string("%.*s.", (int)(base - file), file);
    OWNED char *absolute = realpath(folder, NULL);
    if (!absolute || access(absolute, W_OK) != 0)
        return cannot_write(file, errno);
    size_t length = strlen(base) - (ends_with(base, SUFFIX) ? strlen(SUFFIX) : 0);
    *stem = format_string("%s/%.*s", absolute, (int)length, base);
    return NULL;
}

struct error *trace_path_reserve(const char *pattern, const char *stem, bool replace,
                                 struct trace_path *path)
{
    *path = (struct trace_path){.replace = replace && pattern};
    for (int number = 1; !pattern; number++) {
        OWNED char *file = format_string(number > 1 ? "%s-%d" SUFFIX : "%s" SUFFIX, stem, number);
        int cause = name_exists(file) ? EEXIST : claim(path, file, "");
        if (cause != EEXIST)
            return cause ? cannot_write(file, cause) : NULL;
    }
    TEXT(name);
    TRY(expand(pattern, false, &name));
    const char *file = text_string(&name);
    TRY(need_file_name(file));
    if (name_exists(file) && !replace)
        return error_create("%s exists; choose another name, or pass --force to replace it", file);
    int cause = claim(path, file, "");
    if (cause == EEXIST && !replace)
        return error_create(
            "%s" SPOOL_SUFFIX
            " exists, from a recording that still runs or was killed; 'gpugap report' reads it. "
            "Give each rank its own name with %%q{VAR}, or pass --force",
            file);
    if (cause == EEXIST) {
        OWNED char *ending = format_string("-%d", (int)getpid());
        cause = claim(path, file, ending);
    }
    return cause ? cannot_write(file, cause) : NULL;
}

void trace_path_deinit(struct trace_path *path)
{
    temporary_remove(path->spools);
    release(path->file);
    release(path->spools);
}

struct error *trace_path_publish(struct trace_path *path, const char *finished)
{
    int cause;
    while ((cause = file_publish(finished, path->file, path->replace)) == EEXIST &&
           !path->replace) {
        char *other = format_string("%s.new", path->file);
        release(path->file);
        path->file = other;
    }
    return cause ? cannot_write(path->file, cause) : NULL;
}
