#pragma once

#include <algorithm>
#include <strida/cpu/engine/tile_io.hpp>
#include <strida/cpu/kernels/resizing/interpolate/band_matrix.hpp>

namespace strida::detail::STRIDA_CPU {

/// How a resize is cut into tiles. It does not depend on the number of threads.
struct resize_plan {
  /// Rows that the horizontal pass takes at once. With few channels, they fill its vectors.
  static constexpr int64_t strip_rows = 16;

  int64_t channels;           ///< in a tile, interleaved
  bool vertical_first;        ///< so that the horizontal pass, the dearer one, sees the fewer rows
  bool whole_pixels = false;  ///< a tile holds whole wide pixels, read and written in place
  int64_t rows;               ///< outputs in a tile
  int64_t cols;
  int64_t rows_read;  ///< the most inputs that a tile holds
  int64_t cols_read;

  template <class Real>
  [[gnu::cold]] resize_plan(const band_matrix<Real>& vertical, const band_matrix<Real>& horizontal,
                            const source<Real, 4>& in, bool reads_in_place,
                            const sink<Real, 4>& out)
      : channels(choose_channels(in.shape, in.strides, out.shape, out.strides)),
        vertical_first(vertical.outputs < vertical.inputs) {
    constexpr int64_t row_elements = 4096 / sizeof(Real);
    constexpr int64_t tile_elements = l2_tile_bytes / sizeof(Real);
    const int64_t widest = std::max(horizontal.inputs, horizontal.outputs);
    if (reads_in_place && has_wide_pixels(in.shape, in.strides) &&
        has_wide_pixels(out.shape, out.strides)) {
      // Tiles that fit the first cache lose more in starting than they gain.
      const int64_t fitting =
          std::max<int64_t>(4 * l1_tile_bytes / int64_t{sizeof(Real)} / in.shape[1], 8);
      cols = ceil_div(horizontal.outputs, ceil_div(widest, fitting));
      cols_read = horizontal.most_read(cols);
      whole_pixels = cols_read * in.shape[1] <= tile_elements;
      if (whole_pixels) {
        channels = in.shape[1];
        vertical_first = true;
        rows = std::clamp<int64_t>(fitting / widest, 1, std::min(strip_rows, vertical.outputs));
        rows_read = 0;
        return;
      }
    }
    const int64_t pixels = std::max<int64_t>(row_elements / channels, 32);
    cols = ceil_div(horizontal.outputs, ceil_div(widest, pixels));
    if (cols > 16) cols = std::min(round_up(cols, 16), horizontal.outputs);
    cols_read = horizontal.most_read(cols);
    // The rows that a tile reads are a whole number of strips, or nearly.
    const int64_t strips = vertical_first ? 1 : 3;
    const double ratio =
        static_cast<double>(vertical.outputs) / static_cast<double>(vertical.inputs);
    rows = vertical_first
               ? strip_rows
               : static_cast<int64_t>(static_cast<double>(strips * strip_rows - 4) * ratio);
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

  /// Whether planes are too small for the kernels' strips.
  static bool narrow(const dims<4>& in, const dims<4>& out) {
    return std::max(in[3], out[3]) < 32 || std::min(in[2], out[2]) < 8;
  }

 private:
  static bool has_wide_pixels(const dims<4>& shape, const dims<4>& strides) {
    return shape[1] >= 16 && strides[1] == 1 && (shape[3] == 1 || strides[3] == shape[1]);
  }

  static int64_t choose_channels(const dims<4>& in, const dims<4>& in_strides, const dims<4>& out,
                                 const dims<4>& out_strides) {
    const bool larger_is_interleaved = product(out) >= product(in) ? channels_last(out, out_strides)
                                                                   : channels_last(in, in_strides);
    return larger_is_interleaved || narrow(in, out) ? std::min<int64_t>(in[1], 128) : 1;
  }
};

}  // namespace strida::detail::STRIDA_CPU
