#pragma once

// Resizes tile by tile, so that the values between the two passes never leave the cache.

#include <algorithm>
#include <strida/cpu/kernels/resizing/interpolate/passes.hpp>
#include <strida/cpu/kernels/resizing/interpolate/plan.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R>
class tile_resizer {
 public:
  tile_resizer(const team& crew, const resize_plan& plan, const band_matrix<R>& vertical,
               const band_matrix<R>& horizontal, const resize_passes<R>& passes,
               const void* columns, const source<R, 4>& in, row_shrinker<R> shrink,
               const sink<R, 4>& out)
      : plan_(plan),
        vertical_(vertical),
        horizontal_(horizontal),
        passes_(passes),
        columns_(columns),
        in_(in),
        shrink_(shrink),
        out_(out),
        input_(crew.scratch<R>(plan.rows_read * plan.cols_read * plan.channels)),
        between_(crew.scratch<R>(plan.vertical_first
                                     ? plan.rows * odd_pitch<R>(plan.cols_read * plan.channels)
                                     : plan.rows_read * odd_pitch<R>(plan.cols * plan.channels))),
        output_(crew.scratch<R>(
            std::max(std::min(strip, plan.rows) * plan.cols * plan.channels, tile_elements))),
        columns_in_(crew.scratch<R>(strip * plan.cols_read *
                                    std::min<int64_t>(plan.channels, passes_.lanes))),
        columns_out_(crew.scratch<R>(strip * piece * passes_.lanes)) {}

  /// Computes `part`, and meanwhile fetches the input of `next_part`.
  void run(int worker, const box<4>& part, const box<4>& next_part) const {
    const box<4> read = input_box(part);
    if (shrinks_in_place(read)) return shrink_in_place({worker, part, read, {}});
    const auto input = in_.read(
        read.origin, interleaved_view(input_[worker], read.shape, read.shape[1]), 1U << 2U);
    const pitched<const R> from{input.data(), input.stride(2)};
    const int64_t length = (plan_.vertical_first ? read.shape[3] : part.shape[3]) * part.shape[1];
    const pitched<R> between{between_[worker], odd_pitch<R>(length)};
    tile_state tile{worker, part, read,
                    fetch(input_box(next_part),
                          product(part.shape) +
                              length * (plan_.vertical_first ? part.shape[2] : read.shape[2]))};
    if (plan_.vertical_first) {
      emit(tile, strip, false, [&](int64_t row, int64_t count, pitched<R> to, bool) {
        passes_.filter({vertical_, row, count, from, read.origin[2], between}, length, false,
                       tile.next);
        filter_columns(tile, between, count, to);
      });
      return;
    }
    // Rows are filtered only just before the vertical pass needs them, while they are in the cache.
    const int64_t step = part.shape[1] >= passes_.lanes ? 1 : strip;
    int64_t filtered = 0;
    emit(tile, std::max<int64_t>(tile_elements / length, 1), true,
         [&](int64_t row, int64_t count, pitched<R> to, bool stream) {
           const auto needed = vertical_.reads(row, count);
           filtered = std::max(filtered, (needed.first - read.origin[2]) / step * step);
           for (; filtered < needed.first + needed.count - read.origin[2]; filtered += step) {
             filter_columns(tile, {from[filtered], from.pitch},
                            std::min(step, read.shape[2] - filtered),
                            {between[filtered], between.pitch});
           }
           passes_.filter({vertical_, row, count, between, read.origin[2], to}, length, stream,
                          tile.next);
         });
  }

 private:
  static constexpr int64_t strip = resize_plan::strip_rows;
  static constexpr int64_t tile_elements = l1_tile_bytes / sizeof(R);
  static constexpr int64_t piece = 64;  // outputs of a strip that are turned back into rows at once

  struct tile_state {
    int worker;
    box<4> part;
    box<4> read;
    lookahead next;
  };

  box<4> input_box(const box<4>& part) const {
    const auto rows = vertical_.reads(part.origin[2], part.shape[2]);
    const auto cols = horizontal_.reads(part.origin[3], part.shape[3]);
    return {{part.origin[0], part.origin[1], rows.first, cols.first},
            {1, part.shape[1], rows.count, cols.count}};
  }

