#pragma once

// What takes several reductions over the same groups. Each is computed once for a pass, and a
// group's maximum or mean, which cancels, has no part in the gradient.

#include <strida/expr/elementary.hpp>
#include <strida/expr/logic.hpp>
#include <strida/expr/views.hpp>
#include <strida/ops/groups/segment_members.hpp>
#include <utility>

namespace strida {

/// The options of `segment_std`.
struct segment_std_options {
  bool unbiased = true;  ///< whether a group of n rows divides by n - 1, and not by n
};

namespace detail {

/// Steps between rows and groups. Each takes a flat tree, and gives an array in workspace.
template <class Real, class Context>
struct group_steps {
  using space = typename Context::space;
  using rows = view<const Real, 2, space>;

  Context& context;
  const char* name;
  capped_lists<space> lists;

  rows stored(const auto& flat) const {
    const auto values = temporary<Real>(context, flat.shape());
    if (values.size() > 0) evaluate(context, values, flat);
    return values;
  }
  rows sums(const auto& flat, bool averages = false) const {
    return run(segment_sum_op<space>{{}, name, lists, averages}, lists.count(), flat);
  }
  rows maxima(const auto& flat) const {
    return run(segment_extreme_op<space, false>{{}, name, lists, false}, lists.count(), flat);
  }
  rows gathered(const auto& flat) const {
    return run(segment_gather_op<space>{{}, lists}, lists.slots(), flat);
  }

  /// (rows, 1): whether a row is in a group.
  auto listed() const {
    auto owners = number_members(name, lists, numbering::list_of_row);
    return unsqueeze(flatten(context, owners), 1) >= 0;
  }

 private:
  /// The operand is stored first, so that a device needs no kernel for each expression.
  rows run(const auto& op, int64_t count, const auto& flat) const {
    const auto operand = materialize(context, flat);
    const auto result = temporary<Real>(context, dims<2>{count, operand.extent(1)});
    if (result.size() > 0) run_forward(context, op, plain_destination(result), operand);
    return result;
  }
};

template <class Space, class Real>
struct group_statistic : operator_base<schedule::composite> {
  static constexpr bool has_flat_form = true;
  static constexpr int claim_to_loop = 0;

  const char* name;
  capped_lists<Space> lists;
  Real eps;

  template <class Context>
  group_steps<Real, Context> steps(Context& context) const {
    return {context, name, lists};
  }
};

template <class Space, class Real, bool Logarithm>
struct segment_softmax_op : group_statistic<Space, Real> {
  template <class Context, class Values>
  auto flat(Context& context, Values& values) const {
    const auto by = this->steps(context);
    const auto listed = by.listed();
    const auto shifted = shift(by, materialize(context, values));
    const auto powers = by.stored(where(listed, strida::exp(shifted), Real{}));
    if constexpr (Logarithm) {
      return where(listed, shifted - by.gathered(strida::log(by.sums(powers) + this->eps)), Real{});
    } else {
      return powers * by.gathered(Real{1} / by.sums(powers));
    }
  }

  template <std::size_t, class Context, class Upstream, class Values>
  auto pull_back(Context& context, const Upstream& upstream, Values& values) const {
    const auto by = this->steps(context);
    const auto result = by.stored(flat(context, values));
    if constexpr (Logarithm) {
      const auto totals = by.sums(materialize(context, upstream, result.shape()));
      return where(by.listed(), upstream - strida::exp(result) * by.gathered(totals), Real{});
    } else {
      return result * (upstream - by.gathered(by.sums(upstream * result)));
    }
  }

 private:
  static auto shift(const auto& by, const auto& x) { return x - by.gathered(by.maxima(x)); }
};

/// As in torch_scatter, NaN counts as no row.
template <class Space, class Real>
struct segment_logsumexp_op : group_statistic<Space, Real> {
  template <class Context, class Values>
  auto flat(Context& context, Values& values) const {
    const auto by = this->steps(context);
    const auto x = materialize(context, values);
    const auto maxima = by.maxima(x);
    const auto sums = by.sums(powers(by, x, maxima));
    return where(sums > Real{}, strida::log(sums + this->eps), Real{}) + maxima;
  }

  template <std::size_t, class Context, class Upstream, class Values>
  auto pull_back(Context& context, const Upstream& upstream, Values& values) const {
    const auto by = this->steps(context);
    const auto x = materialize(context, values);
    const auto terms = powers(by, x, by.maxima(x));
    const auto sums = by.sums(terms);
    return terms * by.gathered(where(sums > Real{}, upstream / (sums + this->eps), Real{}));
  }

 private:
  static auto powers(const auto& by, const auto& x, const auto& maxima) {
    const auto shifted = x - by.gathered(maxima);
    return by.stored(where(by.listed() && shifted <= Real{}, strida::exp(shifted), Real{}));
  }
};

template <class Space, class Real>
struct segment_std_op : group_statistic<Space, Real> {
  bool unbiased;

