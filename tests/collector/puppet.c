/* A program on the fake CUPTI that does what its arguments say, one action each: "launch:100". */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collectors/cupti/nvtx_abi.h"
#include "fake_cupti.h"

static abi_nvtx_function slots[16], *slot_table[16];

static int get_table(uint32_t module, abi_nvtx_function ***table, unsigned *size)
{
    *table = slot_table;
    *size = 16;
    return module == ABI_NVTX_CORE;
}

static const void *get_export_table(uint32_t id)
{
    static const struct abi_nvtx_callbacks callbacks = {sizeof callbacks, get_table};
    return id == ABI_NVTX_CALLBACK_TABLE ? &callbacks : NULL;
}

static abi_nvtx_function nvtx(int id)
{
    const char *path = getenv("NVTX_INJECTION64_PATH");
    if (!slot_table[0] && path) {
        for (int i = 0; i < 16; i++)
            slot_table[i] = &slots[i];
        void *address = dlsym(dlopen(path, RTLD_NOW), "InitializeInjectionNvtx2");
        int (*initialize)(const void *(*)(uint32_t));
        memcpy(&initialize, &address, sizeof address);
        initialize(get_export_table);
    }
    return slots[id];
}

static inline __attribute__((always_inline)) void take_scratch(void)
{
    fake_call("cudaMalloc", NULL); /* the inlined allocation */
}

static __attribute__((noinline)) void solve(long steps)
{
    for (long step = 0; step < steps; step++) {
        take_scratch();
        fake_call("cudaGetDevice", NULL);
        fake_call("cudaLaunchKernel", "_Z5relaxPf");
        fake_call("cudaStreamSynchronize", NULL); /* the first sync */
        fake_call("cudaStreamSynchronize", NULL); /* the second sync */
        usleep(100);
    }
}

static void act(const char *action, const char *text, long number)
{
    if (strcmp(action, "init") == 0) {
        fake_init();
    } else if (strcmp(action, "launch") == 0) {
        for (long i = 0; i < number; i++)
            fake_call("cudaLaunchKernel", "kernel");
    } else if (strcmp(action, "solve") == 0) {
        solve(number);
    } else if (strcmp(action, "push") == 0) {
        ((int (*)(const char *))nvtx(ABI_NVTX_PUSH_A))(text);
    } else if (strcmp(action, "pop") == 0) {
        ((int (*)(void))nvtx(ABI_NVTX_POP))();
    } else if (strcmp(action, "sleep") == 0) {
        usleep((useconds_t)number * 1000);
    } else if (strcmp(action, "withhold") == 0) {
        fake_withhold((int)number);
    } else if (strcmp(action, "full-queue") == 0) {
        fake_full_queue();
    } else if (strcmp(action, "fail") == 0) {
        fake_fail();
    } else if (strcmp(action, "take-over") == 0) {
        fake_take_over();
    } else if (strcmp(action, "close-all") == 0) {
        for (int descriptor = 3; descriptor < 100; descriptor++)
            close(descriptor);
    } else if (strcmp(action, "signal") == 0 || strcmp(action, "signal-parent") == 0) {
        kill(action[6] ? getppid() : getpid(), (int)number);
    } else if (strcmp(action, "exit") == 0) {
        exit((int)number);
    } else {
        puts(action);
        fflush(stdout);
    }
}

/* After "fork:N" the child does the next N actions, and the parent waits for it and skips them. */
int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        char *text = argv[i], *action = strsep(&text, ":");
        long number = text ? strtol(text, NULL, 10) : 0;
        if (strcmp(action, "fork") != 0) {
            act(action, text, number);
        } else if (fork() == 0) {
            argc = i + 1 + (int)number;
        } else {
            wait(NULL);
            i += (int)number;
        }
    }
    return 0;
}
