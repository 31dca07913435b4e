// Smooths the channels of a made-up recording, frame by frame, with a launch for each channel.
#include <cmath>
#include <cstdio>

#include "stopwatch.h"

constexpr int channels = 48, samples = 32768, taps = 256;

__constant__ float weights[taps];

__global__ void acquire(float *signals, int frame)
{
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    int channel = index / samples, sample = index % samples;
    signals[index] = sinf(2e-4f * (channel + 1) * sample + frame) + 0.2f * sinf(1.3f * sample);
}

__global__ void filter(const float *signal, float *smooth)
{
    for (int sample = threadIdx.x; sample <= samples - taps; sample += blockDim.x) {
        float sum = 0;
        for (int tap = 0; tap < taps; tap++)
            sum += weights[tap] * signal[sample + tap];
        smooth[sample] = sum;
    }
}

int main()
{
    Stopwatch watch;
    float window[taps], *signals, *smoothed, last;
    for (int tap = 0; tap < taps; tap++)
        window[tap] = (1 - std::cos(2 * M_PI * tap / taps)) / taps;
    cudaMemcpyToSymbol(weights, window, sizeof window);
    cudaMalloc(&signals, channels * samples * sizeof *signals);
    cudaMalloc(&smoothed, channels * samples * sizeof *smoothed);

    for (int frame = 0; frame < 32; frame++) {
        acquire<<<channels * samples / 256, 256>>>(signals, frame);
        for (int channel = 0; channel < channels; channel++)
            filter<<<1, 512>>>(signals + channel * samples, smoothed + channel * samples);
        watch.step();
    }
    cudaMemcpy(&last, smoothed + channels * samples - taps, sizeof last, cudaMemcpyDeviceToHost);
    watch.stop();
    std::printf("sample %.6f\n", last);
}
