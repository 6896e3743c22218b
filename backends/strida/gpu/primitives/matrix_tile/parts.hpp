#pragma once

// Long sums are cut into parts, which are added in order.

#include <algorithm>
#include <strida/gpu/engine/access.hpp>
#include <strida/gpu/primitives/matrix_tile/shape.hpp>

namespace strida::detail::gpu {

/// Where the `tiles` are few, their long sums are cut into parts of this many terms.
inline int64_t terms_in_part(int64_t terms, int64_t tiles) {
  const int64_t most_parts = std::max<int64_t>(busy_threads / tile_threads / 4 / tiles, 1);
  return round_up(std::max<int64_t>(ceil_div(terms, most_parts), 1), 512);
}

template <class Real, int Rank, class Target>
struct add_parts_body {
  const Real* sums;
  int64_t parts;
  dims<Rank> shape;
  writer<one_element, Target> out;

  STRIDA_KERNEL void operator()(const registers<int64_t, Rank>& at, int) const {
    const Real* const first = sums + dot(position_of(at), row_major(shape));
    Real total = 0;
    for (int64_t part = 0; part < parts; ++part) total += first[part * product(shape)];
    write_element(out, at, total);
  }
};

/// Gives `target` the sum of dense arrays of its shape, which lie one after another.
template <class Real, class Gpu, class Target>
void add_parts(const context<Gpu>& ctx, const Real* sums, int64_t parts, const Target& target) {
  const auto shape = target.out.shape();
  for_each_run<one_element>(
      ctx, shape, row_major(shape),
      add_parts_body<Real, decltype(target.out)::rank, Target>{sums, parts, shape, target});
}

}  // namespace strida::detail::gpu
