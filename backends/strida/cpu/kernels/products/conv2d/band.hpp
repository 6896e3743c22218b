#pragma once

// A band is the part of the input that a tile of windows reads, for a chunk of channels. It has its
// channels last and its padding written out, so the matrix tile reads each window where it lies.

#include <algorithm>
#include <strida/cpu/engine/restate.hpp>
#include <strida/cpu/primitives/matrix_tile.hpp>
#include <strida/ops/products/conv_window.hpp>

namespace strida::detail::STRIDA_CPU {

/// The channels that are taken at once, so that a panel of their filters stays in the first cache.
inline int64_t channel_chunk(int64_t channels, int64_t taps) {
  const int64_t most = std::max<int64_t>(288 / taps / 16 * 16, 8);
  return std::min(channels, round_up(even_part(channels, most), 8));
}

/// Takes the stride out of each axis along which a window has one tap, and so skips pixels.
template <class R>
void skip_unread(context& ctx, source<R, 4>& input, conv_window& window, const dims<2>& taps) {
  for (int axis = 0; axis < 2; ++axis) {
    if (taps[axis] == 1 && window.padding[axis] == 0 && window.stride[axis] > 1)
      input = with_axis_stepped(ctx, input, 2 + axis, std::exchange(window.stride[axis], 1));
  }
}

inline dims<3> without_channels(const dims<4>& all) { return {all[0], all[2], all[3]}; }

/// Fetches a box of one image, if its pixels are packed and few enough for the cache.
inline lookahead fetching_pixels(const void* first, const dims<4>& shape, const dims<4>& strides,
                                 int64_t element_bytes, int64_t steps) {
  const int64_t row_bytes = shape[3] * shape[1] * element_bytes;
  const bool suits = first != nullptr && strides[1] == 1 && strides[3] == shape[1] &&
                     shape[2] * row_bytes < l2_tile_bytes / 2;
  return suits ? lookahead(first, shape[2], row_bytes, strides[2] * element_bytes, steps)
               : lookahead();
}

template <class R>
class band_layout {
 public:
  /// `windows` is (images, rows, columns), and a tile has about `most` of them. `channels` are
  /// those that the chunks divide.
  band_layout(context& ctx, const source<R, 4>& input, const conv_window& window,
              const dims<2>& taps, const dims<3>& windows, int64_t channels, int64_t chunk,
              int64_t most)
      : input_(input), window_(window), taps_(taps), chunk_(chunk) {
    skip_unread(ctx, input_, window_, taps);
    do {
      choose_tile(windows, most);
    } while (size() * int64_t{sizeof(R)} > l2_tile_bytes / 2 && (most /= 2) > 0);
    // Pixels a multiple of 4 KB apart would share one set of the cache.
    in_place_ = input_.memory != nullptr && product(taps) == 1 && input_.strides[1] == 1 &&
                chunk >= least_depth && channels % chunk == 0 &&
                bytes_of<R>(input_.strides[3]) % 4096 != 0 && !reaches_padding({{}, windows});
    // Neighbouring taps of a row are one run of terms.
    joined_ = tap_step(1) == 1 ? taps[1] : 1;
    starts_ = ctx.memory.take<int64_t>(product(taps));
    for (int64_t tap = 0; tap < product(taps); ++tap)
      starts_[tap] = tap / taps[1] * tap_step(0) * steps_[1] + tap % taps[1] * tap_step(1) * chunk;
    run_starts_ = ctx.memory.take<int64_t>(product(taps) / joined_);
    for (int64_t run = 0; run < product(taps) / joined_; ++run)
      run_starts_[run] = starts_[run * joined_];
  }

  const dims<3>& tile() const { return tile_; }
  int64_t size() const { return tile_[0] * steps_[0]; }
  /// Where each tap lies, from its window's start.
  const int64_t* tap_starts() const { return starts_; }
  /// A window's terms, in the order (row, column, channel).
  term_runs terms(bool adds, lookahead* ahead = nullptr) const {
    return {run_starts_, product(taps_) / joined_, joined_ * chunk_, adds, ahead};
  }

  /// Fetches the pixels under a tile's windows over about `steps` steps.
  lookahead ahead_of(const box<3>& part, int64_t steps) const {
    box<4> pixels{{part.origin[0], 0, 0, 0}, {1, input_.shape[1], 0, 0}};
    for (int axis = 0; axis < 2; ++axis) {
      const int64_t start = window_.source(axis, part.origin[1 + axis], 0);
      pixels.origin[2 + axis] = std::max<int64_t>(start, 0);
      pixels.shape[2 + axis] = std::min(start + covered(axis, part.shape[1 + axis], taps_[axis]),
                                        input_.shape[2 + axis]) -
                               pixels.origin[2 + axis];
      if (pixels.shape[2 + axis] <= 0 || pieces_[axis] > 1) return {};
    }
    return fetching_pixels(input_.address(pixels.origin), pixels.shape, input_.strides,
                           input_.element_bytes(), steps);
  }

