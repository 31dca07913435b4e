/* Trials of advice for CUDA, Thrust, CUB and cuBLAS. */
#include <cub/device/device_reduce.cuh>
#include <cublas_v2.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/host_vector.h>
#include <thrust/reduce.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "trials.cuh"

constexpr int FEW = 256, MILLION = 1 << 20;
constexpr int BUSY_STEPS = 50, BUSY_US = 200;

/* Stops the clock, and sums the first values. */
static double finish(const float *values, int count = FEW)
{
    stop_clock();
    std::vector<float> copy(count);
    CHECK(cudaMemcpy(copy.data(), values, count * sizeof(float), cudaMemcpyDefault));
    double sum = 0;
    for (float value : copy)
        sum += value;
    return sum;
}

static void host_work(int microseconds = BUSY_US)
{
    for (double end = now_ms() + microseconds / 1000.0; now_ms() < end;) {
    }
}

struct Pinned {
    float *data;
    size_t bytes;
    explicit Pinned(int count = FEW) : bytes(count * sizeof(float))
    {
        CHECK(cudaMallocHost(&data, bytes));
        std::fill_n(data, count, 0.0f);
    }
    ~Pinned()
    {
        cudaFreeHost(data);
    }
};

struct Buffer {
    float *data;
    size_t bytes;
    explicit Buffer(int count = FEW) : bytes(count * sizeof(float))
    {
        CHECK(cudaMalloc(&data, bytes));
        CHECK(cudaMemset(data, 0, bytes));
    }
    ~Buffer()
    {
        cudaFree(data);
    }
};

struct Stream {
    cudaStream_t handle;
    explicit Stream(unsigned flags = cudaStreamNonBlocking)
    {
        CHECK(cudaStreamCreateWithFlags(&handle, flags));
    }
    ~Stream()
    {
        cudaStreamDestroy(handle);
    }
    operator cudaStream_t() const
    {
        return handle;
    }
};

struct Event {
    cudaEvent_t handle;
    Event()
    {
        CHECK(cudaEventCreateWithFlags(&handle, cudaEventDisableTiming));
    }
    ~Event()
    {
        cudaEventDestroy(handle);
    }
    operator cudaEvent_t() const
    {
        return handle;
    }
};

struct Graph {
    cudaGraph_t graph;
    template <typename Launches> Graph(cudaStream_t stream, Launches launches)
    {
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        try {
            launches();
        } catch (...) {
            cudaStreamEndCapture(stream, &graph);
            throw;
        }
        CHECK(cudaStreamEndCapture(stream, &graph));
    }
    ~Graph()
    {
        cudaGraphDestroy(graph);
    }
};

struct Executable {
    cudaGraphExec_t handle;
    explicit Executable(const Graph &captured)
    {
        CHECK(cudaGraphInstantiate(&handle, captured.graph, 0));
    }
    ~Executable()
    {
        cudaGraphExecDestroy(handle);
    }
    void launch(cudaStream_t stream) const
    {
        CHECK(cudaGraphLaunch(handle, stream));
    }
};

/* Keeps what Thrust gives back, for its next request of that size. */
struct CachingAllocator {
    using value_type = char;
    std::multimap<size_t, char *> spare;
    char *allocate(std::ptrdiff_t bytes)
    {
        char *block;
        auto found = spare.find(bytes);
        if (found == spare.end()) {
            CHECK(cudaMalloc(&block, bytes));
            return block;
        }
        block = found->second;
        spare.erase(found);
        return block;
    }
    void deallocate(char *block, size_t bytes)
    {
        spare.emplace(bytes, block);
    }
    ~CachingAllocator()
    {
        for (auto &entry : spare)
            cudaFree(entry.second);
    }
};

struct Increment {
    __device__ void operator()(float &value) const
    {
        value += 1;
    }
};

__device__ void spin(int microseconds)
{
    for (long long start = clock64(); clock64() - start < 1800LL * microseconds;) {
    }
}

__global__ void add(float *values, float amount, int microseconds)
{
    spin(microseconds);
    values[blockIdx.x * blockDim.x + threadIdx.x] += amount;
}

__global__ void add_from(float *values, const float *amount, int microseconds)
{
    spin(microseconds);
    values[threadIdx.x] += *amount;
}

