// One thread parses blocks of text into samples, and another looks for their periods on the GPU.
#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <queue>
#include <string>
#include <thread>
#include <vector>

#include "stopwatch.h"

constexpr int blocks = 200, samples = 40000, lags = 16384;
constexpr int producers = 1;

class BlockQueue
{
  public:
    void push(std::vector<float> block)
    {
        std::unique_lock<std::mutex> held(lock);
        has_room.wait(held, [&] { return waiting.size() < 4; });
        waiting.push(std::move(block));
        has_block.notify_one();
    }

    std::vector<float> pop()
    {
        std::unique_lock<std::mutex> held(lock);
        has_block.wait(held, [&] { return !waiting.empty(); });
        std::vector<float> block = std::move(waiting.front());
        waiting.pop();
        has_room.notify_one();
        return block;
    }

  private:
    std::mutex lock;
    std::condition_variable has_room, has_block;
    std::queue<std::vector<float>> waiting;
};

static std::vector<float> parse(const std::string &text, int number)
{
    std::vector<float> block(samples);
    char *at = const_cast<char *>(text.c_str());
    for (float &sample : block)
        sample = std::strtof(at, &at);
    block[number] = 1;
    return block;
}

__global__ void correlate(const float *block, float *strengths)
{
    int lag = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int i = 0; i < samples - lags; i++)
        sum += block[i] * block[i + lag];
    strengths[lag] = sum;
}

int main()
{
    Stopwatch watch;
    std::string text;
    for (unsigned i = 0; i < samples; i++)
        text += std::to_string(i * 2654435761u % 2001 / 1000.0 - 1) + "\n";
    float *block, *strengths;
    cudaStream_t stream;
    cudaMalloc(&block, samples * sizeof(float));
    cudaMalloc(&strengths, lags * sizeof(float));
    cudaStreamCreate(&stream);

    BlockQueue queue;
    std::atomic<int> next(0);
    std::vector<std::thread> threads;
    for (int i = 0; i < producers; i++)
        threads.emplace_back([&] {
            for (int number; (number = next++) < blocks;)
                queue.push(parse(text, number));
        });

    long total = 0;
    std::vector<float> found(lags);
    for (int done = 0; done < blocks; done++) {
        std::vector<float> parsed = queue.pop();
        cudaMemcpyAsync(block, parsed.data(), samples * sizeof(float), cudaMemcpyDefault, stream);
        correlate<<<lags / 128, 128, 0, stream>>>(block, strengths);
        cudaMemcpyAsync(found.data(), strengths, lags * sizeof(float), cudaMemcpyDefault, stream);
        cudaStreamSynchronize(stream);
        total += std::max_element(found.begin() + 1, found.end()) - found.begin();
        watch.step();
    }
    watch.stop();
    for (std::thread &thread : threads)
        thread.join();
    std::printf("periods %ld\n", total);
}
