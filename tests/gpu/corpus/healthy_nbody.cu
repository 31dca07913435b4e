// Moves bodies under their gravity, all pairs in each step, and looks at one now and then.
#include <cstdio>
#include <random>
#include <vector>

#include "stopwatch.h"

constexpr int bodies = 65536, tile = 256;
constexpr float time_step = 1e-3f;

__global__ void accelerate(const float4 *positions, float3 *velocities)
{
    __shared__ float4 others[tile];
    int body = blockIdx.x * tile + threadIdx.x;
    float4 own = positions[body];
    float3 velocity = velocities[body];
    for (int first = 0; first < bodies; first += tile) {
        others[threadIdx.x] = positions[first + threadIdx.x];
        __syncthreads();
        for (const float4 &other : others) {
            float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
            float inverse = rsqrtf(x * x + y * y + z * z + 1e-3f);
            float pull = time_step * other.w * inverse * inverse * inverse;
            velocity = {velocity.x + pull * x, velocity.y + pull * y, velocity.z + pull * z};
        }
        __syncthreads();
    }
    velocities[body] = velocity;
}

__global__ void move(float4 *positions, const float3 *velocities)
{
    int body = blockIdx.x * tile + threadIdx.x;
    positions[body].x += time_step * velocities[body].x;
    positions[body].y += time_step * velocities[body].y;
    positions[body].z += time_step * velocities[body].z;
}

int main()
{
    Stopwatch watch;
    std::mt19937 random(0);
    std::normal_distribution<float> normal;
    std::vector<float4> start(bodies);
    for (float4 &body : start)
        body = {normal(random), normal(random), normal(random), 1.0f / bodies};

    float4 *positions, watched;
    float3 *velocities;
    cudaMalloc(&positions, bodies * sizeof *positions);
    cudaMalloc(&velocities, bodies * sizeof *velocities);
    cudaMemcpy(positions, start.data(), bodies * sizeof *positions, cudaMemcpyHostToDevice);
    cudaMemset(velocities, 0, bodies * sizeof *velocities);

    for (int step = 1; step <= 150; step++) {
        accelerate<<<bodies / tile, tile>>>(positions, velocities);
        move<<<bodies / tile, tile>>>(positions, velocities);
        if (step % 25 == 0) {
            cudaMemcpy(&watched, positions, sizeof watched, cudaMemcpyDeviceToHost);
            std::printf("step %d at %.6f %.6f %.6f\n", step, watched.x, watched.y, watched.z);
        }
        watch.step();
    }
    watch.stop();
}
