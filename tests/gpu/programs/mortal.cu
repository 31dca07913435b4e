// Runs 10 ms kernels for a while, then ends in the way named.
//
//     mortal ENDING SECONDS [ahead]
//
// It waits for each kernel; with "ahead" it keeps one more queued, so the GPU is never without
// work. It starts with a burst of launches, as a real program's warm-up does.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <unistd.h>

__global__ void tick(unsigned long long nanoseconds)
{
    unsigned long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now - start < nanoseconds);
}

__global__ void warm_up()
{
}

__global__ void fault(int *nowhere)
{
    *nowhere = 1;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    std::string ending = argv[1];
    int ticks = static_cast<int>(std::atof(argv[2]) * 100);
    int ahead = argc > 3;
    cudaEvent_t done[2];
    for (cudaEvent_t &event : done)
        cudaEventCreate(&event);
    for (int i = 0; i < 500; i++)
        warm_up<<<1, 1>>>();
    for (int i = 0; i < ticks; i++) {
        tick<<<1, 1>>>(10000000);
        cudaEventRecord(done[i % 2]);
        cudaEventSynchronize(done[(i + ahead) % 2]);
    }
    std::printf("%d ticks\n", ticks);
    std::fflush(stdout);

    if (ending == "abort")
        std::abort();
    if (ending == "segfault")
        std::raise(SIGSEGV);
    if (ending == "_exit")
        _exit(3);
    if (ending == "sigterm")
        std::raise(SIGTERM);
    if (ending == "sigkill")
        std::raise(SIGKILL);
    if (ending == "kill-parent") {
        kill(getppid(), SIGKILL);
        usleep(100000);
    }
    if (ending == "fault" || ending == "fault-abort")
        fault<<<1, 1>>>(nullptr);
    if (ending == "fault-abort" && cudaDeviceSynchronize() != cudaSuccess)
        std::abort();
    if (ending == "reset")
        return cudaDeviceReset() != cudaSuccess;
    return cudaDeviceSynchronize() != cudaSuccess;
}
