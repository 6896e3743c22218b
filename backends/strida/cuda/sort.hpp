#pragma once

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <strida/cuda/executor.hpp>

namespace strida::detail::gpu {

/// CUB's own would put `cuda::std::plus` in the stub that nvcc writes at the end of the user's
/// file, where `cuda` is ambiguous after `using namespace strida`.
struct scan_step {
  template <class T>
  STRIDA_HOST_DEVICE T operator()(T a, T b) const {
    return a + b;
  }
};

template <>
struct algorithms<cuda_runtime> {
  template <class Key>
  static void sort(cudaStream_t stream, void* scratch, std::size_t& bytes, const Key* keys,
                   Key* sorted_keys, const int32_t* values, int32_t* sorted_values, int count,
                   int bits) {
    cuda_runtime::check(cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, sorted_keys, values,
                                                        sorted_values, count, 0, bits, stream),
                        "cub::DeviceRadixSort");
  }

  template <class T>
  static void scan(cudaStream_t stream, void* scratch, std::size_t& bytes, const T* values, T* sums,
                   int count) {
    cuda_runtime::check(
        cub::DeviceScan::InclusiveScan(scratch, bytes, values, sums, scan_step{}, count, stream),
        "cub::DeviceScan");
  }
};

}  // namespace strida::detail::gpu
