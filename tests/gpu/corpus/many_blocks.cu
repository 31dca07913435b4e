// Follows the quadratic map for 16 million values of its parameter, a thread for each.
#include <cstdio>

#include "stopwatch.h"

constexpr int blocks = 65536, threads = 256, orbits = blocks * threads;

__global__ void iterate(float *points)
{
    int orbit = blockIdx.x * threads + threadIdx.x;
    float parameter = 1.0f + 0.9f * orbit / orbits, point = points[orbit];
#pragma unroll
    for (int round = 0; round < 512; round++)
        point = parameter - point * point;
    points[orbit] = point;
}

int main()
{
    Stopwatch watch;
    float *points, last;
    cudaMalloc(&points, orbits * sizeof *points);
    cudaMemset(points, 0, orbits * sizeof *points);

    for (int step = 0; step < 1000; step++) {
        iterate<<<blocks, threads>>>(points);
        watch.step();
    }
    cudaMemcpy(&last, points + orbits - 1, sizeof last, cudaMemcpyDeviceToHost);
    watch.stop();
    std::printf("point %.6f\n", last);
}
