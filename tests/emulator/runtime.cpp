#include "runtime.hpp"

#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <new>
#include <stdexcept>
#include <utility>

// Noting the whole stack of each allocation would take a tenth of the tests' time. With fewer than
// two frames, no leak is reported.
// NOLINTNEXTLINE(*-reserved-identifier): the name is AddressSanitizer's.
extern "C" const char* __asan_default_options() { return "malloc_context_size=2"; }

namespace emulator {
namespace {

int captures = 0;

/// As in CUDA's global capture mode, these calls are errors while any stream is being captured.
void count_unsafe_call(int& counter) {
  if (captures > 0)
    throw std::logic_error("emulator: an allocation, wait or pageable copy during capture");
  ++counter;
}

/// Runs `step` now, or records it if the queue is being captured.
void submit(queue* stream, work step) {
  runtime::capturing(stream) ? stream->recording->push_back(std::move(step)) : step();
}

/// Exactly `bytes` long, so that AddressSanitizer guards both ends.
void* aligned_memory(std::size_t bytes) {
  void* data = nullptr;
  if (posix_memalign(&data, 256, bytes) != 0) throw std::bad_alloc();
  return data;
}

strida::detail::buffer guarded_memory(std::size_t bytes) {
  return {aligned_memory(bytes), [](void* memory) { std::free(memory); }};
}

/// The sizes of the blocks, from the highest address down.
std::map<const std::byte*, std::size_t, std::greater<>> pinned;

bool is_pinned(const void* address) {
  const auto* const at = static_cast<const std::byte*>(address);
  const auto block = pinned.lower_bound(at);
  return block != pinned.end() && at < block->first + block->second;
}

void run_blocks(const schedule& how, std::int64_t first_block, unsigned blocks,
                const kernel_code& code, const void* arguments) {
  const auto shared = guarded_memory(code.shared_bytes);
  const std::vector<int>& threads = how.thread_order(code.threads);
  for (std::int64_t turn = 0; turn < blocks; ++turn) {
    const std::int64_t block = first_block + how.at_turn(turn, blocks);
    const auto run = [&](int thread) { code.run_thread(arguments, block, thread, shared.data()); };
    if (code.cooperative || code.shared_bytes > 0) {
      std::memset(shared.data(), 0xff, code.shared_bytes);
      run_cooperative_block(how.lanes, threads, std::ref(run));
    } else {
      for (const int thread : threads) run(thread);
    }
  }
}

}  // namespace

void launch(queue* on, std::int64_t first_block, unsigned blocks, const kernel_code& code,
            const void* arguments) {
  if (blocks == 0 || (std::uint64_t{blocks} * code.threads) >> 32U != 0)
    throw std::logic_error("emulator: the launch is outside the limits");
  const auto copy = std::make_shared<strida::detail::buffer>(guarded_memory(code.argument_bytes));
  std::memcpy(copy->data(), arguments, code.argument_bytes);
  const schedule how = on != nullptr ? on->how : schedule{};
  submit(on, [=] { run_blocks(how, first_block, blocks, code, copy->data()); });
}

void runtime::begin_capture(stream on) {
  on->recording = new std::vector<work>;
  ++captures;
}

strida::detail::buffer runtime::end_capture(stream on) {
  --captures;
  return {std::exchange(on->recording, nullptr),
          [](void* steps) { delete static_cast<std::vector<work>*>(steps); }};
}

void runtime::replay(stream, void* steps) {
  for (const work& step : *static_cast<std::vector<work>*>(steps)) step();
}

strida::detail::buffer runtime::allocate(std::size_t bytes) {
  count_unsafe_call(calls.allocations);
  constexpr std::size_t device_memory = std::size_t{80} << 30U;
  if (bytes > device_memory) strida::detail::fail(name, "allocate", "success", "out of memory");
  auto memory = guarded_memory(bytes);
  // Huge blocks serve tests of far offsets, and are left unmapped.
  std::memset(memory.data(), 0xff, bytes >> 30U == 0 ? bytes : 0);
  return memory;
}

strida::detail::buffer runtime::allocate_mapped(std::size_t bytes) {
  count_unsafe_call(calls.allocations);
  void* const data = std::memset(aligned_memory(bytes), 0xff, bytes);
  pinned[static_cast<const std::byte*>(data)] = bytes;
  return {data, [](void* memory) {
            pinned.erase(static_cast<const std::byte*>(memory));
            std::free(memory);
          }};
}

void runtime::zero(stream on, void* data, std::size_t bytes) {
  submit(on, [=] { std::memset(data, 0, bytes); });
}

void runtime::copy(stream on, void* to, const void* from, std::size_t bytes) {
  if (is_pinned(to) || is_pinned(from)) return submit(on, [=] { std::memcpy(to, from, bytes); });
  count_unsafe_call(calls.copies);
  std::memcpy(to, from, bytes);
}

void runtime::synchronize(stream) { count_unsafe_call(calls.waits); }

}  // namespace emulator

namespace strida::detail::gpu {

using emulated = algorithms<emulator::runtime>;

template <class Key>
void emulated::sort(emulator::queue* on, void* scratch, std::size_t& bytes, const Key* keys,
                    Key* sorted_keys, const int32_t* values, int32_t* sorted_values, int count,
                    int bits) {
  if (scratch == nullptr) return void(bytes = count);
  emulator::submit(on, [=] {
    // A radix sort sees only the bits that it is asked to, and spoils its scratch memory.
    const Key mask = ~Key{} >> (8 * sizeof(Key) - bits);
    std::memset(scratch, 0xff, count);
    std::copy_n(keys, count, sorted_keys);
    std::copy_n(values, count, sorted_values);
    thrust::stable_sort_by_key(thrust::host, sorted_keys, sorted_keys + count, sorted_values,
                               [mask](Key a, Key b) { return (a & mask) < (b & mask); });
  });
}

template void emulated::sort(emulator::queue*, void*, std::size_t&, const std::uint32_t*,
                             std::uint32_t*, const int32_t*, int32_t*, int, int);
template void emulated::sort(emulator::queue*, void*, std::size_t&, const std::uint64_t*,
                             std::uint64_t*, const int32_t*, int32_t*, int, int);

template <class T>
void emulated::scan(emulator::queue* on, void* scratch, std::size_t& bytes, const T* values,
                    T* sums, int count) {
  if (scratch == nullptr) return void(bytes = 1);
  emulator::submit(on, [=] { thrust::inclusive_scan(thrust::host, values, values + count, sums); });
}

template void emulated::scan(emulator::queue*, void*, std::size_t&, const int32_t*, int32_t*, int);
template void emulated::scan(emulator::queue*, void*, std::size_t&, const int64_t*, int64_t*, int);

}  // namespace strida::detail::gpu