  /// Whether `shrink_` takes the vertical pass. Short rows that need no conversion do better with
  /// `fetch`, which looks a whole tile ahead.
  bool shrinks_in_place(const box<4>& read) const {
    if (plan_.whole_pixels) return true;
    const bool short_rows = bytes_of<R>(read.shape[3] * read.shape[1]) <= 1024;
    return plan_.vertical_first && shrink_ != nullptr && !(short_rows && in_.memory != nullptr) &&
           in_.strides[3] == read.shape[1] && (read.shape[1] == 1 || in_.strides[1] == 1);
  }

  void shrink_in_place(tile_state tile) const {
    const box<4>& read = tile.read;
    const int64_t length = read.shape[3] * read.shape[1];
    const pitched<R> between{between_[tile.worker], odd_pitch<R>(length)};
    const std::byte* const top = in_.address({read.origin[0], read.origin[1], 0, read.origin[3]});
    const bool streams = plan_.whole_pixels && bytes_of<R>(read.shape[1]) % cache_line == 0 &&
                         bytes_of<R>(read.shape[1]) >= 3 * cache_line && !horizontal_.copies;
    emit(tile, strip, streams, [&](int64_t row, int64_t count, pitched<R> to, bool stream) {
      const auto shrink = [&](int64_t col, int64_t cols) {
        const int64_t offset = (col - read.origin[3]) * read.shape[1];
        shrink_(vertical_, row, count, top + offset * in_.element_bytes(), in_.strides[2],
                between.from(offset), cols * read.shape[1]);
      };
      const auto* const bands = horizontal_.rows + tile.part.origin[3];
      if (plan_.whole_pixels && 3 * bands[0].count * tile.part.shape[3] < 2 * read.shape[3]) {
        // Most columns have no weight.
        for (int64_t col = 0; col < tile.part.shape[3]; ++col) {
          if (bands[col].count > 0) shrink(bands[col].first, bands[col].count);
        }
      } else {
        shrink(read.origin[3], read.shape[3]);
      }
      filter_columns(tile, between, count, to, stream);
    });
  }

  /// Spreads the fetching of `read` over a tile whose two passes compute `elements` together.
  lookahead fetch(const box<4>& read, int64_t elements) const {
    const int64_t size = in_.element_bytes();
    const int64_t run = read.shape[3] * read.shape[1];
    if (in_.address(read.origin) == nullptr || in_.strides[3] != read.shape[1] ||
        run * read.shape[2] * size > l2_tile_bytes)
      return {};
    // A strong shrink has too little arithmetic to hide the fetching behind, and skips rows.
    if (run * read.shape[2] > 3 * elements) return {};
    const int64_t steps = ceil_div(elements, 4 * passes_.lanes);
    if (in_.strides[2] == run)
      return {in_.address(read.origin), 1, read.shape[2] * run * size, 0, steps};
    return {in_.address(read.origin), read.shape[2], run * size, in_.strides[2] * size, steps};
  }

  /// Calls compute(first row, rows, where to put them, whether to stream) over a tile, and delivers
  /// the results.
  template <class Compute>
  void emit(const tile_state& tile, int64_t step, bool can_stream, const Compute& compute) const {
    const box<4>& part = tile.part;
    const int64_t channels = part.shape[1];
    // Streaming leaves a row's partial cache lines to ordinary stores, so those must be few.
    const int64_t row_bytes = part.shape[3] * channels * int64_t{sizeof(R)};
    const auto ends = reinterpret_cast<std::uintptr_t>(out_.out.data) |
                      bytes_of<R>(dot(part.origin, out_.strides)) | to_unsigned(row_bytes) |
                      bytes_of<R>(out_.strides[2]);
    const bool streams_well = can_stream && (ends % cache_line == 0 || row_bytes > 2048);
    const bool direct = out_.stores_unchanged() && (streams_well || !out_.stream) &&
                        out_.strides[3] == channels && (channels == 1 || out_.strides[1] == 1);
    for (int64_t done = 0; done < part.shape[2]; done += step) {
      const dims<4> origin{part.origin[0], part.origin[1], part.origin[2] + done, part.origin[3]};
      const dims<4> shape{1, channels, std::min(step, part.shape[2] - done), part.shape[3]};
      if (direct) {
        compute(origin[2], shape[2], pitched<R>{out_.at(origin), out_.strides[2]}, out_.stream);
      } else {
        compute(origin[2], shape[2], pitched<R>{output_[tile.worker], shape[3] * channels}, false);
        out_.write(origin, interleaved_view(output_[tile.worker], shape, channels));
      }
    }
  }

