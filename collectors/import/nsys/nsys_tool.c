#include "nsys_tool.h"

#include <errno.h>
#include <glob.h>
#include <unistd.h>

#include "src/base/files.h"
#include "src/base/text.h"

bool nsys_tool_recognises(const char *head, size_t size)
{
    static const char mark[] = "NVIDIA Tegra Profiler Report";
    return size >= strlen(mark) && memcmp(head, mark, strlen(mark)) == 0;
}

/* The last match, which is the newest version. */
static char *find_under(const char *root)
{
    static const char *const patterns[] = {"bin/nsys",
                                           "nsight-systems*/bin/nsys",
                                           "nsight-systems*/*/bin/nsys",
                                           "nsight-compute*/host/target-linux-*/nsys",
                                           "nsight-compute/*/host/target-linux-*/nsys",
                                           "host/target-linux-*/nsys"};
    char *found = NULL;
    for (size_t i = 0; root && !found && i < COUNT_OF(patterns); i++) {
        OWNED char *pattern = format_string("%s/%s", root, patterns[i]);
        glob_t matches = {0};
        if (glob(pattern, 0, NULL, &matches) == 0 &&
            access(matches.gl_pathv[matches.gl_pathc - 1], X_OK) == 0)
            found = copy_string(matches.gl_pathv[matches.gl_pathc - 1]);
        globfree(&matches);
    }
    return found;
}

/* In the folder that holds `program`, or in its parent. */
static char *find_beside(const char *program)
{
    OWNED char *link = find_on_path(program);
    OWNED char *path = link ? realpath(link, NULL) : NULL;
    char *found = NULL;
    for (int up = 0; path && !found && up < 2 && strrchr(path, '/'); up++) {
        *strrchr(path, '/') = '\0';
        found = find_under(path);
    }
    return found;
}

char *nsys_tool_find(const char *chosen)
{
    if (chosen)
        return copy_string(chosen);
    char *found = find_on_path("nsys");
    found = found ? found : find_beside("ncu");
    found = found ? found : find_beside("nvcc");
    const char *roots[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), getenv("CONDA_PREFIX"),
                           "/usr/local/cuda*",  "/opt/cuda",         "/opt/nvidia"};
    for (size_t i = 0; !found && i < COUNT_OF(roots); i++)
        found = find_under(roots[i]);
    return found;
}

struct error *nsys_tool_export(const char *nsys, const char *report, const char *folder,
                               char **exported)
{
    /* nsys goes by the suffix, and may write beside its input, so it gets a link of ours. */
    OWNED char *target = realpath(report, NULL);
    OWNED char *link = format_string("%s/input.nsys-rep", folder);
    OWNED char *output = format_string("%s/export.sqlite", folder);
    OWNED char *log = format_string("%s/export.log", folder);
    if (!target || symlink(target, link) != 0)
        return error_create("cannot link it into %s: %s", folder, strerror(errno));
    /* Python samples are kept as JSON, which it leaves out unless asked. */
    char *arguments[] = {(char *)nsys,          "export", "--type", "sqlite", "--output", output,
                         "--include-json=true", link,     NULL};
    int status;
    TRY(error_prefix(run_logged(arguments, log, &status), "check --nsys"));
    if (status != 0 || !is_regular_file(output)) {
        /* "Report was created in Nsight Systems version (2026.1.1), newer than your current..." */
        OWNED char *refusal = last_line_of(log, "newer than your current version");
        const char *version = strstr(refusal, "version (");
        if (version) {
            version += strlen("version (");
            return error_create("it needs nsys %.*s or later, and '%s' is older; pass one with "
                                "--nsys, or run 'nsys export --type sqlite' where it was made",
                                (int)strcspn(version, ")"), version, nsys);
        }
        OWNED char *reason = last_line_of(log, "");
        return error_create(
            "'%s export' failed (%s); if the report is whole, pass a newer nsys with --nsys", nsys,
            reason);
    }
    *exported = copy_string(output);
    return NULL;
}
