#pragma once

// Integer addition is associative, so sums in fixed point have the same bits in any order. One pass
// over the terms calls `measure`, which sets each element's scale by its largest term, and a second
// calls `add`, with what `scale_at` has read. `decoded` is then an expression of the sums, given a
// way to view the arrays.

#include <cmath>
#include <cstdint>
#include <strida/expr/map.hpp>
#include <strida/gpu/engine/bits.hpp>
#include <strida/gpu/engine/context.hpp>

namespace strida::detail::gpu {

/// The nearest integer, in two's complement, which is the form that atomics take.
STRIDA_HOST_DEVICE inline unsigned long long to_fixed(double value) {
  return static_cast<unsigned long long>(::llrint(value));
}
STRIDA_HOST_DEVICE inline unsigned long long to_fixed(float value) {
  return static_cast<unsigned long long>(::llrintf(value));
}

/// An element with a term that is not finite counts its positive infinities in the low half of its
/// total, and its negative ones in the high half. NaN counts as both.
struct infinity_tally {
  static constexpr unsigned long long positive = 1;
  static constexpr unsigned long long negative = 1ULL << 32U;

  template <class Real>
  STRIDA_HOST_DEVICE static unsigned long long of(Real term) {
    return (term < 0 ? 0 : positive) + (term > 0 ? 0 : negative);
  }

  template <class Real>
  STRIDA_HOST_DEVICE static Real value(unsigned long long total) {
    return (total % negative != 0 ? infinity<Real> : 0) -
           (total / negative != 0 ? infinity<Real> : 0);
  }
};

/// For any terms. It counts each element's, and gives its sum all the bits that they leave.
template <class Gpu, class Real>
class counted_sums {
 public:
  static constexpr int64_t most_terms = highest<int64_t>;

  counted_sums() = default;
  counted_sums(context<Gpu>& ctx, int64_t size, int64_t)
      : totals_(ctx.template take_zeros<unsigned long long>(size)),
        exponents_(ctx.template take_zeros<int32_t>(size)),
        terms_(ctx.template take_zeros<unsigned>(size)) {}

  template <class Index>
  STRIDA_KERNEL void measure(Index at, Real term) const {
    Gpu::atomic_max(exponents_ + at, exponent_of(term));
    Gpu::atomic_add(terms_ + at, 1U);
  }

  struct scale {
    int32_t exponent;
    unsigned terms;
  };

  template <class Index>
  STRIDA_KERNEL scale scale_at(Index at) const {
    return {exponents_[at], terms_[at]};
  }

  template <class Index>
  STRIDA_KERNEL void add(Index at, Real term, scale of) const {
    if (of.exponent != not_finite) {
      Gpu::atomic_add(totals_ + at, to_fixed(::ldexp(double{term}, power(of))));
    } else if (exponent_of(term) == not_finite) {
      Gpu::atomic_add(totals_ + at, infinity_tally::of(term));
    }
  }

  template <class View>
  auto decoded(const View& view_of) const {
    return make_typed_pointwise<Real>(
        fn::mapped<decoder, int64_t>{}, view_of(reinterpret_cast<const long long*>(totals_)),
        view_of(exponents_), view_of(reinterpret_cast<const int32_t*>(terms_)));
  }

  struct decoder {
    STRIDA_HOST_DEVICE Real operator()(int64_t total, int64_t exponent, int64_t terms) const {
      if (exponent == not_finite) return infinity_tally::value<Real>(to_unsigned(total));
      const scale of{static_cast<int32_t>(exponent), static_cast<unsigned>(terms)};
      return static_cast<Real>(::ldexp(static_cast<double>(total), -power(of)));
    }
  };

 private:
  static constexpr int32_t not_finite = 0x7ff;

  /// Biased, as in a double.
  STRIDA_HOST_DEVICE static int32_t exponent_of(double value) {
    return static_cast<int32_t>(bit_cast<std::uint64_t>(value) >> 52U & 0x7ffU);
  }

  /// The power of two that keeps the sum of all the terms below 2^62.
  STRIDA_HOST_DEVICE static int power(scale of) {
    return 2106 - of.exponent - exponent_of(of.terms);
  }

  unsigned long long* totals_ = nullptr;
  int32_t* exponents_ = nullptr;  // of the largest term
  unsigned* terms_ = nullptr;
};

/// For floats, if the host knows a bound on an element's terms. That saves an atomic for each term,
/// and all arithmetic in double.
template <class Gpu>
class bounded_sums {
 public:
  /// Leaves the largest term 27 bits, which is still more than a float's.
  static constexpr int64_t most_terms = int64_t{1} << 34;

  bounded_sums() = default;
  bounded_sums(context<Gpu>& ctx, int64_t size, int64_t terms)
      : totals_(ctx.template take_zeros<unsigned long long>(size)),
        exponents_(ctx.template take_zeros<int32_t>(size)),
        unit_(std::ldexp(1.0F, 60 - bits_for(terms))) {}

  template <class Index>
  STRIDA_KERNEL void measure(Index at, float term) const {
    Gpu::atomic_max(exponents_ + at, exponent_of(term));
  }

  using scale = int32_t;

  template <class Index>
  STRIDA_KERNEL scale scale_at(Index at) const {
    return exponents_[at];
  }

  template <class Index>
  STRIDA_KERNEL void add(Index at, float term, scale exponent) const {
    // This brings the largest term between 2 and 4, and is 0 if that is not finite.
    const auto factor = bit_cast<float>(not_finite - normal(exponent));
    Gpu::atomic_add(totals_ + at, exponent_of(term) == not_finite
                                      ? infinity_tally::of(term)
                                      : to_fixed(term * factor * unit_));
  }

  template <class View>
  auto decoded(const View& view_of) const {
    return make_typed_pointwise<float>(fn::mapped<decoder, int64_t>{{}, {0.5F / unit_}},
                                       view_of(reinterpret_cast<const long long*>(totals_)),
                                       view_of(exponents_));
  }

  struct decoder {
    float half_step;

    STRIDA_HOST_DEVICE float operator()(int64_t total, int64_t exponent) const {
      if (exponent == not_finite) return infinity_tally::value<float>(to_unsigned(total));
      return static_cast<float>(total) * half_step *
             bit_cast<float>(normal(static_cast<int32_t>(exponent)));
    }
  };

 private:
  // Exponents stay in their place among a float's bits.
  static constexpr int32_t not_finite = 0x7f800000;
  static constexpr int32_t least_normal = 0x00800000;

  STRIDA_HOST_DEVICE static int32_t exponent_of(float value) {
    return bit_cast<int32_t>(value) & not_finite;
  }
  STRIDA_HOST_DEVICE static int32_t normal(int32_t exponent) {
    return exponent > least_normal ? exponent : least_normal;
  }

  unsigned long long* totals_ = nullptr;
  int32_t* exponents_ = nullptr;  // of the largest term
  float unit_ = 0;
};

}  // namespace strida::detail::gpu
