#include "job.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collectors/paused_job.h"
#include "common.h"
#include "sandbox.h"
#include "settings.h"

static uint64_t taken_id;

/* Once the folder is gone, anybody can make one of the same name. */
static bool folder_is_ours(void)
{
    struct stat status;
    return settings.job[0] && lstat(settings.job, &status) == 0 && S_ISDIR(status.st_mode) &&
           status.st_uid == geteuid() && !(status.st_mode & (S_IRWXG | S_IRWXO));
}

static const char *member_path(void)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" JOB_MEMBER "%d", settings.job, (int)getpid());
    return path;
}

/* A process that fails to join can still be woken. */
void job_join(void)
{
    int descriptor =
        folder_is_ours() ? open(member_path(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600) : -1;
    if (descriptor >= 0)
        close(descriptor);
}

/* A capture clears away the entry of a process that has ended. */
void job_leave(void)
{
    if (folder_is_ours() && sandbox_allows_extras())
        unlink(member_path());
}

/* Returns the folder for the spools, or NULL. The owners are checked last: they can only change. */
static const char *read_request(struct job_request *request)
{
    static char path[PATH_MAX], text[sizeof settings.folder];
    snprintf(path, sizeof path, "%s/" JOB_REQUEST, settings.job);
    ssize_t length = settings.job[0] ? readlink(path, text, sizeof text) : 0;
    struct stat link;
    if (length <= 0 || length == sizeof text || lstat(path, &link) != 0 ||
        link.st_uid != geteuid() || !folder_is_ours())
        return NULL;
    text[length] = '\0';
    return job_request_parse(text, request);
}

bool job_take_request(void)
{
    struct job_request request;
    const char *folder = read_request(&request);
    if (!folder || request.id == taken_id)
        return false;
    taken_id = request.id;
    memcpy(settings.folder, folder, strlen(folder) + 1);
    settings.max_bytes = request.max_bytes;
    settings.until = request.until;
    return clock_ns(CLOCK_REALTIME) < request.until && !settings_stop_requested();
}

void job_follow_request(void)
{
    struct job_request request;
    uint64_t now = clock_ns(CLOCK_REALTIME);
    if (now >= settings.until || !read_request(&request))
        return;
    if (request.id != taken_id) {
        settings.until = now;
    } else if (settings_is_dormant() && request.from != JOB_NO_START) {
        settings.until = request.until;
        settings.from = request.from;
    }
}
