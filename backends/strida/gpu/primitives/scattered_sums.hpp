#pragma once

// A gradient that any thread may add to: with floating-point atomics in one pass, or exactly, in
// fixed point, in two.

#include <cstdint>
#include <strida/gpu/engine/pointwise.hpp>
#include <strida/gpu/primitives/fixed_point.hpp>
#include <type_traits>

namespace strida::detail::gpu {

enum class scatter_pass { none, atomics, measure, add };

template <class Real, class Index>
struct scattered_term {
  Index at;
  Real value;
  bool wanted;
};

template <class Gpu, class Real, int Rank, class Exact>
struct scattered_sums {
  using real = Real;
  static constexpr int rank = Rank;

  scatter_pass pass = scatter_pass::none;
  bool in_own_memory = false;
  dims<Rank> strides;
  Real* floats = nullptr;
  Exact exact;

  scattered_sums() = default;

  /// Adds to an array that exists.
  template <class Space>
  explicit scattered_sums(const view<Real, Rank, Space>& array)
      : pass(scatter_pass::atomics), strides(array.strides()), floats(array.data()) {}

  /// Starts from zeros in the workspace. The strides are dense, and no element gets more than
  /// `terms` terms.
  scattered_sums(context<Gpu>& ctx, const dims<Rank>& shape, const dims<Rank>& dense,
                 int64_t terms = Exact::most_terms)
      : pass(ctx.determinism == determinism::exact ? scatter_pass::measure : scatter_pass::atomics),
        in_own_memory(ctx.owns_workspace),
        strides(dense) {
    if (pass == scatter_pass::atomics) {
      floats = ctx.template take_zeros<Real>(product(shape));
    } else {
      exact = Exact(ctx, product(shape), terms);
    }
  }

  bool is_first_pass() const { return pass != scatter_pass::add; }

  template <class Index>
  STRIDA_KERNEL void add_atomically(Index at, Real value) const {
    Gpu::atomic_add_real(floats + at, value, in_own_memory);
  }

  /// Adds several terms in one pass, which loops around it then need not ask about.
  template <scatter_pass Pass>
  struct adder {
    const scattered_sums& to;

    template <class Index, int Count>
    STRIDA_KERNEL void operator()(const scattered_term<Real, Index> (&terms)[Count]) const {
      // Every scale is on its way before the first is needed.
      typename Exact::scale scales[Count] = {};
      STRIDA_UNROLL
      for (int i = 0; i < Count; ++i) {
        if (Pass == scatter_pass::add && counts(terms[i]))
          scales[i] = to.exact.scale_at(terms[i].at);
      }
      STRIDA_UNROLL
      for (int i = 0; i < Count; ++i) {
        if (!counts(terms[i])) continue;
        if constexpr (Pass == scatter_pass::atomics) to.add_atomically(terms[i].at, terms[i].value);
        if constexpr (Pass == scatter_pass::measure) to.exact.measure(terms[i].at, terms[i].value);
        if constexpr (Pass == scatter_pass::add)
          to.exact.add(terms[i].at, terms[i].value, scales[i]);
      }
    }

    /// Under border padding half of a hot pixel's terms are 0. Only the exact passes gain by
    /// asking.
    template <class Term>
    STRIDA_KERNEL static bool counts(const Term& term) {
      return term.wanted & (Pass == scatter_pass::atomics || term.value != 0);
    }
  };

  /// Calls use(adder).
  template <class Use>
  STRIDA_KERNEL void with_adder(const Use& use) const {
    if (pass == scatter_pass::atomics) {
      use(adder<scatter_pass::atomics>{*this});
    } else if (pass == scatter_pass::measure) {
      use(adder<scatter_pass::measure>{*this});
    } else if (pass == scatter_pass::add) {
      use(adder<scatter_pass::add>{*this});
    }
  }

  STRIDA_KERNEL void add(int64_t at, Real value) const {
    const scattered_term<Real, int64_t> terms[] = {{at, value, value != 0}};
    with_adder([&](const auto& add_terms) { add_terms(terms); });
  }

  /// Moves sums from the workspace to their gradient.
  template <class Target>
  void deliver(context<Gpu>& ctx, const Target& target) const {
    if (pass == scatter_pass::atomics) return deliver_floats(ctx, target);
    deposit(ctx, target,
            exact.decoded([&](const auto* data) { return view_of(data, target.out.shape()); }));
  }

  template <class Target>
  void deliver_floats(context<Gpu>& ctx, const Target& target) const {
    deposit(ctx, target, view_of(floats, target.out.shape()));
  }

 private:
  template <class T>
  view<const T, Rank, typename Gpu::space> view_of(const T* data, const dims<Rank>& shape) const {
    return {{}, data, shape, strides};
  }
};

/// The sums for a kernel that is compiled for `Shape`.
template <class Gpu, class Real, class Shape, int Rank>
using sums_for =
    scattered_sums<Gpu, Real, Rank,
                   std::conditional_t<std::is_same_v<Real, float> &&
                                          std::is_same_v<typename Shape::index, int32_t>,
                                      bounded_sums<Gpu>, counted_sums<Gpu, Real>>>;

/// Whether `sums_for` a kernel with 32-bit offsets can take this many terms in an element.
template <class Gpu>
bool fits_narrow_sums(double terms) {
  return terms <= static_cast<double>(bounded_sums<Gpu>::most_terms);
}

/// Under `determinism::atomics`, calls scatter(sums) and leaves the result in `target`. Atomics are
/// served a sector at a time, so the sums are contiguous along `axis`, which neighbouring lanes
/// follow.
template <class Sums, class Gpu, class Out, class Scatter>
void scatter_with_atomics(context<Gpu>& ctx, const gradient_target<Out>& target, int axis,
                          const Scatter& scatter) {
  const auto& out = target.out;
  if (out.size() == 0) return;
  if constexpr (std::is_same_v<typename Out::value_type, typename Sums::real> &&
                Gpu::adds_to_any_memory) {
    constexpr int64_t sector = 32 / sizeof(typename Sums::real);
    if (std::abs(out.stride(axis)) < sector || out.extent(axis) == 1) {
      start_at_zero(ctx, target);
      return scatter(Sums(out));
    }
  }
  const Sums sums(ctx, out.shape(), strides_with_inner(out.shape(), axis));
  scatter(sums);
  sums.deliver_floats(ctx, target);
}

/// The same under either determinism. An exact sum of at most `terms` terms takes two calls.
template <class Sums, class Gpu, class Out, class Scatter>
void scatter_into(context<Gpu>& ctx, const gradient_target<Out>& target, int axis, double terms,
                  const Scatter& scatter) {
  if (ctx.determinism == determinism::atomics)
    return scatter_with_atomics<Sums>(ctx, target, axis, scatter);
  const auto& out = target.out;
  if (out.size() == 0) return;
  Sums sums(ctx, out.shape(), strides_with_inner(out.shape(), axis),
            static_cast<int64_t>(std::min(terms, 0x1p62)));
  scatter(sums);
  sums.pass = scatter_pass::add;
  scatter(sums);
  sums.deliver(ctx, target);
}

template <class Sums, class Gpu, class Scatter>
void scatter_into(context<Gpu>&, no_gradient, int, double, const Scatter&) {}

/// An array that is two gradients must get them one after the other, so not from one kernel.
template <class A, class B>
bool share_memory(const A& a, const B& b) {
  if constexpr (wanted<A> && wanted<B>) {
    return intersect(a.out, b.out);
  } else {
    return false;
  }
}

}  // namespace strida::detail::gpu