__global__ void use_scratch(float *values, float *scratch)
{
    scratch[threadIdx.x] = values[threadIdx.x] + 1;
    values[threadIdx.x] = scratch[threadIdx.x];
}

__global__ void approach(float *values, float goal, float *goes_on)
{
    float value = values[threadIdx.x] = fminf(values[threadIdx.x] + 1, goal);
    if (threadIdx.x == 0)
        *goes_on = value < goal;
}

enum class Scratch { MALLOC, ONCE, RELEASING_POOL, KEEPING_POOL };

static double with_scratch(Scratch kind, int steps, bool waits)
{
    Buffer values, kept(4 * MILLION);
    Stream stream;
    cudaMemPool_t pool;
    CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
    uint64_t threshold = kind == Scratch::KEEPING_POOL ? UINT64_MAX : 0;
    CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
    bool uses_pool = kind == Scratch::RELEASING_POOL || kind == Scratch::KEEPING_POOL;
    start_clock();
    for (int step = 0; step < steps; step++) {
        float *scratch = kept.data;
        if (kind == Scratch::MALLOC)
            CHECK(cudaMalloc(&scratch, kept.bytes));
        if (uses_pool)
            CHECK(cudaMallocAsync(&scratch, kept.bytes, stream));
        use_scratch<<<1, FEW, 0, stream>>>(values.data, scratch);
        if (uses_pool)
            CHECK(cudaFreeAsync(scratch, stream));
        if (waits)
            CHECK(cudaStreamSynchronize(stream));
        if (kind == Scratch::MALLOC)
            CHECK(cudaFree(scratch));
    }
    return finish(values.data);
}

TRIAL(cuda_allocate_once)
{
    return with_scratch(fixed ? Scratch::ONCE : Scratch::MALLOC, 20, true);
}

TRIAL(cuda_malloc_async)
{
    return with_scratch(fixed ? Scratch::KEEPING_POOL : Scratch::MALLOC, 30, true);
}

TRIAL(cuda_release_threshold)
{
    return with_scratch(fixed ? Scratch::KEEPING_POOL : Scratch::RELEASING_POOL, 20, true);
}

TRIAL(cuda_pool_allocate_once)
{
    return with_scratch(fixed ? Scratch::ONCE : Scratch::KEEPING_POOL, 3000, false);
}

TRIAL(cuda_pinned_staging)
{
    Buffer values, batch(MILLION / 4);
    Pinned kept(MILLION / 4);
    Event sent;
    start_clock();
    for (int step = 0; step < 15; step++) {
        float *staging = kept.data;
        if (fixed)
            CHECK(cudaEventSynchronize(sent));
        else
            CHECK(cudaMallocHost(&staging, kept.bytes));
        std::fill_n(staging, MILLION / 4, step);
        CHECK(cudaMemcpyAsync(batch.data, staging, batch.bytes, cudaMemcpyHostToDevice));
        CHECK(cudaEventRecord(sent));
        add_from<<<1, FEW>>>(values.data, batch.data, 0);
        if (!fixed) {
            CHECK(cudaEventSynchronize(sent));
            CHECK(cudaFreeHost(staging));
        }
    }
    return finish(values.data);
}

TRIAL(thrust_vector_once)
{
    Buffer values;
    thrust::device_vector<float> kept(MILLION);
    start_clock();
    for (int step = 0; step < 30; step++) {
        thrust::device_vector<float> made(fixed ? 0 : MILLION);
        use_scratch<<<1, FEW>>>(values.data, (fixed ? kept : made).data().get());
    }
    return finish(values.data);
}

TRIAL(thrust_caching_allocator)
{
    thrust::device_vector<float> values(MILLION, 1);
    CachingAllocator allocator;
    double total = 0;
    start_clock();
    for (int step = 0; step < 100; step++)
        total += fixed ? thrust::reduce(thrust::cuda::par(allocator), values.begin(), values.end())
                       : thrust::reduce(values.begin(), values.end());
    stop_clock();
    return total;
}

