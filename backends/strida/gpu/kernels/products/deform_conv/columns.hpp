#pragma once

// Both passes sample all the taps of a band of positions at once, into a row of columns for each
// position: (position, tap, channel). They read the input with its channels last.

#include <strida/gpu/kernels/products/interleaved.hpp>
#include <strida/gpu/primitives/sorted_samples.hpp>
#include <strida/gpu/primitives/teams.hpp>
#include <strida/ops/products/deform_conv.hpp>

namespace strida::detail::gpu {

/// Whole images of the result, or else rows of one image.
struct position_band {
  dims<3> first;  // (image, row, column)
  dims<3> shape;
};

/// Calls use(band) for bands that take about a megabyte for each multiprocessor, if a row of
/// positions is no larger. Each reuses the workspace of the one before.
template <class Gpu, class Use>
void for_each_band(context<Gpu>& ctx, const deform_conv_op& op, int64_t column_bytes,
                   const Use& use) {
  const dims<3> all = op.positions();
  const int64_t row_bytes = all[2] * op.taps() * op.input[1] * column_bytes;
  const int64_t most = std::max<int64_t>((Gpu::multiprocessors << 20) / row_bytes, 1);
  const int64_t rows = even_part(all[1], most);
  const int64_t images = all[0] > 0 ? even_part(all[0], std::max<int64_t>(most / all[1], 1)) : 1;
  const arena before = ctx.memory;
  arena largest = before;
  for (int64_t image = 0; image < all[0]; image += images) {
    for (int64_t row = 0; row < all[1]; row += rows) {
      ctx.memory = before;
      use(position_band{{image, row, 0},
                        {std::min(images, all[0] - image), std::min(rows, all[1] - row), all[2]}});
      if (ctx.memory.used() > largest.used()) largest = ctx.memory;
    }
  }
  ctx.memory = largest;
}

/// A copy of (rows, a, b, channels) as (rows, b, a, channels), unless that is the same. The
/// products need each group's taps together, and the samples each tap's groups.
template <class T, class Gpu>
const T* regrouped(context<Gpu>& ctx, const T* columns, const dims<4>& shape) {
  if (shape[1] == 1 || shape[2] == 1) return columns;
  const auto swapped = dense_view<typename Gpu::space>(columns, shape).permute({0, 2, 1, 3});
  return dense_values<T>(ctx, swapped);
}

/// What the backward pass takes from each sample, beside its columns. An array that is not wanted
/// is null.
template <class Real>
struct deform_gradients {
  const Real* d_columns;
  Real* d_offset;        // the mask's gradient follows it
  image_cells<2> cells;  // each offset group of each of the band's images counts as an image
  sample_list<Real> list;
};

/// A team blends one sample, whose channels are an offset group's.
template <class Gpu, class T, class Mask, class Gradients = no_gradient>
struct deform_columns_kernel {
  using real = compute_t<T>;
  static constexpr int width = 16 / sizeof(T);
  static constexpr int resident_blocks = 2;
  static constexpr bool cooperative = wanted<Gradients>;

  /// Of (image, row, column, tap, offset group, channel), within the band.
  team_numbering<run_shape<int64_t, width, 5>, 6> teams;
  deform_conv_op op;
  dims<3> first;
  const T* pixels;
  device_array<one_element, 4> offset;
  reader<real, one_element, 4, Mask> mask;
  T* columns;
  int64_t channels;  // in an offset group
  bool packed;       // whether all runs are whole and aligned
  Gradients gradients;

  template <class Space>
  deform_columns_kernel(const deform_conv_op& given, const position_band& band, const T* input,
                        const view<const real, 4, Space>& moves, const Mask& factors, T* out,
                        const Gradients& others = {})
      : teams(teams_for({band.shape[0], band.shape[1], band.shape[2], given.taps(),
                         given.offset_groups, given.channels_in_offset_group()})),
        op(given),
        first(band.first),
        pixels(input),
        offset(operand_of(moves)),
        mask(factors),
        columns(out),
        channels(given.channels_in_offset_group()),
        packed(channels % width == 0 && reinterpret_cast<std::uintptr_t>(input) % 16 == 0),
        gradients(others) {}

