#pragma once

#include <cstdint>
#include <strida/core/search.hpp>
#include <strida/expr/logic.hpp>
#include <strida/ops/ranking/sort.hpp>
#include <utility>

namespace strida {

/// Where `searchsorted` puts a value among its equals.
enum class search_side {
  left,   ///< before them
  right,  ///< after them
};

namespace detail {

/// Gives a value's place, or with `Tests` whether it is there. They are compared as `Common`.
template <class Common, bool Tests>
struct searchsorted_op : operator_base<schedule::generic> {
  using real = int64_t;
  static constexpr const char* name = Tests ? "isin" : "searchsorted";
  static constexpr bool fuses(int argument) { return argument == 1; }

  bool after_equals;

  template <int Rank, class Sorted, class Values>
  STRIDA_HOST_DEVICE real forward(const dims<Rank>& at, const Sorted& sorted,
                                  const Values& values) const {
    constexpr int last = Sorted::rank - 1;
    dims<Sorted::rank> line;
    STRIDA_UNROLL
    for (int axis = 0; axis < Sorted::rank; ++axis) line[axis] = at[axis];
    const auto entry = [&](int64_t i) {
      line[last] = i;
      return static_cast<Common>(sorted[line]);
    };
    const auto value = static_cast<Common>(values[at]);
    const int64_t place = first_where(sorted.extent(last), [&](int64_t i) {
      return after_equals ? precedes(value, entry(i)) : !precedes(entry(i), value);
    });
    if constexpr (Tests) {
      return place < sorted.extent(last) && entry(place) == value ? 1 : 0;
    } else {
      return place;
    }
  }

  /// The order of `sort`, in which NaN is last.
  STRIDA_HOST_DEVICE static bool precedes(Common a, Common b) { return a == a && !(a >= b); }
};

template <bool Tests, class Sorted, class Values>
auto make_search(const Sorted& sorted, const Values& values, bool after_equals) {
  static_assert(
      Values::rank > 0 && (Sorted::rank == 1 || Sorted::rank == Values::rank),
      "strida::searchsorted: it takes one sorted list, or one for each line of the values");
  using op = searchsorted_op<compute_t<common_t<Sorted, Values>>, Tests>;
  if (leading<Sorted::rank - 1>(sorted.shape()) != leading<Sorted::rank - 1>(values.shape())) {
    fail(op::name, "values", join("the shape ", sorted.shape(), " but for its last axis"),
         values.shape());
  }
  return make_typed_operation<int64_t, int64_t>(op{{}, after_equals}, values.shape(), sorted,
                                                values);
}

}  // namespace detail

/// The int64_t place at which each of `values` would go into the rising list `sorted`. With the
/// rank of the values, `sorted` has a list for each of their lines along the last axis.
template <detail::expression Sorted, detail::expression Values>
auto searchsorted(Sorted&& sorted, Values&& values, search_side side = search_side::left) {
  detail::check_choice("searchsorted", "side", side, {"left", "right"});
  return detail::make_search<false>(detail::to_node(std::forward<Sorted>(sorted)),
                                    detail::to_node(std::forward<Values>(values)),
                                    side == search_side::right);
}

/// Whether each element of `x` equals some element of `among`, which has any shape and order.
template <detail::expression X, detail::expression Among>
auto isin(X&& x, Among&& among) {
  const auto sorted = sort(reshape(std::forward<Among>(among), {-1}));
  return detail::make_search<true>(sorted, detail::to_node(std::forward<X>(x)), false) != 0;
}

}  // namespace strida