/* With CUB the sum stays on the device, and the storage is allocated once. */
static double reducing(bool uses_cub, bool caches, int host_us)
{
    thrust::device_vector<float> ones(MILLION, 1);
    const float *first = ones.data().get();
    Buffer values, sum;
    size_t bytes = 0;
    CHECK(cub::DeviceReduce::Sum(nullptr, bytes, first, sum.data, MILLION));
    CachingAllocator allocator;
    char *storage = uses_cub ? allocator.allocate(bytes) : nullptr;
    start_clock();
    for (int step = 0; step < BUSY_STEPS; step++) {
        if (uses_cub) {
            CHECK(cub::DeviceReduce::Sum(storage, bytes, first, sum.data, MILLION));
            host_work(host_us);
            add_from<<<1, FEW>>>(values.data, sum.data, host_us);
        } else {
            float total = caches
                              ? thrust::reduce(thrust::cuda::par(allocator), first, first + MILLION)
                              : thrust::reduce(ones.begin(), ones.end());
            host_work(host_us);
            add<<<1, FEW>>>(values.data, total, host_us);
        }
    }
    if (uses_cub)
        allocator.deallocate(storage, bytes);
    return finish(values.data);
}

TRIAL(cub_storage_once)
{
    return reducing(fixed, false, 0);
}

TRIAL(cub_result_on_device)
{
    return reducing(fixed, true, BUSY_US);
}

TRIAL(thrust_par_nosync)
{
    Buffer values;
    start_clock();
    for (int step = 0; step < 1500; step++) {
        if (fixed)
            thrust::for_each_n(thrust::cuda::par_nosync, values.data, FEW, Increment());
        else
            thrust::for_each_n(thrust::device, values.data, FEW, Increment());
    }
    return finish(values.data);
}

TRIAL(thrust_graph)
{
    Buffer values;
    Stream stream;
    CachingAllocator allocator;
    auto launches = [&](auto policy) {
        for (int launch = 0; launch < 20; launch++)
            thrust::for_each_n(policy, values.data, FEW, Increment());
    };
    auto queue = [&] { launches(thrust::cuda::par_nosync(allocator).on(stream.handle)); };
    start_clock();
    queue(); /* so that the capture needs to allocate nothing */
    if (fixed) {
        Executable graph{Graph(stream, queue)};
        for (int step = 0; step < 100; step++)
            graph.launch(stream);
        return finish(values.data);
    }
    for (int step = 0; step < 100; step++)
        launches(thrust::cuda::par.on(stream.handle));
    return finish(values.data);
}

TRIAL(thrust_read_at_once)
{
    thrust::device_vector<float> values(1000, 2);
    double total = 0;
    start_clock();
    if (fixed) {
        thrust::host_vector<float> copy = values;
        for (float value : copy)
            total += value;
    } else {
        for (size_t index = 0; index < values.size(); index++)
            total += values[index];
    }
    stop_clock();
    return total;
}

TRIAL(thrust_fill_at_once)
{
    thrust::device_vector<float> values(1000);
    thrust::host_vector<float> filled(1000);
    start_clock();
    for (int index = 0; index < 1000; index++) {
        if (fixed)
            filled[index] = index;
        else
            values[index] = index;
    }
    if (fixed)
        values = filled;
    return finish(values.data().get(), 1000);
}

TRIAL(cublas_pointer_mode)
{
    static cublasHandle_t blas;
    if (!blas)
        CHECK(cublasCreate(&blas));
    Buffer values, ones, product;
    add<<<1, FEW>>>(ones.data, 1, 0);
    auto mode = fixed ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST;
    CHECK(cublasSetPointerMode(blas, mode));
    float on_host, *scalar = fixed ? product.data : &on_host;
    start_clock();
    for (int step = 0; step < 800; step++) {
        CHECK(cublasSdot(blas, FEW, ones.data, 1, ones.data, 1, scalar));
        CHECK(cublasSaxpy(blas, FEW, scalar, ones.data, 1, values.data, 1));
    }
    return finish(values.data);
}

TRIAL(cuda_memset_async)
{
    Buffer values;
    Pinned counts;
    start_clock();
    for (int step = 0; step < BUSY_STEPS; step++) {
        CHECK(fixed ? cudaMemsetAsync(counts.data, 0, counts.bytes)
                    : cudaMemset(counts.data, 0, counts.bytes));
        host_work();
        add<<<1, FEW>>>(counts.data, step, 0);
        add<<<1, FEW>>>(values.data, 1, BUSY_US);
    }
    return finish(values.data) + counts.data[0];
}

