// Cases in which the GPU and the host take turns instead of working together.
#include <atomic>
#include <future>
#include <thread>

#include "zoo.cuh"

namespace
{

// A sync left in from debugging, then the bookkeeping for the next step.
template <bool fixed> bool needless_sync(size_t steps)
{
    Simulation simulation;
    measure_steps(steps, [&](size_t) {
        simulation.advance(400);
        if (!fixed)
            CHECK(cudaDeviceSynchronize());
        host_work(250);
    });
    return simulation.is_right();
}

// Reading a residual back at each step, only to log it.
template <bool fixed> bool read_back(size_t steps)
{
    Simulation simulation;
    std::vector<uint32_t> pageable(steps);
    uint32_t *log = fixed ? new_pinned(steps, 0) : pageable.data();
    measure_steps(steps, [&](size_t i) {
        simulation.advance(60);
        if (fixed)
            CHECK(cudaMemcpyAsync(&log[i], simulation.data(), 4, cudaMemcpyDeviceToHost));
        else
            CHECK(cudaMemcpy(&log[i], simulation.data(), 4, cudaMemcpyDeviceToHost));
        host_work(30);
    });
    return simulation.is_right() && log[steps - 1] == simulation.expected(0);
}

// Forward on the main thread and backward on another, as autograd does, with a sync each step.
template <bool fixed> bool hand_over(size_t steps)
{
    Simulation simulation;
    std::atomic<size_t> asked{0}, done{0};
    std::thread backward([&] {
        CHECK(cudaSetDevice(0));
        for (size_t i = 1; i <= steps; i++) {
            while (asked < i) {
            }
            host_work(60);
            simulation.advance(400);
            done = i;
        }
    });
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    measure_steps(steps, [&](size_t i) {
        host_work(250);
        simulation.advance(200);
        asked = i + 1;
        while (done <= i) {
        }
        if (!fixed)
            CHECK(cudaStreamSynchronize(nullptr));
    });
    backward.join();
    return simulation.is_right();
}

// Each batch is prepared just before it is needed; fixed, by workers that run ahead.
template <bool fixed> bool slow_loader(size_t steps)
{
    constexpr size_t workers = 4;
    Simulation simulation;
    std::vector<std::promise<void>> ready(steps);
    auto prepare = [&](size_t i) {
        std::this_thread::sleep_for(std::chrono::microseconds(1500));
        ready[i].set_value();
    };
    std::vector<std::thread> pool;
    for (size_t worker = 0; fixed && worker < workers; worker++)
        pool.emplace_back([&, worker] {
            for (size_t i = worker; i < steps; i += workers)
                prepare(i);
        });
    measure_steps(steps, [&](size_t i) {
        {
            Range range("load batch");
            if (!fixed)
                prepare(i);
            ready[i].get_future().wait();
        }
        simulation.advance(600);
    });
    for (std::thread &worker : pool)
        worker.join();
    return simulation.is_right();
}

// A host function that logs progress holds up the stream; fixed, it runs on a stream of its own.
template <bool fixed> bool callback(size_t steps)
{
    Simulation simulation;
    cudaStream_t stream = new_stream(), side = new_stream();
    cudaEvent_t stepped = new_event();
    std::atomic<size_t> logged{0};
    auto log = [](void *count) {
        host_work(200);
        ++*static_cast<std::atomic<size_t> *>(count);
    };
    CHECK(cudaLaunchHostFunc(stream, log, &logged)); // starts the driver's thread for them
    measure_steps(steps, [&](size_t) {
        simulation.advance(500, stream);
        if (fixed) {
            CHECK(cudaEventRecord(stepped, stream));
            CHECK(cudaStreamWaitEvent(side, stepped));
        }
        CHECK(cudaLaunchHostFunc(fixed ? side : stream, log, &logged));
    });
    return simulation.is_right() && logged == steps + 1;
}

// Each of two small simulations has a stream, but a counter is cleared in the default one.
template <bool fixed> bool default_stream(size_t steps)
{
    Simulation simulations[2];
    DeviceArray<uint32_t> counter(1);
    cudaStream_t streams[2];
    for (cudaStream_t &stream : streams)
        CHECK(
            cudaStreamCreateWithFlags(&stream, fixed ? cudaStreamNonBlocking : cudaStreamDefault));
    CHECK(cudaMemset(counter.get(), 1, sizeof(uint32_t)));
    measure_steps(steps, [&](size_t) {
        for (size_t i = 0; i < 2; i++) {
            simulations[i].advance(400, streams[i]);
            CHECK(cudaMemset(counter.get(), 0, sizeof(uint32_t)));
        }
    });
    return simulations[0].is_right() && simulations[1].is_right() && all_equal(counter, 0);
}

} // namespace

std::vector<Variant> wait_cases()
{
    return {SLOW_AND_FIXED("remove-sync", needless_sync, 40),
            SLOW_AND_FIXED("remove-sync.read-back", read_back, 100),
            SLOW_AND_FIXED("remove-sync.threads", hand_over, 40),
            SLOW_AND_FIXED("overlap-host-work", slow_loader, 40),
            SLOW_AND_FIXED("move-callback", callback, 40),
            SLOW_AND_FIXED("use-own-streams", default_stream, 30)};
}
