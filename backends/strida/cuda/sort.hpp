#pragma once

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <strida/cuda/executor.hpp>

namespace strida::detail::gpu {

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
    cuda_runtime::check(cub::DeviceScan::InclusiveSum(scratch, bytes, values, sums, count, stream),
                        "cub::DeviceScan");
  }
};

}  // namespace strida::detail::gpu
