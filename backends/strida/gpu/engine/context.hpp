#pragma once

// What every GPU schedule runs with. `Gpu` is a vendor layer: it names the runtime's calls and the
// lane operations, and nothing else differs between CUDA and HIP. Its `multiprocessors` are those
// of a large GPU. Schedules size their work by that and not by the device, so that a call sums in
// the same order on every one.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <strida/core/element.hpp>
#include <strida/core/tensor.hpp>
#include <strida/gpu/engine/kernel.hpp>

namespace strida {

/// How a GPU sums what several sources send to one element: gradients, and the results of
/// `scatter_sum` and `bev_pool_v2`.
enum class determinism {
  exact,    ///< in a fixed order: the same bits on every run
  atomics,  ///< with floating-point atomics, in whatever order they land
};

namespace detail::gpu {

/// Sorting and scanning, which only the headers that need them define, as they compile slowly.
template <class Gpu>
struct algorithms;

/// The vendor's matrix operation, likewise. See primitives/matrix_tile.hpp.
template <class Gpu>
struct matrix_unit;

/// The first bad value that a kernel met, kept for the executor's next `synchronize`.
struct fault {
  using raiser = void (*)(const int64_t* details);
  static constexpr int most_details = 9;
  int32_t claimed;
  int32_t* alarm;  // optional, and in mapped host memory: set to 1 along with `claimed`
  raiser raise;    // a host function, which the device only stores
  int64_t details[most_details];
};

template <class Gpu>
struct fault_reporter {
  fault* record;
  fault::raiser raise;

  template <class... Details>
  STRIDA_KERNEL void operator()(Details... details) const {
    if (Gpu::atomic_max(&record->claimed, 1) != 0) return;
    record->raise = raise;
    int index = 0;
    ((record->details[index++] = details), ...);
    if (record->alarm != nullptr) *record->alarm = 1;
  }
};

/// Where device memory comes from: the vendor's runtime, unless a framework gives a function.
template <class Gpu>
struct allocator {
  buffer (*allocate)(void* owner, std::size_t bytes) = nullptr;
  void* owner = nullptr;

  buffer operator()(std::size_t bytes) const {
    if (bytes == 0) return {};
    return allocate != nullptr ? allocate(owner, bytes) : Gpu::allocate(bytes);
  }
};

/// Hands out the workspace from its start. Without a base it only adds up the sizes.
class arena {
 public:
  static constexpr std::size_t alignment = 256;

  explicit arena(void* base)
      : base_(base != nullptr ? reinterpret_cast<std::uintptr_t>(base) : alignment) {}

  template <class T>
  T* take(int64_t count) {
    const std::uintptr_t address = base_ + used_;
    used_ += to_unsigned(round_up(count * int64_t{sizeof(T)}, alignment));
    return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  std::size_t used() const { return used_; }

 private:
  std::uintptr_t base_;
  std::size_t used_ = 0;
};

template <class Gpu>
struct context {
  using space = typename Gpu::space;
  static constexpr bool orders_rows = true;  // of a window map
  arena memory;
  typename Gpu::stream stream;
  fault* faults;
  strida::determinism determinism;
  bool allow_tf32;
  bool measuring;  // then nothing reaches the device
  allocator<Gpu> results;
  bool owns_workspace;           // it came from Gpu::allocate, and not from the caller
  mutable bool reports = false;  // whether any kernel has been given a reporter

  buffer allocate(std::size_t bytes) const { return measuring ? buffer{} : results(bytes); }

  /// Runs kernel(block, thread) on `blocks` blocks.
  template <class Kernel>
  void launch(int64_t blocks, const Kernel& kernel) const {
    static_assert(sizeof(Kernel) <= 4000, "strida: the expression reads too many arrays for a GPU");
    // HIP allows fewer than 2^32 threads in a launch, which is below CUDA's limit.
    constexpr int64_t most_blocks = (int64_t{1} << 31) / threads_of<Kernel>;
    for (int64_t first = 0; first < blocks && !measuring; first += most_blocks) {
      Gpu::launch(stream, first, static_cast<unsigned>(std::min(blocks - first, most_blocks)),
                  kernel);
    }
  }

  template <class Body>
  void for_each_index(int64_t count, const Body& body) const {
    launch(ceil_div(count, threads_of<Body>), each_index_kernel<Body>{body, count});
  }

  template <class T>
  T* take_zeros(int64_t count) {
    T* const data = memory.take<T>(count);
    if (!measuring && count > 0) Gpu::zero(stream, data, bytes_of<T>(count));
    return data;
  }

  /// Waits for the stream, and copies between the host and the device.
  void copy_and_wait(void* to, const void* from, std::size_t bytes) const {
    if (measuring) return;
    check_may_wait();
    Gpu::copy(stream, to, from, bytes);
    Gpu::synchronize(stream);
  }

  void check_may_wait() const {
    if (Gpu::capturing(stream)) {
      fail(Gpu::name, "stream", "no graph capture in a call that waits for the device",
           "a capturing stream");
    }
  }

  template <class T>
  T read_back(const T* on_device) const {
    T value{};
    copy_and_wait(&value, on_device, sizeof value);
    return value;
  }

  fault_reporter<Gpu> reporter(fault::raiser raise) const {
    reports = true;
    return {faults, raise};
  }
};

}  // namespace detail::gpu
}  // namespace strida
