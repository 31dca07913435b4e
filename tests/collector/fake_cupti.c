#include "fake_cupti.h"

#include <dlfcn.h>
#include <pthread.h>
#include <search.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collectors/cupti/cupti_abi.h"
#include "collectors/guest/common.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

static const char *const apis[] = {NULL,
                                   "cudaLaunchKernel_v7000",
                                   "cudaMalloc_v3020",
                                   "cudaStreamSynchronize_v3020",
                                   "cudaGetDevice_v3020",
                                   "cudaMemcpyAsync_v3020",
                                   "cudaMemPrefetchAsync_v8000",
                                   "cudaStreamBeginCapture_v10000",
                                   "cudaStreamEndCapture_v10000",
                                   "cudaGraphCreate_v10000",
                                   "cudaGraphLaunch_v10000",
                                   "cudaMallocManaged_v6000"};
/* The one driver call, which each runtime launch makes, has the launch's number. */
enum { LAUNCH = 1, SYNC = 3, COPY = 5, MANAGED = 11 };
enum { API_COUNT = sizeof apis / sizeof apis[0], RECORD_SIZE = 256, MOST_HELD = 8192 };

static struct {
    pthread_mutex_t lock;
    abi_callback_fn *callback;
    abi_request_fn *request;
    abi_complete_fn *complete;
    bool kinds[64], untraced[API_COUNT], called_back[API_COUNT], hooks_driver, withholding, taken,
        has_unseen_graph, has_started;
    struct held {
        uint8_t *data;
        size_t size, used;
    } held[MOST_HELD];
    size_t held_count, dropped;
    _Atomic uint32_t correlation, status, flushes, copying;
    _Atomic bool is_gone; /* its exit handler has run */
    _Atomic bool is_stuck;
} fake = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void hand_back(bool forced)
{
    for (size_t i = 0; (forced || !fake.withholding) && i < fake.held_count && !fake.taken; i++)
        fake.complete(NULL, 0, fake.held[i].data, fake.held[i].size, fake.held[i].used);
    if (forced || !fake.withholding)
        fake.held_count = 0;
}

int cuptiGetVersion(uint32_t *version)
{
    const char *chosen = getenv("FAKE_VERSION");
    *version = chosen ? (uint32_t)strtoul(chosen, NULL, 10) : ABI_VERSION_13_UPDATE_1;
    return ABI_OK;
}

static void emit(const void *record, size_t size)
{
    pthread_mutex_lock(&fake.lock);
    struct held *last = fake.held_count ? &fake.held[fake.held_count - 1] : NULL;
    if (fake.kinds[*(const uint32_t *)record] && !fake.taken) {
        if (!last || last->used + RECORD_SIZE > last->size) {
            hand_back(false);
            size_t most;
            uint32_t version;
            *(last = &fake.held[fake.held_count]) = (struct held){0};
            fake.request(&last->data, &last->size, &most);
            fake.held_count += last->data != NULL;
            if (!last->data && cuptiGetVersion(&version) == ABI_OK && version < ABI_VERSION_12_9)
                abort(); /* as those versions do */
        }
        if (last->data) {
            memcpy(last->data + last->used, record, size);
            last->used += RECORD_SIZE;
        } else {
            fake.dropped++;
        }
    }
    pthread_mutex_unlock(&fake.lock);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* As in CUPTI, a record's name is one shared copy that outlives the caller's text. */
static const char *shared_name(const char *name)
{
    static void *names;
    pthread_mutex_lock(&fake.lock);
    const char *const *known = tfind(name, &names, compare_names);
    if (!known)
        known = tsearch(strdup(name), &names, compare_names);
    const char *shared = *known;
    pthread_mutex_unlock(&fake.lock);
    return shared;
}

/* Like CUPTI, it lists the GPUs that the program cannot see too. */
static void emit_devices(void)
{
    for (uint32_t id = 0; id < (getenv("FAKE_SECOND_GPU") ? 2 : 1); id++)
        emit(&(struct abi_device){ABI_DEVICE, .multiprocessors = 8, .id = id,
                                  .uuid = {(uint8_t)(1 + id)}, .name = "Fake GPU",
                                  .is_visible = id == 0},
             sizeof(struct abi_device));
}

void fake_print_state(void)
{
    bool has_hooks = false, has_work = fake.kinds[ABI_CONCURRENT_KERNEL] ||
                                       fake.kinds[ABI_MEMCPY] || fake.kinds[ABI_MEMSET] ||
                                       fake.kinds[ABI_MEMCPY2] || fake.kinds[ABI_GRAPH_TRACE];
    for (size_t id = 0; id < API_COUNT; id++)
        has_hooks |= id != MANAGED && fake.called_back[id];
    bool has_calls = fake.kinds[ABI_RUNTIME] || fake.kinds[ABI_DRIVER];
    printf("state:%s%s%s%s\n", fake.request ? "" : " untouched", has_calls ? " calls" : "",
           has_work ? " work" : "", has_hooks ? " hooks" : "");
    fflush(stdout);
}

void fake_init(void)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path ? dlopen(path, RTLD_NOW) : NULL,
         *address = library ? dlsym(library, "InitializeInjection") : NULL;
    int (*initialize)(void);
    memcpy(&initialize, &address, sizeof address);
    if (address)
        initialize();
    fake.has_started = true;
    emit_devices();
}

