// Cases that spend their time on launching work, or on getting ready to.
#include <utility>

#include "zoo.cuh"

namespace
{

template <typename Body> cudaGraphExec_t capture(cudaStream_t stream, Body body)
{
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    body();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph));
    CHECK(cudaGraphDestroy(graph));
    return executable;
}

// Runs `kernels` short kernels a step, each after a little host code, and waits for the step.
enum class Launch { Singly, NewGraph, KeptGraph };

bool short_kernels(size_t steps, Launch launch, int kernels, int microseconds)
{
    Simulation simulation;
    cudaStream_t stream = new_stream();
    auto body = [&] {
        for (int k = 0; k < kernels; k++) {
            host_work(2);
            simulation.advance(microseconds, stream);
        }
    };
    cudaGraphExec_t kept = launch == Launch::KeptGraph ? capture(stream, body) : nullptr;
    auto step = [&](size_t) {
        cudaGraphExec_t graph = launch == Launch::NewGraph ? capture(stream, body) : kept;
        if (graph)
            CHECK(cudaGraphLaunch(graph, stream));
        else
            body();
        CHECK(cudaStreamSynchronize(stream));
        if (graph != kept)
            CHECK(cudaGraphExecDestroy(graph));
    };
    step(0);
    measure_steps(steps, step);
    if (kept)
        simulation.repeat_so_far(steps + 1);
    return simulation.is_right();
}

template <bool fixed> bool launch_bound(size_t steps)
{
    return short_kernels(steps, fixed ? Launch::KeptGraph : Launch::Singly, 50, 1);
}

template <bool fixed> bool rebuilt_graph(size_t steps)
{
    return short_kernels(steps, fixed ? Launch::KeptGraph : Launch::NewGraph, 30, 8);
}

// A helper that asks for the device's properties and clock rate every time it picks a launch shape.
template <bool fixed> bool repeated_query(size_t steps)
{
    Simulation simulation;
    cudaDeviceProp properties;
    int clock_rate = 0;
    auto query = [&] {
        CHECK(cudaGetDeviceProperties(&properties, 0));
        CHECK(cudaDeviceGetAttribute(&clock_rate, cudaDevAttrClockRate, 0));
    };
    query();
    measure_steps(steps, [&](size_t) {
        if (!fixed)
            query();
        simulation.advance(100);
    });
    return simulation.is_right() && properties.multiProcessorCount > 0 && clock_rate > 0;
}

constexpr int STAGES = 48;

template <int stage> __global__ void apply_stage(uint32_t *sum)
{
    *sum += scramble(stage + 1, 8);
}

template <int... all> void run_stage(int stage, uint32_t *sum, std::integer_sequence<int, all...>)
{
    void (*kernels[])(uint32_t *) = {apply_stage<all>...};
    kernels[stage]<<<1, 1>>>(sum);
}

// A request that is timed from its first run, when CUDA still has to load each of its kernels.
template <bool fixed> bool cold_start(size_t steps)
{
    Simulation simulation;
    DeviceArray<uint32_t> sum(1);
    uint32_t expected = 0;
    auto request = [&](size_t) {
        for (int stage = 0; stage < STAGES; stage++) {
            run_stage(stage, sum.get(), std::make_integer_sequence<int, STAGES>());
            expected += scramble(static_cast<uint32_t>(stage) + 1, 8);
            simulation.advance(10);
        }
    };
    if (fixed)
        request(0);
    measure_steps(steps, request);
    return simulation.is_right() && all_equal(sum, expected);
}

} // namespace

std::vector<Variant> launch_cases()
{
    return {SLOW_AND_FIXED("use-graph", launch_bound, 20),
            SLOW_AND_FIXED("reuse-graph", rebuilt_graph, 20),
            SLOW_AND_FIXED("cache-query", repeated_query, 40),
            SLOW_AND_FIXED("warm-up", cold_start, 1)};
}
