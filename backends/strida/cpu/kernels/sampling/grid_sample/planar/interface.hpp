#pragma once

// Linear and nearest sampling of images or volumes, where a vector holds one channel of several
// points. It reads any strides in place, so it suits few channels, few points and small images.

#include <cstdlib>
#include <strida/cpu/engine/tile_io.hpp>
#include <strida/ops/sampling/axis.hpp>

namespace strida::detail::STRIDA_CPU {

/// D is the number of spatial axes. They are listed from x on, as in the grid.
template <class R, int D>
struct planar_rule {
  const sample_axis<R>* axes;
  bool nearest;
};

/// The kernels keep offsets within a plane in 32 bits, and pixel indices in floats.
template <int Rank>
bool fits_32_bits(const dims<Rank>& shape, const dims<Rank>& strides) {
  int64_t half_reach = 0;
  for (int axis = 2; axis < Rank; ++axis) {
    if (shape[axis] > 1 << 23) return false;
    half_reach += shape[axis] * std::abs(strides[axis]) / 2;
  }
  return half_reach < 1 << 29;
}

/// Whether an image's work is less than it costs to start on one. These kernels take many at once.
template <int Rank>
bool has_tiny_images(const dims<Rank>& out) {
  return out[0] > 1 && out[1] * plane_size(out) < 512;
}

/// The box of the output that holds some channels of a box of the grid.
template <int Rank>
box<Rank> values_of(const box<Rank>& chunk, int64_t channel, int64_t channels) {
  box<Rank> part{{}, {}};
  for (int axis = 0; axis < Rank - 1; ++axis) {
    part.origin[axis > 0 ? axis + 1 : 0] = chunk.origin[axis];
    part.shape[axis > 0 ? axis + 1 : 0] = chunk.shape[axis];
  }
  part.origin[1] = channel;
  part.shape[1] = channels;
  return part;
}

template <class T, int D>
struct planar_kernels {
  using R = blend_t<T>;
  static constexpr int rank = D + 2;

  static void forward(context& ctx, planar_rule<R, D> rule, const view<const T, rank>& input,
                      const source<R, rank>& grid, const sink<R, rank>& out);

  static void input_gradient(context& ctx, planar_rule<R, D> rule, const source<R, rank>& upstream,
                             const source<R, rank>& grid, const sink<R, rank>& d_input);

  static void grid_gradient(context& ctx, planar_rule<R, D> rule, const view<const T, rank>& input,
                            const source<R, rank>& upstream, const source<R, rank>& grid,
                            const sink<R, rank>& d_grid);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/sampling/grid_sample/planar/schedule.hpp>
#endif
