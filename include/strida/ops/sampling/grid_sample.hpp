#pragma once

#include <strida/expr/operator.hpp>
#include <strida/ops/checks.hpp>
#include <strida/ops/sampling/affine_grid.hpp>
#include <strida/ops/sampling/sample_tangent.hpp>
#include <strida/ops/sampling/volume.hpp>
#include <strida/ops/shape_rules.hpp>
#include <type_traits>
#include <utility>

namespace strida {
namespace detail {

/// The input's images and channels, with the grid's points in place of its pixels.
template <class Shape>
Shape grid_sample_shape(Shape input, const auto& grid) {
  for (int axis = 2; axis < axes_of(input); ++axis) input[axis] = grid[axis - 1];
  return input;
}

template <class Real, class Index>
struct sample_tap {
  Index row;
  Index col;
  Real weight;
  Real by_x;  // the weight's derivatives by the grid's coordinates
  Real by_y;
};

/// out(n, c, i, j) = sum over taps (y, x) of weight(y) weight(x) input(n, c, y, x), where the taps
/// and weights come from grid(n, i, j).
template <class Real>
struct grid_sample_op : operator_base<schedule::tuned> {
  static constexpr const char* name = "grid_sample";
  static constexpr int independent_axes = 1;
  static constexpr bool fuses_upstream = true;
  static constexpr bool fuses(int argument) { return argument == 1; }
  static constexpr bool gradient_reads(std::size_t by, std::size_t argument) {
    return by == 1 || argument == 1;
  }

  grid_sample_options options;
  sample_axis<Real> axes[2];  // x, then y, as in the grid

  /// Calls visit(tap) for each tap of the point (gx, gy) that lies inside the image. `Taps` is the
  /// mode's number of taps along an axis, or 0 for compact code that serves every mode.
  STRIDA_CALLS_EITHER_SIDE
  template <int Taps, class Index, class Visit>
  STRIDA_HOST_DEVICE STRIDA_INLINE void for_each_tap(Real gx, Real gy, const Visit& visit) const {
    const auto x = taps_along<Taps>(axes[0], gx);
    const auto y = taps_along<Taps>(axes[1], gy);
    const auto visit_tap = [&](int j, int i) {
      const auto row = static_cast<Index>(pick(y.index, j));
      const auto col = static_cast<Index>(pick(x.index, i));
      if (!axes[1].contains(row) || !axes[0].contains(col)) return;
      visit(sample_tap<Real, Index>{row, col, pick(y.weight, j) * pick(x.weight, i),
                                    pick(y.weight, j) * pick(x.derivative, i),
                                    pick(y.derivative, j) * pick(x.weight, i)});
    };
    if constexpr (Taps > 0) {
      STRIDA_UNROLL
      for (int tap = 0; tap < Taps * Taps; ++tap) visit_tap(tap / Taps, tap % Taps);
    } else {
      const int count = options.mode == interpolation::bicubic    ? 4
                        : options.mode == interpolation::bilinear ? 2
                                                                  : 1;
      STRIDA_NO_UNROLL
      for (int tap = 0; tap < count * count; ++tap)
        visit_tap(tap >> (count / 2), tap & (count - 1));
    }
  }

  template <class Input, class Grid>
  [[gnu::cold]] STRIDA_HOST_DEVICE Real forward(const dims<4>& at, const Input& input,
                                                const Grid& grid) const {
    Real sum = 0;
    for_each_tap<0, int64_t>(
        coordinate(grid, at, 0), coordinate(grid, at, 1), [&](const auto& tap) {
          sum += tap.weight * convert<Real>(input(at[0], at[1], tap.row, tap.col));
        });
    return sum;
  }

