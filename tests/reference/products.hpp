#pragma once

#include <array>
#include <cmath>

#include "array.hpp"

namespace reference {

struct product_result {
  array out, d_a, d_b;
};

/// Both have three axes, and a batch of 1 is shared.
inline product_result matmul(const array& a, const array& b, const array& d_out) {
  product_result sums{array(d_out.shape), array(a.shape), array(b.shape)};
  for_each_index({d_out.shape[0], a.shape[1], b.shape[2], a.shape[2]},
                 [&](index n, index i, index j, index k) {
                   const index p = a.shape[0] == 1 ? 0 : n;
                   const index q = b.shape[0] == 1 ? 0 : n;
                   sums.out(n, i, j) += a(p, i, k) * b(q, k, j);
                   sums.d_a(p, i, k) += d_out(n, i, j) * b(q, k, j);
                   sums.d_b(q, k, j) += a(p, i, k) * d_out(n, i, j);
                 });
  return sums;
}

struct conv_window {
  std::array<index, 2> stride, padding, dilation;
};

/// The convolution of `x`, its transpose's of `y`, and the gradient of their product by the weight.
inline product_result conv2d(const array& x, const array& weight, const array& y,
                             const conv_window& how) {
  product_result sums{array(y.shape), array(x.shape), array(weight.shape)};
  if (x.values.empty() || weight.values.empty()) return sums;
  const index filters = weight.shape[0] / (x.shape[1] / weight.shape[1]);
  for_each_index(y.shape, [&](index n, index o, index i, index j) {
    for_each_index({weight.shape[1], weight.shape[2], weight.shape[3], 1}, [&](index c, index a,
                                                                               index b, index) {
      const index row = i * how.stride[0] - how.padding[0] + a * how.dilation[0];
      const index col = j * how.stride[1] - how.padding[1] + b * how.dilation[1];
      const index channel = o / filters * weight.shape[1] + c;
      const bool inside = row >= 0 && row < x.shape[2] && col >= 0 && col < x.shape[3];
      const double pixel = inside ? x(n, channel, row, col) : 0;
      sums.out(n, o, i, j) += weight(o, c, a, b) * pixel;
      sums.d_b(o, c, a, b) += y(n, o, i, j) * pixel;
      if (inside) sums.d_a(n, channel, row, col) += y(n, o, i, j) * weight(o, c, a, b);
    });
  });
  return sums;
}

/// Attention within each sequence of arrays (tokens, heads, depth): the result, and the three
/// gradients. sees(i, j, queries, keys) says whether query i of a sequence sees its key j.
template <class Sees>
std::vector<array> packed_attention(const array& q, const array& k, const array& v,
                                    const array& q_ends, const array& k_ends, const array& d_out,
                                    double scale, const Sees& sees) {
  array out(d_out.shape), d_q(q.shape), d_k(k.shape), d_v(v.shape);
  for_each_index({q_ends.shape[0] - 1, q.shape[1], 1, 1}, [&](index s, index h, index, index) {
    const auto q0 = static_cast<index>(q_ends(s)), q1 = static_cast<index>(q_ends(s + 1));
    const auto k0 = static_cast<index>(k_ends(s)), k1 = static_cast<index>(k_ends(s + 1));
    const index g = h / (q.shape[1] / k.shape[1]);
    for (index i = q0; i < q1; ++i) {
      std::vector<double> weights, slopes;
      double total = 0, mean = 0;
      for (index j = k0; j < k1 && sees(i - q0, j - k0, q1 - q0, k1 - k0); ++j) {
        double score = 0, slope = 0;
        for (index c = 0; c < q.shape[2]; ++c) score += q(i, h, c) * k(j, g, c);
        for (index c = 0; c < v.shape[2]; ++c) slope += d_out(i, h, c) * v(j, g, c);
        total += weights.emplace_back(std::exp(scale * score));
        mean += weights.back() * slopes.emplace_back(slope);
      }
      for (index j = k0; j < k0 + std::ssize(weights); ++j) {
        const double share = weights[j - k0] / total;
        const double d_score = scale * share * (slopes[j - k0] - mean / total);
        for (index c = 0; c < v.shape[2]; ++c) {
          out(i, h, c) += share * v(j, g, c);
          d_v(j, g, c) += share * d_out(i, h, c);
        }
        for (index c = 0; c < q.shape[2]; ++c) {
          d_q(i, h, c) += d_score * k(j, g, c);
          d_k(j, g, c) += d_score * q(i, h, c);
        }
      }
    }
  });
  return {out, d_q, d_k, d_v};
}

struct deform_window {
  std::array<index, 2> stride, padding, dilation;
  bool skips_minus_one = false;
};

/// The result, and the gradients of the four inputs.
inline std::vector<array> deform_conv2d(const array& x, const array& offset, const array& mask,
                                        const array& weight, const array& d_out,
                                        const deform_window& how) {
  array out(d_out.shape), d_x(x.shape), d_offset(offset.shape), d_mask(mask.shape),
      d_weight(weight.shape);
  const index taps = weight.shape[2] * weight.shape[3];
  const index filters = weight.shape[0] / (x.shape[1] / weight.shape[1]);
  const index sharing = x.shape[1] / (mask.shape[1] / taps);
  for_each_index({x.shape[0], x.shape[1], d_out.shape[2], d_out.shape[3]}, [&](index n, index c,
                                                                               index i, index j) {
    for (index tap = 0; tap < taps; ++tap) {
      const index m = c / sharing * taps + tap;
      const index ki = tap / weight.shape[3];
      const index kj = tap % weight.shape[3];
      const double y =
          static_cast<double>(i * how.stride[0] - how.padding[0] + ki * how.dilation[0]) +
          offset(n, 2 * m, i, j);
      const double u =
          static_cast<double>(j * how.stride[1] - how.padding[1] + kj * how.dilation[1]) +
          offset(n, 2 * m + 1, i, j);
      const index first = c / weight.shape[1] * filters;
      double g = 0;
      for (index o = first; o < first + filters; ++o)
        g += d_out(n, o, i, j) * weight(o, c % weight.shape[1], ki, kj);
      double value = std::isnan(y) || std::isnan(u) ? NAN : 0, by_y = value, by_x = value;
      for (int corner = 0; corner < 4; ++corner) {
        const bool lower = corner > 1, later = corner % 2 == 1;
        const double row = std::floor(y) + lower, col = std::floor(u) + later;
        if (!(row >= 0 && row < static_cast<double>(x.shape[2]) && col >= 0 &&
              col < static_cast<double>(x.shape[3])) ||
            (how.skips_minus_one && (y == -1 || u == -1)))
          continue;
        const double down = 1 - std::abs(y - row), across = 1 - std::abs(u - col);
        value += down * across * x(n, c, row, col);
        by_y += (lower ? across : -across) * x(n, c, row, col);
        by_x += (later ? down : -down) * x(n, c, row, col);
        d_x(n, c, row, col) += g * mask(n, m, i, j) * down * across;
      }
      d_offset(n, 2 * m, i, j) += g * mask(n, m, i, j) * by_y;
      d_offset(n, 2 * m + 1, i, j) += g * mask(n, m, i, j) * by_x;
      d_mask(n, m, i, j) += g * value;
      for (index o = first; o < first + filters; ++o) {
        out(n, o, i, j) += weight(o, c % weight.shape[1], ki, kj) * mask(n, m, i, j) * value;
        d_weight(o, c % weight.shape[1], ki, kj) += d_out(n, o, i, j) * mask(n, m, i, j) * value;
      }
    }
  });
  return {out, d_x, d_offset, d_mask, d_weight};
}

}  // namespace reference
