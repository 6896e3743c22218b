#pragma once

// Grids for grid_sample. They are made of ramps and arithmetic, so they fuse into it.

#include <strida/expr/arithmetic.hpp>
#include <strida/expr/join.hpp>
#include <utility>

namespace strida {

struct grid_options {
  bool align_corners = false;
};

namespace detail {

/// The centres of the pixels along one axis, laid along axis `axis` + 1 of an array of `Rank` axes.
template <class T, int Rank, int Axes>
auto pixel_centres(const dims<Axes>& size, int axis, const grid_options& options) {
  const auto count = static_cast<double>(size[axis]);
  const double edge = count <= 1 ? 0 : options.align_corners ? 1 : (count - 1) / count;
  const auto ramp = linspace<T>(-edge, edge, size[axis]);
  return remap(ramp, insert_axes<Rank>(ramp.shape(), ~(2U << unsigned(axis))));
}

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
  constexpr int rank = Axes + 2;
  const auto matrices = detail::to_node_of_rank<3>(std::forward<Theta>(theta));
  const dims<Axes> extents = detail::to_dims(size);
  detail::check_shape("affine_grid", "size", extents);
  if (matrices.shape()[1] != Axes || matrices.shape()[2] != Axes + 1) {
    detail::fail("affine_grid", "theta", detail::join("shape (N, ", Axes, ", ", Axes + 1, ")"),
                 matrices.shape());
  }
  const auto column = [&](int number) {
    const auto entries = select(matrices, 2, number);
    return detail::remap(entries, detail::insert_axes<rank>(entries.shape(), (2U << Axes) - 2));
  };
  return [&]<int... Axis>(std::integer_sequence<int, Axis...>) {
    return (column(Axes) + ... +
            (column(Axis) * detail::pixel_centres<real, rank>(extents, Axes - 1 - Axis, options)));
  }(std::make_integer_sequence<int, Axes>{});
}

}  // namespace strida
