// A Thrust allocator that keeps freed blocks for reuse: thrust::cuda::par(allocator).
#pragma once

#include <map>

#include "workload.cuh"

class CachingAllocator
{
  public:
    using value_type = char;

    CachingAllocator() = default;
    CachingAllocator(const CachingAllocator &) = delete;
    ~CachingAllocator()
    {
        for (auto &block : spare_)
            cudaFree(block.second);
    }

    char *allocate(std::ptrdiff_t bytes)
    {
        char *block = nullptr;
        auto found = spare_.find(static_cast<size_t>(bytes));
        if (found == spare_.end()) {
            CHECK(cudaMalloc(&block, static_cast<size_t>(bytes)));
        } else {
            block = found->second;
            spare_.erase(found);
        }
        return block;
    }

    void deallocate(char *block, size_t bytes)
    {
        spare_.emplace(bytes, block);
    }

  private:
    std::multimap<size_t, char *> spare_;
};
