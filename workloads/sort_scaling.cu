// Sorts 1,000 integers, then ten times more and so on, on the host and on the device with its
// transfers. The device has a fixed cost of calls and copies, so small sorts favour the host.
#include <algorithm>

#include <thrust/device_vector.h>
#include <thrust/sort.h>

#include "workload.cuh"

namespace
{

void sort_on_device(std::vector<uint32_t> &values)
{
    thrust::device_vector<uint32_t> device = values;
    thrust::sort(device.begin(), device.end());
    thrust::copy(device.begin(), device.end(), values.begin());
}

std::vector<uint32_t> make_values(size_t count)
{
    std::vector<uint32_t> values(count);
    for (size_t i = 0; i < count; i++)
        values[i] = noise(i);
    return values;
}

bool run(size_t largest)
{
    for (size_t count : {1000, 1000000}) { // small and large sorts use different kernels
        std::vector<uint32_t> values = make_values(count);
        sort_on_device(values);
    }
    bool right = true;
    measure([&] {
        for (size_t count = 1000; count <= std::max<size_t>(largest, 1000); count *= 10) {
            std::vector<uint32_t> on_host = make_values(count), on_device = on_host;
            {
                Range range(std::to_string(count) + " on the device");
                sort_on_device(on_device);
            }
            {
                Range range(std::to_string(count) + " on the host");
                std::sort(on_host.begin(), on_host.end());
            }
            right = right && on_host == on_device;
        }
    });
    return right;
}

} // namespace

int main(int argc, char **argv)
{
    return run_workload(argc, argv, {{"sizes", run, 100000000}}, "the largest number of integers");
}
