#pragma once

// The running sums are 32 bits, and may wrap around. The first that passes the capacity is still
// above it when read as unsigned, so all from that one on are cut off.

#include <strida/gpu/primitives/sort.hpp>
#include <strida/ops/groups/found_lists.hpp>

namespace strida::detail::gpu {

template <class Gpu>
struct find_cut_body {
  const int32_t* ends;
  int64_t count;
  int64_t capacity;
  int32_t* cut;  // the lists from the first that does not fit

  STRIDA_KERNEL bool passes(int64_t i) const {
    return static_cast<std::uint32_t>(ends[i]) > capacity;
  }
  STRIDA_KERNEL void operator()(int64_t i) const {
    if (passes(i) && (i == 0 || !passes(i - 1)))
      Gpu::atomic_max(cut, static_cast<int32_t>(count - i));
  }
};

template <class Gpu>
struct write_offsets_body {
  find_cut_body<Gpu> sums;
  int32_t* out;

  STRIDA_KERNEL void operator()(int64_t i) const {
    const int32_t cut = *sums.cut;
    if (i == sums.count) out[i + 1] = cut > 0 ? 1 : 0;
    out[i] = i == 0                 ? 0
             : i > sums.count - cut ? static_cast<int32_t>(sums.capacity)
                                    : sums.ends[i - 1];
  }
};

template <class Gpu>
void write_offsets(context<Gpu>& ctx, const int32_t* counts, int64_t count, int64_t capacity,
                   int32_t* out) {
  const find_cut_body<Gpu> sums{running_sums(ctx, counts, count), count, capacity,
                                ctx.template take_zeros<int32_t>(1)};
  ctx.for_each_index(count, sums);
  ctx.for_each_index(count + 1, write_offsets_body<Gpu>{sums, out});
}

}  // namespace strida::detail::gpu
