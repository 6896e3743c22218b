#pragma once

#include "sampling.hpp"

namespace reference {

struct attention_result {
  array out, d_value, d_locations, d_weights;
};

/// `levels` lists each level's height and width.
inline attention_result deformable_attention(const array& value, const std::vector<index>& levels,
                                             const array& locations, const array& weights,
                                             const array& d_out) {
  attention_result result{array(d_out.shape), array(value.shape), array(locations.shape),
                          array(weights.shape)};
  const sampling how{sampling::bilinear, sampling::zeros, false};
  for_each_index(
      {weights.shape[0], weights.shape[1], weights.shape[2], weights.shape[4]},
      [&](index b, index q, index h, index p) {
        for (index l = 0, first = 0; l < weights.shape[3];
             first += levels[2 * l] * levels[2 * l + 1], ++l) {
          const double attention = weights(b, q, h, l, p);
          for (const tap& y : how.taps(2 * locations(b, q, h, l, p, 1) - 1, levels[2 * l])) {
            for (const tap& x : how.taps(2 * locations(b, q, h, l, p, 0) - 1, levels[2 * l + 1])) {
              const index pixel = first + y.pixel * levels[2 * l + 1] + x.pixel;
              for (index d = 0; d < value.shape[3]; ++d) {
                const double v = value(b, pixel, h, d);
                const double g = d_out(b, q, h * value.shape[3] + d);
                result.out(b, q, h * value.shape[3] + d) += attention * x.weight * y.weight * v;
                result.d_value(b, pixel, h, d) += attention * x.weight * y.weight * g;
                result.d_locations(b, q, h, l, p, 0) += 2 * attention * x.slope * y.weight * v * g;
                result.d_locations(b, q, h, l, p, 1) += 2 * attention * x.weight * y.slope * v * g;
                result.d_weights(b, q, h, l, p) += x.weight * y.weight * v * g;
              }
            }
          }
        }
      });
  return result;
}

}  // namespace reference