enum class Upload { SYNCHRONOUS, ASYNC, ARGUMENT };

static double uploading(Upload kind)
{
    Buffer values, amount(1);
    Pinned amounts(BUSY_STEPS);
    start_clock();
    for (int step = 0; step < BUSY_STEPS; step++) {
        float *source = &amounts.data[step];
        *source = step;
        if (kind == Upload::SYNCHRONOUS)
            CHECK(cudaMemcpy(amount.data, source, amount.bytes, cudaMemcpyHostToDevice));
        if (kind == Upload::ASYNC)
            CHECK(cudaMemcpyAsync(amount.data, source, amount.bytes, cudaMemcpyHostToDevice));
        host_work();
        if (kind == Upload::ARGUMENT)
            add<<<1, FEW>>>(values.data, *source, BUSY_US);
        else
            add_from<<<1, FEW>>>(values.data, amount.data, BUSY_US);
    }
    return finish(values.data);
}

TRIAL(cuda_async_upload)
{
    return uploading(fixed ? Upload::ASYNC : Upload::SYNCHRONOUS);
}

TRIAL(cuda_kernel_argument)
{
    return uploading(fixed ? Upload::ARGUMENT : Upload::SYNCHRONOUS);
}

TRIAL(cuda_poll_earlier_event)
{
    Buffer values;
    Event done;
    start_clock();
    for (int step = 0; step < BUSY_STEPS; step++) {
        host_work();
        if (fixed)
            CHECK(cudaEventRecord(done));
        add<<<1, FEW>>>(values.data, 1, BUSY_US);
        if (!fixed)
            CHECK(cudaEventRecord(done));
        while (cudaEventQuery(done) == cudaErrorNotReady) {
        }
    }
    cudaGetLastError();
    return finish(values.data);
}

TRIAL(cuda_stream_wait_event)
{
    Buffer values;
    Stream streams[2];
    Event done;
    start_clock();
    for (int step = 0; step < BUSY_STEPS; step++) {
        cudaStream_t stream = streams[step % 2], next = streams[1 - step % 2];
        host_work();
        add<<<1, FEW, 0, stream>>>(values.data, 1, BUSY_US);
        if (fixed) {
            CHECK(cudaEventRecord(done, stream));
            CHECK(cudaStreamWaitEvent(next, done));
        } else {
            CHECK(cudaStreamSynchronize(stream));
        }
    }
    return finish(values.data);
}

static double round_trips(float *host, bool stays_on_device = false)
{
    constexpr int STEPS = 15;
    Buffer values(MILLION);
    start_clock();
    for (int step = 0; step < STEPS; step++) {
        if (!stays_on_device || step == 0)
            CHECK(cudaMemcpy(values.data, host, values.bytes, cudaMemcpyHostToDevice));
        add<<<MILLION / FEW, FEW>>>(values.data, 1, 0);
        if (!stays_on_device || step == STEPS - 1)
            CHECK(cudaMemcpy(host, values.data, values.bytes, cudaMemcpyDeviceToHost));
    }
    stop_clock();
    return host[MILLION - 1];
}

TRIAL(cuda_malloc_host)
{
    return fixed ? round_trips(Pinned(MILLION).data)
                 : round_trips(std::vector<float>(MILLION).data());
}

TRIAL(cuda_host_register)
{
    std::vector<float> host(MILLION);
    if (fixed)
        CHECK(cudaHostRegister(host.data(), MILLION * sizeof(float), cudaHostRegisterDefault));
    double result = round_trips(host.data());
    if (fixed)
        CHECK(cudaHostUnregister(host.data()));
    return result;
}

TRIAL(cuda_keep_on_device)
{
    return round_trips(Pinned(MILLION).data, fixed);
}

TRIAL(cuda_one_copy)
{
    constexpr int COUNT = 2000;
    Buffer values(COUNT);
    std::vector<float> gathered(COUNT);
    start_clock();
    for (int index = 0; index < COUNT; index++) {
        float value = gathered[index] = index;
        if (!fixed)
            CHECK(cudaMemcpy(values.data + index, &value, sizeof value, cudaMemcpyHostToDevice));
    }
    if (fixed)
        CHECK(cudaMemcpy(values.data, gathered.data(), values.bytes, cudaMemcpyHostToDevice));
    return finish(values.data, COUNT);
}

