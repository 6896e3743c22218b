#pragma once

// The distinct values of an array, from its sorted runs.

#include <cstdint>
#include <strida/expr/pad.hpp>
#include <strida/expr/rearrange.hpp>
#include <strida/ops/ranking/sort.hpp>
#include <strida/ops/scans/selections.hpp>
#include <utility>

namespace strida {

/// What `unique_all` gives. All but the values are int64_t.
template <class Values, class Indices, class Inverse, class Counts>
struct unique_results {
  Values values;            ///< the distinct values, in rising order
  Indices indices;          ///< where each first occurs, counted in row-major order
  Inverse inverse_indices;  ///< in the input's shape: each element's place among the values
  Counts counts;            ///< how often each occurs
};

namespace detail {

template <class... Parts>
unique_results<Parts...> make_unique_results(Parts... parts) {
  return {std::move(parts)...};
}

template <class X>
auto as_list(const X& x) {
  return strida::share(strida::reshape(x, {product(x.shape())}));
}

/// Whether each element of a sorted list differs from the one before it.
template <class Sorted>
auto run_starts(const Sorted& sorted) {
  const int64_t count = sorted.shape()[0];
  const int64_t first = std::min<int64_t>(count, 1);
  return strida::pad(slice(sorted, 0, first, count) != slice(sorted, 0, 0, count - first), {first},
                     {0}, 1);
}

/// The lazy results, for the `order` that gives the list `sorted`.
template <class Order, class Sorted, class Starts, int Rank>
auto unique_of_runs(const Order& order, const Sorted& sorted, const Starts& starts,
                    const dims<Rank>& shape, int64_t size) {
  const auto bounds = select(strida::nonzero(starts, size + 1), 1, 0);
  const auto begins = slice(bounds, 0, 0, size);
  return make_unique_results(
      strida::take(sorted, begins), strida::where(begins < 0, -1, strida::take(order, begins)),
      strida::reshape(strida::take(strida::cumsum(starts, 0) - 1, strida::argsort(order)), shape),
      strida::diff(strida::where(bounds < 0, product(shape), bounds)));
}

}  // namespace detail

/// The `size` least distinct values of `x`, in rising order, and zeros where there are fewer. Each
/// NaN is distinct, and they come last.
template <detail::expression X>
auto unique(X&& x, std::int64_t size) {
  const auto sorted = sort(detail::as_list(detail::to_node(std::forward<X>(x))));
  return compress(detail::run_starts(sorted), sorted, size);
}

/// Returns all the distinct values of `x`, in rising order.
template <detail::executor Executor, detail::expression X>
auto unique(Executor& ex, const X& x) {
  const auto sorted = eval(ex, sort(detail::as_list(x)));
  return compress(ex, detail::run_starts(sorted), sorted);
}

/// The `unique_results` of `x` as four expressions, with room for `size` values. Past the last, the
/// values and the counts are 0, and the indices -1.
template <detail::expression X>
auto unique_all(X&& x, std::int64_t size) {
  detail::check_shape("unique_all", "size", dims<1>{size});
  const auto list = detail::as_list(detail::to_node(std::forward<X>(x)));
  const auto order = argsort(list);
  const auto sorted = take(list, order);
  return detail::unique_of_runs(order, sorted, detail::run_starts(sorted), x.shape(), size);
}

/// Returns the `unique_results` of `x` as four tensors.
template <detail::executor Executor, detail::expression X>
auto unique_all(Executor& ex, const X& x) {
  const auto list = detail::as_list(x);
  const auto order = eval(ex, argsort(list));
  const auto sorted = eval(ex, take(list, order));
  return detail::with_counted(
      ex, detail::run_starts(sorted), [&](const auto& starts, std::int64_t count) {
        const auto lazy = detail::unique_of_runs(order, sorted, starts, x.shape(), count);
        return detail::make_unique_results(eval(ex, lazy.values), eval(ex, lazy.indices),
                                           eval(ex, lazy.inverse_indices), eval(ex, lazy.counts));
      });
}

}  // namespace strida