  /// Pairs the start of each window of a tile with its place in an array of these `steps`.
  void list_windows(const dims<3>& shape, const dims<3>& steps, row_pair* pairs) const {
    const dims<3> own = in_place_ ? without_channels(input_.strides) : steps_;
    const row_pair across{window_.stride[1] * own[2], steps[2]};
    for (int64_t image = 0; image < shape[0]; ++image) {
      for (int64_t row = 0; row < shape[1]; ++row) {
        const row_pair start{image * own[0] + row * window_.stride[0] * own[1],
                             image * steps[0] + row * steps[1]};
        for (int64_t col = 0; col < shape[2]; ++col)
          *pairs++ = {start.first + col * across.first, start.second + col * across.second};
      }
    }
  }

  /// The same for rows that are `pitch` apart.
  void list_windows(const dims<3>& shape, int64_t pitch, row_pair* pairs) const {
    list_windows(shape, dims<3>{shape[1] * shape[2] * pitch, shape[2] * pitch, pitch}, pairs);
  }

  /// Gives `count` channels from `first` on: in the input, if that can serve, or else in `band`.
  /// Unless it is `fresh`, that has held this tile.
  const R* read(const box<3>& part, int64_t first, int64_t count, bool fresh, R* band) const {
    if (in_place_) {
      const dims<4> origin{part.origin[0], first, window_.source(0, part.origin[1], 0),
                           window_.source(1, part.origin[2], 0)};
      return input_.memory + dot(origin, input_.strides);
    }
    if (count < chunk_ || (fresh && reaches_padding(part))) std::fill_n(band, size(), R{});
    for (int64_t piece = 0; piece < pieces_[0] * pieces_[1]; ++piece) {
      const dims<2> which = unravel(piece, pieces_);
      dims<4> origin{part.origin[0], first, 0, 0}, shape{part.shape[0], count, 0, 0};
      int64_t offset = 0;
      for (int axis = 0; axis < 2; ++axis) {
        const int64_t start = window_.source(axis, part.origin[1 + axis], which[axis]);
        const int64_t end =
            start + covered(axis, part.shape[1 + axis], pieces_[axis] > 1 ? 1 : taps_[axis]);
        origin[2 + axis] = std::max<int64_t>(start, 0);
        shape[2 + axis] = std::min(end, input_.shape[2 + axis]) - origin[2 + axis];
        offset += (which[axis] * lengths_[axis] + origin[2 + axis] - start) * steps_[1 + axis];
      }
      if (shape[2] > 0 && shape[3] > 0)
        input_.fill(origin, {{}, band + offset, shape, {steps_[0], 1, steps_[1], steps_[2]}});
    }
    return band;
  }

 private:
  int64_t covered(int axis, int64_t windows, int64_t taps) const {
    return (windows - 1) * window_.stride[axis] + (taps - 1) * window_.dilation[axis] + 1;
  }

  int64_t tap_step(int axis) const {
    return pieces_[axis] > 1 ? lengths_[axis] : window_.dilation[axis];
  }

  bool reaches_padding(const box<3>& part) const {
    for (int axis = 0; axis < 2; ++axis) {
      const int64_t start = window_.source(axis, part.origin[1 + axis], 0);
      if (start < 0 ||
          start + covered(axis, part.shape[1 + axis], taps_[axis]) > input_.shape[2 + axis])
        return true;
    }
    return false;
  }

  /// Taps that lie further apart than the tile is long get a piece of the band each.
  void choose_tile(const dims<3>& windows, int64_t most) {
    tile_[2] = even_part(
        windows[2],
        taps_[0] == 1 ? most : std::min(most, std::max<int64_t>(most / 4, most / windows[1])));
    tile_[1] = even_part(windows[1], most / tile_[2]);
    tile_[0] = tile_[1] < windows[1] ? 1 : even_part(windows[0], most / (tile_[1] * tile_[2]));
    steps_[2] = chunk_;
    for (int axis = 1; axis >= 0; --axis) {
      const bool apart = window_.dilation[axis] > covered(axis, tile_[1 + axis], 1);
      pieces_[axis] = apart ? taps_[axis] : 1;
      lengths_[axis] = covered(axis, tile_[1 + axis], apart ? 1 : taps_[axis]);
      // A stride so long that this is capped halves the tile.
      steps_[axis] =
          std::min(pieces_[axis] * lengths_[axis], max_elements / 256 / steps_[axis + 1]) *
          steps_[axis + 1];
    }
  }

  source<R, 4> input_;
  conv_window window_;
  dims<2> taps_;
  int64_t chunk_;
  dims<3> tile_;
  dims<3> steps_;  // from image to image, row to row and pixel to pixel
  dims<2> pieces_;
  dims<2> lengths_;  // of a piece
  bool in_place_;
  int64_t joined_;
  int64_t* starts_;
  int64_t* run_starts_;
};

/// The box of an (N, C, H, W) array that has `count` channels of a tile of windows.
inline box<4> with_channels(const box<3>& part, int64_t first, int64_t count) {
  return {{part.origin[0], first, part.origin[1], part.origin[2]},
          {part.shape[0], count, part.shape[1], part.shape[2]}};
}

/// About how many elements a convolution's tasks touch, for `team`.
inline int64_t conv_work(const dims<4>& out, int64_t terms) {
  return static_cast<int64_t>(
      std::min(static_cast<double>(product(out)) * (1 + static_cast<double>(terms) / 32), 1e15));
}

}  // namespace strida::detail::STRIDA_CPU