TRIAL(cuda_graph)
{
    Buffer values;
    Stream stream;
    auto launches = [&] {
        for (int launch = 0; launch < 50; launch++)
            add<<<1, FEW, 0, stream>>>(values.data, 1, 0);
    };
    start_clock();
    if (fixed) {
        Executable graph{Graph(stream, launches)};
        for (int step = 0; step < 100; step++)
            graph.launch(stream);
        return finish(values.data);
    }
    for (int step = 0; step < 100; step++)
        launches();
    return finish(values.data);
}

enum class Change { INSTANTIATE, UPDATE, DEVICE_MEMORY, SET_PARAMS };

/* The first of a graph's kernels adds an amount that changes in each step. */
static double changing_graph(Change kind)
{
    constexpr int STEPS = 100;
    Buffer values, on_device(1);
    Pinned amounts(STEPS);
    Stream stream;
    float amount = 0;
    auto launches = [&] {
        if (kind == Change::DEVICE_MEMORY)
            add_from<<<1, FEW, 0, stream>>>(values.data, on_device.data, 0);
        else
            add<<<1, FEW, 0, stream>>>(values.data, amount, 0);
        for (int launch = 0; launch < 40; launch++)
            add<<<1, FEW, 0, stream>>>(values.data, 1, 0);
    };
    start_clock();
    Graph first(stream, launches);
    Executable graph(first);
    cudaGraphNode_t root;
    size_t roots = 1;
    CHECK(cudaGraphGetRootNodes(first.graph, &root, &roots));
    for (int step = 0; step < STEPS; step++) {
        amount = amounts.data[step] = step;
        if (kind == Change::UPDATE) {
            cudaGraphExecUpdateResultInfo outcome;
            CHECK(cudaGraphExecUpdate(graph.handle, Graph(stream, launches).graph, &outcome));
        } else if (kind == Change::DEVICE_MEMORY) {
            CHECK(cudaMemcpyAsync(on_device.data, &amounts.data[step], on_device.bytes,
                                  cudaMemcpyHostToDevice, stream));
        } else if (kind == Change::SET_PARAMS) {
            int microseconds = 0;
            void *arguments[] = {&values.data, &amount, &microseconds};
            cudaKernelNodeParams params = {(void *)add, dim3(1), dim3(FEW), 0, arguments, nullptr};
            CHECK(cudaGraphExecKernelNodeSetParams(graph.handle, root, &params));
        }
        if (kind == Change::INSTANTIATE)
            Executable(Graph(stream, launches)).launch(stream);
        else
            graph.launch(stream);
        CHECK(cudaStreamSynchronize(stream));
    }
    return finish(values.data);
}

TRIAL(cuda_graph_instantiate_once)
{
    return changing_graph(fixed ? Change::DEVICE_MEMORY : Change::INSTANTIATE);
}

TRIAL(cuda_graph_set_params)
{
    return changing_graph(fixed ? Change::SET_PARAMS : Change::INSTANTIATE);
}

TRIAL(cuda_graph_no_update)
{
    return changing_graph(fixed ? Change::DEVICE_MEMORY : Change::UPDATE);
}

TRIAL(cuda_create_once)
{
    Buffer values;
    Stream kept;
    auto step = [&](cudaStream_t stream) {
        add<<<1, FEW, 0, stream>>>(values.data, 1, 0);
        CHECK(cudaStreamSynchronize(stream));
    };
    start_clock();
    for (int count = 0; count < 500; count++) {
        if (fixed)
            step(kept);
        else
            step(Stream());
    }
    return finish(values.data);
}

TRIAL(cuda_ask_once)
{
    Buffer values;
    int kilohertz = 0;
    start_clock();
    for (int step = 0; step < 100; step++) {
        if (!fixed || step == 0)
            CHECK(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, 0));
        add<<<1, FEW>>>(values.data, kilohertz > 0, 0);
    }
    return finish(values.data);
}

TRIAL(cuda_ask_less_often)
{
    Buffer values;
    size_t unused, total;
    start_clock();
    for (int step = 0; step < 100; step++) {
        if (!fixed || step % 50 == 0)
            CHECK(cudaMemGetInfo(&unused, &total));
        add<<<1, FEW>>>(values.data, 1, 0);
    }
    return finish(values.data);
}

