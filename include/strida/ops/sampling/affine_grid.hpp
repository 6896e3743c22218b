#pragma once

// Grids for grid_sample. They are made of ramps and arithmetic, so they fuse into it.

#include <strida/expr/arithmetic.hpp>
#include <strida/expr/gradient_target.hpp>
#include <strida/expr/join.hpp>
#include <strida/expr/operator.hpp>
#include <strida/expr/reducers.hpp>
#include <strida/ops/shape_rules.hpp>
#include <utility>

namespace strida {

/// The options of `identity_grid` and `affine_grid`.
struct grid_options {
  bool align_corners = false;  ///< whether -1 and 1 are the corner pixels' centres, and not edges
};

namespace detail {

/// (N, size..., a coordinate for each of those axes).
template <class Shape>
Shape affine_grid_shape(const auto& theta, const auto& size) {
  const int axes = axes_of(size);
  return make_shape<Shape>(axes + 2, [&](int axis) {
    return axis == 0 ? theta[0] : axis <= axes ? size[axis - 1] : axes;
  });
}

/// The centres of the pixels along one axis, laid along axis `axis` + 1 of an array of `Rank` axes.
template <class T, int Rank, int Axes>
auto pixel_centres(const dims<Axes>& size, int axis, const grid_options& options) {
  const auto count = static_cast<double>(size[axis]);
  const double edge = count <= 1 ? 0 : options.align_corners ? 1 : (count - 1) / count;
  const auto ramp = linspace<T>(-edge, edge, size[axis]);
  return remap(ramp, insert_axes<Rank>(ramp.shape(), ~(2U << unsigned(axis))));
}

/// grid(n, ..., r) = theta(n, r, :) times (x, y, 1) or (x, y, z, 1), at each pixel's centre.
template <class Real, int Axes>
struct affine_grid_op : operator_base<schedule::composite> {
  static constexpr const char* name = "affine_grid";
  static constexpr bool has_flat_form = true;
  static constexpr bool has_adjoint = true;
  static constexpr int claim_to_loop = 0;
  static constexpr int rank = Axes + 2;

  dims<Axes> size;
  grid_options options;

  template <class Context, class Theta>
  auto flat(Context& context, Theta& theta) const {
    auto grid = terms(flatten(context, theta), std::make_integer_sequence<int, Axes>{});
    return flatten(context, grid);
  }

  /// A column's gradient weighs the upstream one along a single axis. So two sums stand for it in
  /// every column: one over the outermost spatial axis, and one over the others.
  template <class Context, class Upstream, class Targets, class Theta>
  void lower_adjoint(Context& context, const dims<rank>& shape, const Upstream& upstream,
                     const Targets& targets, Theta&) const {
    const auto sum_into = [&](const auto& target, const auto& flat, const dims<rank>& loop) {
      reduce_into(context, sum_reducer<Real>{}, target, flat, loop);
    };
    dims<rank> layer = shape;
    dims<rank> spine = shape;
    for (int axis = 1; axis <= Axes; ++axis) (axis == 1 ? layer : spine)[axis] = 1;
    const auto one_layer = temporary<Real>(context, layer);
    const auto layer_sums = temporary<Real>(context, spine);
    sum_into(make_target(one_layer, false), upstream, shape);
    sum_into(make_target(layer_sums, false), upstream, shape);

    const auto& d_theta = item<0>(targets);
    const auto d_column = [&](int number) {
      const auto entries = d_theta.out.select(2, number);
      return make_target(across_pixels(entries.shape())(entries), d_theta.accumulate);
    };
    for (int axis = 0; axis < Axes; ++axis) {
      const auto& sums = axis == 0 ? layer_sums : one_layer;
      auto weighed = sums * pixel_centres<Real, rank>(size, axis, options);
      sum_into(d_column(Axes - 1 - axis), flatten(context, weighed), sums.shape());
    }
    sum_into(d_column(Axes), to_node(layer_sums), spine);
  }

 private:
  /// Gives a column of theta the grid's spatial axes.
  static axis_map<rank, 2> across_pixels(const dims<2>& column) {
    return insert_axes<rank>(column, (2U << Axes) - 2);
  }

  template <class Matrices>
  static auto column(const Matrices& theta, int number) {
    const auto entries = select(theta, 2, number);
    return remap(entries, across_pixels(entries.shape()));
  }

  template <class Matrices, int... Axis>
  auto terms(const Matrices& theta, std::integer_sequence<int, Axis...>) const {
    return (column(theta, Axes) + ... +
            (column(theta, Axis) * pixel_centres<Real, rank>(size, Axes - 1 - Axis, options)));
  }
};

}  // namespace detail

/// The grid that samples each pixel at its centre: (1, H, W, 2) for a size of {H, W}, and
/// (1, D, H, W, 3) for {D, H, W}.
template <detail::floating T = float, int Axes>
auto identity_grid(const detail::any_integer (&size)[Axes], const grid_options& options = {}) {
  static_assert(Axes == 2 || Axes == 3, "strida::identity_grid: the size is {H, W} or {D, H, W}");
  const dims<Axes> extents = detail::to_dims(size);
  detail::check_shape("identity_grid", "size", extents);
  return [&]<int... Axis>(std::integer_sequence<int, Axis...>) {
    return stack(Axes + 1,
                 detail::pixel_centres<T, Axes + 1>(extents, Axes - 1 - Axis, options)...);
  }(std::make_integer_sequence<int, Axes>{});
}

/// The identity grid under each matrix of `theta`: (N, H, W, 2) from (N, 2, 3) and {H, W}, or
/// (N, D, H, W, 3) from (N, 3, 4) and {D, H, W}. 16-bit matrices give a float grid.
template <detail::expression Theta, int Axes>
auto affine_grid(Theta&& theta, const detail::any_integer (&size)[Axes],
                 const grid_options& options = {}) {
  static_assert(Axes == 2 || Axes == 3, "strida::affine_grid: the size is {H, W} or {D, H, W}");
  static_assert(detail::rank_of<Theta> == 3,
                "strida::affine_grid: theta must be (N, 2, 3) or (N, 3, 4)");
  using real = detail::real_t<Theta>;
  const auto matrices = detail::to_node_of_rank<3>(std::forward<Theta>(theta));
  const dims<Axes> extents = detail::to_dims(size);
  detail::check_shape("affine_grid", "size", extents);
  if (matrices.shape()[1] != Axes || matrices.shape()[2] != Axes + 1) {
    detail::fail("affine_grid", "theta", detail::join("shape (N, ", Axes, ", ", Axes + 1, ")"),
                 matrices.shape());
  }
  const auto shape = detail::affine_grid_shape<dims<Axes + 2>>(matrices.shape(), extents);
  return detail::make_typed_operation<real, real>(
      detail::affine_grid_op<real, Axes>{{}, extents, options}, shape, matrices);
}

}  // namespace strida
