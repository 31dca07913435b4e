// Uses the driver API alone: no runtime, and a kernel from PTX.
#include <cstdio>

#include <cuda.h>

static const char ptx[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                          ".visible .entry count(.param .u64 total) {\n"
                          ".reg .b64 p; .reg .b32 v; ld.param.u64 p, [total];\n"
                          "atom.add.u32 v, [p], 1; ret; }\n";

int main()
{
    CUdevice device;
    CUcontext context;
    CUmodule module;
    CUfunction count;
    CUdeviceptr total;
    cuInit(0);
    cuDeviceGet(&device, 0);
    cuDevicePrimaryCtxRetain(&context, device);
    cuCtxSetCurrent(context);
    cuModuleLoadData(&module, ptx);
    cuModuleGetFunction(&count, module, "count");
    cuMemAlloc(&total, 4);
    cuMemsetD32(total, 0, 1);
    void *arguments[] = {&total};
    for (int i = 0; i < 20; i++) {
        cuLaunchKernel(count, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
        cuCtxSynchronize();
    }
    unsigned result = 0;
    cuMemcpyDtoH(&result, total, 4);
    std::printf("%u\n", result);
    return result != 20;
}
