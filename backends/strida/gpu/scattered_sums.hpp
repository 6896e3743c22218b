#pragma once

// A gradient that any thread may add to. Integer addition is associative, so the exact form adds in
// fixed point: one pass finds each element's largest term and counts its terms, which sets its
// scale, and a second pass adds them.

#include <cmath>
#include <cstdint>
#include <strida/gpu/pointwise.hpp>

namespace strida::detail::gpu {

enum class scatter_pass { atomics, measure, add };

struct fixed_point_sum {
  static constexpr int32_t not_finite = 0x7ff;
  // Such an element counts its positive infinities in the low half, and its negative ones in the
  // high half. NaN counts as both.
  static constexpr unsigned long long positive = 1;
  static constexpr unsigned long long negative = 1ULL << 32U;

  int32_t exponent;  // of the largest term, biased as in a double
  unsigned terms;
  unsigned long long sum;

  STRIDA_HOST_DEVICE static int32_t exponent_of(double value) {
    return static_cast<int32_t>(bit_cast<std::uint64_t>(value) >> 52U & 0x7ffU);
  }

  /// The power of two that keeps the sum of all the terms below 2^62.
  STRIDA_HOST_DEVICE int scale() const { return 2106 - exponent - exponent_of(terms); }

  STRIDA_HOST_DEVICE unsigned long long encode(double term) const {
    if (exponent != not_finite)
      return static_cast<unsigned long long>(::llrint(::ldexp(term, scale())));
    if (exponent_of(term) != not_finite) return 0;
    return (term < 0 ? 0 : positive) + (term > 0 ? 0 : negative);
  }

  STRIDA_HOST_DEVICE double value() const {
    if (exponent != not_finite)
      return ::ldexp(static_cast<double>(static_cast<long long>(sum)), -scale());
    return (sum % negative != 0 ? infinity<double> : 0) -
           (sum / negative != 0 ? infinity<double> : 0);
  }
};

template <class Gpu, class Real, int Rank>
struct scattered_sums {
  static constexpr bool wanted = true;

  scatter_pass pass;
  dims<Rank> strides;
  Real* floats;
  fixed_point_sum* cells;

  STRIDA_CALLS_EITHER_SIDE
  template <class Value>
  STRIDA_HOST_DEVICE void add(const dims<Rank>& position, Value value) const {
    const auto term = static_cast<Real>(value);
    const int64_t offset = dot(position, strides);
    if (term == 0) return;
    if (pass == scatter_pass::atomics) return Gpu::atomic_add(floats + offset, term);
    fixed_point_sum& cell = cells[offset];
    if (pass == scatter_pass::add) return Gpu::atomic_add(&cell.sum, cell.encode(term));
    Gpu::atomic_max(&cell.exponent, fixed_point_sum::exponent_of(term));
    Gpu::atomic_add(&cell.terms, 1U);
  }
};

template <class Real>
struct decode_sums_body {
  const fixed_point_sum* cells;
  Real* floats;

  STRIDA_KERNEL void operator()(int64_t i) const {
    floats[i] = static_cast<Real>(cells[i].value());
  }
};

template <class Real, int Rank, class Gpu, class Target>
auto start_sums(context<Gpu>& ctx, const Target& target) {
  if constexpr (wanted<Target>) {
    const int64_t size = target.out.size();
    const bool exact = ctx.determinism == determinism::exact;
    return scattered_sums<Gpu, Real, Rank>{
        exact ? scatter_pass::measure : scatter_pass::atomics, row_major(target.out.shape()),
        ctx.template take_zeros<Real>(size),
        ctx.template take_zeros<fixed_point_sum>(exact ? size : 0)};
  } else {
    return ignored_gradient<Rank>{};
  }
}

template <class Gpu, class Sums, class Target>
void deliver_sums(context<Gpu>& ctx, const Sums& sums, const Target& target) {
  if constexpr (wanted<Target>) {
    using real = std::remove_pointer_t<decltype(sums.floats)>;
    if (sums.pass != scatter_pass::atomics)
      ctx.for_each_index(target.out.size(), decode_sums_body<real>{sums.cells, sums.floats});
    deposit(ctx, target,
            dense_view<typename Gpu::space, const real>(sums.floats, target.out.shape()));
  }
}

}  // namespace strida::detail::gpu
