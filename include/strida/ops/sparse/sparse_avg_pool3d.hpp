#pragma once

// spconv's average pool. Both passes are sums over one direction of the kernel map.

#include <strida/expr/arithmetic.hpp>
#include <strida/expr/operator.hpp>
#include <strida/expr/views.hpp>
#include <strida/ops/groups/segment_reductions.hpp>
#include <strida/ops/sparse/window_map.hpp>
#include <utility>

namespace strida::detail {

/// out(o, c) = the mean of values(i, c) over the stored sites i in the window of output o.
template <class Space>
struct sparse_avg_pool3d_op : operator_base<schedule::composite> {
  static constexpr const char* name = "sparse_avg_pool3d";
  static constexpr bool has_adjoint = true;
  index_lists<Space> inputs_of;
  index_lists<Space> outputs_of;

  template <class Context, class Target, class Values>
  void lower(Context& context, const Target& target, Values& values) const {
    run_forward(context, segment_sum_op<Space>{{}, name, {inputs_of}, true}, target, values);
  }

  /// Each input adds up its outputs' shares. A member that stands for none gets a row of zeros.
  template <class Context, class Upstream, class Targets, class Values>
  void lower_adjoint(Context& context, const dims<2>& shape, const Upstream& upstream,
                     const Targets& targets, Values& values) const {
    using real = real_t<Values&>;
    const int64_t outputs = shape[0];
    const auto sizes = maximum(list_sizes(inputs_of.begin), 1);
    const auto shares = temporary<real>(context, dims<2>{outputs + 1, shape[1]});
    evaluate(context, shares.slice(0, 0, outputs), upstream / unsqueeze(cast<real>(sizes), 1));
    evaluate(context, shares.slice(0, outputs, outputs + 1), to_node(0.0));
    const auto* const rows = dense_copy<int32_t>(context, minimum(outputs_of.members, outputs));
    const index_lists<Space> lists{outputs_of.begin,
                                   dense_view<Space>(rows, outputs_of.members.shape())};
    auto sums = make_typed_operation<real, real>(segment_sum_op<Space>{{}, name, {lists}, false},
                                                 values.shape(), to_node(shares));
    deposit(context, item<0>(targets), flatten(context, sums));
  }
};

/// Averages `values` (nnz, C) over a map's `inputs_of()` and `outputs_of()`, and gives (outputs,
/// C).
template <class Values, class Space>
auto sparse_avg_pool3d(Values&& values, const index_lists<Space>& inputs_of,
                       const index_lists<Space>& outputs_of) {
  const sparse_avg_pool3d_op<Space> op{{}, inputs_of, outputs_of};
  check_directions(op.name, inputs_of, outputs_of);
  const auto node = site_values<Space>(op.name, std::forward<Values>(values), outputs_of.count());
  return make_operation<value_t<Values>, real_t<Values>>(
      op, reduced_shape<dims<2>>(node.shape(), inputs_of.begin.shape()), node);
}

}  // namespace strida::detail
