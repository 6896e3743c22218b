#pragma once

// What a mask selects. Each function has a form that runs at once and finds its result's length,
// and a lazy one of a given `size`, which neither allocates nor waits.

#include <cstdint>
#include <strida/core/checks.hpp>
#include <strida/expr/copy.hpp>
#include <strida/expr/statistics.hpp>
#include <strida/ops/groups/take.hpp>
#include <strida/ops/scans/cumsum.hpp>
#include <utility>

namespace strida {
namespace detail {

/// A GPU numbers the flags in 32 bits.
inline constexpr int64_t max_flags = highest<int32_t>;

// The backends' operators take a list of bool, and write row-major arrays with nothing fused.

/// out(0) is the number of flags that are set.
struct count_flags_op : operator_base<schedule::tuned> {
  static constexpr const char* name = "count_nonzero";
};

/// Row i is the position in `shape` of the i-th flag that is set, or -1 if there are fewer.
struct list_flags_op : operator_base<schedule::tuned> {
  static constexpr const char* name = "nonzero";

  dims<max_rank> shape;  ///< as many extents as the output has columns
};

/// Row i is the row of the second argument that the i-th flag stands beside, or zeros.
struct flagged_rows_op : operator_base<schedule::tuned> {
  static constexpr const char* name = "compress";
};

template <class Context, class Mask>
auto flags_of(Context& context, const Mask& mask) {
  return dense_view<typename Context::space>(dense_values<bool>(context, mask),
                                             dims<1>{product(mask.shape())});
}

struct nonzero_op : operator_base<schedule::composite> {
  static constexpr const char* name = "nonzero";

  template <class Context, class Destination, class Mask>
  void lower(Context& context, const Destination& target, Mask& mask) const {
    list_flags_op op;
    std::copy_n(mask.shape().data(), Mask::rank, op.shape.data());
    const auto flags = flags_of(context, mask);
    write_densely(context, target, [&](int64_t* out) {
      const auto list = dense_view<typename Context::space>(out, target.out.shape());
      run_forward(context, op, plain_destination(list), flags);
    });
  }
};

/// Rows are moved in their own type T, and not in the one that is computed in.
template <class T, int Rank>
struct compress_op : operator_base<schedule::composite> {
  static constexpr const char* name = "compress";

  dims<Rank> shape;

  template <class Context, class Destination, class Mask, class X>
  void lower(Context& context, const Destination& target, Mask& mask, X& x) const {
    using space = typename Context::space;
    const auto flags = flags_of(context, mask);
    const auto rows =
        dense_view<space>(dense_values<T>(context, x), dims<2>{flags.size(), width()});
    write_densely(context, target, [&](T* out) {
      run_forward(context, flagged_rows_op{},
                  plain_destination(dense_view<space>(out, dims<2>{shape[0], width()})), flags,
                  rows);
    });
  }

  template <std::size_t, class Context, class Upstream, class Mask, class X>
  auto pull_back(Context& context, const Upstream& upstream, Mask& mask, X& x) const {
    const auto flags = flags_of(context, mask);
    auto rows = strida::take(reshaped(context, upstream, shape, dims<2>{shape[0], width()}),
                             strida::where(flags, strida::cumsum(flags, 0) - 1, -1));
    return reshaped(context, rows, rows.shape(), x.shape());
  }

 private:
  int64_t width() const { return product(shape) / shape[0]; }
};

/// Calls use(the mask as a row-major array of bool, how many of it are true).
template <class Executor, class Mask, class Use>
auto with_counted(Executor& ex, const Mask& mask, const Use& use) {
  using space = typename Executor::space;
  const auto counted = [&](const view<const bool, Mask::rank, space>& flags) {
    const auto list = flags.reshape({flags.size()});
    return use(flags, strida::item(ex, make_typed_operation<int64_t, int64_t>(count_flags_op{},
                                                                              dims<1>{1}, list)));
  };
  if constexpr (std::derived_from<Mask, view<const bool, Mask::rank, space>>) {
    if (is_row_major(mask)) return counted(mask);
  }
  const auto flags = strida::eval(ex, mask);
  return counted(flags.view());
}

template <class Mask, class X>
void check_leads(const Mask& mask, const X& x) {
  static_assert(Mask::rank > 0 && Mask::rank <= X::rank && condition<const Mask&>,
                "strida::compress: the mask is bool, and has the first axes of x");
  check_same_shape("compress", "mask", mask.shape(), leading<Mask::rank>(x.shape()));
  check_shape("compress", "mask", mask.shape(), max_flags);
}

}  // namespace detail

/// The int64_t positions (size, rank) of the first `size` elements of `x` that are not zero, in
/// row-major order. Where there are fewer, the other rows are -1.
template <detail::expression X>
auto nonzero(X&& x, std::int64_t size) {
  static_assert(detail::rank_of<X> > 0, "strida::nonzero: x needs an axis");
  detail::check_shape("nonzero", "x", x.shape(), detail::max_flags);
  return detail::make_typed_operation<std::int64_t, std::int64_t>(
      detail::nonzero_op{}, dims<2>{size, detail::rank_of<X>},
      detail::as_condition(std::forward<X>(x)));
}

/// Returns the int64_t positions (count, rank) of all the elements of `x` that are not zero.
template <detail::executor Executor, detail::expression X>
auto nonzero(Executor& ex, const X& x) {
  detail::check_shape("nonzero", "x", x.shape(), detail::max_flags);
  return detail::with_counted(
      ex, detail::as_condition(x),
      [&](const auto& flags, std::int64_t count) { return eval(ex, nonzero(flags, count)); });
}

/// The first `size` rows of `x` where `mask` is true, and zeros where there are fewer. The mask has
/// the first axes of `x`, which become one.
template <detail::expression Mask, detail::expression X>
auto compress(Mask&& mask, X&& x, std::int64_t size) {
  constexpr int merged = detail::rank_of<Mask> - 1;
  constexpr int rank = detail::rank_of<X> - merged;
  using T = detail::value_t<X>;
  detail::check_leads(mask, x);
  dims<rank> shape;
  for (int axis = 0; axis < rank; ++axis) shape[axis] = axis == 0 ? size : x.shape()[axis + merged];
  return detail::make_typed_operation<T, T>(detail::compress_op<T, rank>{{}, shape}, shape,
                                            detail::to_node(std::forward<Mask>(mask)),
                                            detail::to_node(std::forward<X>(x)));
}

/// Returns all the rows of `x` where `mask` is true, as NumPy's `x[mask]` does.
template <detail::executor Executor, detail::expression Mask, detail::expression X>
auto compress(Executor& ex, const Mask& mask, const X& x) {
  detail::check_leads(mask, x);
  return detail::with_counted(
      ex, detail::to_node(mask),
      [&](const auto& flags, std::int64_t count) { return eval(ex, compress(flags, x, count)); });
}

}  // namespace strida