/* It does not return before `until`. */
static struct abi_api make_long_call(const char *api, const char *symbol, uint64_t until)
{
    uint32_t id = 1, correlation = ++fake.correlation, status = fake.status;
    while (strncmp(apis[id], api, strlen(api)) != 0)
        id++;
    void *parameters[2] = {0};
    struct abi_api_callback in = {ABI_API_ENTER,
                                  apis[id],
                                  parameters,
                                  &status,
                                  symbol,
                                  .context = &fake,
                                  .correlation = correlation},
                            out = in;
    out.site++;
    bool is_hooked = fake.called_back[id];
    uint64_t start = clock_ns(CLOCK_REALTIME);
    if (is_hooked)
        fake.callback(NULL, ABI_DOMAIN_RUNTIME, id, &in);
    if (id == LAUNCH && fake.hooks_driver) {
        fake.callback(NULL, ABI_DOMAIN_DRIVER, id, &in);
        fake.callback(NULL, ABI_DOMAIN_DRIVER, id, &out);
    }
    while (until && clock_ns(CLOCK_REALTIME) < until) {
    }
    if (is_hooked)
        fake.callback(NULL, ABI_DOMAIN_RUNTIME, id, &out);
    struct abi_api call = {ABI_RUNTIME,
                           id,
                           start,
                           clock_ns(CLOCK_REALTIME) + 1,
                           (uint32_t)getpid(),
                           (uint32_t)syscall(SYS_gettid),
                           correlation,
                           status};
    if (!fake.untraced[id])
        emit(&call, sizeof call);
    return call;
}

static struct abi_api make_call(const char *api)
{
    return make_long_call(api, NULL, 0);
}

static _Atomic uint64_t busy_until;

void fake_launch(int microseconds)
{
    struct abi_api call =
        make_long_call("cudaLaunchKernel", "work", clock_ns(CLOCK_REALTIME) + 3000);
    uint64_t start = (call.end > busy_until ? call.end : busy_until) + 1000;
    busy_until = start + 1000 * (uint64_t)microseconds;
    emit(&(struct abi_kernel){ABI_CONCURRENT_KERNEL, .start = start, .end = busy_until, .stream = 7,
                              .grid = {8, 1, 1}, .correlation = call.correlation, .name = "work"},
         sizeof(struct abi_kernel));
}

void fake_sync(void)
{
    make_long_call("cudaStreamSynchronize", NULL, busy_until + 2000);
}

static void emit_kernel(const struct abi_api *call, const char *name, uint32_t graph)
{
    emit(&(struct abi_kernel){ABI_CONCURRENT_KERNEL, .start = call->end, .end = call->end + 20,
                              .stream = 7, .grid = {2, 3, 4}, .correlation = call->correlation,
                              .name = shared_name(name), .graph = graph},
         sizeof(struct abi_kernel));
}

void fake_call(const char *api, const char *kernel)
{
    struct abi_api call = make_long_call(api, kernel ? shared_name(kernel) : NULL, 0);
    fake.has_unseen_graph |= strcmp(api, "cudaGraphCreate") == 0 && !fake.kinds[ABI_GRAPH_TRACE];
    if (kernel)
        emit_kernel(&call, kernel, 0);
}

void fake_launch_graph(void)
{
    struct abi_api call = make_call("cudaGraphLaunch");
    if (fake.kinds[ABI_GRAPH_TRACE] && fake.has_unseen_graph)
        abort(); /* as the real one crashes */
    if (fake.kinds[ABI_GRAPH_TRACE])
        emit(&(struct abi_graph){ABI_GRAPH_TRACE, call.correlation, call.end, call.end + 20,
                                 .stream = 7},
             sizeof(struct abi_graph));
    else
        emit_kernel(&call, "node", 1);
}

