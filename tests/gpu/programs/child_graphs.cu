// Graphs as XLA makes them: child graphs with copy and memset nodes, updated between launches.
// The first is created beside a kernel that waits for the host, which a tracer must not wait for.
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call)                                                         \
    if (cudaError_t error = (call)) {                                       \
        std::fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(error)); \
        std::exit(1);                                                       \
    }

constexpr int count = 1 << 20, children = 12, launches = 200;

__global__ void add_one(int *values)
{
    values[blockIdx.x * blockDim.x + threadIdx.x]++;
}

__global__ void wait_for_host(volatile int *flag)
{
    for (long long start = clock64(); !*flag;)
        if (clock64() - start > 40'000'000'000)
            __trap();
}

static cudaGraph_t make_child(cudaStream_t stream, int *values, int *scratch, int number)
{
    cudaGraph_t child;
    size_t bytes = number % 2 ? count * sizeof(int) : sizeof(int);
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    CHECK(cudaMemsetAsync(scratch, 0, bytes, stream));
    CHECK(cudaMemcpyAsync(scratch, values, bytes, cudaMemcpyDeviceToDevice, stream));
    add_one<<<count / 256, 256, 0, stream>>>(scratch);
    CHECK(cudaMemcpyAsync(values, scratch, bytes, cudaMemcpyDeviceToDevice, stream));
    CHECK(cudaStreamEndCapture(stream, &child));
    return child;
}

int main()
{
    int *values, *scratch[2], *flag;
    cudaStream_t stream, capture;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamCreate(&capture));
    CHECK(cudaMallocHost(&flag, sizeof *flag));
    for (int **buffer : {&values, &scratch[0], &scratch[1]}) {
        CHECK(cudaMalloc(buffer, count * sizeof(int)));
        CHECK(cudaMemset(*buffer, 0, count * sizeof(int)));
    }

    cudaGraph_t graph;
    *flag = 0;
    wait_for_host<<<1, 1, 0, stream>>>(flag);
    CHECK(cudaGraphCreate(&graph, 0));
    *flag = 1;
    CHECK(cudaStreamSynchronize(stream));

    std::vector<cudaGraphNode_t> nodes(children), copies(children);
    for (int i = 0; i < children; i++) {
        CHECK(cudaGraphAddChildGraphNode(&nodes[i], graph, i ? &copies[i - 1] : nullptr, i > 0,
                                         make_child(capture, values, scratch[0], i)));
        CHECK(cudaGraphAddMemcpyNode1D(&copies[i], graph, &nodes[i], 1, scratch[1], values,
                                       sizeof(int), cudaMemcpyDeviceToDevice));
    }
    cudaGraphExec_t executable;
    CHECK(cudaGraphInstantiate(&executable, graph));

    int result = 0;
    for (int launch = 0; launch < launches; launch++) {
        for (int i = 0; i < children; i++) {
            cudaGraph_t child = make_child(capture, values, scratch[launch % 2], i);
            CHECK(cudaGraphExecChildGraphNodeSetParams(executable, nodes[i], child));
            CHECK(cudaGraphDestroy(child));
            CHECK(cudaGraphExecMemcpyNodeSetParams1D(executable, copies[i], scratch[1 - launch % 2],
                                                     values, sizeof(int),
                                                     cudaMemcpyDeviceToDevice));
        }
        CHECK(cudaGraphLaunch(executable, stream));
        if (launch % 4 == 3)
            CHECK(cudaMemcpy(&result, values, sizeof result, cudaMemcpyDeviceToHost));
    }
    std::printf("%d\n", result);
    return result != children * launches;
}
