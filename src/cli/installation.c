#include "installation.h"

#include <dlfcn.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collectors/spool_format.h"
#include "src/base/files.h"
#include "src/base/text.h"

#define COLLECTOR "libgpugap-cupti.so"

char *installation_find(const char *name)
{
    OWNED char *folder = realpath((const char *)getauxval(AT_EXECFN), NULL);
    if (!folder)
        return NULL;
    *strrchr(folder, '/') = '\0';
    /* From an installed bin, and from a build folder inside the source tree. */
    static const char *const places[] = {GPUGAP_PRIVATE_FROM_BIN, "../../collectors/cupti", "../..",
                                         "../../../workloads"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        OWNED char *candidate = format_string("%s/%s/%s", folder, places[i], name);
        char *found = realpath(candidate, NULL);
        if (found)
            return found;
    }
    return NULL;
}

struct error *installation_find_collector(char **path)
{
    *path = installation_find(COLLECTOR);
    return *path ? NULL
                 : error_create(
                       COLLECTOR
                       " is missing from " GPUGAP_PRIVATE_FROM_BIN
                       " beside the program; reinstall gpugap, and move its tree only as a whole");
}

bool driver_is_installed(void)
{
    return dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL) != NULL;
}

const char *other_profiler(void)
{
    const char *library = getenv("CUDA_INJECTION64_PATH"), *spools = getenv(SPOOL_ENV_FOLDER);
    if (!library || !library[0] || strcmp(library, "none") == 0)
        return NULL;
    /* A process keeps the settings of a recording that has ended. */
    bool has_ended = spools && spools[0] && !is_folder(spools);
    return has_ended && strcmp(base_name(library), COLLECTOR) == 0 ? NULL : library;
}

char *reason_to_step_aside(void)
{
    const char *other = other_profiler();
    if (other && strcmp(base_name(other), COLLECTOR) == 0)
        return copy_string("another profiler, gpugap itself, is recording this already; use only "
                           "the outer one or the inner one");
    return other ? format_string("another profiler (%s) is attached, so gpugap stepped aside; run "
                                 "without it, or unset CUDA_INJECTION64_PATH",
                                 base_name(other))
                 : NULL;
}

bool find_function(void *library, const char *name, void *function)
{
    void *address = library ? dlsym(library, name) : NULL;
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

static void probe_here(struct gpu_probe *probe)
{
    int (*get_version)(int *), (*init)(unsigned), (*get_count)(int *),
        (*get_name)(char *, int, int);
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    if (find_function(driver, "cuDriverGetVersion", &get_version) &&
        find_function(driver, "cuInit", &init) &&
        find_function(driver, "cuDeviceGetCount", &get_count) &&
        find_function(driver, "cuDeviceGetName", &get_name)) {
        get_version(&probe->driver_version);
        probe->start_error = init(0);
        if (probe->start_error == 0 && get_count(&probe->device_count) == 0 &&
            probe->device_count > 0)
            get_name(probe->name, sizeof probe->name - 1, 0);
    }
    OWNED char *collector = installation_find(COLLECTOR);
    const char *(*find_cupti)(uint32_t *);
    if (collector && find_function(dlopen(collector, RTLD_NOW), "gpugap_find_cupti", &find_cupti)) {
        const char *path = find_cupti(&probe->cupti_version);
        snprintf(probe->cupti_path, sizeof probe->cupti_path, "%s", path ? path : "");
    }
}

struct gpu_probe probe_gpu(void)
{
    struct gpu_probe probe = {0};
    int ends[2];
    if (pipe(ends) != 0)
        return probe;
    pid_t child = fork();
    if (child == 0) {
        probe_here(&probe);
        _exit(write(ends[1], &probe, sizeof probe) != sizeof probe);
    }
    close(ends[1]);
    if (read(ends[0], &probe, sizeof probe) != sizeof probe)
        probe = (struct gpu_probe){0};
    close(ends[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
    return probe;
}