void fake_flood(void)
{
    enum { GRAPHS = 200, NODES = 2500, PAUSE_US = 10000 };
    uint32_t before = fake.flushes;
    for (int graph = 0; graph < GRAPHS; graph++) {
        struct abi_api call = make_call("cudaGraphLaunch");
        for (int node = 0; node < NODES; node++)
            emit_kernel(&call, "node", 1);
        usleep(PAUSE_US);
    }
    printf("flushes %u\n", fake.flushes - before);
    fflush(stdout);
}

void fake_peer_copy(void)
{
    enum { PEER_TO_PEER = 10 };
    struct abi_api call = make_call("cudaMemcpyAsync");
    emit(&(struct abi_peer_copy){ABI_MEMCPY2, PEER_TO_PEER, .bytes = 8, .start = call.end,
                                 .end = call.end + 20, .stream = 7, .destination_device = 1,
                                 .correlation = call.correlation},
         sizeof(struct abi_peer_copy));
}

void fake_managed_memory(void)
{
    emit(&(struct abi_memory){ABI_MEMORY2, .memory = ABI_MEMORY_MANAGED, .bytes = 8,
                              .time = clock_ns(CLOCK_REALTIME)},
         sizeof(struct abi_memory));
}

void fake_fault(void)
{
    const char *chosen = getenv("FAKE_FAULT");
    fake.status = chosen ? (uint32_t)strtoul(chosen, NULL, 10) : 719;
}

void fake_hang(void)
{
    if (fake.called_back[SYNC])
        fake.callback(NULL, ABI_DOMAIN_RUNTIME, SYNC,
                      &(struct abi_api_callback){ABI_API_ENTER, .correlation = ++fake.correlation});
    for (;;)
        pause();
}

void fake_slow_copy(int milliseconds)
{
    uint32_t status = 0;
    struct abi_api_callback call = {ABI_API_ENTER, .result = &status,
                                    .correlation = ++fake.correlation};
    bool is_hooked = fake.called_back[COPY];
    if (is_hooked)
        fake.callback(NULL, ABI_DOMAIN_RUNTIME, COPY, &call);
    fake.copying++;
    usleep((useconds_t)milliseconds * 1000);
    fake.copying--;
    call.site++;
    if (is_hooked)
        fake.callback(NULL, ABI_DOMAIN_RUNTIME, COPY, &call);
}

void fake_launch_endless(void)
{
    emit(&(struct abi_kernel){ABI_CONCURRENT_KERNEL, .stream = 8, .name = "endless",
                              .correlation = make_call("cudaLaunchKernel").correlation},
         sizeof(struct abi_kernel));
}

void fake_full_queue(void)
{
    uint64_t now = clock_ns(CLOCK_REALTIME);
    emit(&(struct abi_overhead){ABI_OVERHEAD, 6 << 16, .start = now, .end = now + 1,
                                .details = malloc(16)},
         sizeof(struct abi_overhead));
}

void fake_withhold(int withhold)
{
    pthread_mutex_lock(&fake.lock);
    fake.withholding = withhold;
    pthread_mutex_unlock(&fake.lock);
}

void fake_stick(void)
{
    fake.is_stuck = true;
}

void fake_fail(void)
{
    fake.callback(NULL, ABI_DOMAIN_STATE, ABI_STATE_FATAL_ERROR,
                  &(struct abi_state_callback){1, "a made-up failure"});
}

void fake_take_over(void)
{
    pthread_mutex_lock(&fake.lock);
    fake.taken = fake.kinds[ABI_RUNTIME] = true;
    pthread_mutex_unlock(&fake.lock);
}

int cuptiGetTimestamp(uint64_t *time)
{
    *time = clock_ns(CLOCK_REALTIME);
    return ABI_OK;
}

int cuptiGetResultString(int result, const char **text)
{
    *text = result ? "an error" : "success";
    return ABI_OK;
}

int cuptiSubscribe(void **subscriber, abi_callback_fn *callback, void *user)
{
    *subscriber = user;
    fake.callback = callback;
    return getenv("FAKE_TAKEN") ? ABI_SUBSCRIBER_TAKEN : ABI_OK;
}

int cuptiEnableCallback(uint32_t enable, void *subscriber, uint32_t domain, uint32_t id)
{
    (void)subscriber;
    if (!enable)
        abort(); /* the real one then loses track of a thread that is in the call */
    if (getenv("FAKE_NO_HOOKS"))
        return ABI_NOT_INITIALIZED;
    if (domain == ABI_DOMAIN_RUNTIME)
        fake.called_back[id] = true;
    fake.hooks_driver |= domain == ABI_DOMAIN_DRIVER;
    return ABI_OK;
}

