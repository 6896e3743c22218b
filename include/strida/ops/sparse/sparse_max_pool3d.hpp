#pragma once

#include <strida/expr/operator.hpp>
#include <strida/ops/groups/folds.hpp>
#include <strida/ops/sparse/window_map.hpp>
#include <utility>

namespace strida {

/// The options of `sparse_max_pool3d`.
struct sparse_max_pool3d_options {
  bool floor_at_zero = false;             ///< as spconv and Paddle's GPU kernel do
  strida::ties ties = strida::ties::all;  ///< which of equal maxima get the gradient
};

namespace detail {

/// out(o, c) = the maximum of values(i, c) over the stored sites i in the window of output o.
template <class Space>
struct sparse_max_pool3d_op : operator_base<schedule::tuned> {
  static constexpr const char* name = "sparse_max_pool3d";
  sparse_max_pool3d_options options;
  index_lists<Space> inputs_of;
  index_lists<Space> outputs_of;

  template <class Real, ties Ties>
  extreme_fold<Real, nans::propagate, Ties> fold() const {
    return {.floor_at_zero = options.floor_at_zero};
  }
};

}  // namespace detail

/// Pools `values` (nnz, C) over a map's `inputs_of()` and `outputs_of()`, and gives (outputs, C).
/// Absent sites are ignored, so negative values survive, and NaN propagates.
template <detail::expression Values, class Space>
auto sparse_max_pool3d(Values&& values, const index_lists<Space>& inputs_of,
                       const index_lists<Space>& outputs_of,
                       const sparse_max_pool3d_options& options = {}) {
  const detail::sparse_max_pool3d_op<Space> op{{}, options, inputs_of, outputs_of};
  detail::check_directions(op.name, inputs_of, outputs_of);
  const auto node =
      detail::site_values<Space>(op.name, std::forward<Values>(values), outputs_of.count());
  detail::check_choice(op.name, "ties", options.ties, {"all", "first"});
  return detail::make_operation<detail::value_t<Values>, detail::real_t<Values>>(
      op, detail::reduced_shape<dims<2>>(node.shape(), inputs_of.begin.shape()), node);
}

/// Pools `values` (nnz, C) over the windows of `map`, and gives (map.output().size(), C).
template <detail::expression Values, class Space>
auto sparse_max_pool3d(Values&& values, const window_map<Space>& map,
                       const sparse_max_pool3d_options& options = {}) {
  if (detail::storage_access::storage(map).input_count > 0)
    detail::check_has_sites("sparse_max_pool3d", map.output());
  return sparse_max_pool3d(std::forward<Values>(values), detail::or_no_lists(map.inputs_of()),
                           detail::or_no_lists(map.outputs_of()), options);
}

// An expression borrows its map, so a temporary one would be freed too early.
template <class Values, class Space>
void sparse_max_pool3d(Values&&, window_map<Space>&&,
                       const sparse_max_pool3d_options& = {}) = delete;

}  // namespace strida
