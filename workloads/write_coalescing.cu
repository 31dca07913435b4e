// Threads whose loops differ in length write one result each. Removing the write seems to make the
// kernel fast, but only because the compiler then deletes the loop; the write itself costs little.
// Coalescing matters when a kernel does nothing but write, as in the last two variants.
#include "workload.cuh"

namespace
{

constexpr unsigned THREADS = 256;
constexpr size_t STRIDE = 32; // elements: each write lands in a cache line of its own

enum class Write { Coalesced, Strided, SharedOnly, SharedThenGlobal, Rarely };

__host__ __device__ uint32_t result_for(size_t index)
{
    return scramble(noise(index), 200 + noise(index) % 1800);
}

__host__ __device__ bool is_rare(uint32_t result)
{
    return result % 65536 == 1;
}

__host__ __device__ size_t strided(size_t index, size_t count)
{
    size_t rows = count / STRIDE;
    return index % rows * STRIDE + index / rows;
}

template <Write write> __global__ void compute(uint32_t *out, size_t count)
{
    __shared__ uint32_t tile[THREADS];
    size_t index = static_cast<size_t>(blockIdx.x) * THREADS + threadIdx.x;
    uint32_t result = result_for(index);
    if (write == Write::SharedOnly || write == Write::SharedThenGlobal)
        tile[threadIdx.x] = result;
    if (write == Write::SharedThenGlobal) {
        __syncthreads();
        out[index ^ 1] = tile[threadIdx.x ^ 1];
    }
    if (write == Write::Coalesced || (write == Write::Rarely && is_rare(result)))
        out[index] = result;
    if (write == Write::Strided)
        out[strided(index, count)] = result;
}

template <Write write> __global__ void fill(uint32_t *out, size_t count)
{
    size_t index = static_cast<size_t>(blockIdx.x) * THREADS + threadIdx.x;
    out[write == Write::Strided ? strided(index, count) : index] = static_cast<uint32_t>(index);
}

template <Write write, bool write_bound> bool run(size_t size)
{
    size_t count = static_cast<size_t>(blocks_for(size, THREADS)) * THREADS;
    DeviceArray<uint32_t> out(count);
    auto launch = [&] {
        if constexpr (write_bound)
            fill<write><<<blocks_for(count, THREADS), THREADS>>>(out.get(), count);
        else
            compute<write><<<blocks_for(count, THREADS), THREADS>>>(out.get(), count);
        CHECK(cudaGetLastError());
    };
    launch();
    measure(launch);
    if (write_bound)
        figure("bytes_written", static_cast<double>(count * sizeof(uint32_t)));

    std::vector<uint32_t> got = out.to_host();
    for (size_t i = 0; i < count; i += count / 20000 + 1) {
        uint32_t expected = write_bound ? static_cast<uint32_t>(i) : result_for(i);
        if (write == Write::SharedOnly || (write == Write::Rarely && !is_rare(expected)))
            expected = 0;
        if (got[write == Write::Strided ? strided(i, count) : i] != expected)
            return false;
    }
    return true;
}

} // namespace

int main(int argc, char **argv)
{
    return run_workload(argc, argv,
                        {{"coalesced", run<Write::Coalesced, false>, 1 << 20},
                         {"strided", run<Write::Strided, false>, 1 << 20},
                         {"shared-only", run<Write::SharedOnly, false>, 1 << 20},
                         {"shared-then-global", run<Write::SharedThenGlobal, false>, 1 << 20},
                         {"rarely", run<Write::Rarely, false>, 1 << 20},
                         {"large-coalesced", run<Write::Coalesced, true>, 1 << 26},
                         {"large-strided", run<Write::Strided, true>, 1 << 26}},
                        "the number of threads");
}
