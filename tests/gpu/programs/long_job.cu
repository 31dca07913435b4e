// Repeats a round of ten steps until its input ends, and counts the rounds with a wrong result.
//     launches    a step is ten tiny kernels
//     old-graph   it is a graph of those, with a child graph and a copy, built at the start
//     new-graphs  each round captures and instantiates that graph anew
//     waiting     as launches, beside a kernel that waits for the host all the time
//     long-kernel as launches, beside kernels of five seconds, which hold CUPTI's buffers back
// Lines of input: "rest" stops the rounds, "go" resumes them, and "time" rests after printing the
// median step of a tenth of a second, in microseconds.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <poll.h>
#include <string>
#include <vector>

#define CHECK(call)                                                         \
    if (cudaError_t error = (call)) {                                       \
        std::fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(error)); \
        std::exit(1);                                                       \
    }

constexpr int steps = 10, kernels = 10;
static std::string mode;
static cudaStream_t stream, aside;
static cudaGraphExec_t executable;
static int *value, wrong;

__global__ void add_one(int *to)
{
    ++*to;
}

__global__ void wait_for_host(volatile int *flag)
{
    for (long long start = clock64(); !*flag; __nanosleep(1000))
        if (clock64() - start > 400'000'000'000)
            __trap();
}

__global__ void take_seconds(int seconds)
{
    unsigned long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do {
        __nanosleep(1000);
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    } while (now - start < seconds * 1'000'000'000ull);
}

static void launch_step()
{
    for (int i = 0; i < kernels; i++)
        add_one<<<1, 1, 0, stream>>>(value);
    CHECK(cudaGetLastError());
}

static void build_graph()
{
    cudaGraph_t child, graph;
    cudaGraphNode_t first, second;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launch_step();
    CHECK(cudaStreamEndCapture(stream, &child));
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphAddChildGraphNode(&first, graph, nullptr, 0, child));
    CHECK(cudaGraphAddMemcpyNode1D(&second, graph, &first, 1, value + 1, value, sizeof(int),
                                   cudaMemcpyDeviceToDevice));
    if (executable)
        CHECK(cudaGraphExecDestroy(executable));
    CHECK(cudaGraphInstantiate(&executable, graph));
    CHECK(cudaGraphDestroy(graph));
    CHECK(cudaGraphDestroy(child));
}

static double timed_round()
{
    auto start = std::chrono::steady_clock::now();
    if (mode == "new-graphs")
        build_graph();
    if (mode == "long-kernel" && cudaStreamQuery(aside) == cudaSuccess)
        take_seconds<<<1, 1, 0, aside>>>(5);
    CHECK(cudaMemsetAsync(value, 0, sizeof(int), stream));
    for (int step = 0; step < steps; step++) {
        if (!executable)
            launch_step();
        else
            CHECK(cudaGraphLaunch(executable, stream));
    }
    int result = 0;
    CHECK(cudaMemcpyAsync(&result, value, sizeof result, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));
    wrong += result != steps * kernels;
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

static void print_pace()
{
    std::vector<double> times;
    for (double total = 0; total < 0.1; total += times.back())
        times.push_back(timed_round());
    std::sort(times.begin(), times.end());
    std::printf("%f\n", 1e6 * times[times.size() / 2] / steps);
}

int main(int, char **arguments)
{
    mode = arguments[1];
    std::setvbuf(stdin, nullptr, _IONBF, 0);
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    int *flag;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK(cudaStreamCreateWithFlags(&aside, cudaStreamNonBlocking));
    CHECK(cudaMalloc(&value, 2 * sizeof(int)));
    CHECK(cudaMallocHost(&flag, sizeof *flag));
    *flag = 0;
    if (mode == "old-graph")
        build_graph();
    timed_round();
    if (mode == "waiting")
        wait_for_host<<<1, 1, 0, aside>>>(flag);
    std::puts("ready");
    std::string order = "go";
    for (char line[16];;) {
        pollfd input = {0, POLLIN, 0};
        if (order == "go" && poll(&input, 1, 0) != 1) {
            timed_round();
            continue;
        }
        if (std::scanf("%15s%*c", line) != 1)
            break;
        if ((order = line) == "time")
            print_pace();
    }
    *flag = 1;
    CHECK(cudaDeviceSynchronize());
    std::printf("wrong %d\n", wrong);
}
