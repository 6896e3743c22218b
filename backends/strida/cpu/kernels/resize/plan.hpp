#pragma once

#include <algorithm>
#include <strida/cpu/engine/tile_io.hpp>
#include <strida/cpu/kernels/resize/band_matrix.hpp>

namespace strida::detail::STRIDA_CPU {

/// How a resize is cut into tiles. It does not depend on the number of threads.
struct resize_plan {
  /// Rows that the horizontal pass takes at once. With few channels, they fill its vectors.
  static constexpr int64_t strip_rows = 16;

  int64_t channels;     ///< in a tile, interleaved
  bool vertical_first;  ///< so that the horizontal pass, the dearer one, sees the fewer rows
  int64_t rows;         ///< outputs in a tile
  int64_t cols;
  int64_t rows_read;  ///< the most inputs that a tile reads
  int64_t cols_read;

  template <class Real>
  resize_plan(const band_matrix<Real>& vertical, const band_matrix<Real>& horizontal,
              const source<Real, 4>& in, const sink<Real, 4>& out)
      : channels(choose_channels(in.shape, in.strides, out.shape, out.strides)),
        vertical_first(vertical.outputs < vertical.inputs) {
    constexpr int64_t row_elements = 4096 / sizeof(Real);
    constexpr int64_t tile_elements = l2_tile_bytes / sizeof(Real);
    const int64_t widest = std::max(horizontal.inputs, horizontal.outputs);
    const int64_t pixels = std::max<int64_t>(row_elements / channels, 32);
    cols = ceil_div(horizontal.outputs, ceil_div(widest, pixels));
    if (cols > 16) cols = std::min(round_up(cols, 16), horizontal.outputs);
    cols_read = horizontal.most_read(cols);
    // The rows that a tile reads are a whole number of strips, or nearly.
    const int64_t strips = vertical_first ? 1 : 3;
    const double ratio =
        static_cast<double>(vertical.outputs) / static_cast<double>(vertical.inputs);
    rows = vertical_first ? strip_rows : static_cast<int64_t>((strips * strip_rows - 4) * ratio);
    if (vertical.inputs <= strips * strip_rows) rows = vertical.outputs;
    rows = std::clamp<int64_t>(rows, 1, vertical.outputs);
    for (rows_read = vertical.most_read(rows); rows > 1 && rows_read > 2 * strips * strip_rows &&
                                               rows_read * cols_read * channels > tile_elements;) {
      rows /= 2;
      rows_read = vertical.most_read(rows);
    }
    // A strong shrink reads much for each output, and then takes fewer channels at once.
    if (rows_read * cols_read * channels > 8 * tile_elements) {
      channels = std::max<int64_t>(8 * tile_elements / (rows_read * cols_read), 1);
    }
  }

 private:
  static int64_t choose_channels(const dims<4>& in, const dims<4>& in_strides, const dims<4>& out,
                                 const dims<4>& out_strides) {
    const bool larger_is_interleaved = product(out) >= product(in) ? channels_last(out, out_strides)
                                                                   : channels_last(in, in_strides);
    const bool narrow = std::max(in[3], out[3]) < 32 || std::min(in[2], out[2]) < 8;
    return larger_is_interleaved || narrow ? std::min<int64_t>(in[1], 128) : 1;
  }
};

}  // namespace strida::detail::STRIDA_CPU
