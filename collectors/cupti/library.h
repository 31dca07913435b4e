/*
 * Loading and binding libcupti. Two copies in one process collide, so the program's own copy is
 * preferred, and the library is never unloaded.
 */
#ifndef GPUGAP_CUPTI_LIBRARY_H
#define GPUGAP_CUPTI_LIBRARY_H

#include <stdbool.h>

#include "cupti_abi.h"

struct cupti {
    const char *path;
    uint32_t version;
    int (*get_version)(uint32_t *version);
    int (*get_timestamp)(uint64_t *time);
    int (*result_string)(int result, const char **text);
    int (*subscribe)(void **subscriber, abi_callback_fn *callback, void *user);
    int (*enable_callback)(uint32_t enable, void *subscriber, uint32_t domain, uint32_t id);
    int (*callback_name)(uint32_t domain, uint32_t id, const char **name);
    int (*stream_id)(void *context, void *stream, uint8_t per_thread, uint32_t *id);
    int (*set_thread_id_type)(uint32_t type);
    int (*register_buffers)(abi_request_fn *request, abi_complete_fn *complete);
    int (*set_attribute)(uint32_t attribute, size_t *size, void *value);
    int (*enable)(uint32_t kind);
    int (*disable)(uint32_t kind);
    int (*flush)(uint32_t flags);
    int (*next_record)(uint8_t *buffer, size_t used, void **record);
    int (*dropped_records)(void *context, uint32_t stream, size_t *dropped);
    /* NULL in older versions. */
    int (*subscribe_v2)(void **subscriber, abi_callback_fn *callback, void *user,
                        struct abi_subscriber_parameters *parameters);
    int (*enable_and_dump)(uint32_t kind);
    int (*enable_runtime_call)(uint32_t id, uint8_t enable);
    int (*enable_driver_call)(uint32_t id, uint8_t enable);
};

/* Valid once library_load has succeeded. */
extern struct cupti cupti;

bool library_load(void);

bool library_cuda_has_started(void);

/* The library that the user asked for, or NULL. */
const char *library_chosen(void);

/* How to get a CUPTI that suits this driver. */
const char *library_remedy(void);

/* The name of a call, or NULL if `id` names none. */
const char *library_call_name(enum abi_domain domain, uint32_t id);

const char *library_result_name(int result);

#endif
