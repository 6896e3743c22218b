#pragma once

// Lists the taps of a roi's bins. The work follows the pixels that a roi covers, and not its size.

#include <algorithm>
#include <cmath>
#include <limits>
#include <strida/cpu/primitives/weighted_gather.hpp>
#include <strida/ops/regions/roi_align.hpp>

namespace strida::detail::STRIDA_CPU {

/// The samples of bin `number`, along one of the roi's own axes, outside which none touches the
/// image.
template <class R>
sample_range samples_near_image(const roi_frame<R>& f, int axis, int64_t number,
                                const dims<4>& input) {
  const sample_range all{0, f.samples[axis]};
  if (all.end <= 8) return all;
  // Where the image's centre lies along that axis, and how far its corners reach from there.
  const double half[2] = {0.5 * static_cast<double>(input[2]) + 2,
                          0.5 * static_cast<double>(input[3]) + 2};
  const double along[2] = {axis == 0 ? f.cosine : -f.sine, axis == 0 ? f.sine : f.cosine};
  const double centre =
      (half[0] - 2 - f.pivot[0]) * along[0] + (half[1] - 2 - f.pivot[1]) * along[1];
  const double start = f.start[axis] + static_cast<double>(number) * f.bin[axis];
  const double magnitude = std::abs(f.start[axis]) + std::abs(start) + std::abs(f.bin[axis]) +
                           std::abs(f.pivot[0]) + std::abs(f.pivot[1]) + half[0] + half[1];
  const double reach = std::abs(half[0] * along[0]) + std::abs(half[1] * along[1]) +
                       32 * std::numeric_limits<R>::epsilon() * magnitude;
  const double step = static_cast<double>(f.bin[axis]) / all.end;
  const double middle = (centre - start) / step;
  const double radius = reach / std::abs(step) + 1;
  if (!is_finite(middle) || !is_finite(radius)) return all;
  const auto sample_at = [&](double place) {
    // Clamped again as an integer, so that memory stays safe under -ffast-math.
    return std::clamp(static_cast<int32_t>(std::clamp<double>(place, 0, all.end)), 0, all.end);
  };
  return {sample_at(middle - radius), sample_at(middle + radius)};
}

/// Where pixel (y, x) lies: (y & row_mask) * down + x * across.
struct pixel_steps {
  int64_t down;
  int64_t across;
  int64_t row_mask;
};

/// A worker's lists for one tile of bins.
template <class R>
class bin_lister {
 public:
  static constexpr int64_t most_bins = 128;

  /// The taps that the lists of a tile need, when a bin has at most `samples` along an axis.
  static int64_t room_for(const roi_align_op<R>& op, int64_t samples) {
    const int64_t cols = op.groups() > 1 ? 1 : std::min(op.options.output_size[1], most_bins);
    return std::max(batch,
                    std::min(2 * samples, op.input[2]) + cols * std::min(2 * samples, op.input[3]));
  }

  /// Along a `moved_axis`, the weights are their derivatives by the roi's place.
  bin_lister(const roi_align_op<R>& op, pixel_steps steps, weighted_tap<R>* room,
             int moved_axis = -1)
      : op_(op), steps_(steps), room_(room), moved_axis_(moved_axis) {}

  /// Calls use(sums to take, the first one's channels) until a tile of bins at `origin` is covered.
  template <class Use>
  void for_each_row(const roi_frame<R>* frames, const dims<4>& origin, const view<R, 4>& tile,
                    const Use& use) const {
    const int64_t pitch = tile.stride(3);
    const int64_t count = tile.extent(3);
    R* bin = tile.data();
    for (int64_t k = 0; k < tile.extent(0); ++k) {
      const roi_frame<R>& frame = frames[origin[0] + k];
      tap_list<R> cols[most_bins];
      weighted_tap<R>* next = room_;
      for (int64_t j = 0; op_.kind != roi_kind::rotated && j < count; ++j) {
        cols[j] = list_axis(frame, 1, origin[3] + j, next);
        next += cols[j].last - cols[j].first;
      }
      for (int64_t i = origin[2]; i < origin[2] + tile.extent(2); ++i, bin += count * pitch) {
        if (op_.kind != roi_kind::rotated) {
          use(separable_taps<R>{list_axis(frame, 0, i, next), cols, count, pitch, tile.extent(1)},
              bin);
          continue;
        }
        for (int64_t j = 0; j < count; ++j) {
          for_each_batch(frame, i, origin[3] + j, [&](tap_list<R> taps) {
            use(separable_taps<R>{{&whole, &whole + 1}, &taps, 1, pitch, tile.extent(1)},
                bin + j * pitch);
          });
        }
      }
    }
  }

 private:
  static constexpr int64_t batch = 64;
  static constexpr weighted_tap<R> whole{0, 1};

  /// An upright bin's weights are products of a row's and a column's. Samples that share a pixel
  /// share its tap.
  tap_list<R> list_axis(const roi_frame<R>& f, int axis, int64_t number,
                        weighted_tap<R>* taps) const {
    if (f.samples[0] == 0 || f.samples[1] == 0) return {taps, taps};
    const int64_t length = op_.input[2 + axis];
    const R share = 1 / static_cast<R>(f.samples[axis]);
    const R step = f.bin[axis] / static_cast<R>(f.samples[axis]);
    int64_t count = 0;
    const auto add = [&](int64_t pixel, R weight) {
      // The pixels ascend or descend, so one that is listed is among the last two.
      const int64_t slot = count > 0 && taps[count - 1].pixel == pixel   ? count - 1
                           : count > 1 && taps[count - 2].pixel == pixel ? count - 2
                                                                         : count;
      if (slot < count) {
        taps[slot].weight += weight;
      } else if (count < length) {
        taps[count++] = {pixel, weight};
      }
    };
    const sample_range samples = samples_near_image(f, axis, number, op_.input);
    for (int32_t sample = samples.first; sample < samples.end; ++sample) {
      const roi_neighbours<R, int64_t> u(f.offset(axis, number, sample, step), length);
      if (!u.inside || (axis == moved_axis_ && !u.moves)) continue;
      const R high = axis == moved_axis_ ? share : share * u.fraction;
      const R low = (axis == moved_axis_ ? 0 : share) - high;
      step < 0 ? (add(u.high, high), add(u.low, low)) : (add(u.low, low), add(u.high, high));
    }
    for (int64_t i = 0; i < count; ++i)
      taps[i].pixel = axis == 0 ? (taps[i].pixel & steps_.row_mask) * steps_.down
                                : taps[i].pixel * steps_.across;
    return {taps, taps + count};
  }

  template <class Use>
  void for_each_batch(const roi_frame<R>& f, int64_t i, int64_t j, const Use& use) const {
    const pixel_steps steps = steps_;
    weighted_tap<R>* const taps = room_;
    int64_t count = 0;
    op_.for_each_tap(
        f, i, j, samples_near_image(f, 0, i, op_.input), samples_near_image(f, 1, j, op_.input),
        [&](int64_t y, int64_t x, R weight) STRIDA_INLINE_LAMBDA {
          taps[count++] = {(y & steps.row_mask) * steps.down + x * steps.across, weight};
          if (count == batch) use(tap_list<R>{taps, taps + std::exchange(count, 0)});
        });
    if (count > 0) use(tap_list<R>{taps, taps + count});
  }

  const roi_align_op<R>& op_;
  pixel_steps steps_;
  weighted_tap<R>* room_;
  int moved_axis_;
};

}  // namespace strida::detail::STRIDA_CPU
