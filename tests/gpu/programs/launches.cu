// Launches empty kernels as fast as it can, for the recording benchmark and the soak.
//
//     launches empty|trivial|graph|late COUNT
//
// "trivial" makes nine cheap calls for each launch, as frameworks do; "graph" launches 100 at once.
// "late" copies a value back after each, and waits for the one before through an event.
// With CORPUS_TURNS set, it launches that many at each turn.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>

#include "../corpus/stopwatch.h"

__global__ void nothing()
{
}

static long resident_kb()
{
    std::ifstream status("/proc/self/status");
    for (std::string line; std::getline(status, line);)
        if (line.rfind("VmRSS:", 0) == 0)
            return std::atol(line.c_str() + 6);
    return 0;
}

static void trivial_calls(cudaStream_t stream)
{
    int device;
    cudaStreamCaptureStatus capture;
    for (int i = 0; i < 4; i++)
        cudaGetDevice(&device);
    for (int i = 0; i < 2; i++) {
        cudaGetLastError();
        cudaPeekAtLastError();
    }
    cudaStreamIsCapturing(stream, &capture);
}

struct LateReadBack {
    float *on_device, *on_host;
    cudaEvent_t copied[2];
    int slot = 0;

    LateReadBack()
    {
        cudaMalloc(&on_device, sizeof *on_device);
        cudaMallocHost(&on_host, 2 * sizeof *on_host);
        for (cudaEvent_t &event : copied)
            cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    }

    void read(cudaStream_t stream)
    {
        cudaMemcpyAsync(&on_host[slot], on_device, sizeof *on_host, cudaMemcpyDeviceToHost, stream);
        cudaEventRecord(copied[slot], stream);
        slot = 1 - slot;
        cudaEventSynchronize(copied[slot]);
    }
};

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    std::string mode = argv[1];
    long count = std::atol(argv[2]);
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaGraph_t graph;
    cudaGraphExec_t executable = nullptr;
    if (mode == "graph") {
        cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
        for (int i = 0; i < 100; i++)
            nothing<<<1, 1, 0, stream>>>();
        cudaStreamEndCapture(stream, &graph);
        cudaGraphInstantiate(&executable, graph);
        count /= 100;
    }
    bool trivial = mode == "trivial";
    LateReadBack *late = mode == "late" ? new LateReadBack : nullptr;
    auto launch = [&] {
        if (trivial)
            trivial_calls(stream);
        if (executable)
            cudaGraphLaunch(executable, stream);
        else
            nothing<<<1, 1, 0, stream>>>();
        if (late)
            late->read(stream);
    };
    if (std::getenv("CORPUS_TURNS")) {
        Stopwatch().repeat_in_turns([&] {
            for (long i = 0; i < count; i++)
                launch();
        });
        return 0;
    }
    launch();
    cudaDeviceSynchronize();

    long resident[10];
    auto start = std::chrono::steady_clock::now();
    for (long &kilobytes : resident) {
        for (long i = 0; i < count / 10; i++)
            launch();
        kilobytes = resident_kb();
    }
    cudaError_t status = cudaDeviceSynchronize();
    std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
    std::printf("measure_ms %f\nresident_kb", took.count());
    for (long kilobytes : resident)
        std::printf(" %ld", kilobytes);
    std::puts("");
    return status != cudaSuccess;
}
