// Blurs a stream of camera frames with cuFFT: upload, transform, filter, transform back, download.
#include <cstdio>
#include <vector>

#include <cufft.h>

#include "stopwatch.h"

constexpr int side = 2048, half = side / 2 + 1;

__global__ void low_pass(cufftComplex *spectrum)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= side * half)
        return;
    float u = i % half, v = min(i / half, side - i / half);
    float gain = expf(-(u * u + v * v) / 20000) / (side * side);
    spectrum[i].x *= gain;
    spectrum[i].y *= gain;
}

int main()
{
    Stopwatch watch;
    std::vector<float> frame(side * side), blurred(side * side);
    const size_t bytes = frame.size() * sizeof(float);
    for (size_t i = 0; i < frame.size(); i++)
        frame[i] = static_cast<float>(i * 2654435761u % 256);

    float *image;
    cufftComplex *spectrum;
    cudaMalloc(&image, bytes);
    cudaMalloc(&spectrum, side * half * sizeof *spectrum);
    cufftHandle forward, inverse;
    if (cufftPlan2d(&forward, side, side, CUFFT_R2C) ||
        cufftPlan2d(&inverse, side, side, CUFFT_C2R))
        return 1;

    double brightness = 0;
    for (int number = 0; number < 150; number++) {
        frame[number] += 1000;
        cudaMemcpy(image, frame.data(), bytes, cudaMemcpyHostToDevice);
        cufftExecR2C(forward, image, spectrum);
        low_pass<<<(side * half + 255) / 256, 256>>>(spectrum);
        cufftExecC2R(inverse, spectrum, image);
        cudaMemcpy(blurred.data(), image, bytes, cudaMemcpyDeviceToHost);
        brightness += blurred[number];
        watch.step();
    }
    watch.stop();
    std::printf("brightness %.3f\n", brightness);
}
