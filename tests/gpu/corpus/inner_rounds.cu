// Heat from a moving source, by implicit time steps. Each takes Jacobi rounds until it converges.
#include <cmath>
#include <cstdio>
#include <utility>

#include "stopwatch.h"

constexpr int side = 1024, cells = side * side;

__global__ void add_heat(const float *heat, float *target, float x, float y, float power)
{
    int cell = blockIdx.x * blockDim.x + threadIdx.x;
    float dx = cell % side - x, dy = cell / side - y;
    target[cell] = heat[cell] + power * expf(-(dx * dx + dy * dy) / 200);
}

__global__ void relax(const float *target, const float *heat, float *next, int *has_moved)
{
    int cell = blockIdx.x * blockDim.x + threadIdx.x, x = cell % side, y = cell / side;
    if (x == 0 || y == 0 || x == side - 1 || y == side - 1)
        return;
    float around = heat[cell - 1] + heat[cell + 1] + heat[cell - side] + heat[cell + side];
    next[cell] = (target[cell] + around) / 5;
    if (fabsf(next[cell] - heat[cell]) > 1e-4f)
        *has_moved = 1;
}

static int solve(const float *target, float *&heat, float *&next, int *has_moved)
{
    int rounds = 0, goes_on = 1;
    while (goes_on) {
        cudaMemsetAsync(has_moved, 0, sizeof *has_moved);
        relax<<<cells / 256, 256>>>(target, heat, next, has_moved);
        std::swap(heat, next);
        rounds++;
        cudaMemcpy(&goes_on, has_moved, sizeof goes_on, cudaMemcpyDeviceToHost);
    }
    return rounds;
}

static float *zeros()
{
    float *grid;
    cudaMalloc(&grid, cells * sizeof *grid);
    cudaMemset(grid, 0, cells * sizeof *grid);
    return grid;
}

int main()
{
    Stopwatch watch;
    float *heat = zeros(), *next = zeros(), *target = zeros();
    int *has_moved, rounds = 0;
    cudaMalloc(&has_moved, sizeof *has_moved);
    for (int step = 0; step < 200; step++) {
        float angle = 0.05f * step, power = std::exp(2 * std::sin(0.7f * step));
        float x = side * (0.5f + 0.2f * std::cos(angle)),
              y = side * (0.5f + 0.2f * std::sin(angle));
        add_heat<<<cells / 256, 256>>>(heat, target, x, y, power);
        rounds += solve(target, heat, next, has_moved);
        watch.step();
    }
    watch.stop();
    std::printf("rounds %d\n", rounds);
}
