#pragma once

// Gives the vendor's sort and scan their scratch memory from the workspace.

#include <cstddef>
#include <strida/gpu/engine/context.hpp>

namespace strida::detail::gpu {

/// Calls run(null, bytes) to learn the size, as CUB and rocPRIM ask, and then run(scratch, bytes).
template <class Gpu, class Run>
void with_scratch(context<Gpu>& ctx, int64_t count, const Run& run) {
  if (count == 0) return;
  std::size_t bytes = 0;
  run(nullptr, bytes);
  void* const scratch = ctx.memory.template take<std::byte>(static_cast<int64_t>(bytes) + 1);
  if (!ctx.measuring) run(scratch, bytes);
}

template <class Key>
struct keyed_values {
  Key* keys;
  int32_t* values;

  keyed_values(Key* own_keys, int32_t* own_values) : keys(own_keys), values(own_values) {}
  template <class Gpu>
  keyed_values(context<Gpu>& ctx, int64_t count)
      : keys(ctx.memory.template take<Key>(count)),
        values(ctx.memory.template take<int32_t>(count)) {}
};

/// Copies fewer than 2^31 items, sorted stably by the low `bits` of their keys.
template <class Gpu, class Key>
void sort_into(context<Gpu>& ctx, const keyed_values<Key>& items, const keyed_values<Key>& result,
               int64_t count, int bits) {
  with_scratch(ctx, count, [&](void* scratch, std::size_t& bytes) {
    algorithms<Gpu>::sort(ctx.stream, scratch, bytes, items.keys, result.keys, items.values,
                          result.values, static_cast<int>(count), bits);
  });
}

template <class Gpu, class Key>
keyed_values<Key> sorted(context<Gpu>& ctx, const keyed_values<Key>& items, int64_t count,
                         int bits) {
  const keyed_values<Key> result(ctx, count);
  sort_into(ctx, items, result, count, bits);
  return result;
}

/// Element i of the result is the sum of values[0] to values[i].
template <class Gpu, class T>
void running_sums(context<Gpu>& ctx, const T* values, int64_t count, T* sums) {
  with_scratch(ctx, count, [&](void* scratch, std::size_t& bytes) {
    algorithms<Gpu>::scan(ctx.stream, scratch, bytes, values, sums, static_cast<int>(count));
  });
}

/// The same, in workspace.
template <class Gpu>
const int32_t* running_sums(context<Gpu>& ctx, const int32_t* values, int64_t count) {
  auto* const sums = ctx.memory.template take<int32_t>(count);
  running_sums(ctx, values, count, sums);
  return sums;
}

}  // namespace strida::detail::gpu
