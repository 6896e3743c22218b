#pragma once

// One tap at a time, with a row of columns for each position: a product gives their gradient, a
// team for each sample takes its slopes and blends its columns, and another product gives the
// weights' gradient. The input's is gathered from the sorted samples.

#include <strida/gpu/kernels/products/deform_conv/sampler.hpp>
#include <strida/gpu/primitives/sorted_samples.hpp>
#include <strida/gpu/primitives/teams.hpp>

namespace strida::detail::gpu {

/// The cells of each offset group of each image. A position is (image, offset group, channel, y,
/// x).
struct deform_cells {
  int32_t offset_groups;
  int32_t rows;  // of cells, which are one more than the pixels
  int32_t cols;

  STRIDA_KERNEL int32_t cell(int64_t image, int64_t group, int64_t y, int64_t x) const {
    return static_cast<int32_t>(((image * offset_groups + group) * rows + y + 1) * cols + x + 1);
  }

  template <class Index>
  STRIDA_KERNEL pixel_cell operator()(const registers<Index, 5>& at) const {
    return {cell(at[0], at[1], at[3], at[4]), cols, 0};
  }
};

/// Its sampler's pieces are the offset groups. The arrays are dense, and null if they are not
/// wanted.
template <class Gpu, class T, class Mask>
struct deform_tap_kernel {
  using real = compute_t<T>;
  static constexpr int width = 16 / sizeof(T);
  using shape = run_shape<int64_t, width, 2>;
  static constexpr int resident_blocks = 1;
  static constexpr bool cooperative = true;

  team_numbering<shape, 3> teams;  // of (position, offset group, channel)
  deform_sampler<T, Mask> sampler;
  int64_t tap;
  const real* d_columns;
  T* columns;
  real* d_offset;  // the mask's gradient follows it
  deform_cells cells;
  sample_list<real> list;

  STRIDA_KERNEL void operator()(int64_t block, int thread) const {
    const deform_conv_op& op = sampler.op;
    const auto own = teams.template place_of<deform_tap_kernel>(block, thread);
    const auto position = sampler.positions.start(own.at[0]);
    const auto found = sampler.sample(position, own.at[1], tap, op.start_of(tap));
    const int64_t number = own.at[0] * op.offset_groups + own.at[1];
    registers<real, 4> dots{};
    if (columns != nullptr || d_offset != nullptr) {
      teams.for_each_run(own, [&](const auto& at, int length) {
        take_run(position[0], found, at[1], at[2], length, number * sampler.piece + at[2], dots);
      });
    }
    teams.template add_up<Gpu>(dots);
    if (own.end == 0 || own.member != 0) return;
    if (d_offset != nullptr) {
      const int64_t plane = op.output[2] * op.output[3];
      const int64_t planes = op.offset_groups * op.taps();
      const int64_t row = position[0] * planes + own.at[1] * op.taps() + tap;
      real* const first = d_offset + position[1] * op.output[3] + position[2];
      first[2 * row * plane] = found.mask * found.point.by_y(dots.values);
      first[(2 * row + 1) * plane] = found.mask * found.point.by_x(dots.values);
      first[(2 * op.output[0] * planes + row) * plane] = found.point.blend(dots.values);
    }
    if (list.count == 0) return;
    if (found.point.y < -1) return list.skip(number);
    list.put(number, cells.cell(position[0], own.at[1], found.point.y, found.point.x),
             {{found.point.right, found.point.down, found.mask}, static_cast<int32_t>(number)});
  }

 private:
  STRIDA_KERNEL void take_run(int64_t image, const placed_sample<real>& found, int64_t group,
                              int64_t channel, int length, int64_t first,
                              registers<real, 4>& dots) const {
    registers<real, width> g{};
    STRIDA_UNROLL
    for (int i = 0; i < width; ++i)
      g[i] = d_offset != nullptr && i < length ? d_columns[first + i] : 0;
    registers<real, width> sum{};
    STRIDA_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      const auto run = sampler.corner(image, found.point, corner, group, channel);
      add_scaled(sum, found.mask * found.point.weight(corner), run);
      STRIDA_UNROLL
      for (int i = 0; i < width; ++i) dots[corner] += run[i] * g[i];
    }
    STRIDA_UNROLL
    for (int i = 0; i < width; ++i) {
      if (columns != nullptr && i < length) columns[first + i] = convert<T>(sum[i]);
    }
  }
};

}  // namespace strida::detail::gpu
