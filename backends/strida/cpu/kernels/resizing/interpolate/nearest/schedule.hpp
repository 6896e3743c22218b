#pragma once

// A line is a row of the output, or a whole small plane, with its channels if they are interleaved.
// It is gathered once, a stretch at a time, and copied to each of the rows that repeat it.
// Long pixels go straight to each row instead.

#include <algorithm>
#include <strida/cpu/engine/pointwise/interface.hpp>
#include <strida/cpu/engine/threads.hpp>
#include <strida/cpu/engine/tiling.hpp>
#include <strida/cpu/kernels/resizing/interpolate/nearest/interface.hpp>
#include <strida/cpu/kernels/resizing/interpolate/nearest/line_table.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/resizing/interpolate/nearest/gather.inl"
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

template <class U, class R>
class nearest_lines {
 public:
  /// `channels` lie together in a line: all of them, or 1.
  nearest_lines(const context& ctx, const resize_op<R>& op, const view<const U, 4>& in,
                const view<U, 4>& out, int64_t channels)
      : op_(op),
        in_(in),
        out_(out),
        gather_(kernel_for(ctx, baseline::gather_units<U>, avx2::gather_units<U>)),
        spread_(kernel_for(ctx, baseline::spread_pixels, avx2::spread_pixels)),
        copy_(copy_kernels<U>::copier(ctx)),
        looks_up_(kernel_for(ctx, baseline::has_table_look_ups, avx2::has_table_look_ups)),
        channels_(channels),
        units_(in.stride(1) == 1 && channels * size >= 16 ? 1 : channels),
        streams_(out.size() * size >= streaming_bytes),
        spreads_(channels_ / units_ * size >= int64_t{cache_line} && !streams_),
        rows_(joins_rows() ? out.extent(2) : 1),
        cols_(std::clamp<int64_t>(std::min(line_table::most_units / units_,
                                           (spreads_ ? 4 : 1) * l1_tile_bytes / (channels * size)),
                                  1, out.extent(3))) {}

  void run(context& ctx) const {
    const int64_t line = rows_ * cols_ * channels_;
    const dims<4> all{ceil_div(out_.extent(3), cols_), out_.extent(0), out_.extent(1) / channels_,
                      out_.extent(2) / rows_};
    const auto tasks = tiling<4>::of_size(
        all, round_up(std::clamp<int64_t>(8 * l1_tile_bytes / (line * size), 1, most_rows), 8));
    const team crew(ctx, tasks.count(), out_.size());
    const auto tables = crew.scratch<line_table>(1);
    const auto lines = crew.scratch<U>(spreads_ ? 0 : line);
    const auto listed = crew.scratch<int64_t>(1);
    for (int worker = 0; worker < crew.size(); ++worker) *listed[worker] = -1;
    crew.run([&](int worker, int64_t task) {
      const box<4> job = tasks[task];
      int64_t sources[most_rows] = {};
      if (rows_ == 1)
        find_sources(op_.rows, job.origin[3], job.shape[3], in_.stride(2) * size, sources);
      for_each_position(box<3>{{job.origin[0], job.origin[1], job.origin[2]},
                               {job.shape[0], job.shape[1], job.shape[2]}},
                        [&](const dims<3>& at) {
                          const int64_t col = at[0] * cols_;
                          if (std::exchange(*listed[worker], col) != col)
                            list(col, product(all) / all[0], *tables[worker]);
                          copy_rows(*tables[worker], &in_(at[1], at[2], 0, 0), sources,
                                    job.shape[3], lines[worker],
                                    &out_(at[1], at[2], job.origin[3], col));
                        });
    });
  }

 private:
  static constexpr auto size = int64_t{sizeof(U)};
  static constexpr int64_t most_rows = 256;
  static constexpr int64_t most_streams = 4;

  /// Where the outputs from `first` on read, in bytes.
  static void find_sources(resize_axis<R> axis, int64_t first, int64_t count, int64_t stride,
                           int64_t* offsets) {
    const bool copies = axis.copies();
    for (int64_t i = 0; i < count; ++i)
      offsets[i] = (copies ? first + i : axis.nearest_pixel(first + i)) * stride;
  }

