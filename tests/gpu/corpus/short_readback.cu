// Swings many pendulums by small time steps, and stops if the first one goes over the top.
#include <cmath>
#include <cstdio>
#include <vector>

#include "stopwatch.h"

constexpr int pendulums = 65536;
constexpr float time_step = 1e-3f;

__global__ void swing(float2 *states)
{
    float2 &state = states[blockIdx.x * blockDim.x + threadIdx.x];
    state.y -= time_step * sinf(state.x);
    state.x += time_step * state.y;
}

int main()
{
    Stopwatch watch;
    std::vector<float2> start(pendulums);
    for (int i = 0; i < pendulums; i++)
        start[i] = {2.0f - 1.0f * i / pendulums, 0};

    float2 *states, *first;
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaMalloc(&states, pendulums * sizeof *states);
    cudaMallocHost(&first, sizeof *first);
    cudaMemcpy(states, start.data(), pendulums * sizeof *states, cudaMemcpyHostToDevice);

    for (int step = 1; step <= 15000; step++) {
        swing<<<pendulums / 256, 256, 0, stream>>>(states);
        cudaMemcpyAsync(first, states, sizeof *first, cudaMemcpyDeviceToHost, stream);
        cudaStreamSynchronize(stream);
        if (std::fabs(first->x) > 3.14f)
            break;
        watch.step();
    }
    watch.stop();
    std::printf("angle %.6f\n", first->x);
}
