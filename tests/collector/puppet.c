/* A program on the fake CUPTI that does what its arguments say, one action each: "launch:100". */
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collectors/cupti/nvtx_abi.h"
#include "fake_cupti.h"
#include "refuse.h"

/* The calls with a domain follow the others. */
enum { SLOTS = 16, WITH_DOMAIN = SLOTS };
static abi_nvtx_function slots[2 * SLOTS], *slot_table[2 * SLOTS];

static int get_table(uint32_t module, abi_nvtx_function ***table, unsigned *size)
{
    *table = slot_table + (module == ABI_NVTX_CORE2 ? WITH_DOMAIN : 0);
    *size = SLOTS;
    return module == ABI_NVTX_CORE || module == ABI_NVTX_CORE2;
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
        for (int i = 0; i < 2 * SLOTS; i++)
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

/* The host is a little ahead of the GPU, which is busy for 20 ms a step. */
static void train(long steps)
{
    for (long step = 0; step < steps; step++) {
        fake_launch(10000);
        fake_launch(10000);
        usleep(19000);
    }
}

static __attribute__((noinline)) void load_batch(long milliseconds)
{
    while (milliseconds > 0 && usleep(100000) == 0) /* the stall */
        milliseconds -= 100;
}

static void *copy_for_ever(void *milliseconds)
{
    for (;; usleep(1000))
        fake_slow_copy((int)(intptr_t)milliseconds);
    return NULL;
}

static void hog_descriptors(long milliseconds)
{
    enum { MOST = 64 };
    int held[MOST], count = 0;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){MOST, MOST});
    while ((held[count] = open("/dev/null", O_RDONLY)) >= 0)
        count++;
    solve(10);
    usleep((useconds_t)milliseconds * 1000);
    while (count-- > 0)
        close(held[count]);
}

static void tell_signal(int number)
{
    char line[] = {(char)('0' + number / 10), (char)('0' + number % 10), '\n'};
    if (write(STDOUT_FILENO, line, sizeof line) < 0)
        _exit(1);
}

static void catch_signals(void)
{
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &(struct sigaction){.sa_handler = tell_signal}, NULL);
}

static void let_stop(void)
{
    signal(SIGTSTP, SIG_DFL);
}

static void print_disposition(void)
{
    struct sigaction given;
    sigaction(SIGTERM, NULL, &given);
    puts(given.sa_handler == SIG_DFL && signal(SIGTERM, SIG_DFL) == SIG_DFL ? "default"
                                                                            : "changed");
    fflush(stdout);
}

/* In a program that is not position-independent, that address is one of its own. */
static void exit_by_address(void)
{
    void (*volatile end)(int) = _exit;
    end(3);
}

static const void *domain, *registered;

static void register_name(const char *name)
{
    domain = ((void *(*)(const char *))nvtx(WITH_DOMAIN + ABI_NVTX_DOMAIN_CREATE_A))("own domain");
    registered = ((void *(*)(const void *, const char *))nvtx(WITH_DOMAIN + ABI_NVTX_REGISTER_A))(
        domain, name);
}

/* In a range with the name that was last registered, if there is one. */
static void take_step(void)
{
    struct abi_nvtx_attributes range = {
        .size = sizeof range, .message_type = ABI_NVTX_REGISTERED, .message = registered};
    if (registered)
        ((int (*)(const void *, const void *))nvtx(WITH_DOMAIN + ABI_NVTX_DOMAIN_PUSH))(domain,
                                                                                        &range);
    solve(1);
    if (registered)
        ((int (*)(const void *))nvtx(WITH_DOMAIN + ABI_NVTX_DOMAIN_POP))(domain);
}

static void exit_at_once(int number)
{
    _exit(number);
}

static void exit_in_handler(void)
{
    signal(SIGUSR1, exit_at_once);
    raise(SIGUSR1);
}

static void exit_in_vfork(void)
{
    if (vfork() == 0) /* NOLINT: as Python's subprocess does when exec fails */
        _exit(1);
    wait(NULL);
}

/*
 * Unlike glibc's, ASan's allocator stays locked in a child that is forked while another thread is
 * in it, as one that starts is. So there the collector's threads get time to start.
 */
static pid_t fork_process(void)
{
#ifdef __SANITIZE_ADDRESS__
    usleep(100000);
#endif
    return fork();
}

