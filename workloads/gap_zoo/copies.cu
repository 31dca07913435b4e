// Cases that lose their time moving data.
#include "zoo.cuh"

namespace
{

// Uploading each batch from an ordinary vector.
template <bool fixed> bool pageable_upload(size_t steps)
{
    constexpr size_t count = 4 << 20;
    Simulation simulation;
    DeviceArray<uint32_t> in(count), sums(count);
    std::vector<uint32_t> pageable(count, 1);
    const uint32_t *batch = fixed ? new_pinned(count, 1) : pageable.data();
    auto step = [&](size_t) {
        CHECK(cudaMemcpy(in.get(), batch, count * sizeof *batch, cudaMemcpyHostToDevice));
        accumulate(sums.get(), in.get(), count);
        simulation.advance(300);
    };
    step(0);
    measure_steps(steps, step);
    return simulation.is_right() && all_equal(sums, steps + 1);
}

// Uploading a table of parameters row by row.
template <bool fixed> bool row_by_row(size_t steps)
{
    constexpr size_t rows = 100, row = 16, count = rows * row;
    Simulation simulation;
    DeviceArray<uint32_t> in(count), sums(count);
    std::vector<uint32_t> table(count, 1);
    auto step = [&](size_t) {
        size_t piece = fixed ? count : row;
        for (size_t at = 0; at < count; at += piece)
            CHECK(cudaMemcpy(in.get() + at, &table[at], piece * sizeof table[0],
                             cudaMemcpyHostToDevice));
        accumulate(sums.get(), in.get(), count);
        simulation.advance(100);
    };
    step(0);
    measure_steps(steps, step);
    return simulation.is_right() && all_equal(sums, steps + 1);
}

// Upload, then compute, on one stream; fixed, the next chunk uploads while this one is computed.
template <bool fixed> bool serial_chunks(size_t steps)
{
    constexpr size_t count = 4 << 20;
    Simulation simulation;
    DeviceArray<uint32_t> in(2 * count), sums(count);
    const uint32_t *chunk = new_pinned(count, 1);
    cudaStream_t compute = new_stream(), upload = fixed ? new_stream() : compute;
    cudaEvent_t uploaded = new_event(), consumed[2] = {new_event(), new_event()};
    measure_steps(steps, [&](size_t i) {
        uint32_t *slot = in.get() + i % 2 * count;
        if (fixed)
            CHECK(cudaStreamWaitEvent(upload, consumed[i % 2]));
        CHECK(cudaMemcpyAsync(slot, chunk, count * sizeof *chunk, cudaMemcpyHostToDevice, upload));
        if (fixed) {
            CHECK(cudaEventRecord(uploaded, upload));
            CHECK(cudaStreamWaitEvent(compute, uploaded));
        }
        accumulate(sums.get(), slot, count, compute);
        if (fixed)
            CHECK(cudaEventRecord(consumed[i % 2], compute));
        simulation.advance(500, compute);
    });
    return simulation.is_right() && all_equal(sums, steps);
}

} // namespace

std::vector<Variant> copy_cases()
{
    return {SLOW_AND_FIXED("pin-memory", pageable_upload, 20),
            SLOW_AND_FIXED("batch-copies", row_by_row, 10),
            SLOW_AND_FIXED("overlap-copies", serial_chunks, 30)};
}