int cuptiGetCallbackName(uint32_t domain, uint32_t id, const char **name)
{
    *name = domain == ABI_DOMAIN_RUNTIME && id < API_COUNT ? apis[id] : NULL;
    if (domain == ABI_DOMAIN_DRIVER && id == LAUNCH)
        *name = "cuLaunchKernel";
    return *name == NULL;
}

int cuptiGetStreamIdEx(void *context, void *stream, uint8_t per_thread, uint32_t *id)
{
    *id = 7;
    return !context || stream || per_thread;
}

int cuptiSetThreadIdType(uint32_t type)
{
    return type != ABI_THREAD_ID_SYSTEM;
}

int cuptiActivityRegisterCallbacks(abi_request_fn *request, abi_complete_fn *complete)
{
    pthread_mutex_lock(&fake.lock);
    fake.request = request;
    fake.complete = complete;
    fake.held_count = fake.taken ? 0 : fake.held_count;
    fake.taken = false;
    pthread_mutex_unlock(&fake.lock);
    return ABI_OK;
}

int cuptiActivitySetAttribute(uint32_t attribute, size_t *size, void *value)
{
    return !attribute || !size || !value;
}

static void take_time_to_switch(uint32_t kind)
{
    const char *milliseconds = getenv("FAKE_SWITCH_MS");
    if (!milliseconds || kind != ABI_MEMCPY)
        return;
    bool met_copy = fake.copying;
    usleep((useconds_t)strtoul(milliseconds, NULL, 10) * 1000);
    dprintf(STDOUT_FILENO, "switched %s\n", met_copy || fake.copying ? "in a copy" : "alone");
}

int cuptiActivityEnable(uint32_t kind)
{
    take_time_to_switch(kind);
    fake.kinds[kind] = true;
    if (fake.kinds[ABI_MEMCPY2] && fake.kinds[ABI_GRAPH_TRACE])
        abort(); /* the real one faults the program's graphs, some of the time */
    return ABI_OK;
}

static void tear_down(void)
{
    fake.is_gone = true;
}

int cuptiActivityEnableAndDump(uint32_t kind)
{
    atexit(tear_down);
    if (getenv("FAKE_SLOW_START")) {
        puts("starting");
        fflush(stdout);
        usleep(2000000);
    }
    if (fake.is_gone)
        abort();
    fake.kinds[kind] = true;
    emit_devices();
    return ABI_OK;
}

int cuptiActivityDisable(uint32_t kind)
{
    uint32_t version;
    if (kind == ABI_CONCURRENT_KERNEL && cuptiGetVersion(&version) == ABI_OK &&
        version < ABI_VERSION_13_UPDATE_1)
        abort(); /* those versions can deadlock */
    if (getenv("FAKE_STUCK"))
        return ABI_NOT_INITIALIZED;
    take_time_to_switch(kind);
    fake.kinds[kind] = false;
    return ABI_OK;
}

#ifndef FAKE_BEFORE_12_5
int cuptiActivityEnableRuntimeApi(uint32_t id, uint8_t enable)
{
    if (fake.has_started)
        abort(); /* the real one crashes, some of the time */
    fake.untraced[id] = !enable;
    return ABI_OK;
}

int cuptiActivityEnableDriverApi(uint32_t id, uint8_t enable)
{
    return !id || !enable;
}
#endif

int cuptiActivityFlushAll(uint32_t flags)
{
    if (fake.is_gone)
        abort();
    while (fake.is_stuck)
        pause();
    fake.flushes++;
    pthread_mutex_lock(&fake.lock);
    if (fake.withholding && (flags & ABI_FLUSH_FORCED) && getenv("FAKE_TELL_CUTS"))
        dprintf(STDOUT_FILENO, "unfinished work was cut off\n");
    hand_back(flags & ABI_FLUSH_FORCED);
    pthread_mutex_unlock(&fake.lock);
    return ABI_OK;
}

int cuptiActivityGetNextRecord(uint8_t *buffer, size_t used, void **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + RECORD_SIZE : buffer;
    *record = next;
    return next >= buffer + used;
}

int cuptiActivityGetNumDroppedRecords(void *context, uint32_t stream, size_t *dropped)
{
    (void)context, (void)stream;
    pthread_mutex_lock(&fake.lock);
    *dropped = fake.dropped;
    fake.dropped = 0;
    pthread_mutex_unlock(&fake.lock);
    return ABI_OK;
}