static bool act_plainly(const char *action)
{
    static const struct {
        const char *name;
        void (*act)(void);
    } actions[] = {{"init", fake_init},
                   {"state", fake_print_state},
                   {"graph", fake_launch_graph},
                   {"flood", fake_flood},
                   {"peer-copy", fake_peer_copy},
                   {"managed", fake_managed_memory},
                   {"fault", fake_fault},
                   {"full-queue", fake_full_queue},
                   {"fail", fake_fail},
                   {"hang", fake_hang},
                   {"sync", fake_sync},
                   {"stick", fake_stick},
                   {"endless", fake_launch_endless},
                   {"take-over", fake_take_over},
                   {"catch", catch_signals},
                   {"stoppable", let_stop},
                   {"disposition", print_disposition},
                   {"exit-by-address", exit_by_address},
                   {"exit-in-handler", exit_in_handler},
                   {"exit-in-vfork", exit_in_vfork}};
    for (size_t i = 0; i < sizeof actions / sizeof actions[0]; i++)
        if (strcmp(action, actions[i].name) == 0) {
            actions[i].act();
            return true;
        }
    return false;
}

static void act(const char *action, const char *text, long number)
{
    if (act_plainly(action))
        return;
    if (strcmp(action, "call") == 0) {
        fake_call(text, NULL);
    } else if (strcmp(action, "launch") == 0) {
        for (long i = 0; i < number; i++)
            fake_call("cudaLaunchKernel", "kernel");
    } else if (strcmp(action, "solve") == 0) {
        solve(number);
    } else if (strcmp(action, "train") == 0) {
        train(number);
    } else if (strcmp(action, "stall") == 0) {
        load_batch(number);
    } else if (strcmp(action, "long-kernel") == 0) {
        fake_launch((int)number * 1000);
    } else if (strcmp(action, "copier") == 0) {
        pthread_create(&(pthread_t){0}, NULL, copy_for_ever, (void *)(intptr_t)number);
    } else if (strcmp(action, "hog") == 0) {
        hog_descriptors(number);
    } else if (strcmp(action, "forbid") == 0) {
        refuse("kill", text);
    } else if (strcmp(action, "register") == 0) {
        register_name(text);
    } else if (strcmp(action, "register-many") == 0) {
        for (char name[32]; number > 0; register_name(name))
            snprintf(name, sizeof name, "name %ld", number--);
    } else if (strcmp(action, "push") == 0) {
        ((int (*)(const char *))nvtx(ABI_NVTX_PUSH_A))(text);
    } else if (strcmp(action, "pop") == 0) {
        ((int (*)(void))nvtx(ABI_NVTX_POP))();
    } else if (strcmp(action, "sleep") == 0) {
        usleep((useconds_t)number * 1000);
    } else if (strcmp(action, "pause") == 0) {
        pause();
    } else if (strcmp(action, "withhold") == 0) {
        fake_withhold((int)number);
    } else if (strcmp(action, "close-all") == 0) {
        for (int descriptor = 3; descriptor < 100; descriptor++)
            close(descriptor);
    } else if (strcmp(action, "signal") == 0 || strcmp(action, "signal-parent") == 0) {
        kill(action[6] ? getppid() : getpid(), (int)number);
    } else if (strcmp(action, "exit") == 0) {
        exit((int)number);
    } else if (strcmp(action, "_exit") == 0) {
        _exit((int)number);
    } else if (strcmp(action, "_Exit") == 0) {
        _Exit((int)number);
    } else if (strcmp(action, "quick_exit") == 0) {
        quick_exit((int)number);
    } else {
        puts(action);
        fflush(stdout);
    }
}

/* Takes steps until its input ends, with "graphs" or "slowly" if asked. A line is an action. */
static void serve(const char *how)
{
    int rest_ms = strcmp(how, "slowly") == 0 ? 100 : 1;
    setvbuf(stdin, NULL, _IONBF, 0);
    for (char line[256];; take_step()) {
        if (strcmp(how, "graphs") == 0)
            fake_launch_graph();
        while (poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, rest_ms) == 1) {
            if (scanf("%255s%*c", line) != 1)
                return;
            char *text = line, *action = strsep(&text, ":");
            act(action, text, text ? strtol(text, NULL, 10) : 0);
        }
    }
}

/* After "fork:N" the child does the next N actions, and the parent waits for it and skips them. */
int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        char *text = argv[i], *action = strsep(&text, ":");
        long number = text ? strtol(text, NULL, 10) : 0;
        if (strcmp(action, "serve") == 0) {
            serve(text ? text : "");
        } else if (strcmp(action, "fork") != 0) {
            act(action, text, number);
        } else if (fork_process() == 0) {
            argc = i + 1 + (int)number;
        } else {
            wait(NULL);
            i += (int)number;
        }
    }
    return 0;
}
