// The host starves the GPU: in each of the states that sampling tells apart, and beside code that
// only looks guilty.
#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include "zoo.cuh"

#define APART __attribute__((noinline))

namespace
{

constexpr size_t WORKERS = 6;
std::atomic<uint32_t> sink;

// Arithmetic of about that length, which makes no call that a sample could land in.
__attribute__((always_inline)) inline void compute(int microseconds)
{
    uint32_t x = sink | 1;
    for (int i = 0; i < 500 * microseconds; i++)
        x = (x ^ x >> 7) * 2654435761u;
    sink = x;
}

APART void decode_batch()
{
    compute(3000);
}

APART void rank_results()
{
    compute(3000);
}

APART void fill_buffer(char *buffer, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += 4096)
        buffer[at] = 1;
}

// Runs `job` so many times on each of its threads, and joins them at the end of its scope.
class Crew
{
  public:
    template <typename Job> Crew(size_t threads, size_t times, Job job)
    {
        for (size_t i = 0; i < threads; i++)
            threads_.emplace_back([=] {
                for (size_t done = 0; done < times && !dismissed_; done++)
                    job();
            });
    }
    ~Crew()
    {
        dismissed_ = true;
        for (std::thread &thread : threads_)
            thread.join();
    }

  private:
    std::atomic<bool> dismissed_{false};
    std::vector<std::thread> threads_;
};

class Batches
{
  public:
    void put()
    {
        std::lock_guard<std::mutex> lock(mutex_);
        ready_++;
        changed_.notify_one();
    }
    APART void take()
    {
        std::unique_lock<std::mutex> lock(mutex_);
        changed_.wait(lock, [&] { return ready_ > 0; });
        ready_--;
    }

  private:
    std::mutex mutex_;
    std::condition_variable changed_;
    size_t ready_ = 0;
};

// Each batch is decoded just before it is needed, while an unrelated thread is busier still.
template <bool fixed> bool decoding(size_t steps)
{
    Simulation simulation;
    Batches batches;
    Crew bystander(1, SIZE_MAX, rank_results);
    Crew decoders(fixed ? WORKERS : 0, steps, [&] { decode_batch(), batches.put(); });
    measure_steps(steps, [&](size_t) {
        fixed ? batches.take() : decode_batch();
        simulation.advance(800);
    });
    return simulation.is_right();
}

// The hotter function runs under a busy GPU. The cooler one, after the sync, starves it.
template <bool fixed> bool hot_and_cool(size_t steps)
{
    Simulation simulation;
    measure_steps(steps, [&](size_t) {
        simulation.advance(16000);
        rank_results(), rank_results();
        if (fixed)
            decode_batch();
        CHECK(cudaStreamSynchronize(nullptr));
        if (!fixed)
            decode_batch();
    });
    return simulation.is_right();
}

// A fresh buffer each step: nearly all of the time is the kernel's, in page faults.
template <bool fixed> bool page_faults(size_t steps)
{
    constexpr size_t bytes = 16 << 20;
    Simulation simulation;
    void *buffer = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(buffer, bytes, MADV_NOHUGEPAGE);
    measure_steps(steps, [&](size_t) {
        if (!fixed)
            madvise(buffer, bytes, MADV_DONTNEED);
        fill_buffer(static_cast<char *>(buffer), bytes);
        simulation.advance(500);
    });
    return munmap(buffer, bytes) == 0 && simulation.is_right();
}

// The sync looks wasteful, but without it the loop would only wait longer for its producer.
template <bool fixed> bool slow_producer(size_t steps)
{
    Simulation simulation;
    Batches batches;
    Crew producers(fixed ? WORKERS : 1, steps, [&] { usleep(4000), batches.put(); });
    measure_steps(steps, [&](size_t) {
        batches.take();
        simulation.advance(1500);
        CHECK(cudaStreamSynchronize(nullptr));
    });
    return simulation.is_right();
}

APART bool receive_batch(int descriptor)
{
    char byte;
    return read(descriptor, &byte, 1) == 1;
}

template <bool fixed> bool slow_pipe(size_t steps)
{
    Simulation simulation;
    int ends[2];
    std::atomic<bool> is_whole{pipe(ends) == 0};
    Crew senders(fixed ? WORKERS : 1, steps, [&] {
        usleep(4000);
        if (write(ends[1], "", 1) != 1)
            is_whole = false;
    });
    measure_steps(steps, [&](size_t) {
        if (!receive_batch(ends[0]))
            is_whole = false;
        simulation.advance(1000);
    });
    return is_whole && simulation.is_right();
}

APART bool write_checkpoint(const std::vector<char> &state)
{
    int file = open(".", O_TMPFILE | O_WRONLY, 0600);
    bool is_saved = write(file, state.data(), state.size()) > 0 && fsync(file) == 0;
    return close(file) == 0 && is_saved;
}

// A checkpoint every tenth step; fixed, it is written while the next steps run.
template <bool fixed> bool checkpoints(size_t steps)
{
    Simulation simulation;
    const std::vector<char> state(16 << 20, 1);
    std::future<bool> writing = std::async(std::launch::deferred, [] { return true; });
    bool is_saved = true;
    measure_steps(steps, [&](size_t i) {
        simulation.advance(4000);
        CHECK(cudaStreamSynchronize(nullptr));
        if (i % 10 == 0 && fixed) {
            is_saved &= writing.get();
            writing = std::async(std::launch::async, write_checkpoint, std::cref(state));
        } else if (i % 10 == 0) {
            is_saved &= write_checkpoint(state);
        }
    });
    return writing.get() && is_saved && simulation.is_right();
}

// The loop shares one core with three busy threads, as when a launcher binds a rank to a core.
template <bool fixed> bool one_core(size_t steps)
{
    Simulation simulation;
    cpu_set_t core;
    CPU_ZERO(&core);
    CPU_SET(sched_getcpu(), &core);
    if (!fixed)
        sched_setaffinity(0, sizeof core, &core);
    Crew neighbours(3, SIZE_MAX, rank_results);
    measure_steps(steps, [&](size_t) {
        simulation.advance(1000);
        CHECK(cudaStreamSynchronize(nullptr));
    });
    return simulation.is_right();
}

} // namespace

std::vector<Variant> host_cases()
{
    return {SLOW_AND_FIXED("overlap-host-work.running", decoding, 40),
            SLOW_AND_FIXED("remove-sync.hot-and-cool", hot_and_cool, 20),
            SLOW_AND_FIXED("overlap-host-work.page-faults", page_faults, 30),
            SLOW_AND_FIXED("feed-faster", slow_producer, 40),
            SLOW_AND_FIXED("feed-faster.pipe", slow_pipe, 40),
            SLOW_AND_FIXED("write-behind", checkpoints, 50),
            SLOW_AND_FIXED("add-cpu", one_core, 80)};
}
