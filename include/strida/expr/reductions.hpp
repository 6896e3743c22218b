#pragma once

#include <strida/expr/arithmetic.hpp>
#include <strida/expr/logic.hpp>
#include <strida/expr/operator.hpp>
#include <strida/expr/reducers.hpp>
#include <strida/expr/views.hpp>
#include <utility>

namespace strida {
namespace detail {

struct keepdims_t {};

template <class T>
concept reduction_option = std::integral<T> || std::same_as<T, keepdims_t>;

template <class Reducer, int Rank, int InputRank>
struct reduce_op : operator_base<schedule::composite> {
  static constexpr int claim_to_loop = 1;

  const char* name;
  Reducer reducer;
  axis_map<InputRank, Rank> restore;  // puts back the reduced axes, with extent 1

  template <class Context, class Destination, class Arg>
  void lower(Context& context, const Destination& target, Arg& arg) const {
    reduce_into(
        context, reducer,
        make_destination<typename Reducer::result>(restore(target.out),
                                                   remap_operand(target.epilogue, restore)),
        as_declared<typename Reducer::input, typename Arg::value_type>(flatten(context, arg)),
        arg.shape());
  }

  template <std::size_t, class Context, class Upstream, class Arg>
  auto pull_back(Context& context, const Upstream& upstream, Arg& arg) const {
    using real = typename Reducer::result;
    const auto g = remap_operand(upstream, restore);
    if constexpr (std::same_as<Reducer, sum_reducer<real>>) {
      return make_typed_pointwise<real>(fn::multiply{}, g, to_node(1 / reducer.divisor));
    } else if constexpr (std::same_as<Reducer, product_reducer<real>>) {
      // The product of the others, which a quotient would not give beside a zero.
      const auto values = materialize(context, arg);
      const auto zeros = temporary<real>(context, restore.shape);
      const auto rest = temporary<real>(context, restore.shape);
      const auto factors = strida::where(values == 0, 1, values);
      reduce_into(context, sum_reducer<real>{}, plain_destination(zeros), values == 0, arg.shape());
      reduce_into(context, reducer, plain_destination(rest), factors, arg.shape());
      return strida::where(zeros == (values == 0), g * (rest / factors), 0);
    } else {
      // The values are stored first: computed twice, they might differ in the last bit.
      const auto values = materialize(context, arg);
      const auto extremes = temporary<real>(context, restore.shape);
      const auto ties = temporary<real>(context, restore.shape);
      reduce_into(context, reducer, plain_destination(extremes), values, arg.shape());
      const auto chosen = values == extremes || values != values;
      reduce_into(context, sum_reducer<real>{}, plain_destination(ties), chosen, arg.shape());
      return strida::where(chosen, g / ties, 0);
    }
  }
};

/// `all` and `any` are the extremes of conditions, but may be empty.
enum class reduction { min, max, argmin, argmax, sum, mean, prod, all, any };

/// The result's type, and the reducer for `count` values of type T.
template <reduction Kind, class T>
auto choose_reducer([[maybe_unused]] int64_t count) {
  using pick = std::conditional_t<Kind == reduction::min || Kind == reduction::argmin ||
                                      Kind == reduction::all,
                                  fn::minimum, fn::maximum>;
  if constexpr (Kind == reduction::sum) {
    return std::pair{total_t<T>{}, sum_reducer<reduced_t<total_t<T>>>{}};
  } else if constexpr (Kind == reduction::prod) {
    return std::pair{total_t<T>{}, product_reducer<reduced_t<total_t<T>>>{}};
  } else if constexpr (Kind == reduction::mean) {
    using result = at_least_float_t<T>;
    return std::pair{result{}, sum_reducer<compute_t<result>>{static_cast<double>(count)}};
  } else if constexpr (Kind == reduction::argmin || Kind == reduction::argmax) {
    return std::pair{int64_t{}, position_reducer<reduced_t<T>, pick>{}};
  } else {
    return std::pair{T{}, extreme_reducer<reduced_t<T>, pick>{}};
  }
}

/// The call forms that all the reductions share.
template <reduction Kind>
class reduction_of {
 public:
  /// Over all axes, to rank 0.
  template <expression X>
  static auto over(X&& x) {
    if constexpr (rank_of<X> == 0) {
      return over(unsqueeze(std::forward<X>(x), 0));
    } else {
      return make<0>(to_node(std::forward<X>(x)), ~0U);
    }
  }

  template <expression X, std::same_as<keepdims_t>... Keep>
  static auto over(X&& x, int axis, Keep... keep) {
    const int axes[] = {axis};
    return over(std::forward<X>(x), axes, keep...);
  }

  template <expression X, int Count, std::same_as<keepdims_t>... Keep>
  static auto over(X&& x, const int (&axes)[Count], Keep...) {
    constexpr int rank = rank_of<X>;
    static_assert(Count <= rank, "strida: a reduction lists more axes than its input has");
    unsigned reduced = 0;
    for (const int given : axes) {
      const int axis = checked_axis(name, given, rank);
      if ((reduced >> axis & 1U) != 0) fail(name, "axes", "distinct axes", join(axis, " twice"));
      reduced |= 1U << axis;
    }
    return make<(sizeof...(Keep) > 0 ? rank : std::max(rank - Count, 0))>(
        to_node(std::forward<X>(x)), reduced);
  }

 private:
  static constexpr const char* name =
      fn::pick_name(Kind, {"min", "max", "argmin", "argmax", "sum", "mean", "prod", "all", "any"});

