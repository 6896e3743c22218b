#pragma once

#include <cmath>
#include <strida/ops/checks.hpp>
#include <strida/ops/cubic.hpp>
#include <type_traits>
#include <utility>

namespace strida {

enum class interpolation { bilinear, nearest, bicubic };
enum class padding { zeros, border, reflection };

struct grid_sample_options {
  interpolation mode = interpolation::bilinear;
  strida::padding padding = strida::padding::zeros;
  bool align_corners = false;
};

namespace detail {

/// The constants that map grid coordinates to one axis of the input.
template <class Real>
struct sample_axis {
  int64_t length;
  Real scale;
  Real shift;
  Real last;
  Real beyond;  // a coordinate whose neighbours are all past the end
  Real mirror;  // reflection turns here, and again half a period on
  Real period;
  strida::padding padding;

  sample_axis(int64_t pixels, const grid_sample_options& options)
      : length(pixels),
        scale(static_cast<Real>(options.align_corners ? pixels - 1 : pixels) / 2),
        shift(options.align_corners ? 0 : Real{-0.5}),
        last(static_cast<Real>(pixels - 1)),
        beyond(static_cast<Real>(2 * pixels)),
        mirror(shift),
        period(scale > 0 ? 4 * scale : 1),
        padding(options.padding) {
    if (static_cast<int64_t>(last) >= pixels) last = std::nextafter(last, Real{});
  }

  STRIDA_HOST_DEVICE bool contains(int64_t index) const { return index >= 0 && index < length; }
};

namespace formula {
#include <strida/ops/formulas/grid_sample.inl>
}

/// Calls use(std::integral_constant<int, taps>) with the taps that `mode` reads along an axis.
template <class Use>
void with_taps(interpolation mode, const Use& use) {
  if (mode == interpolation::bilinear) return use(std::integral_constant<int, 2>{});
  if (mode == interpolation::nearest) return use(std::integral_constant<int, 1>{});
  use(std::integral_constant<int, 4>{});
}

/// out(n, c, i, j) = sum over taps (y, x) of weight(y) weight(x) input(n, c, y, x), where the taps
/// and weights come from grid(n, i, j).
template <class Real>
struct grid_sample_op {
  static constexpr const char* name = "grid_sample";
  grid_sample_options options;
  sample_axis<Real> axes[2];  // x, then y, as in the grid

  template <class Input, class Grid>
  STRIDA_HOST_DEVICE Real forward(const dims<4>& at, const Input& input, const Grid& grid) const {
    Real sum = 0;
    for_each_tap(at, grid, [&](const dims<4>& pixel, Real weight, Real, Real) {
      sum += weight * convert<Real>(input[pixel]);
    });
    return sum;
  }

  template <class Input, class Grid, class InputGradient, class GridGradient>
  STRIDA_HOST_DEVICE void backward(const dims<4>& at, Real upstream, const Input& input,
                                   const Grid& grid, InputGradient d_input,
                                   GridGradient d_grid) const {
    for_each_tap(at, grid, [&](const dims<4>& pixel, Real weight, Real by_x, Real by_y) {
      d_input.add(pixel, upstream * weight);
      if (options.mode == interpolation::nearest) return;
      const Real product = upstream * convert<Real>(input[pixel]);
      d_grid.add({at[0], at[2], at[3], 0}, product * by_x);
      d_grid.add({at[0], at[2], at[3], 1}, product * by_y);
    });
  }

 private:
  template <class Grid, class Visit>
  STRIDA_HOST_DEVICE void for_each_tap(const dims<4>& at, const Grid& grid, Visit visit) const {
    const Real x = convert<Real>(grid(at[0], at[2], at[3], 0));
    const Real y = convert<Real>(grid(at[0], at[2], at[3], 1));
    if (options.mode == interpolation::bilinear) return visit_taps<2>(at, x, y, visit);
    if (options.mode == interpolation::nearest) return visit_taps<1>(at, x, y, visit);
    visit_taps<4>(at, x, y, visit);
  }

  template <int Taps, class Visit>
  STRIDA_HOST_DEVICE void visit_taps(const dims<4>& at, Real gx, Real gy, Visit visit) const {
    const auto x = formula::taps_of<Taps>(axes[0], gx);
    const auto y = formula::taps_of<Taps>(axes[1], gy);
    for (int j = 0; j < Taps; ++j) {
      for (int i = 0; i < Taps; ++i) {
        const auto row = static_cast<int64_t>(y.index[j]);
        const auto col = static_cast<int64_t>(x.index[i]);
        if (!axes[1].contains(row) || !axes[0].contains(col)) continue;
        visit(dims<4>{at[0], at[1], row, col}, y.weight[j] * x.weight[i], y.weight[j] * x.slope[i],
              y.slope[j] * x.weight[i]);
      }
    }
  }
};

}  // namespace detail

/// Samples `input` (N, C, H, W) at the (x, y) in `grid` (N, Ho, Wo, 2), where -1 and 1 are the
/// image's edges. The result is (N, C, Ho, Wo).
template <detail::expression Input, detail::expression Grid>
auto grid_sample(Input&& input, Grid&& grid, const grid_sample_options& options = {}) {
  using real = detail::real_t<Input, Grid>;
  using op = detail::grid_sample_op<real>;
  const auto image = detail::to_node(std::forward<Input>(input));
  const auto points = detail::to_node(std::forward<Grid>(grid));
  static_assert(image.rank == 4, "strida::grid_sample: the input must be (N, C, H, W)");
  static_assert(points.rank == 4, "strida::grid_sample: the grid must be (N, Ho, Wo, 2)");
  const dims<4> in = image.shape();
  const dims<4> at = points.shape();
  detail::check_choice(op::name, "mode", options.mode, {"bilinear", "nearest", "bicubic"});
  detail::check_choice(op::name, "padding", options.padding, {"zeros", "border", "reflection"});
  detail::check_has_pixels(op::name, in);
  if (at[0] != in[0] || at[3] != 2) {
    detail::fail(op::name, "grid", detail::join("shape (", in[0], ", Ho, Wo, 2)"), at);
  }
  return detail::make_operation<detail::value_t<Input>, real>(
      op{options, {{in[3], options}, {in[2], options}}}, dims<4>{in[0], in[1], at[1], at[2]}, image,
      points);
}

}  // namespace strida