  bool joins_rows() const {
    const int64_t row = out_.extent(3) * channels_;
    return out_.stride(2) == row && row * size < 256 &&
           row * out_.extent(2) <= line_table::most_units;
  }

  /// The table of the stretch from `col` on, which about `uses` lines share.
  void list(int64_t col, int64_t uses, line_table& table) const {
    const int64_t cols = std::min(cols_, out_.extent(3) - col);
    int64_t* const offsets = table.offsets;
    find_sources(op_.cols, col, cols, in_.stride(3) * size, offsets);
    for (int64_t pixel = cols - 1; units_ > 1 && pixel >= 0; --pixel) {
      for (int64_t c = units_ - 1; c >= 0; --c)
        offsets[pixel * units_ + c] = offsets[pixel] + c * in_.stride(1) * size;
    }
    const int64_t in_row = cols * units_;
    for (int64_t row = rows_ - 1; rows_ > 1 && row >= 0; --row) {
      int64_t down = 0;
      find_sources(op_.rows, row, 1, in_.stride(2) * size, &down);
      for (int64_t i = 0; i < in_row; ++i) offsets[row * in_row + i] = offsets[i] + down;
    }
    table.count = rows_ * in_row;
    table.unit_bytes = channels_ / units_ * size;
    table.windows = 0;
    // A window holds the bytes between the elements too, so there must be no gaps that others own.
    const bool gapless = std::abs(in_.stride(3)) == channels_ &&
                         (channels_ == 1 || std::abs(in_.stride(1)) == 1) &&
                         (rows_ == 1 || in_.stride(2) == in_.extent(3) * channels_);
    if (looks_up_ && gapless && uses >= 64 && table.unit_bytes == size) table.use_windows();
  }

  void copy_rows(const line_table& table, const U* plane, const int64_t* sources, int64_t rows,
                 U* line, U* out) const {
    const int64_t elements = table.count * table.unit_bytes / size;
    const auto* const from = reinterpret_cast<const std::byte*>(plane);
    auto* const bytes = reinterpret_cast<std::byte*>(line);
    for (int64_t row = 0, end = 1; row < rows; row = end++) {
      const int64_t last = spreads_ ? std::min(rows, row + most_streams) : rows;
      while (end < last && sources[end] == sources[row]) ++end;
      auto* const to = reinterpret_cast<std::byte*>(out + row * out_.stride(2));
      if (spreads_) {
        spread_(table, from + sources[row], to, out_.stride(2) * size, end - row);
      } else {
        gather_(table, from + sources[row], from + sources[std::min(end, rows - 1)], bytes);
        copy_({to, out_.stride(2), 1}, {bytes, 0, 1}, end - row, elements, streams_);
      }
    }
  }

  const resize_op<R>& op_;
  view<const U, 4> in_;
  view<U, 4> out_;
  decltype(&baseline::gather_units<U>) gather_;
  decltype(&baseline::spread_pixels) spread_;
  block_copier copy_;
  bool looks_up_;
  int64_t channels_;
  int64_t units_;  // in a pixel
  bool streams_;
  bool spreads_;  // long pixels, which a second pass would copy no faster
  int64_t rows_;  // in a line
  int64_t cols_;  // in a stretch
};

template <class U, class R>
bool nearest_kernels<U, R>::copy(context& ctx, resize_op<R> op, view<const U, 4> in,
                                 view<U, 4> out) {
  if (out.extent(3) == 1) {
    in = in.permute({0, 1, 3, 2});
    out = out.permute({0, 1, 3, 2});
    std::swap(op.rows, op.cols);
  }
  const int64_t channels = out.stride(3) == 1 ? 1 : out.extent(1);
  const bool interleaved = out.stride(1) == 1 && out.stride(3) == channels;
  // Many channels are better transposed, which the general kernels do.
  const bool transposes =
      out.extent(1) > 4 &&
      (channels > 1 ? in.stride(1) != 1 : channels_last(in.shape(), in.strides()));
  if ((out.stride(3) != 1 && !interleaved) || transposes) return false;
  nearest_lines<U, R>(ctx, op, in, out, channels).run(ctx);
  return true;
}

}  // namespace strida::detail::STRIDA_CPU
