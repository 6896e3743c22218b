#pragma once

#include <strida/ops/sparse/packed_weights.hpp>
#include <strida/ops/sparse/window_map.hpp>
#include <utility>

namespace strida {
namespace detail {

/// What kernels see of `tap_lists`.
struct tapped_rows {
  int64_t count;    // of the lists
  int64_t sources;  // the rows that members name
  int64_t room;     // for members, of which the lists may use fewer
  const int32_t* begin;
  const int32_t* members;
  const int32_t* taps;
  const int32_t* order;  // or null
};

/// out(o, n) = the sum of features(i, c) * weight(n, tap, c), over c and the pairs (i, tap) of o.
struct sparse_conv_op {
  static constexpr const char* name = "sparse_conv";
  static constexpr bool gradient_reads(std::size_t by, std::size_t argument) {
    return by != argument;
  }
  tapped_rows inputs_of;
  tapped_rows outputs_of;
  bool packed;  // whether the weights have their `filter_layout`
};

template <class Space>
tapped_rows checked_rows(const tap_lists<Space>& lists, const tap_lists<Space>& reverse) {
  constexpr const char* name = sparse_conv_op::name;
  const int64_t count = checked_count(name, index_lists<Space>{lists.begin, lists.members});
  check_same_shape(name, "members", lists.members.shape(), reverse.members.shape());
  if (lists.taps.shape() != lists.members.shape() || !is_row_major(lists.taps))
    fail(name, "taps", "a dense array with one for each member", describe(lists.taps));
  if (lists.order.size() > 0 && (lists.order.size() != count || !is_row_major(lists.order)))
    fail(name, "order", join("a dense array of ", count, ", or none"), describe(lists.order));
  return {count,
          reverse.begin.size() - 1,
          lists.members.size(),
          lists.begin.data(),
          lists.members.data(),
          lists.taps.data(),
          lists.order.size() > 0 ? lists.order.data() : nullptr};
}

template <class Space, class Features, class Filter>
auto convolve(Features&& features, const Filter& weight, const window_links<Space>& links,
              bool packed) {
  const sparse_conv_op op{checked_rows(links.inputs_of, links.outputs_of),
                          checked_rows(links.outputs_of, links.inputs_of), packed};
  const auto rows = site_values<Space>(op.name, std::forward<Features>(features),
                                       op.outputs_of.count, "features");
  const dims<3>& kernel = links.kernel_size;
  check_at_least(op.name, "kernel_size", kernel, 1);
  check_shape(op.name, "kernel_size", kernel, site_window::max_volume);
  const dims<5> shape = weight.shape();
  if (shape != dims<5>{shape[0], kernel[0], kernel[1], kernel[2], rows.shape()[1]}) {
    fail(op.name, "weight",
         join("shape (Cout, ", kernel[0], ", ", kernel[1], ", ", kernel[2], ", ", rows.shape()[1],
              "), for the map's kernel and the features' channels"),
         shape);
  }
  return make_operation<value_t<Features>, real_t<Features, const Filter&>>(
      op, dims<2>{op.inputs_of.count, shape[0]}, rows, weight);
}

}  // namespace detail

/// Convolves `features` (nnz, Cin) with `weight` (Cout, kD, kH, kW, Cin), which for a flat window
/// may lack kD. Gives (outputs, Cout), in the features' type. With a map's `inverse()`, it is the
/// inverse convolution. Add a bias or a residual to the result, and they fuse.
template <detail::expression Features, detail::expression Weight, class Space>
auto sparse_conv(Features&& features, Weight&& weight, const window_links<Space>& links) {
  return detail::convolve(std::forward<Features>(features),
                          detail::filter_node(std::forward<Weight>(weight)), links, false);
}

template <detail::expression Features, class T, class Space>
auto sparse_conv(Features&& features, const packed_weights<T, Space>& weight,
                 const window_links<Space>& links) {
  return detail::convolve(std::forward<Features>(features),
                          detail::storage_access::storage(weight).values(), links, true);
}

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
