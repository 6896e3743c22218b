#pragma once

// A vendor layer that runs the GPU kernels and their launch code on the host. It is for tests only.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <strida/gpu/engine/context.hpp>
#include <type_traits>
#include <vector>

#include "blocks.hpp"
#include "lanes.hpp"

namespace emulator {

namespace gpu = strida::detail::gpu;

using work = std::function<void()>;

struct queue {
  schedule how;
  std::vector<work>* recording = nullptr;
};

/// A kernel without its type, so that the code that launches it is compiled once.
struct kernel_code {
  std::size_t argument_bytes;
  int threads;
  bool cooperative;
  void (*run_thread)(const void* arguments, std::int64_t block, int thread, void* shared);
  std::size_t shared_bytes = 0;
};

void launch(queue* on, std::int64_t first_block, unsigned blocks, const kernel_code& code,
            const void* arguments);

/// The calls that a warm call must not make.
struct counters {
  int allocations = 0;
  int waits = 0;
  int copies = 0;
  bool operator==(const counters&) const = default;
};
inline counters calls;

class stream {
 public:
  explicit stream(schedule how = {}) : state_{how} {}
  queue* handle() const { return &state_; }
  operator queue*() const { return handle(); }

 private:
  mutable queue state_;
};

struct runtime : lanes {
  struct space {};
  using stream = queue*;
  static constexpr const char* name = "emulator";
  /// So that small tests reach the schedules for large work.
  static constexpr std::int64_t multiprocessors = 1;
  static inline int device = 0;

  static int device_count() { return 2; }
  static int current_device() { return device; }
  static void set_device(int number) { device = number; }

  /// Exactly `bytes` long, so AddressSanitizer guards both ends, and full of NaN.
  static strida::detail::buffer allocate(std::size_t bytes);
  static strida::detail::buffer allocate_mapped(std::size_t bytes);
  static void zero(stream on, void* data, std::size_t bytes);
  static void copy(stream on, void* to, const void* from, std::size_t bytes);
  static void synchronize(stream on);
  static void synchronize_device() { synchronize(nullptr); }
  static bool capturing(stream on) { return on != nullptr && on->recording != nullptr; }
  static void begin_capture(stream on);
  static strida::detail::buffer end_capture(stream on);
  static void replay(stream on, void* steps);

  template <class Kernel>
  static void launch(stream on, std::int64_t first_block, unsigned blocks, const Kernel& kernel) {
    constexpr int threads = gpu::threads_of<Kernel>;
    static_assert(threads % 64 == 0 && threads <= 1024);
    static_assert(std::is_trivially_copyable_v<Kernel> &&
                  sizeof(Kernel) + sizeof first_block <= 4096);
    kernel_code code{sizeof kernel, threads, gpu::cooperative<Kernel>, run_thread<Kernel>};
    if constexpr (gpu::uses_shared<Kernel>) {
      static_assert(sizeof(typename Kernel::shared) <= 48 << 10);
      code.shared_bytes = sizeof(typename Kernel::shared);
    }
    emulator::launch(on, first_block, blocks, code, &kernel);
  }

 private:
  template <class Kernel>
  static void run_thread(const void* arguments, std::int64_t block, int thread, void* shared) {
    const Kernel& kernel = *static_cast<const Kernel*>(arguments);
    if constexpr (gpu::uses_shared<Kernel>) {
      kernel(block, thread, *static_cast<typename Kernel::shared*>(shared));
    } else {
      kernel(block, thread);
    }
  }
};

}  // namespace emulator

/// Thrust's host system stands in for the device's sort and scan.
template <>
struct strida::detail::gpu::algorithms<emulator::runtime> {
  template <class Key>
  static void sort(emulator::queue* on, void* scratch, std::size_t& bytes, const Key* keys,
                   Key* sorted_keys, const int32_t* values, int32_t* sorted_values, int count,
                   int bits);
  template <class T>
  static void scan(emulator::queue* on, void* scratch, std::size_t& bytes, const T* values, T* sums,
                   int count);
};
