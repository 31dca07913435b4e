// One of everything that the collector records, with known counts.
#include <cstdio>
#include <vector>

#include <nvtx3/nvToolsExt.h>

__global__ void bump(int *value)
{
    ++*value;
}

static void nothing(void *)
{
}

int main()
{
    nvtxRangePushA("before cuda");
    nvtxRangePop();
    nvtxDomainHandle_t domain = nvtxDomainCreateA("my domain");
    nvtxEventAttributes_t attributes = {};
    attributes.version = NVTX_VERSION;
    attributes.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
    attributes.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    attributes.message.registered = nvtxDomainRegisterStringA(domain, "registered");
    nvtxDomainRangePushEx(domain, &attributes);
    nvtxRangeId_t wide = nvtxRangeStartW(L"wide \u00e9");

    int *device, *pinned;
    std::vector<int> pageable(1000);
    cudaMalloc(&device, 8000);
    cudaMallocHost(&pinned, 2000);
    cudaMemset(device, 0, 8000);
    cudaMemcpy(device, pageable.data(), 4000, cudaMemcpyHostToDevice);
    cudaMemcpy(device + 1000, device, 3000, cudaMemcpyDeviceToDevice);
    cudaDeviceSynchronize();

    cudaStream_t first, second;
    cudaEvent_t event;
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    cudaEventCreate(&event);
    bump<<<3, 1, 0, first>>>(device + 1);
    cudaEventRecord(event, first);
    cudaStreamWaitEvent(second, event);
    cudaLaunchHostFunc(second, nothing, nullptr);

    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaStreamBeginCapture(second, cudaStreamCaptureModeGlobal);
    for (int i = 0; i < 5; i++)
        bump<<<1, 1, 0, second>>>(device);
    cudaStreamEndCapture(second, &graph);
    cudaGraphInstantiate(&executable, graph);
    for (int i = 0; i < 2; i++)
        cudaGraphLaunch(executable, second);
    cudaMemcpyAsync(pinned, device, 2000, cudaMemcpyDeviceToHost, second);
    cudaStreamSynchronize(second);

    void *too_much;
    cudaMalloc(&too_much, size_t(1) << 50);
    cudaFree(device);
    nvtxRangeEnd(wide);
    nvtxDomainRangePop(domain);
    std::printf("%d\n", pinned[0]);
    return pinned[0] != 10;
}
