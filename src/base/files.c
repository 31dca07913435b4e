#include "files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "text.h"

void path_list_deinit(struct path_list *list)
{
    ARRAY_EACH (path, &list->paths)
        free(*path);
    array_deinit(&list->paths);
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
        free(entries[i]);
    }
    free(entries);
    return NULL;
}

struct error *scratch_folder_create(char **path)
{
    const char *parent = getenv("TMPDIR");
    parent = parent && parent[0] ? parent : "/tmp";
    OWNED char *pattern = format_string("%s/gpugap-XXXXXX", parent);
    if (!mkdtemp(pattern))
        return error_create("cannot make a folder in %s: %s; set TMPDIR", parent, strerror(errno));
    *path = realpath(pattern, NULL);
    return NULL;
}

void scratch_folder_destroy(char **path)
{
    if (*path)
        remove_tree(*path);
    free(*path);
    *path = NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

void remove_tree(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

char *find_on_path(const char *program)
{
    const char *search = getenv("PATH");
    OWNED char *folders = copy_string(search ? search : "");
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        char *path = format_string("%s/%s", folder[0] ? folder : ".", program);
        if (is_regular_file(path) && access(path, X_OK) == 0)
            return path;
        free(path);
    }
    return NULL;
}

struct error *run_logged(char *const *arguments, const char *log, int *status)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child;
    int cause = posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (cause)
        return error_create("cannot run %s: %s", arguments[0], strerror(cause));
    int ending = 0;
    while (waitpid(child, &ending, 0) < 0 && errno == EINTR) {
    }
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
