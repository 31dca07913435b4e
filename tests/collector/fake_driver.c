/* A libcuda for the CUPTI double, which says whether CUDA has started and how many GPUs it has. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "fake_cupti.h"

enum { NOT_INITIALIZED = 3, NO_DEVICE = 100 };

int cuInit(unsigned flags);
int cuDriverGetVersion(int *version);
int cuDeviceGetCount(int *count);
int cuDeviceGetName(char *name, int size, int device);

static bool has_started;

int cuInit(unsigned flags)
{
    (void)flags;
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (visible && !visible[0])
        return NO_DEVICE;
    if (!has_started)
        fake_init();
    has_started = true;
    return 0;
}

int cuDriverGetVersion(int *version)
{
    *version = 13000;
    return 0;
}

int cuDeviceGetCount(int *count)
{
    *count = 1;
    return has_started ? 0 : NOT_INITIALIZED;
}

int cuDeviceGetName(char *name, int size, int device)
{
    (void)device;
    snprintf(name, (size_t)size, "Fake GPU");
    return 0;
}