TRIAL(cuda_callback_stream)
{
    Buffer values;
    Stream stream, second;
    Event done;
    int calls = 0;
    auto callback = [](void *count) {
        host_work();
        ++*static_cast<int *>(count);
    };
    start_clock();
    for (int step = 0; step < BUSY_STEPS; step++) {
        add<<<1, FEW, 0, stream>>>(values.data, 1, 2 * BUSY_US);
        if (fixed) {
            CHECK(cudaEventRecord(done, stream));
            CHECK(cudaStreamWaitEvent(second, done));
        }
        CHECK(cudaLaunchHostFunc(fixed ? second : stream, callback, &calls));
    }
    double sum = finish(values.data);
    return sum + calls;
}

TRIAL(cuda_copy_stream)
{
    Buffer values, chunks[2] = {Buffer(2 * MILLION), Buffer(2 * MILLION)};
    Pinned source(2 * MILLION);
    Stream stream, copier;
    Event copied[2], used[2];
    source.data[0] = 3;
    start_clock();
    for (int step = 0; step < BUSY_STEPS; step++) {
        int turn = step % 2;
        if (fixed)
            CHECK(cudaStreamWaitEvent(copier, used[turn]));
        CHECK(cudaMemcpyAsync(chunks[turn].data, source.data, source.bytes, cudaMemcpyHostToDevice,
                              fixed ? copier : stream));
        if (fixed) {
            CHECK(cudaEventRecord(copied[turn], copier));
            CHECK(cudaStreamWaitEvent(stream, copied[turn]));
        }
        add_from<<<1, FEW, 0, stream>>>(values.data, chunks[turn].data, BUSY_US);
        if (fixed)
            CHECK(cudaEventRecord(used[turn], stream));
    }
    return finish(values.data);
}

/* Two streams could run side by side, but for a memset between their launches. */
static double beside_memset(unsigned flags, bool is_async)
{
    Buffer values(2 * FEW), other;
    Stream streams[2] = {Stream(flags), Stream(flags)};
    start_clock();
    for (int step = 0; step < BUSY_STEPS; step++) {
        cudaStream_t stream = streams[step % 2];
        add<<<1, FEW, 0, stream>>>(values.data + step % 2 * FEW, 1, BUSY_US);
        CHECK(is_async ? cudaMemsetAsync(other.data, 0, other.bytes, stream)
                       : cudaMemset(other.data, 0, other.bytes));
    }
    return finish(values.data, 2 * FEW);
}

TRIAL(cuda_non_blocking_streams)
{
    return beside_memset(fixed ? cudaStreamNonBlocking : cudaStreamDefault, false);
}

TRIAL(cuda_async_in_own_stream)
{
    return beside_memset(cudaStreamDefault, fixed);
}

static double items(int blocks, int stream_count)
{
    constexpr int ITEMS = 128;
    Buffer values(ITEMS * FEW);
    std::vector<Stream> streams(stream_count);
    start_clock();
    for (int item = 0; item < ITEMS; item += blocks)
        add<<<blocks, FEW, 0, streams[item % stream_count]>>>(values.data + item * FEW, 1, 100);
    return finish(values.data, ITEMS * FEW);
}

TRIAL(cuda_many_blocks)
{
    return items(fixed ? 128 : 1, 1);
}

TRIAL(cuda_several_streams)
{
    return items(1, fixed ? 8 : 1);
}

TRIAL(cuda_test_every_nth_round)
{
    Buffer values, flag(1);
    float goes_on = 1;
    start_clock();
    for (int round = 1; goes_on != 0; round++) {
        approach<<<1, FEW>>>(values.data, 1001, flag.data);
        if (!fixed || round % 16 == 0)
            CHECK(cudaMemcpy(&goes_on, flag.data, flag.bytes, cudaMemcpyDeviceToHost));
    }
    return finish(values.data);
}

TRIAL(cpp_no_endl)
{
    Buffer values;
    std::ofstream log("/dev/null");
    start_clock();
    for (int step = 0; step < 100; step++) {
        add<<<1, FEW>>>(values.data, 1, 0);
        for (int line = 0; line < 200; line++) {
            if (fixed)
                log << "a line" << '\n';
            else
                log << "a line" << std::endl;
        }
    }
    return finish(values.data);
}
