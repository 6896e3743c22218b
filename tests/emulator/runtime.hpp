#pragma once

// A vendor layer that runs the GPU kernels and their launch code on the host. It is for tests only.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <stdexcept>
#include <strida/gpu/engine/context.hpp>
#include <type_traits>
#include <utility>
#include <vector>

#include "blocks.hpp"
#include "lanes.hpp"

namespace emulator {

using work = std::function<void()>;

struct queue {
  schedule how;
  std::vector<work>* recording = nullptr;
};

/// Runs `step` now, or records it if the queue is being captured.
void submit(queue* stream, work step);
const schedule& schedule_of(const queue* stream);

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

 private:
  mutable queue state_;
};

class graph {
 public:
  graph(const stream& on, const work& queue_calls);
  void replay() const {
    for (const work& step : steps_) step();
  }

 private:
  std::vector<work> steps_;
};

struct runtime : lanes {
  struct space {};
  using stream = queue*;
  static constexpr const char* name = "emulator";
  static inline int device = 0;

  static int device_count() { return 2; }
  static int current_device() { return device; }
  static void set_device(int number) { device = number; }

  /// Exactly `bytes` long, so AddressSanitizer guards both ends, and full of NaN.
  static strida::detail::buffer allocate(std::size_t bytes);
  static strida::detail::buffer allocate_mapped(std::size_t bytes) { return allocate(bytes); }
  static void zero(stream on, void* data, std::size_t bytes);
  static void copy(stream on, void* to, const void* from, std::size_t bytes);
  static void synchronize(stream on);
  static void synchronize_device() { synchronize(nullptr); }
  static bool capturing(stream on) { return on != nullptr && on->recording != nullptr; }

  template <class Kernel>
  static void launch(stream on, std::int64_t first_block, unsigned blocks, const Kernel& kernel) {
    constexpr int threads = strida::detail::gpu::threads_of<Kernel>;
    static_assert(threads % 64 == 0 && threads <= 1024);
    static_assert(std::is_trivially_copyable_v<Kernel> &&
                  sizeof(Kernel) + sizeof first_block <= 4096);
    if (blocks == 0 || (std::uint64_t{blocks} * threads) >> 32U != 0)
      throw std::logic_error("emulator: the launch is outside the limits");
    submit(on, [=, how = schedule_of(on)] {
      [[maybe_unused]] int thread_order[threads];
      for (int turn = 0; turn < threads; ++turn)
        thread_order[turn] = static_cast<int>(how.at_turn(turn, threads));
      for (std::int64_t turn = 0; turn < blocks; ++turn) {
        const std::int64_t block = first_block + how.at_turn(turn, blocks);
        if constexpr (strida::detail::gpu::uses_shared<Kernel>) {
          const auto shared = std::make_unique<typename Kernel::shared>();
          auto& memory = *shared;
          static_assert(sizeof memory <= 48 << 10);
          std::memset(&memory, 0xff, sizeof memory);
          run_cooperative_block(how, threads, [&](int thread) { kernel(block, thread, memory); });
        } else if constexpr (strida::detail::gpu::cooperative<Kernel>) {
          run_cooperative_block(how, threads, [&](int thread) { kernel(block, thread); });
        } else {
          for (const int thread : thread_order) kernel(block, thread);
        }
      }
    });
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
  static void scan(emulator::queue* on, void* scratch, std::size_t& bytes, const int32_t* values,
                   int32_t* sums, int count);
};
