#include "company.h"

#include <stdio.h>

#include "src/cli/record/processes.h"

#define MEMORY_FILE "%s/memory"

COMPARE(by_pid, struct job_folder)
{
    ORDER_BY(a->pid, b->pid);
    return 0;
}

void company_find(const struct job_folder *own, struct paused_jobs *jobs)
{
    int64_t launcher = process_launcher(own->pid);
    CLEANUP(paused_jobs_deinit) struct paused_jobs all = {0};
    if (launcher)
        error_destroy(paused_jobs_list(&all));
    ARRAY_EACH (job, &all.list)
        if (job->pid != own->pid && job->is_watched && process_launcher(job->pid) == launcher &&
            !process_ranks_match(job->pid, own->pid)) {
            *ARRAY_PUSH(&jobs->list) = *job;
            *job = (struct job_folder){.held = {-1, -1}};
        }
    *ARRAY_PUSH(&jobs->list) =
        (struct job_folder){copy_string(own->path), own->pid, .held = {-1, -1}};
    ARRAY_SORT(&jobs->list, by_pid, NULL);
}

/* If this fails, the worst that follows is a trace that is saved twice. */
void company_tell(const struct paused_jobs *jobs, const struct watch_memory *memory)
{
    for (size_t i = 1; i < jobs->list.count; i++) {
        OWNED char *path = format_string(MEMORY_FILE, jobs->list.items[i].path);
        OWNED char *draft = format_string("%s.new", path);
        FILE *file = fopen(draft, "we");
        if (!file)
            continue;
        fwrite(memory, sizeof *memory, 1, file);
        fclose(file);
        rename(draft, path);
    }
}

void company_listen(const struct job_folder *own, struct watch_memory *memory)
{
    OWNED char *path = format_string(MEMORY_FILE, own->path);
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    struct watch_memory told;
    if (fread(&told, sizeof told, 1, file) == 1 && told.checked_at > memory->checked_at)
        *memory = told;
    fclose(file);
}
