#include "library.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "collectors/spool_format.h"

struct cupti cupti;

#define SYMBOL(field, name, required)                 \
    {                                                 \
        name, offsetof(struct cupti, field), required \
    }
static const struct {
    const char *name;
    size_t offset;
    bool required;
} symbols[] = {
    SYMBOL(get_version, "cuptiGetVersion", true),
    SYMBOL(get_timestamp, "cuptiGetTimestamp", true),
    SYMBOL(result_string, "cuptiGetResultString", true),
    SYMBOL(subscribe, "cuptiSubscribe", true),
    SYMBOL(enable_callback, "cuptiEnableCallback", true),
    SYMBOL(callback_name, "cuptiGetCallbackName", true),
    SYMBOL(stream_id, "cuptiGetStreamIdEx", true),
    SYMBOL(set_thread_id_type, "cuptiSetThreadIdType", true),
    SYMBOL(register_buffers, "cuptiActivityRegisterCallbacks", true),
    SYMBOL(set_attribute, "cuptiActivitySetAttribute", true),
    SYMBOL(enable, "cuptiActivityEnable", true),
    SYMBOL(flush, "cuptiActivityFlushAll", true),
    SYMBOL(next_record, "cuptiActivityGetNextRecord", true),
    SYMBOL(dropped_records, "cuptiActivityGetNumDroppedRecords", true),
    SYMBOL(subscribe_v2, "cuptiSubscribe_v2", false),
    SYMBOL(enable_runtime_call, "cuptiActivityEnableRuntimeApi", false),
    SYMBOL(enable_driver_call, "cuptiActivityEnableDriverApi", false),
};

static bool bind_library(void *library)
{
    if (!library)
        return false;
    for (size_t i = 0; i < sizeof symbols / sizeof symbols[0]; i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address && symbols[i].required)
            return false;
        memcpy((char *)&cupti + symbols[i].offset, &address, sizeof address);
    }
    struct link_map *map;
    cupti.path = dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "";
    return cupti.get_version(&cupti.version) == ABI_OK;
}

/* `folder` is empty, or is joined to `below`, which ends in a slash. */
static bool try_library(const char *folder, const char *below, int major, int flags)
{
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s%slibcupti.so.%d", folder, below, major);
    return length < (int)sizeof path && bind_library(dlopen(path, RTLD_NOW | RTLD_LOCAL | flags));
}

/* Where the program's own copy would be: by its CUDA runtime, or among its Python packages. */
struct program_folders {
    char runtime[PATH_MAX], packages[PATH_MAX];
};

static int note_folders(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    struct program_folders *folders = data;
    const char *name = module->dlpi_name;
    const char *runtime = strstr(name, "/libcudart.so");
    const char *packages = strstr(name, "-packages/");
    if (runtime && !folders->runtime[0])
        snprintf(folders->runtime, PATH_MAX, "%.*s", (int)(runtime - name), name);
    if (packages && !folders->packages[0])
        snprintf(folders->packages, PATH_MAX, "%.*s-packages", (int)(packages - name), name);
    return 0;
}

static bool try_program_folders(const struct program_folders *folders, int major)
{
    const char *runtime = folders->runtime, *packages = folders->packages;
    if (runtime[0] && (try_library(runtime, "/", major, 0) ||
                       try_library(runtime, "/../../cuda_cupti/lib/", major, 0)))
        return true;
    return packages[0] && (try_library(packages, "/nvidia/cu13/lib/", major, 0) ||
                           try_library(packages, "/nvidia/cuda_cupti/lib/", major, 0));
}

static bool try_system_folders(int major)
{
    if (try_library("", "", major, 0))
        return true;
    const char *roots[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), getenv("CONDA_PREFIX"),
                           "/usr/local/cuda", "/opt/cuda"};
    for (size_t i = 0; i < sizeof roots / sizeof roots[0]; i++)
        if (roots[i] && (try_library(roots[i], "/extras/CUPTI/lib64/", major, 0) ||
                         try_library(roots[i], "/lib64/", major, 0) ||
                         try_library(roots[i], "/lib/", major, 0)))
            return true;
    return false;
}

/* CUPTI refuses a driver of an older major version than its own. */
static int newest_usable_major(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    void *address = driver ? dlsym(driver, "cuDriverGetVersion") : NULL;
    int (*get_version)(int *);
    memcpy(&get_version, &address, sizeof address);
    int version = 0;
    return address && get_version(&version) == 0 && version < 13000 ? 12 : 13;
}

bool library_load(void)
{
    for (int major = 13; major >= 12; major--)
        if (try_library("", "", major, RTLD_NOLOAD))
            return true;
    const char *chosen = getenv(SPOOL_ENV_CUPTI);
    if (chosen && chosen[0])
        return bind_library(dlopen(chosen, RTLD_NOW | RTLD_LOCAL));

    static struct program_folders folders;
    dl_iterate_phdr(note_folders, &folders);
    int newest = newest_usable_major();
    for (int major = newest; major >= 12; major--)
        if (try_program_folders(&folders, major))
            return true;
    for (int major = newest; major >= 12; major--)
        if (try_system_folders(major))
            return true;
    return false;
}

const char *library_call_name(enum abi_domain domain, uint32_t id)
{
    const char *name = NULL;
    return cupti.callback_name(domain, id, &name) == ABI_OK ? name : NULL;
}

const char *library_result_name(int result)
{
    const char *name = NULL;
    return cupti.result_string(result, &name) == ABI_OK && name ? name : "an unknown CUPTI error";
}
