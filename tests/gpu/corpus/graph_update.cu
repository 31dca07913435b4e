// A damped wave on a ring. Each step is captured, and the graph updated in case it has changed.
#include <cmath>
#include <cstdio>
#include <vector>

#include "stopwatch.h"

constexpr int cells = 65536, threads = 256, blocks = cells / threads;
constexpr float time_step = 0.1f;

__global__ void find_forces(const float *heights, float *forces)
{
    int cell = blockIdx.x * threads + threadIdx.x;
    float around = heights[(cell + cells - 1) % cells] + heights[(cell + 1) % cells];
    forces[cell] = around - 2 * heights[cell];
}

__global__ void advance(float *values, const float *rates, float time)
{
    int cell = blockIdx.x * threads + threadIdx.x;
    values[cell] += time * rates[cell];
}

__global__ void damp(float *speeds)
{
    speeds[blockIdx.x * threads + threadIdx.x] *= 0.9999f;
}

static float *upload(const std::vector<float> &values)
{
    float *copy;
    cudaMalloc(&copy, cells * sizeof *copy);
    cudaMemcpy(copy, values.data(), cells * sizeof *copy, cudaMemcpyHostToDevice);
    return copy;
}

int main()
{
    Stopwatch watch;
    std::vector<float> start(cells), zeros(cells);
    for (int cell = 0; cell < cells; cell++)
        start[cell] = std::cos(2 * M_PI * cell / 256);
    float *heights = upload(start), *speeds = upload(zeros), *forces = upload(zeros), height;
    cudaStream_t stream;
    cudaStreamCreate(&stream);

    cudaGraphExec_t executable = nullptr;
    for (int step = 0; step < 5400; step++) {
        cudaGraph_t graph;
        cudaGraphExecUpdateResultInfo outcome;
        cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
        find_forces<<<blocks, threads, 0, stream>>>(heights, forces);
        advance<<<blocks, threads, 0, stream>>>(speeds, forces, time_step / 2);
        advance<<<blocks, threads, 0, stream>>>(heights, speeds, time_step);
        find_forces<<<blocks, threads, 0, stream>>>(heights, forces);
        advance<<<blocks, threads, 0, stream>>>(speeds, forces, time_step / 2);
        damp<<<blocks, threads, 0, stream>>>(speeds);
        cudaStreamEndCapture(stream, &graph);
        if (!executable)
            cudaGraphInstantiate(&executable, graph);
        else if (cudaGraphExecUpdate(executable, graph, &outcome) != cudaSuccess)
            return 1;
        cudaGraphDestroy(graph);
        cudaGraphLaunch(executable, stream);
        watch.step();
    }
    cudaMemcpy(&height, heights, sizeof height, cudaMemcpyDeviceToHost);
    watch.stop();
    std::printf("height %.6f\n", height);
}
