// A hot loop for the gate, into which "sync" or "allocation" adds one such call a step.
#include <string>

__global__ void relax(float *values)
{
    for (int i = 0; i < 4000; i++)
        values[threadIdx.x] = values[threadIdx.x] * 0.5f + 1;
}

__global__ void measure(float *values)
{
    values[0] += values[1];
}

int main(int argc, char **argv)
{
    std::string added = argc > 1 ? argv[1] : "";
    float *values, residual = 0;
    cudaMalloc(&values, 1024);
    cudaMemset(values, 0, 1024);
    for (int step = 0; step < 50; step++) {
        relax<<<1, 256>>>(values);
        if (added == "sync")
            cudaDeviceSynchronize(); // the added sync
        void *scratch;
        if (added == "allocation")
            cudaMalloc(&scratch, 1 << 20); // the added allocation
        measure<<<1, 1>>>(values);
        cudaMemcpy(&residual, values, sizeof residual, cudaMemcpyDeviceToHost);
    }
    return residual != 4;
}
