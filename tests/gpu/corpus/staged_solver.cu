// Spreads a dye over a sheet. The solver was written for the CPU, and one function has been ported.
#include <cstdio>
#include <utility>
#include <vector>

#include "stopwatch.h"

constexpr int side = 1024, cells = side * side;
constexpr size_t bytes = cells * sizeof(float);

static float *before, *after;

__global__ void spread(const float *dye, float *next)
{
    int cell = blockIdx.x * blockDim.x + threadIdx.x, x = cell % side, y = cell / side;
    if (x == 0 || y == 0 || x == side - 1 || y == side - 1) {
        next[cell] = 0;
        return;
    }
    float around = dye[cell - 1] + dye[cell + 1] + dye[cell - side] + dye[cell + side];
    next[cell] = dye[cell] + 0.2f * (around - 4 * dye[cell]);
}

static void diffuse(std::vector<float> &field)
{
    cudaMemcpy(before, field.data(), bytes, cudaMemcpyHostToDevice);
    spread<<<cells / 256, 256>>>(before, after);
    cudaMemcpy(field.data(), after, bytes, cudaMemcpyDeviceToHost);
}

int main()
{
    Stopwatch watch;
    std::vector<float> field(cells);
    for (int cell = 0; cell < cells; cell++)
        field[cell] = (cell % side / 32 + cell / side / 32) % 2;
    cudaMalloc(&before, bytes);
    cudaMalloc(&after, bytes);

    for (int step = 0; step < 400; step++) {
        diffuse(field);
        watch.step();
    }
    watch.stop();
    std::printf("dye %.6f\n", field[528 * side + 528]);
}
