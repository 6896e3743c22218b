#pragma once

// A GPU executor that owns nothing, for frameworks that have streams and an allocator of their own.
// The library has no public names for this.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

#include "runtime/device_memory.hpp"

namespace strida::runtime {

/// One device's records of faults. Threads take them in turn, and so hear of their own.
class fault_table {
 public:
  /// A table is never freed, since captured graphs point into it.
  static const fault_table& of(int device, vendor::stream stream) {
    static std::mutex mutex;
    static std::vector<const fault_table*> tables(vendor::device_count());
    const std::lock_guard lock(mutex);
    if (tables.at(device) == nullptr) tables[device] = new fault_table(stream);
    return *tables[device];
  }

  detail::gpu::loan<vendor> lend_with(device_memory& memory) const {
    static std::atomic<unsigned> threads = 0;
    thread_local const unsigned row = threads++ % size;
    return {memory.allocator(), static_cast<fault*>(records_.data()) + row, alarm(row)};
  }

 private:
  using fault = detail::gpu::fault;

  static constexpr unsigned size = 256;

  explicit fault_table(vendor::stream stream) {
    if (vendor::capturing(stream)) {
      fail(vendor::name, "stream", "a call on this device before graph capture",
           "a capturing stream");
    }
    records_ = vendor::allocate(size * sizeof(fault));
    alarms_ = vendor::allocate_mapped(size * sizeof(std::int32_t));
    std::vector<fault> blank(size);
    for (unsigned row = 0; row < size; ++row) {
      blank[row].alarm = alarm(row);
      *alarm(row) = 0;
    }
    vendor::copy(stream, records_.data(), blank.data(), size * sizeof(fault));
    vendor::synchronize(stream);
  }

  std::int32_t* alarm(unsigned row) const {
    return static_cast<std::int32_t*>(alarms_.data()) + row;
  }

  detail::buffer records_;
  detail::buffer alarms_;
};

/// The device must be current. Throws any fault that this thread's earlier kernels have met there.
inline executor lent_executor(const detail::gpu::executor_options<vendor>& options,
                              device_memory& memory) {
  executor lent(options, fault_table::of(options.device, options.stream).lend_with(memory));
  poll_faults(lent);
  return lent;
}

}  // namespace strida::runtime