  template <int Rank, class Node>
  static auto make(const Node& node, unsigned reduced) {
    constexpr bool keeps = Rank == Node::rank;
    dims<Rank> shape;
    int64_t count = 1;
    for (int axis = 0, to = 0; axis < Node::rank; ++axis) {
      const bool reduces = (reduced >> axis & 1U) != 0;
      if (reduces) count *= node.shape()[axis];
      if (keeps || !reduces) shape[to++] = reduces ? 1 : node.shape()[axis];
    }
    if (count == 0 && Kind < reduction::sum)
      fail(name, "x", "at least one element along the reduced axes", node.shape());
    return make_with(choose_reducer<Kind, typename Node::value_type>(count), node, shape,
                     keeps ? 0 : reduced);
  }

  template <class Result, class Reducer, class Node, int Rank>
  static auto make_with(const std::pair<Result, Reducer>& chosen, const Node& node,
                        const dims<Rank>& shape, unsigned dropped) {
    return make_typed_operation<Result, typename Reducer::result>(
        reduce_op<Reducer, Rank, Node::rank>{
            {}, name, chosen.second, insert_axes<Node::rank>(shape, dropped)},
        shape, node);
  }
};

}  // namespace detail

/// As a reduction's last argument, keeps the reduced axes, with extent 1.
inline constexpr detail::keepdims_t keepdims;

// A reduction drops the axes that it reduces, unless `keepdims` follows them.

/// The sum of all of `x`, or along one axis. It is kept in double, or for integers given in
/// 64 bits, and is 0 if empty.
template <detail::expression X, detail::reduction_option... Options>
auto sum(X&& x, Options... options) {
  return detail::reduction_of<detail::reduction::sum>::over(std::forward<X>(x), options...);
}
/// The same along several axes.
template <detail::expression X, int Count, class... Keep>
auto sum(X&& x, const int (&axes)[Count], Keep... keep) {
  return detail::reduction_of<detail::reduction::sum>::over(std::forward<X>(x), axes, keep...);
}

/// The product of all of `x`, or along one axis. It is kept as a sum is, and is 1 if empty.
template <detail::expression X, detail::reduction_option... Options>
auto prod(X&& x, Options... options) {
  return detail::reduction_of<detail::reduction::prod>::over(std::forward<X>(x), options...);
}
/// The same along several axes.
template <detail::expression X, int Count, class... Keep>
auto prod(X&& x, const int (&axes)[Count], Keep... keep) {
  return detail::reduction_of<detail::reduction::prod>::over(std::forward<X>(x), axes, keep...);
}

/// The mean of all of `x`, or along one axis. It is a float for integers, and NaN if empty.
template <detail::expression X, detail::reduction_option... Options>
auto mean(X&& x, Options... options) {
  return detail::reduction_of<detail::reduction::mean>::over(std::forward<X>(x), options...);
}
/// The same along several axes.
template <detail::expression X, int Count, class... Keep>
auto mean(X&& x, const int (&axes)[Count], Keep... keep) {
  return detail::reduction_of<detail::reduction::mean>::over(std::forward<X>(x), axes, keep...);
}

/// The least of all of `x`, or along one axis, which cannot be empty. NaN wins, and ties share the
/// gradient equally.
template <detail::expression X, detail::reduction_option... Options>
auto min(X&& x, Options... options) {
  return detail::reduction_of<detail::reduction::min>::over(std::forward<X>(x), options...);
}
/// The same along several axes.
template <detail::expression X, int Count, class... Keep>
auto min(X&& x, const int (&axes)[Count], Keep... keep) {
  return detail::reduction_of<detail::reduction::min>::over(std::forward<X>(x), axes, keep...);
}

/// The greatest of all of `x`, or along one axis, which cannot be empty. NaN wins, and ties share
/// the gradient equally.
template <detail::expression X, detail::reduction_option... Options>
auto max(X&& x, Options... options) {
  return detail::reduction_of<detail::reduction::max>::over(std::forward<X>(x), options...);
}
/// The same along several axes.
template <detail::expression X, int Count, class... Keep>
auto max(X&& x, const int (&axes)[Count], Keep... keep) {
  return detail::reduction_of<detail::reduction::max>::over(std::forward<X>(x), axes, keep...);
}

/// The int64_t position of the first least element, in all of `x` or along one axis.
template <detail::expression X, detail::reduction_option... Options>
auto argmin(X&& x, Options... options) {
  return detail::reduction_of<detail::reduction::argmin>::over(std::forward<X>(x), options...);
}
/// The same along several axes, counted in row-major order.
template <detail::expression X, int Count, class... Keep>
auto argmin(X&& x, const int (&axes)[Count], Keep... keep) {
  return detail::reduction_of<detail::reduction::argmin>::over(std::forward<X>(x), axes, keep...);
}

/// The int64_t position of the first greatest element, in all of `x` or along one axis.
template <detail::expression X, detail::reduction_option... Options>
auto argmax(X&& x, Options... options) {
  return detail::reduction_of<detail::reduction::argmax>::over(std::forward<X>(x), options...);
}
/// The same along several axes, counted in row-major order.
template <detail::expression X, int Count, class... Keep>
auto argmax(X&& x, const int (&axes)[Count], Keep... keep) {
  return detail::reduction_of<detail::reduction::argmax>::over(std::forward<X>(x), axes, keep...);
}

}  // namespace strida
