#include "runtime.hpp"

#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <cstdlib>
#include <new>

namespace emulator {
namespace {

int captures = 0;

/// As in CUDA's global capture mode, these calls are errors while any stream is being captured.
void count_unsafe_call(int& counter) {
  if (captures > 0)
    throw std::logic_error("emulator: an allocation, wait or pageable copy during capture");
  ++counter;
}

}  // namespace

void submit(queue* stream, work step) {
  runtime::capturing(stream) ? stream->recording->push_back(std::move(step)) : step();
}

const schedule& schedule_of(const queue* stream) {
  static const schedule usual;
  return stream != nullptr ? stream->how : usual;
}

graph::graph(const stream& on, const work& queue_calls) {
  struct capture {
    queue* of;
    ~capture() {
      of->recording = nullptr;
      --captures;
    }
  } const active{on.handle()};
  on.handle()->recording = &steps_;
  ++captures;
  queue_calls();
}

strida::detail::buffer runtime::allocate(std::size_t bytes) {
  count_unsafe_call(calls.allocations);
  constexpr std::size_t device_memory = std::size_t{80} << 30U;
  if (bytes > device_memory) strida::detail::fail(name, "allocate", "success", "out of memory");
  void* data = nullptr;
  if (posix_memalign(&data, 256, bytes) != 0) throw std::bad_alloc();
  // Huge blocks serve tests of far offsets, and are left unmapped.
  return {std::memset(data, 0xff, bytes >> 30U == 0 ? bytes : 0),
          [](void* memory) { std::free(memory); }};
}

void runtime::zero(stream on, void* data, std::size_t bytes) {
  submit(on, [=] { std::memset(data, 0, bytes); });
}

void runtime::copy(stream, void* to, const void* from, std::size_t bytes) {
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

void emulated::scan(emulator::queue* on, void* scratch, std::size_t& bytes, const int32_t* values,
                    int32_t* sums, int count) {
  if (scratch == nullptr) return void(bytes = 1);
  emulator::submit(on, [=] { thrust::inclusive_scan(thrust::host, values, values + count, sums); });
}

}  // namespace strida::detail::gpu