  STRIDA_KERNEL void operator()(int64_t block, int thread) const {
    const auto own = teams.template place_of<deform_columns_kernel>(block, thread);
    const int64_t number = teams.template number_of<deform_columns_kernel>(block, thread);
    const int64_t image = first[0] + own.at[0], row = first[1] + own.at[1], col = own.at[2];
    const int64_t plane = own.at[4] * op.taps() + own.at[3];
    const auto point = op.point(op.start_of(own.at[3]), row, col,
                                offset.template load<real>({image, 2 * plane, row, col}, 1)[0],
                                offset.template load<real>({image, 2 * plane + 1, row, col}, 1)[0]);
    const real factor = mask({image, plane, row, col})[0];
    registers<real, 4> weights, dots{};
    const T* corners[4];
    STRIDA_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      const int64_t pixel = op.pixel(image, point, corner);
      corners[corner] = pixel >= 0 ? pixels + pixel * op.input[1] + own.at[4] * channels : nullptr;
      weights[corner] = factor * point.weight(corner);
    }
    if (columns != nullptr || finds_dots()) {
      teams.for_each_run(own, [&](const auto& at, int length) {
        blend(corners, weights, at[5], length, number * channels + at[5], dots);
      });
    }
    if constexpr (wanted<Gradients>) {
      teams.template add_up<Gpu>(dots);
      if (own.end == 0 || own.member != 0) return;
      if (finds_dots()) write_offset_gradient({image, plane, row, col}, point, factor, dots);
      const sample_list<real>& list = gradients.list;
      if (list.count == 0) return;
      if (point.y < -1) return list.skip(number);
      const registers<int64_t, 4> pixel{own.at[0] * op.offset_groups + own.at[4], 0, point.y,
                                        point.x};
      list.put(number, gradients.cells(pixel).cell,
               {{point.right, point.down, factor}, static_cast<int32_t>(number)});
    }
  }

 private:
  static team_numbering<run_shape<int64_t, width, 5>, 6> teams_for(const dims<6>& shape) {
    return {shape, row_major(shape), team_bits_for<width>(shape[5]), shape[5]};
  }

  STRIDA_KERNEL bool finds_dots() const {
    if constexpr (wanted<Gradients>) {
      return gradients.d_offset != nullptr;
    } else {
      return false;
    }
  }

  template <class Stored>
  STRIDA_KERNEL registers<real, width> load(const Stored* from, int length) const {
    if (packed) return widened<real>(packet_at<const packet<Stored, width>>(from));
    registers<real, width> run;
    STRIDA_UNROLL
    for (int i = 0; i < width; ++i) run[i] = i < length ? static_cast<real>(from[i]) : 0;
    return run;
  }

  STRIDA_KERNEL void blend(const T* const (&corners)[4], const registers<real, 4>& weights,
                           int64_t channel, int length, int64_t column,
                           registers<real, 4>& dots) const {
    registers<real, width> sum{}, upstream{};
    if constexpr (wanted<Gradients>) {
      if (finds_dots()) upstream = load(gradients.d_columns + column, length);
    }
    STRIDA_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      const auto run = corners[corner] != nullptr ? load(corners[corner] + channel, length)
                                                  : registers<real, width>{};
      add_scaled(sum, weights[corner], run);
      STRIDA_UNROLL
      for (int i = 0; i < width && wanted<Gradients>; ++i) dots[corner] += run[i] * upstream[i];
    }
    if (columns == nullptr) return;
    packet<T, width> stored;
    STRIDA_UNROLL
    for (int i = 0; i < width; ++i) stored.elements[i] = convert<T>(sum[i]);
    if (packed) return void(packet_at<packet<T, width>>(columns + column) = stored);
    STRIDA_UNROLL
    for (int i = 0; i < width; ++i) {
      if (i < length) columns[column + i] = stored.elements[i];
    }
  }

  /// `at` is the sample's place in the mask.
  STRIDA_KERNEL void write_offset_gradient(const dims<4>& at, const deformed_point<real>& point,
                                           real factor, const registers<real, 4>& dots) const {
    const int64_t size = op.output[2] * op.output[3], planes = op.offset_groups * op.taps();
    const int64_t plane = at[0] * planes + at[1];
    real* const to = gradients.d_offset + at[2] * op.output[3] + at[3];
    to[2 * plane * size] = factor * point.by_y(dots.values);
    to[(2 * plane + 1) * size] = factor * point.by_x(dots.values);
    to[(2 * op.output[0] * planes + plane) * size] = point.blend(dots.values);
  }
};

}  // namespace strida::detail::gpu
