#include "job_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "processes.h"
#include "src/base/files.h"
#include "src/base/text.h"

/* With its gpugap's pid. It holds the stem and the command, each with a 0 after it, and then
 * two digits: whether traces are to keep the arguments, and whether the job is watched. */
#define ABOUT "/paused-%" PRId64

struct error *job_folder_create(const char *stem, const char *command, bool keep_arguments,
                                bool is_watched, struct job_folder *folder)
{
    *folder = (struct job_folder){.pid = getpid(), .held = {-1, -1}};
    TRY(scratch_folder_create(&folder->path));
    /* systemd-tmpfiles spares a locked folder, however old. */
    folder->held[0] = open(folder->path, O_RDONLY | O_CLOEXEC);
    flock(folder->held[0], LOCK_SH);
    OWNED char *draft = format_string("%s/draft", folder->path);
    OWNED char *about = format_string("%s" ABOUT, folder->path, folder->pid);
    folder->held[1] = open(draft, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (folder->held[1] < 0 ||
        dprintf(folder->held[1], "%s%c%s%c%d%d", stem, 0, command, 0, keep_arguments, is_watched) <
            0 ||
        rename(draft, about) != 0)
        return error_create("cannot write in %s: %s; set TMPDIR", folder->path, strerror(errno));
    return NULL;
}

void job_folder_destroy(struct job_folder *folder)
{
    char *path = folder->path;
    folder->path = NULL;
    job_folder_close(folder);
    scratch_folder_destroy(&path);
}

static bool read_about(const char *path, struct job_folder *folder)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && status.st_uid == geteuid() ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    folder->path = format_string("%.*s", (int)(base_name(path) - path - 1), path);
    bool is_whole = getdelim(&folder->stem, &(size_t){0}, '\0', file) > 0 &&
                    getdelim(&folder->command, &(size_t){0}, '\0', file) > 0;
    folder->keeps_arguments = getc(file) == '1';
    folder->is_watched = getc(file) == '1';
    fclose(file);
    return is_whole;
}

bool job_folder_open(int64_t pid, struct job_folder *folder)
{
    *folder = (struct job_folder){.pid = pid, .held = {-1, -1}};
    OWNED char *table = format_string("/proc/%" PRId64 "/fd", pid);
    OWNED char *ending = format_string(ABOUT, pid);
    CLEANUP(path_list_deinit) struct path_list descriptors = {0};
    error_destroy(list_folder(table, &descriptors));
    ARRAY_EACH (descriptor, &descriptors.paths) {
        char path[PATH_MAX] = "";
        if (readlink(*descriptor, path, sizeof path - 1) > 0 && ends_with(path, ending)) {
            if (read_about(path, folder))
                return true;
            break;
        }
    }
    job_folder_close(folder);
    return false;
}

void job_folder_close(struct job_folder *folder)
{
    for (size_t i = 0; i < COUNT_OF(folder->held); i++)
        if (folder->held[i] >= 0)
            close(folder->held[i]);
    release(folder->path);
    release(folder->stem);
    release(folder->command);
    *folder = (struct job_folder){.held = {-1, -1}};
}

struct error *job_folder_claim(struct job_folder *folder)
{
    OWNED char *path = format_string("%s/lock", folder->path);
    folder->held[0] = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (folder->held[0] >= 0 && flock(folder->held[0], LOCK_EX | LOCK_NB) != 0 &&
        errno == EWOULDBLOCK)
        return error_create("job %" PRId64 " is being captured; wait for that capture to end",
                            folder->pid);
    return NULL;
}

void job_folder_list_members(const struct job_folder *folder, struct pids *members)
{
    CLEANUP(path_list_deinit) struct path_list entries = {0};
    error_destroy(list_folder(folder->path, &entries));
    ARRAY_EACH (entry, &entries.paths) {
        int64_t pid;
        if (sscanf(base_name(*entry), JOB_MEMBER "%" SCNd64, &pid) != 1)
            continue;
        if (process_has_collector(pid))
            *ARRAY_PUSH(&members->list) = pid;
        else
            unlink(*entry); /* it was killed */
    }
}

bool job_folder_is_in_use(const struct job_folder *folder)
{
    struct job_folder again;
    bool is_held = job_folder_open(folder->pid, &again);
    job_folder_close(&again);
    CLEANUP(array_deinit) struct pids members = {0};
    if (!is_held)
        job_folder_list_members(folder, &members);
    return is_held || members.list.count > 0;
}

struct error *job_folder_ask(const struct job_folder *folder, struct job_request request,
                             const char *spools)
{
    OWNED char *text = format_string(JOB_REQUEST_NUMBERS "%s", request.id, request.from,
                                     request.until, request.max_bytes, spools);
    OWNED char *draft = format_string("%s/draft", folder->path);
    OWNED char *path = format_string("%s/" JOB_REQUEST, folder->path);
    unlink(draft);
    if ((symlink(text, draft) != 0 || rename(draft, path) != 0) && errno != ENOENT)
        return error_create("cannot write in %s: %s; %s", folder->path, strerror(errno),
                            errno == ENAMETOOLONG ? "give -o a shorter path"
                                                  : "make room there, or start the job with "
                                                    "another TMPDIR");
    return NULL;
}

void job_folder_withdraw(const struct job_folder *folder)
{
    OWNED char *path = format_string("%s/" JOB_REQUEST, folder->path);
    unlink(path);
}
