/* Where gpugap's own files are, and what this machine offers. */
#ifndef GPUGAP_CLI_INSTALLATION_H
#define GPUGAP_CLI_INSTALLATION_H

#include "src/base/memory.h"

/*
 * An installed file such as "workloads/sort-reduce", found from the program's own place; or NULL.
 */
char *installation_find(const char *name);

MUST_CHECK struct error *installation_find_collector(char **path);

bool driver_is_installed(void);
#define NO_DRIVER                                                                           \
    "this machine has no NVIDIA driver (libcuda.so.1); record on one with a GPU, and in a " \
    "container pass --gpus all"

/* Sets the function pointer that `function` points to. `library` is from dlopen, and may be NULL.
 */
bool find_function(void *library, const char *name, void *function);

/* The library of another profiler that a program started from here would get, or NULL. */
const char *other_profiler(void);

/* Why gpugap must leave a program to that one, or NULL. The caller owns the string. */
char *reason_to_step_aside(void);

struct gpu_probe {
    int driver_version; /* 13000 for 13.0; 0 without a driver */
    int start_error;    /* from cuInit */
    int device_count;
    char name[96];
    uint32_t cupti_version; /* 0 if none was found */
    char cupti_path[512];
};

/* Asks in a child process, so that this one never starts CUDA. */
struct gpu_probe probe_gpu(void);

#endif
