// Runs many oscillators, and stops if the first blows up. It looks a step late, so as not to wait.
#include <cmath>
#include <cstdio>
#include <vector>

#include "stopwatch.h"

constexpr int oscillators = 65536;
constexpr float time_step = 1e-3f;

__global__ void oscillate(float2 *states)
{
    float2 &state = states[blockIdx.x * blockDim.x + threadIdx.x];
    state.y += time_step * ((1 - state.x * state.x) * state.y - state.x);
    state.x += time_step * state.y;
}

int main()
{
    Stopwatch watch;
    std::vector<float2> start(oscillators);
    for (int i = 0; i < oscillators; i++)
        start[i] = {1.0f + 1.0f * i / oscillators, 0};

    float2 *states, *seen;
    cudaStream_t stream;
    cudaEvent_t copied[2];
    cudaStreamCreate(&stream);
    for (cudaEvent_t &event : copied)
        cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    cudaMalloc(&states, oscillators * sizeof *states);
    cudaMallocHost(&seen, 2 * sizeof *seen);
    cudaMemcpy(states, start.data(), oscillators * sizeof *states, cudaMemcpyHostToDevice);
    seen[0] = seen[1] = start[0];

    int slot = 0;
    for (int step = 1; step <= 15000; step++) {
        oscillate<<<oscillators / 256, 256, 0, stream>>>(states);
        cudaMemcpyAsync(&seen[slot], states, sizeof *seen, cudaMemcpyDeviceToHost, stream);
        cudaEventRecord(copied[slot], stream);
        slot = 1 - slot;
        cudaEventSynchronize(copied[slot]);
        if (!std::isfinite(seen[slot].x))
            break;
        watch.step();
    }
    watch.stop();
    std::printf("position %.6f\n", seen[1 - slot].x);
}
