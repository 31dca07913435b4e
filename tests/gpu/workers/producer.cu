// A loop that one producer starves: producer thread|process slow|mended|both.
// Compiled as plain C++, it runs on the CUPTI test double.
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <mutex>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

#ifdef __CUDACC__
__global__ void consume(long long cycles)
{
    for (long long start = clock64(); clock64() - start < cycles;) {
    }
}

static void run_step()
{
    consume<<<132, 256>>>(4000000);
    if (cudaDeviceSynchronize() != cudaSuccess)
        std::exit(1);
}
#else
extern "C" {
#include "tests/collector/fake_cupti.h"
}

static void run_step()
{
    static std::once_flag once;
    std::call_once(once, fake_init);
    fake_launch(2000);
    fake_sync();
}
#endif

constexpr int steps = 100, warm_up = 10, depth = 4;

static char make_item(bool mended)
{
    volatile unsigned hash = 1;
    for (int i = 0; i < 1500000; i++)
        hash = hash * 31 + i;
    // clang-format off
    for (int i = 0; !mended && i < 6000000; i++) hash = hash * 33 + i; // planted: make
    // clang-format on
    return static_cast<char>(hash);
}

template <typename Take> static void consume_all(bool mended, Take take)
{
    auto start = std::chrono::steady_clock::now();
    for (int step = 1; step <= steps; step++) {
        take();
        run_step();
        if (step == warm_up)
            start = std::chrono::steady_clock::now();
    }
    std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    std::printf("%s_ms %.4f\n", mended ? "mended" : "slow", time.count() / (steps - warm_up));
    std::fflush(stdout);
}

static void from_thread(bool mended)
{
    std::mutex lock;
    std::condition_variable changed;
    int ready = 0;
    auto pass = [&](int change, int barred) {
        std::unique_lock<std::mutex> held(lock);
        changed.wait(held, [&] { return ready != barred; });
        ready += change;
        changed.notify_all();
    };
    std::thread producer([&] {
        for (int step = 0; step < steps; step++) {
            make_item(mended);
            pass(1, depth);
        }
    });
    consume_all(mended, [&] { pass(-1, 0); });
    producer.join();
}

static void from_process(bool mended)
{
    int ends[2];
    char item = 0;
    if (pipe(ends) != 0)
        std::exit(1);
    if (fork() == 0) {
        for (int step = 0; step < steps; step++) {
            item = make_item(mended);
            if (write(ends[1], &item, 1) != 1)
                _exit(1);
        }
        _exit(0);
    }
    consume_all(mended, [&] {
        if (read(ends[0], &item, 1) != 1)
            std::exit(1);
    });
    wait(nullptr);
}

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    const char *turns = std::getenv("WORKERS_TURNS");
    if (turns && lockf(open(turns, O_RDWR | O_CREAT, 0600), F_LOCK, 0) != 0)
        return 1;
    run_step();
    auto run = std::strcmp(arguments[1], "thread") == 0 ? from_thread : from_process;
    if (std::strcmp(arguments[2], "mended") != 0)
        run(false);
    if (std::strcmp(arguments[2], "slow") != 0)
        run(true);
}
