#include "library.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "collectors/cupti_package.h"
#include "collectors/spool_format.h"
#include "library_search.h"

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
    SYMBOL(disable, "cuptiActivityDisable", true),
    SYMBOL(flush, "cuptiActivityFlushAll", true),
    SYMBOL(next_record, "cuptiActivityGetNextRecord", true),
    SYMBOL(dropped_records, "cuptiActivityGetNumDroppedRecords", true),
    SYMBOL(subscribe_v2, "cuptiSubscribe_v2", false),
    SYMBOL(enable_and_dump, "cuptiActivityEnableAndDump", false),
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

static bool take(const char *path)
{
    return bind_library(dlopen(path, RTLD_NOW | RTLD_LOCAL));
}

static bool take_loaded(const char *name)
{
    return bind_library(dlopen(name, RTLD_NOW | RTLD_LOCAL | RTLD_NOLOAD));
}

/* Each of those that are asked for stores its answer through a pointer, and returns 0. */
static bool ask_driver(const char *name, void *answer)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    void *address = driver ? dlsym(driver, name) : NULL;
    int (*function)(void *);
    memcpy(&function, &address, sizeof address);
    return address && function(answer) == 0;
}

/* As 12040, or 0 if no driver is loaded. */
static int driver_version(void)
{
    int version = 0;
    return ask_driver("cuDriverGetVersion", &version) ? version : 0;
}

/* Before cuInit, this call fails and starts nothing. */
bool library_cuda_has_started(void)
{
    int count;
    return ask_driver("cuDeviceGetCount", &count);
}

const char *library_chosen(void)
{
    const char *chosen = getenv(SPOOL_ENV_CUPTI);
    return chosen && chosen[0] ? chosen : NULL;
}

bool library_load(void)
{
    if (take_loaded("libcupti.so.13") || take_loaded("libcupti.so.12"))
        return true;
    const char *chosen = library_chosen();
    return chosen ? take(chosen) : library_search(cupti_newest_major(driver_version()), take);
}

const char *library_remedy(void)
{
    return cupti_remedy(driver_version());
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
