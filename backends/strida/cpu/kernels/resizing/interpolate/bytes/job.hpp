#pragma once

// Between the passes, and before the last rounding, a value is a short in 64ths of a level. Nothing
// saturates until the end.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <strida/cpu/kernels/resizing/interpolate/band_matrix.hpp>

namespace strida::detail::STRIDA_CPU {

inline constexpr int level_bits = 6;

/// Each plane has rows of packed pixels: all the channels, or one.
struct byte_resize {
  band_matrix<float> vertical;
  band_matrix<float> horizontal;
  view<const std::uint8_t, 4> in;  // (image, plane, row, element)
  view<std::uint8_t, 4> out;
  int64_t channels;  // in a pixel
};

/// A matrix's weights in units of 2^-`bits`, in pairs, with zeros after each row's own.
struct fixed_weights {
  int64_t pairs;  // in a row
  short* weights;
  int bits;
  /// The most that a result is off, as a share of the range of its inputs. It is infinite if a
  /// row does not add up to 1, or could overflow.
  float error = 0;

  /// The running sum is rounded, and not each weight, so a flat image stays as it is.
  fixed_weights(context& ctx, const band_matrix<float>& matrix, int most_bits)
      : pairs(ceil_div(matrix.most_taps(), 2)),
        weights(ctx.memory.take<short>(2 * pairs * matrix.outputs)),
        bits(most_bits) {
    const float largest = largest_weight(matrix);
    if (!(largest > 0)) {
      error = highest<float>;
      return;
    }
    while (largest * static_cast<float>(1 << bits) > 32000) --bits;
    const double unit = 1 << bits;
    std::fill_n(weights, 2 * pairs * matrix.outputs, 0);
    for (int64_t output = 0; output < matrix.outputs; ++output) {
      const auto& row = matrix.rows[output];
      double sum = 0, off = 0;
      for (int64_t k = 0, before = 0; k < row.count; ++k) {
        sum += unit * row.weight[k];
        const auto whole = static_cast<int64_t>(k + 1 < row.count ? sum + unit + 0.5 : 2 * unit) -
                           (int64_t{1} << bits);
        weights[2 * pairs * output + k] = static_cast<short>(whole - std::exchange(before, whole));
        off += std::abs(sum - static_cast<double>(whole));
      }
      error = std::max(error, static_cast<float>(off / unit));
    }
  }

  const short* of(int64_t output) const { return weights + 2 * pairs * output; }

  /// 0 unless each row adds up to 1, and overshoots so little that two passes fit a short.
  static float largest_weight(const band_matrix<float>& matrix) {
    float largest = 0;
    for (int64_t output = 0; output < matrix.outputs; ++output) {
      const auto& row = matrix.rows[output];
      float sum = 0, size = 0;
      for (int64_t k = 0; k < row.count; ++k) {
        sum += row.weight[k];
        size += std::abs(row.weight[k]);
        largest = std::max(largest, std::abs(row.weight[k]));
      }
      if (!(std::abs(sum - 1) < 1e-4F && size < 1.7F)) return 0;
    }
    return largest;
  }
};

}  // namespace strida::detail::STRIDA_CPU
