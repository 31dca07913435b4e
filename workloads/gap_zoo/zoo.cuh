// What the cases of gap-zoo share: checkable GPU work of a chosen length, host work, and the loop.
#pragma once

#include "../workload.cuh"

// A row of numbers on the device that kernels advance step by step. The host counts the steps that
// it asked for, so a lost, repeated or misordered launch shows as a wrong result.
class Simulation
{
  public:
    static constexpr size_t COUNT = 4096;

    Simulation();
    // Launches a kernel of roughly that length, on a recent GPU.
    void advance(int microseconds, cudaStream_t stream = nullptr);
    // For work that was captured in a graph and then launched `times` times.
    void repeat_so_far(size_t times);
    uint32_t *data() const
    {
        return values_.get();
    }
    uint32_t expected(size_t index) const;
    bool is_right() const;

  private:
    DeviceArray<uint32_t> values_{COUNT};
    uint64_t rounds_ = 0;
};

// Adds `in` to `sums`, element by element.
void accumulate(uint32_t *sums, const uint32_t *in, size_t count, cudaStream_t stream = nullptr);
bool all_equal(const DeviceArray<uint32_t> &values, size_t expected);

void host_work(int microseconds);

cudaStream_t new_stream();
cudaEvent_t new_event();
uint32_t *new_pinned(size_t count, uint32_t value);

template <typename Step> void measure_steps(size_t steps, Step step)
{
    measure([&] {
        for (size_t i = 0; i < steps; i++) {
            Range range("step");
            step(i);
        }
    });
}

// A case is named after the fix that it needs; "NAME.fixed" is the same program with that fix.
#define SLOW_AND_FIXED(name, function, steps) \
    Variant{name, function<false>, steps}, (Variant{name ".fixed", function<true>, steps})

std::vector<Variant> memory_cases(), copy_cases(), wait_cases(), launch_cases(), host_cases(),
    decoys();