  template <class Context, class Values>
  auto flat(Context& context, Values& values) const {
    const auto by = this->steps(context);
    return spread(by, deviations(by, materialize(context, values)));
  }

  /// Equal rows, where the root has no derivative, get 0.
  template <std::size_t, class Context, class Upstream, class Values>
  auto pull_back(Context& context, const Upstream& upstream, Values& values) const {
    const auto by = this->steps(context);
    const auto terms = deviations(by, materialize(context, values));
    const auto roots = by.stored(spread(by, terms));
    return terms * by.gathered(where(roots == Real{}, Real{}, upstream / (roots * divisors())));
  }

 private:
  static auto deviations(const auto& by, const auto& x) {
    return by.stored(where(by.listed(), x - by.gathered(by.sums(x, true)), Real{}));
  }
  /// Equal rows deviate from their rounded mean by its error, which the gradient would divide by
  /// itself. That error is the deviations' own mean, and only for such rows does it make up
  /// practically all of the squares.
  auto spread(const auto& by, const auto& terms) const {
    const auto squares = by.sums(terms * terms);
    const auto sums = by.sums(terms);
    const auto sizes = unsqueeze(cast<Real>(maximum(list_sizes(this->lists.begin), 1)), 1);
    const auto are_equal = sums * (sums / sizes) > squares * static_cast<Real>(0.999);
    return where(are_equal, Real{}, strida::sqrt(squares / divisors()));
  }
  auto divisors() const {
    const auto sizes = list_sizes(this->lists.begin) - (unbiased ? 1 : 0);
    return unsqueeze(cast<Real>(maximum(sizes, 1)), 1) + this->eps;
  }
};

/// `extra` are the operator's own members.
template <template <class, class> class Operator, bool ByRow, class Values, class Space>
auto make_statistic(const char* name, Values&& values, const capped_lists<Space>& lists, double eps,
                    auto... extra) {
  using real = real_t<Values>;
  const auto node = listed_values(name, "values", std::forward<Values>(values), lists);
  if (!is_finite(eps) || eps < 0) fail(name, "eps", "a finite number of at least 0", eps);
  return make_operation<value_t<Values>, real>(
      Operator<Space, real>{{{}, name, lists, static_cast<real>(eps)}, extra...},
      ByRow ? node.shape() : reduced_shape<dims<2>>(node.shape(), lists.begin.shape()), node);
}

template <class Space, class Real>
using segment_shares_op = segment_softmax_op<Space, Real, false>;
template <class Space, class Real>
using segment_log_shares_op = segment_softmax_op<Space, Real, true>;

}  // namespace detail

/// Takes the softmax of `values` (rows, C) within each of `groups`, which are `segments` or
/// `index_lists`. The result is (rows, C), with 0 for a row in no group.
template <detail::expression Values, class Groups>
auto segment_softmax(Values&& values, Groups&& groups) {
  return detail::make_statistic<detail::segment_shares_op, true>(
      "segment_softmax", std::forward<Values>(values),
      detail::borrowed_lists(std::forward<Groups>(groups)), 0);
}

/// The logarithm of `segment_softmax`, with `eps` added to each group's sum of exp(x - its
/// maximum). The result is (rows, C), with 0 for a row in no group.
template <detail::expression Values, class Groups>
auto segment_log_softmax(Values&& values, Groups&& groups, double eps = 1e-12) {
  return detail::make_statistic<detail::segment_log_shares_op, true>(
      "segment_log_softmax", std::forward<Values>(values),
      detail::borrowed_lists(std::forward<Groups>(groups)), eps);
}

/// Gives the logarithm of the sum of exp(`values`) (rows, C) in each of `groups`, with `eps` as in
/// `segment_log_softmax`. The result is (groups, C). NaN and -infinity are skipped, and 0 stands
/// where nothing is left.
template <detail::expression Values, class Groups>
auto segment_logsumexp(Values&& values, Groups&& groups, double eps = 1e-12) {
  return detail::make_statistic<detail::segment_logsumexp_op, false>(
      "segment_logsumexp", std::forward<Values>(values),
      detail::borrowed_lists(std::forward<Groups>(groups)), eps);
}

/// Gives the standard deviation of `values` (rows, C) in each of `groups`, as (groups, C). As in
/// torch_scatter, the divisor is at least 1, and has 1e-6 added.
template <detail::expression Values, class Groups>
auto segment_std(Values&& values, Groups&& groups, const segment_std_options& options = {}) {
  return detail::make_statistic<detail::segment_std_op, false>(
      "segment_std", std::forward<Values>(values),
      detail::borrowed_lists(std::forward<Groups>(groups)), 1e-6, options.unbiased);
}

}  // namespace strida