  /// The horizontal pass over at most a strip of rows.
  void filter_columns(tile_state& tile, pitched<const R> from, int64_t rows, pitched<R> to,
                      bool stream = false) const {
    const int64_t channels = tile.part.shape[1];
    const int64_t first = tile.part.origin[3];
    const int64_t cols = tile.part.shape[3];
    const int64_t first_read = tile.read.origin[3];
    if (horizontal_.copies) return copy(to, from, 1, rows, cols * channels);
    if (columns_ != nullptr)
      return passes_.filter_listed(columns_, {first, cols, from, rows, to}, tile.next);
    if (channels >= passes_.lanes) {
      for (int64_t row = 0; row < rows; ++row) {
        passes_.filter(
            {horizontal_, first, cols, {from[row], channels}, first_read, {to[row], channels}},
            channels, stream, tile.next);
      }
      return;
    }
    // Too few channels to fill a vector: transpose the strip, so that lanes run down its rows.
    // A short strip is filled up with zeros, since whole vectors are much quicker.
    const int64_t height = channels == 1 && rows > strip / 4
                               ? strip
                               : std::max<int64_t>(rows, ceil_div(passes_.lanes, channels));
    const int64_t length = height * channels;
    R* const columns_in = columns_in_[tile.worker];
    R* const columns_out = columns_out_[tile.worker];
    if (rows < height) std::fill_n(columns_in, tile.read.shape[3] * length, R{});
    transpose(columns_in, height, from.data, from.pitch, tile.read.shape[3] * channels, rows);
    for (int64_t done = 0; done < cols; done += piece) {
      const int64_t count = std::min(piece, cols - done);
      passes_.filter({horizontal_,
                      first + done,
                      count,
                      {columns_in, length},
                      first_read,
                      {columns_out, length}},
                     length, false, tile.next);
      transpose(to.data + done * channels, to.pitch, columns_out, height, rows, count * channels);
    }
  }

  void copy(pitched<R> to, pitched<const R> from, int64_t from_step, int64_t rows,
            int64_t cols) const {
    in_.body.copiers[__builtin_ctz(sizeof(R))](
        {reinterpret_cast<std::byte*>(to.data), to.pitch, 1},
        {reinterpret_cast<std::byte*>(const_cast<R*>(from.data)), from.pitch, from_step}, rows,
        cols, false);
  }

  void transpose(R* to, int64_t to_pitch, const R* from, int64_t from_pitch, int64_t rows,
                 int64_t cols) const {
    copy({to, to_pitch}, {from, 1}, from_pitch, rows, cols);
  }

  const resize_plan& plan_;
  const band_matrix<R>& vertical_;
  const band_matrix<R>& horizontal_;
  const resize_passes<R>& passes_;
  const void* columns_;  // or null
  const source<R, 4>& in_;
  row_shrinker<R> shrink_;
  const sink<R, 4>& out_;
  per_worker<R> input_;
  per_worker<R> between_;
  per_worker<R> output_;
  per_worker<R> columns_in_;
  per_worker<R> columns_out_;
};

template <class R>
void apply_bands(context& ctx, const resize_passes<R>& passes, const band_matrix<R>& vertical,
                 const band_matrix<R>& horizontal, const source<R, 4>& in, row_shrinker<R> shrink,
                 const sink<R, 4>& out) {
  const resize_plan plan(vertical, horizontal, in, shrink != nullptr && in.address({}) != nullptr,
                         out);
  const void* const columns = !horizontal.copies && out.shape[1] % plan.channels == 0
                                  ? passes.list_columns(ctx, horizontal, plan.channels, plan.cols)
                                  : nullptr;
  const tiling<4> tiles(out.shape, {1, plan.channels, plan.rows, plan.cols});
  const int64_t batch =
      ceil_div(l1_tile_bytes, (product(out.shape) + product(in.shape) / 4) / tiles.count() + 1);
  const team crew(ctx, tiles.count(), 2 * (product(out.shape) + product(in.shape)), batch);
  const tile_resizer<R> resizer(crew, plan, vertical, horizontal, passes, columns, in, shrink, out);
  crew.run([&](int worker, int64_t task) {
    resizer.run(worker, tiles[task], tiles[std::min(task + 1, tiles.count() - 1)]);
  });
}

}  // namespace strida::detail::STRIDA_CPU