  template <class Input, class Grid, class InputGradient, class GridGradient>
  [[gnu::cold]] STRIDA_HOST_DEVICE void backward(const dims<4>& at, Real upstream,
                                                 const Input& input, const Grid& grid,
                                                 InputGradient d_input, GridGradient d_grid) const {
    for_each_tap<0, int64_t>(coordinate(grid, at, 0), coordinate(grid, at, 1),
                             [&](const auto& tap) {
                               const dims<4> pixel{at[0], at[1], tap.row, tap.col};
                               d_input.add(pixel, upstream * tap.weight);
                               if (options.mode == interpolation::nearest) return;
                               const Real product = upstream * convert<Real>(input[pixel]);
                               d_grid.add({at[0], at[2], at[3], 0}, product * tap.by_x);
                               d_grid.add({at[0], at[2], at[3], 1}, product * tap.by_y);
                             });
  }

 private:
  template <class Grid>
  STRIDA_HOST_DEVICE static Real coordinate(const Grid& grid, const dims<4>& at, int axis) {
    return convert<Real>(grid(at[0], at[2], at[3], axis));
  }

  /// Selects without indexing, which would move a GPU thread's array out of registers.
  template <int Size>
  STRIDA_HOST_DEVICE STRIDA_INLINE static Real pick(const Real (&values)[Size], int index) {
    Real value = values[0];
    STRIDA_UNROLL
    for (int k = 1; k < Size; ++k) value = index == k ? values[k] : value;
    return value;
  }

