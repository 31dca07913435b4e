#include "job_search.h"

#include <sys/stat.h>
#include <unistd.h>

#include "processes.h"
#include "src/base/command.h"
#include "src/base/files.h"
#include "src/base/text.h"

#define REMEDY "start it with 'gpugap record --paused -- COMMAND', or with 'gpugap watch'"
/* A script may ask before the job that it has just started is ready. */
enum { TRIES = 10, MICROSECONDS_BETWEEN = 100000, MOST_LISTED = 8, LONGEST_LISTED = 60 };

void paused_jobs_deinit(struct paused_jobs *jobs)
{
    ARRAY_EACH (job, &jobs->list)
        job_folder_close(job);
    array_deinit(&jobs->list);
}

struct error *paused_jobs_list(struct paused_jobs *jobs)
{
    CLEANUP(path_list_deinit) struct path_list entries = {0};
    TRY(list_folder("/proc", &entries));
    ARRAY_EACH (entry, &entries.paths) {
        int64_t pid = strtoll(base_name(*entry), NULL, 10);
        struct stat status;
        struct job_folder job;
        if (pid > 0 && stat(*entry, &status) == 0 && status.st_uid == geteuid() &&
            job_folder_open(pid, &job))
            *ARRAY_PUSH(&jobs->list) = job;
    }
    return NULL;
}

/* A member may have been orphaned. */
static bool stands_for(int64_t pid, const struct job_folder *job)
{
    OWNED char *member = format_string("%s/" JOB_MEMBER "%" PRId64, job->path, pid);
    return process_descends_from(pid, job->pid) || process_descends_from(job->pid, pid) ||
           (name_exists(member) && process_has_collector(pid));
}

static struct error *no_job_for(int64_t pid)
{
    OWNED char *entry = format_string("/proc/%" PRId64, pid);
    struct stat status;
    if (stat(entry, &status) != 0)
        return error_create("there is no process %" PRId64 " here; capture on the job's host, and "
                            "in its container",
                            pid);
    if (status.st_uid != geteuid())
        return error_create("process %" PRId64 " is another user's; only they can capture it", pid);
    return error_create("process %" PRId64 " is no part of a paused job; " REMEDY
                        ", and capture in its container if it has one",
                        pid);
}

static struct error *need_just_one(const struct paused_jobs *jobs)
{
    if (jobs->list.count == 1)
        return NULL;
    if (jobs->list.count == 0)
        return error_create("you have no paused job on this host; " REMEDY);
    TEXT(listing);
    for (size_t i = 0; i < jobs->list.count && i < MOST_LISTED; i++) {
        const struct job_folder *job = &jobs->list.items[i];
        OWNED char *names = command_without_arguments(job->command);
        text_format(&listing, "%s%" PRId64 " (%.*s)", i ? ", " : "", job->pid,
                    (int)utf8_prefix(names, LONGEST_LISTED), names);
    }
    return error_create("you have %zu paused jobs; give the pid of one or more: %s%s",
                        jobs->list.count, listing.data,
                        jobs->list.count > MOST_LISTED ? ", ..." : "");
}

static struct error *keep_named(const struct pids *pids, struct paused_jobs *jobs)
{
    ARRAY_EACH (pid, &pids->list) {
        bool is_found = false;
        ARRAY_EACH (job, &jobs->list)
            is_found = is_found || stands_for(*pid, job);
        if (!is_found)
            return no_job_for(*pid);
    }
    size_t kept = 0;
    ARRAY_EACH (job, &jobs->list) {
        bool is_named = false;
        ARRAY_EACH (pid, &pids->list)
            is_named = is_named || stands_for(*pid, job);
        if (is_named)
            jobs->list.items[kept++] = *job;
        else
            job_folder_close(job);
    }
    jobs->list.count = kept;
    return kept ? NULL : error_create("the job has just ended");
}

struct error *paused_jobs_find(const struct pids *pids, struct paused_jobs *jobs)
{
    for (int tries = 1;; tries++) {
        TRY(paused_jobs_list(jobs));
        struct error *error = pids->list.count ? keep_named(pids, jobs) : need_just_one(jobs);
        if (!error || tries == TRIES)
            return error;
        error_destroy(error);
        paused_jobs_deinit(jobs);
        usleep(MICROSECONDS_BETWEEN);
    }
}
