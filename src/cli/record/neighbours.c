#include "neighbours.h"

#include <dlfcn.h>

#include "src/cli/installation.h"

enum { MOST_LISTED = 256, MOST_NAMED = 3 };

/* nvmlProcessInfo_v2_t, from nvml.h. Each function returns 0 on success. */
struct gpu_user {
    unsigned pid;
    unsigned long long memory;
    unsigned gpu_instance, compute_instance;
};

struct nvml {
    int (*init)(void), (*shut_down)(void);
    int (*find_device)(const char *uuid, void **device);
    int (*list_users)(void *device, unsigned *count, struct gpu_user *users);
    int (*get_name)(unsigned pid, char *name, unsigned size);
};

static bool nvml_start(struct nvml *nvml)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
    return find_function(library, "nvmlInit_v2", &nvml->init) &&
           find_function(library, "nvmlShutdown", &nvml->shut_down) &&
           find_function(library, "nvmlDeviceGetHandleByUUID", &nvml->find_device) &&
           find_function(library, "nvmlDeviceGetComputeRunningProcesses_v2", &nvml->list_users) &&
           find_function(library, "nvmlSystemGetProcessName", &nvml->get_name) && nvml->init() == 0;
}

static bool is_traced(const struct trace *trace, unsigned pid)
{
    ARRAY_EACH (process, &trace->processes)
        if (process->pid == pid)
            return true;
    return false;
}

/* A process may have put its arguments into its name. */
static void add_process(struct text *out, const struct nvml *nvml, unsigned pid)
{
    char name[256] = "";
    if (nvml->get_name(pid, name, sizeof name - 1) != 0)
        name[0] = '\0';
    name[strcspn(name, " ")] = '\0';
    text_format(out, "%s (pid %u)", base_name(name)[0] ? base_name(name) : "a process", pid);
}

void neighbours_note(struct trace *trace, bool is_running)
{
    struct nvml nvml;
    if (!trace->devices.count || !nvml_start(&nvml))
        return;
    CLEANUP(table_deinit) TABLE(unsigned) others = {0};
    bool has_own = false;
    ARRAY_EACH (device, &trace->devices) {
        OWNED char *uuid = format_string("GPU-%s", trace_name(trace, device->uuid));
        struct gpu_user users[MOST_LISTED];
        unsigned count = MOST_LISTED;
        void *handle;
        if (nvml.find_device(uuid, &handle) != 0 || nvml.list_users(handle, &count, users) != 0)
            continue;
        for (unsigned i = 0; i < count; i++)
            if (is_traced(trace, users[i].pid))
                has_own = true;
            else
                TABLE_INTERN(&others, &users[i].pid);
    }
    TEXT(names);
    size_t named = others.count > MOST_NAMED ? MOST_NAMED : others.count;
    for (size_t i = 0; i < named; i++) {
        text_add_separator(&names, i, named + (others.count > named));
        add_process(&names, &nvml, others.items[i]);
    }
    if (others.count > named)
        text_format(&names, " and %zu more", others.count - named);
    /* In a container, the pids are the host's, and the program would be taken for another. */
    if (named && (has_own || !is_running))
        trace_note(trace, NOTE_NEIGHBOURS, "%s", names.data);
    nvml.shut_down();
}
