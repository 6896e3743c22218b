#pragma once

#include <strida/expr/assign.hpp>
#include <strida/expr/views.hpp>
#include <utility>

namespace strida {
namespace detail {

/// (Cout, kD, kH, kW, Cin), from that or from (Cout, kH, kW, Cin).
template <class Weight>
auto filter_node(Weight&& weight) {
  static_assert(rank_of<Weight> == 4 || rank_of<Weight> == 5,
                "strida: sparse weights must be (Cout, kD, kH, kW, Cin) or (Cout, kH, kW, Cin)");
  if constexpr (rank_of<Weight> == 4) {
    return unsqueeze(std::forward<Weight>(weight), 1);
  } else {
    return to_node_of_rank<5>(std::forward<Weight>(weight));
  }
}

/// The layout in which a space's kernels read weights. The CPU's take vectors along Cout, and a
/// GPU's take packets along Cin.
template <class T, class Space>
struct filter_layout {
  static constexpr bool on_host = std::same_as<Space, host_space>;
  using stored = std::conditional_t<on_host, compute_t<T>, T>;

  dims<5> strides;
  int64_t size;

  explicit filter_layout(const dims<5>& shape) {
    constexpr int64_t unit = (on_host ? cache_line : 16) / sizeof(stored);
    int64_t pitch = round_up(shape[on_host ? 0 : 4], unit);
    // Rows a multiple of 512 bytes apart would all fall into a few sets of the cache.
    if (on_host && pitch % (8 * unit) == 0) pitch += unit;
    const dims<5> padded = on_host ? dims<5>{shape[1], shape[2], shape[3], shape[4], pitch}
                                   : dims<5>{shape[0], shape[1], shape[2], shape[3], pitch};
    check_shape("pack_weights", "weight", padded);
    size = product(padded);
    for (int axis = 0; axis < 5; ++axis)
      strides[axis] = row_major(padded)[on_host ? (axis + 4) % 5 : axis];
  }
};

template <class T, class Space>
struct filter_storage {
  using stored = typename filter_layout<T, Space>::stored;
  tensor<stored, 1, Space> memory;  // zero between the rows
  dims<5> shape;

  view<const stored, 5, Space> values() const {
    const filter_layout<T, Space> layout(shape);
    if (memory.size() != layout.size)
      fail("sparse_conv", "weight", "weights from pack_weights", "ones that were moved from");
    return {{}, memory.data(), shape, layout.strides};
  }
};

}  // namespace detail

/// A copy of a layer's weights that `sparse_conv` need not rearrange on each call. It has no
/// gradient.
template <class T, class Space = host_space>
class packed_weights {
 public:
  packed_weights() = default;
  explicit packed_weights(detail::filter_storage<T, Space> storage)
      : storage_(std::move(storage)) {}

  /// (Cout, kD, kH, kW, Cin).
  const dims<5>& shape() const { return storage_.shape; }

 private:
  friend struct detail::storage_access;
  detail::filter_storage<T, Space> storage_;
};

/// Returns `packed_weights` with a copy of `weight` (Cout, kD, kH, kW, Cin), or (Cout, kH, kW,
/// Cin). It may be an expression, such as one that folds a batch norm's scale into it.
template <detail::executor Executor, detail::expression Weight>
auto pack_weights(Executor& ex, const Weight& weight) {
  using T = detail::value_t<const Weight&>;
  using space = typename Executor::space;
  using stored = typename detail::filter_layout<T, space>::stored;
  static_assert(detail::floating<T>, "strida::pack_weights: weights must be floating");
  const auto node = detail::filter_node(weight);
  const detail::filter_layout<T, space> layout(node.shape());
  auto memory = empty<stored>(ex, {layout.size});
  assign(ex, memory, 0.0);
  assign(ex, view<stored, 5, space>({}, memory.data(), node.shape(), layout.strides), node);
  return packed_weights<T, space>({std::move(memory), node.shape()});
}

}  // namespace strida
