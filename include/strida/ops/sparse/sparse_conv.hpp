#pragma once

#include <strida/expr/operator.hpp>
#include <strida/ops/sparse/packed_weights.hpp>
#include <strida/ops/sparse/window_map.hpp>
#include <utility>

namespace strida {
namespace detail {

/// out(o, n) = the sum of features(i, c) * weight(n, tap, c), over the pairs (i, tap) of o, and the
/// channels c of the group of n.
template <class Space>
struct sparse_conv_op : operator_base<schedule::tuned> {
  static constexpr const char* name = "sparse_conv";
  static constexpr bool gradient_reads(std::size_t by, std::size_t argument) {
    return by != argument;
  }
  index_lists<Space> inputs_of;
  index_lists<Space> outputs_of;
  bool packed;  // whether the weights have their `filter_layout`
  int64_t groups = 1;

  /// (groups, columns of the result, kD, kH, kW, columns of the operand), within each group.
  template <class Weight>
  auto by_group(const Weight& weight) const {
    return split_axis(weight, 0, groups, weight.extent(0) / groups);
  }
  template <class Weight>
  auto transposed_by_group(const Weight& weight) const {
    return by_group(weight).permute({0, 5, 2, 3, 4, 1});
  }
};

/// Whether each channel is a group of its own, which leaves a matrix product nothing to share.
inline bool is_depthwise(int64_t groups, int64_t columns, int64_t depth) {
  return groups > 1 && columns == 1 && depth == 1;
}

template <class Shape>
Shape sparse_conv_shape(const auto& weight, const auto& begin) {
  return {begin[0] - 1, weight[0]};
}

template <class Space>
void check_taps(const char* operation, const index_lists<Space>& lists) {
  if (lists.taps.shape() != lists.members.shape() || !is_row_major(lists.taps))
    fail(operation, "taps", "a dense array with one for each member", describe(lists.taps));
  if (lists.order.size() > 0 && (lists.order.size() != lists.count() || !is_row_major(lists.order)))
    fail(operation, "order", join("a dense array of ", lists.count(), ", or none"),
         describe(lists.order));
}

template <class Space, class Features, class Filter>
auto convolve(Features&& features, const Filter& weight, const window_links<Space>& map,
              bool packed) {
  sparse_conv_op<Space> op{{}, map.inputs_of, map.outputs_of, packed};
  check_directions(op.name, op.inputs_of, op.outputs_of);
  check_taps(op.name, op.inputs_of);
  check_taps(op.name, op.outputs_of);
  const auto rows = site_values<Space>(op.name, std::forward<Features>(features),
                                       op.outputs_of.count(), "features");
  const dims<3>& kernel = map.kernel_size;
  check_at_least(op.name, "kernel_size", kernel, 1);
  check_shape(op.name, "kernel_size", kernel, site_window::max_volume);
  const dims<5> shape = weight.shape();
  const int64_t channels = rows.shape()[1];
  op.groups = shape[4] > 0 && channels > shape[4] ? channels / shape[4] : 1;
  if (dims<3>{shape[1], shape[2], shape[3]} != kernel || op.groups * shape[4] != channels ||
      shape[0] % op.groups != 0) {
    fail(op.name, "weight",
         join("shape (Cout, ", kernel[0], ", ", kernel[1], ", ", kernel[2], ", ", channels,
              " / groups), for the map's kernel and the features' channels, where the groups "
              "divide Cout"),
         shape);
  }
  return make_operation<value_t<Features>, real_t<Features, const Filter&>>(
      op, sparse_conv_shape<dims<2>>(shape, op.inputs_of.begin.shape()), rows, weight);
}

}  // namespace detail

/// Convolves `features` (nnz, Cin) with `weight` (Cout, kD, kH, kW, Cin / groups), which for a flat
/// window may lack kD, over a map's `links()`. The result is (outputs, Cout), in the features'
/// type. With a map's `inverse()`, it is the inverse convolution. Add a bias or a residual to the
/// result, and they fuse.
template <detail::expression Features, detail::expression Weight, class Space>
auto sparse_conv(Features&& features, Weight&& weight, const window_links<Space>& links) {
  return detail::convolve(std::forward<Features>(features),
                          detail::filter_node(std::forward<Weight>(weight)), links, false);
}

/// Convolves `features` (nnz, Cin) with weights from `pack_weights`, and gives (outputs, Cout).
template <detail::expression Features, class T, class Space>
auto sparse_conv(Features&& features, const packed_weights<T, Space>& weight,
                 const window_links<Space>& links) {
  return detail::convolve(std::forward<Features>(features),
                          detail::storage_access::storage(weight).values(), links, true);
}

/// Convolves `features` (nnz, Cin) over the windows of `map`, with plain or packed weights, and
/// gives (map.output().size(), Cout).
template <detail::expression Features, class Weight, class Space>
auto sparse_conv(Features&& features, Weight&& weight, const window_map<Space>& map) {
  return sparse_conv(std::forward<Features>(features), std::forward<Weight>(weight), map.links());
}

// An expression borrows its map and its weights, so temporary ones would be freed too early.
template <detail::expression Features, class Weight, class Space>
void sparse_conv(Features&&, Weight&&, window_map<Space>&&) = delete;
template <detail::expression Features, class T, class Space>
void sparse_conv(Features&&, packed_weights<T, Space>&&, const window_links<Space>&) = delete;

}  // namespace strida
