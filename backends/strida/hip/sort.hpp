#pragma once

#include <strida/hip/executor.hpp>

// rocPRIM needs the runtime's header first.
#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_scan.hpp>

namespace strida::detail::gpu {

template <>
struct algorithms<hip_runtime> {
  template <class Key>
  static void sort(hipStream_t stream, void* scratch, std::size_t& bytes, const Key* keys,
                   Key* sorted_keys, const int32_t* values, int32_t* sorted_values, int count,
                   int bits) {
    hip_runtime::check(
        rocprim::radix_sort_pairs(scratch, bytes, keys, sorted_keys, values, sorted_values,
                                  static_cast<unsigned>(count), 0, to_unsigned(bits), stream),
        "rocprim::radix_sort_pairs");
  }

  template <class T>
  static void scan(hipStream_t stream, void* scratch, std::size_t& bytes, const T* values, T* sums,
                   int count) {
    hip_runtime::check(rocprim::inclusive_scan(scratch, bytes, values, sums, to_unsigned(count),
                                               rocprim::plus<T>(), stream),
                       "rocprim::inclusive_scan");
  }
};

}  // namespace strida::detail::gpu