  template <int Taps>
  STRIDA_HOST_DEVICE STRIDA_INLINE auto taps_along(const sample_axis<Real>& axis, Real g) const {
    if constexpr (Taps > 0) {
      return formula::taps_of<Taps>(axis, g);
    } else {
      using four = formula::axis_taps<Real, 4>;
      if (options.mode == interpolation::bicubic) return formula::taps_of<4>(axis, g);
      if (options.mode == interpolation::nearest)
        return four{{formula::taps_of<1>(axis, g).index[0]}, {1}, {}};
      const auto two = formula::taps_of<2>(axis, g);
      return four{{two.index[0], two.index[1]},
                  {two.weight[0], two.weight[1]},
                  {two.derivative[0], two.derivative[1]}};
    }
  }
};

/// An input of any other rank is taken for planes, so that the assertion is the only error.
template <class Input>
inline constexpr int sampled_rank = rank_of<Input> == 5 ? 5 : 4;

/// Checks the arguments, and gives the result's shape.
template <int Rank>
dims<Rank> sampled_shape(const char* name, const dims<Rank>& input, const dims<Rank>& grid,
                         const grid_sample_options& options) {
  check_choice(name, "mode", options.mode, {"bilinear", "nearest", "bicubic"});
  check_choice(name, "padding", options.padding, {"zeros", "border", "reflection"});
  check_has_pixels(name, input);
  if (grid[0] != input[0] || grid[Rank - 1] != Rank - 2)
    fail(name, "grid", join("shape (", input[0], Rank == 4 ? ", Ho, Wo, 2)" : ", Do, Ho, Wo, 3)"),
         grid);
  if (Rank == 5 && options.mode == interpolation::bicubic)
    fail(name, "mode", "bilinear or nearest for a volume", "bicubic");
  return grid_sample_shape(input, grid);
}

template <class Input, class Grid, class... Directions>
auto make_sample_tangent(const grid_sample_options& options, Input&& input, Grid&& grid,
                         Directions&&... directions) {
  using real = real_t<Input, Grid, Directions...>;
  constexpr int rank = sampled_rank<Input>;
  static_assert(
      rank_of<Input> == rank && rank_of<Grid> == rank && ((rank_of<Directions> == rank) && ...),
      "strida::grid_sample_tangent: the arguments must all have 4 axes, or all have 5");
  const auto image = to_node_of_rank<rank>(std::forward<Input>(input));
  const auto points = to_node_of_rank<rank>(std::forward<Grid>(grid));
  sample_tangent_op<real, rank - 2> op{{}, options.mode, {}};
  const dims<rank> out = sampled_shape(op.name, image.shape(), points.shape(), options);
  (check_same_shape(op.name, "direction", directions.shape(), points.shape()), ...);
  for (int axis = 0; axis < rank - 2; ++axis)
    op.axes[axis] = {image.shape()[rank - 1 - axis], options};
  return make_operation<value_t<Input>, real>(
      op, out, image, points, to_node_of_rank<rank>(std::forward<Directions>(directions))...);
}

}  // namespace detail

/// Samples `input` (N, C, H, W) at the (x, y) in `grid` (N, Ho, Wo, 2), where -1 and 1 are the
/// image's edges, and gives (N, C, Ho, Wo). A volume (N, C, D, H, W) at the (x, y, z) in (N, Do,
/// Ho, Wo, 3) gives (N, C, Do, Ho, Wo). An input of `uint8_t` is sampled in float, and its result
/// has no gradient.
template <detail::expression Input, detail::expression Grid>
auto grid_sample(Input&& input, Grid&& grid, const grid_sample_options& options = {}) {
  using T = detail::value_t<Input>;
  constexpr bool is_bytes = std::same_as<T, std::uint8_t>;
  using real = std::conditional_t<is_bytes, float, detail::real_t<Input, Grid>>;
  constexpr int rank = detail::sampled_rank<Input>;
  static_assert(detail::rank_of<Input> == rank,
                "strida::grid_sample: the input must be (N, C, H, W) or (N, C, D, H, W)");
  static_assert(detail::rank_of<Grid> == rank,
                "strida::grid_sample: the grid must be (N, Ho, Wo, 2) or (N, Do, Ho, Wo, 3)");
  // Not in the lambda's branch below: nvcc 12.6 checks it there even where that is discarded.
  static_assert(!is_bytes || !detail::carries_gradient<detail::node_t<Grid>>,
                "strida::grid_sample: bytes have no gradient; use cast<float> on the input");
  const auto image = detail::to_node_of_rank<rank>(std::forward<Input>(input));
  const auto points = detail::to_node_of_rank<rank>(std::forward<Grid>(grid));
  const dims<rank> in = image.shape();
  const dims<rank> out = detail::sampled_shape("grid_sample", in, points.shape(), options);
  const auto applied = [&](const auto& op) {
    if constexpr (is_bytes && detail::floating<detail::value_t<Grid>>) {
      return detail::make_typed_operation<T, real>(op, out, image, points);
    } else {
      return detail::make_operation<T, real>(op, out, image, points);
    }
  };
  if constexpr (rank == 4) {
    return applied(detail::grid_sample_op<real>{{}, options, {{in[3], options}, {in[2], options}}});
  } else {
    return applied(
        detail::sample_volume_op<real>{{},
                                       options.mode == interpolation::nearest,
                                       {{in[4], options}, {in[3], options}, {in[2], options}}});
  }
}

/// How fast `grid_sample(input, grid)` changes as the grid moves along `direction`, which has the
/// grid's shape. The result has the samples' shape. All three have gradients, which are
/// grid_sample's second derivatives.
template <detail::expression Input, detail::expression Grid, detail::expression Direction>
auto grid_sample_tangent(Input&& input, Grid&& grid, Direction&& direction,
                         const grid_sample_options& options = {}) {
  return detail::make_sample_tangent(options, std::forward<Input>(input), std::forward<Grid>(grid),
                                     std::forward<Direction>(direction));
}

/// How fast the tangent along `direction` changes as the grid moves along `second`, which has the
/// grid's shape too. The result has the samples' shape, and no gradient.
template <detail::expression Input, detail::expression Grid, detail::expression Direction,
          detail::expression Second>
auto grid_sample_tangent(Input&& input, Grid&& grid, Direction&& direction, Second&& second,
                         const grid_sample_options& options = {}) {
  auto result =
      detail::make_sample_tangent(options, std::forward<Input>(input), std::forward<Grid>(grid),
                                  std::forward<Direction>(direction), std::forward<Second>(second));
  static_assert(!detail::carries_gradient<decltype(result)>,
                "strida::grid_sample_tangent: with two directions it has no gradient");
  return result;
}

}  // namespace strida
