#pragma once

// A tile of the input is framed with -infinity. Maxima are taken down its columns, and then along
// what that leaves, as one long line.

#include <algorithm>
#include <strida/cpu/kernels/pooling/max_pool2d/interface.hpp>
#include <strida/cpu/simd/simd.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R>
using winning_tap = lane_t<mask_t<vec<R, 2>>>;

}

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/pooling/max_pool2d/maxima.inl"
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

template <class R>
void max_pool2d_kernels<R>::pool(context& ctx, const pool_window& window, const source<R, 4>& input,
                                 const sink<R, 4>& out) {
  const auto maxima = kernel_for(ctx, baseline::running_maxima<R>, avx2::running_maxima<R>);
  const dims<2> size = window.size;
  const dims<2> stride = window.stride;
  const dims<2> padding = window.padding;
  // Where channels lie together, they stay together in the tile.
  const bool interleaved = channels_last(input.shape, input.strides);
  const int64_t depth = interleaved ? std::min<int64_t>(out.shape[1], 64) : 1;
  const int64_t pitch = (input.shape[3] + 2 * padding[1]) * depth;
  const int64_t budget = 4 * l1_tile_bytes / int64_t{sizeof(R)} / pitch;
  const int64_t rows =
      std::min(std::max(budget / std::min(stride[0], budget + 1), size[0]), out.shape[2]);
  const auto rows_under = [&window](int64_t count) {
    return (count - 1) * window.stride[0] + window.size[0];
  };
  const int64_t planes = std::max<int64_t>(budget / rows_under(rows), 1);
  const tiling<4> tiles(out.shape, {interleaved ? planes : planes / out.shape[1],
                                    interleaved ? depth : planes, rows, out.shape[3]});
  const team crew(ctx, tiles.count(), product(input.shape));
  const int64_t slack = size[1] * depth + int64_t{cache_line};
  const auto framed = crew.scratch<R>(planes * rows_under(rows) * pitch + slack);
  const auto lines = crew.scratch<R>(planes * rows * pitch + slack);
  crew.run([&](int worker, int64_t task) {
    const auto [origin, shape] = tiles[task];
    const auto strides_of = [&, channels = shape[1]](int64_t height, int64_t step) {
      return interleaved ? dims<4>{height * pitch, 1, pitch, step * depth}
                         : dims<4>{channels * height * pitch, height * pitch, pitch, step};
    };
    const int64_t count = shape[0] * (interleaved ? 1 : shape[1]);
    const int64_t height = rows_under(shape[2]);
    const int64_t top = origin[2] * stride[0] - padding[0];
    const int64_t first = std::max<int64_t>(top, 0);
    std::fill_n(framed[worker], count * height * pitch + slack, -infinity<R>);
    input.fill(
        {origin[0], origin[1], first, 0},
        {{},
         framed[worker] + (first - top) * pitch + padding[1] * depth,
         {shape[0], shape[1], std::min(top + height, input.shape[2]) - first, input.shape[3]},
         strides_of(height, 1)});
    const int64_t together = stride[0] == 1 ? shape[2] : 1;
    for (int64_t plane = 0; plane < count; ++plane) {
      for (int64_t row = 0; row < shape[2]; row += together) {
        maxima(lines[worker] + (plane * shape[2] + row) * pitch,
               framed[worker] + (plane * height + row * stride[0]) * pitch, together * pitch,
               size[0], pitch);
      }
    }
    maxima(lines[worker], lines[worker], count * shape[2] * pitch, size[1], depth);
    out.write(origin,
              {{}, lines[worker], shape, strides_of(shape[2], shape[3] > 1 ? stride[1] : 1)});
  });
}

/// A task owns some planes of the gradient. Winners are found along the rows first, since of equal
/// values the first row's wins.
template <class R>
void max_pool2d_kernels<R>::backward(context& ctx, const pool_window& window,
                                     const source<R, 4>& input, const source<R, 4>& upstream,
                                     const sink<R, 4>& d_input) {
  if (product(input.shape) == 0) return;
  const auto winners = kernel_for(ctx, baseline::running_winners<R>, avx2::running_winners<R>);
  const dims<2> size = window.size, stride = window.stride, padding = window.padding;
  const dims<4> in = input.shape, out = upstream.shape;
  const bool interleaved = channels_last(in, input.strides) || in[3] < 16;
  const int64_t depth = interleaved ? std::min<int64_t>(in[1], 16) : 1;
  const int64_t pitch = (in[3] + 2 * padding[1]) * depth;
  const int64_t rows = std::clamp<int64_t>(
      std::max(l1_tile_bytes / int64_t{sizeof(R)} / pitch, 4 * size[0]) / stride[0], 1, out[2]);
  const int64_t band = ((rows - 1) * stride[0] + size[0]) * pitch;
  const int64_t slack = size[1] * depth + int64_t{cache_line};
  const tiling<4> tasks(in, {1, depth, in[2], in[3]});
  const team crew(ctx, tasks.count(), 4 * product(in));
  const auto gradients = crew.scratch<R>(in[2] * in[3] * depth);
  const auto framed = crew.scratch<R>(band + slack);
  const auto across = crew.scratch<winning_tap<R>>(band);
  const auto down = crew.scratch<winning_tap<R>>(pitch);
  const auto unused = crew.scratch<R>(pitch);
  const auto tiles = crew.scratch<R>(rows * out[3] * depth);
  crew.run([&](int worker, int64_t task) {
    const auto [origin, shape] = tasks[task];
    const auto sums = interleaved_view(gradients[worker], shape, depth);
    std::fill_n(sums.data(), in[2] * in[3] * depth, R{});
    for (int64_t done = 0; done < out[2]; done += rows) {
      const int64_t count = std::min(rows, out[2] - done);
      const int64_t height = (count - 1) * stride[0] + size[0];
      const int64_t top = done * stride[0] - padding[0];
      const int64_t first = std::max<int64_t>(top, 0);
      std::fill_n(framed[worker], height * pitch + slack, -infinity<R>);
      input.fill({origin[0], origin[1], first, 0},
                 {{},
                  framed[worker] + (first - top) * pitch + padding[1] * depth,
                  {1, shape[1], std::min(top + height, in[2]) - first, in[3]},
                  {0, 1, pitch, depth}});
      winners(framed[worker], across[worker], framed[worker], height * pitch, size[1], depth);
      const R* g = upstream
                       .read({origin[0], origin[1], done, 0},
                             interleaved_view(tiles[worker], {1, shape[1], count, out[3]}, depth))
                       .data();
      for (int64_t row = 0; row < count * stride[0]; row += stride[0]) {
        winners(unused[worker], down[worker], framed[worker] + row * pitch, pitch, size[0], pitch);
        const winning_tap<R>* const lines = down[worker];
        const winning_tap<R>* const places = across[worker] + row * pitch;
        for (int64_t c = 0; c < shape[1]; ++c) {
          for (int64_t j = 0, col = 0; j < out[3]; ++j, col += stride[1]) {
            // Where all is -infinity the frame wins, and the window's first pixel takes its place.
            const int64_t at = col * depth + c;
            const int64_t y = std::max<int64_t>(top + row + lines[at], 0);
            const int64_t x =
                std::max<int64_t>(col - padding[1] + places[lines[at] * pitch + at], 0);
            sums.data()[(y * in[3] + x) * depth + c] += g[j * depth + c];
          }
        }
        g += out[3] * depth;
      }
    }
    d_input.write(origin, sums);
  });
}

}  // namespace strida::detail::STRIDA_CPU
