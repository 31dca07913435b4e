#include "files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "temporary.h"
#include "text.h"

void path_list_deinit(struct path_list *list)
{
    ARRAY_EACH (path, &list->paths)
        release(*path);
    array_deinit(&list->paths);
}

bool name_exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool is_regular_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool is_same_file(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

struct error *list_folder(const char *folder, struct path_list *list)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, versionsort);
    if (count < 0)
        return error_create("cannot list %s: %s", folder, strerror(errno));
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            *ARRAY_PUSH(&list->paths) = format_string(
                "%s%s%s", folder, ends_with(folder, "/") ? "" : "/", entries[i]->d_name);
        release(entries[i]);
    }
    release(entries);
    return NULL;
}

struct error *scratch_folder_create(char **path)
{
    const char *parent = getenv("TMPDIR");
    parent = parent && parent[0] ? parent : "/tmp";
    OWNED char *pattern = format_string("%s/gpugap-XXXXXX", parent);
    HOLD_SIGNALS;
    if (!mkdtemp(pattern))
        return error_create("cannot make a folder in %s: %s; set TMPDIR", parent, strerror(errno));
    *path = realpath(pattern, NULL);
    temporary_add(*path);
    return NULL;
}

void scratch_folder_destroy(char **path)
{
    temporary_remove(*path);
    release(*path);
    *path = NULL;
}

/* O_EXCL decides a race on any file system; NFS lacks RENAME_NOREPLACE, and others lack links. */
int file_publish(const char *file, const char *name, bool replace)
{
    HOLD_SIGNALS;
    if (!replace) {
        int claim = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (claim < 0)
            return errno;
        close(claim);
    }
    int cause = rename(file, name) == 0 ? 0 : errno;
    if (cause && !replace)
        unlink(name);
    return cause;
}

const char *write_remedy(int cause)
{
    if (cause == EFBIG)
        return "raise the limit on file size, with 'ulimit -f'";
    return cause == ENOSPC || cause == EDQUOT ? "free some space, or write to another disk"
                                              : "choose a folder that exists and is yours";
}

char *find_on_path(const char *program)
{
    const char *search = getenv("PATH");
    OWNED char *folders = copy_string(search ? search : "");
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        char *path = format_string("%s/%s", folder[0] ? folder : ".", program);
        if (is_regular_file(path) && access(path, X_OK) == 0)
            return path;
        release(path);
    }
    return NULL;
}

static int start_logged(char *const *arguments, const char *log, pid_t *child)
{
    CLEANUP(signals_resume) sigset_t mask = signals_hold();
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    int cause = posix_spawnp(child, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    temporary_set_helper(cause ? 0 : *child);
    return cause;
}

struct error *run_logged(char *const *arguments, const char *log, int *status)
{
    pid_t child;
    int cause = start_logged(arguments, log, &child);
    if (cause)
        return error_create("cannot run %s: %s", arguments[0], strerror(cause));
    int ending = 0;
    while (waitpid(child, &ending, 0) < 0 && errno == EINTR) {
    }
    temporary_set_helper(0);
    *status = WIFSIGNALED(ending) ? 128 + WTERMSIG(ending) : WEXITSTATUS(ending);
    return NULL;
}

char *last_line_of(const char *path, const char *part)
{
    struct text last = {0};
    FILE *file = fopen(path, "re");
    for (char line[512]; file && fgets(line, sizeof line, file);)
        if (line[strspn(line, " \t\r\n")] && strstr(line, part)) {
            text_clear(&last);
            text_append(&last, line, strcspn(line, "\r\n"));
        }
    if (file)
        fclose(file);
    return text_take(&last);
}
