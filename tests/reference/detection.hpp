#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <utility>

#include "array.hpp"

namespace reference {

struct roi_pooling {
  enum { rfcn, caffe, torchvision };
  int convention;
  double scale;
  bool in_float;  ///< whether edges are rounded to float after each operation

  std::pair<index, index> bin(double low, double high, index bins, index j, index length) const {
    const auto r = [&](double x) {
      const volatile double stored = in_float ? static_cast<float>(x) : x;
      return stored;
    };
    const auto edge = [](double x, index limit) {
      return static_cast<index>(std::clamp(x, 0.0, static_cast<double>(limit)));
    };
    const auto at = static_cast<double>(j);
    if (convention == torchvision) {
      const double lo = std::round(r(low * r(scale)));
      const double step =
          r(std::max(std::round(r(high * r(scale))) - lo, 1.0) / static_cast<double>(bins));
      return {edge(std::floor(r(at * step)) + lo, length - 1),
              edge(std::ceil(r((at + 1) * step)) + lo, length - 1)};
    }
    const auto whole = [&](double x) {
      return convention == rfcn ? std::nearbyint(x) : std::round(x);
    };
    const double lo = r(whole(low) * r(scale));
    const double step =
        r(std::max(r(r((whole(high) + 1) * r(scale)) - lo), r(0.1)) / static_cast<double>(bins));
    return {edge(std::floor(r(r(at * step) + lo)), length),
            edge(std::ceil(r(r((at + 1) * step) + lo)), length)};
  }
};

/// `rois` is (K, 5).
inline unary_result ps_roi_pool(const array& input, const array& rois, const array& d_out,
                                const roi_pooling& how) {
  unary_result result{array(d_out.shape), array(input.shape)};
  for_each_index(d_out.shape, [&](index k, index o, index i, index j) {
    const auto [top, bottom] = how.bin(rois(k, 2), rois(k, 4), d_out.shape[2], i, input.shape[2]);
    const auto [left, right] = how.bin(rois(k, 1), rois(k, 3), d_out.shape[3], j, input.shape[3]);
    const index channel = (o * d_out.shape[2] + i) * d_out.shape[3] + j;
    const auto area = static_cast<double>((bottom - top) * (right - left));
    for (index y = top; y < bottom; ++y) {
      for (index x = left; x < right; ++x) {
        result.out(k, o, i, j) += input(rois(k, 0), channel, y, x) / area;
        result.d_input(rois(k, 0), channel, y, x) += d_out(k, o, i, j) / area;
      }
    }
  });
  return result;
}

/// The formulas take complex numbers, so that a tiny imaginary step gives exact derivatives.
struct box_coding {
  using number = std::complex<double>;
  using box = std::array<number, 5>;
  bool decodes;
  std::array<double, 5> k;
  double cap;

  box operator()(const box& a, const box& b) const {
    constexpr double degree = std::numbers::pi / 180;
    const auto size = [](const box& of, int axis) {
      const number span = of[axis + 2] - of[axis];
      return span.real() < 1 ? number(1) : span;
    };
    box out;
    for (int axis = 0; axis < 2; ++axis) {
      const number centre = a[axis] + size(a, axis) / 2.0;
      if (decodes) {
        const number e = b[axis + 2] / k[axis + 2];
        const number side = size(a, axis) * std::exp(e.real() > cap ? number(cap) : e);
        out[axis] = centre + b[axis] / k[axis] * size(a, axis) - side / 2.0;
        out[axis + 2] = out[axis] + side;
      } else {
        out[axis] = k[axis] * (b[axis] + size(b, axis) / 2.0 - centre) / size(a, axis);
        out[axis + 2] = k[axis + 2] * std::log(size(b, axis) / size(a, axis));
      }
    }
    out[4] = decodes ? std::atan(std::tan(a[4] * degree) + b[4] / k[4]) / degree
                     : k[4] * (std::tan(b[4] * degree) - std::tan(a[4] * degree));
    return out;
  }
};

struct box_result {
  array out, d_anchors, d_other;
};

inline box_result code_boxes(const array& anchors, const array& other, const array& d_out,
                             const box_coding& code) {
  constexpr double step = 1e-30;
  box_result result{array(anchors.shape), array(anchors.shape), array(anchors.shape)};
  for_each_index({anchors.shape[0], anchors.shape[2], 2, 5},
                 [&](index b, index n, index which, index field) {
                   box_coding::box inputs[2];
                   for (int f = 0; f < 5; ++f) {
                     inputs[0][f] = anchors(b, f, n);
                     inputs[1][f] = other(b, f, n);
                   }
                   inputs[which][field] += box_coding::number(0, step);
                   const auto out = code(inputs[0], inputs[1]);
                   for (int f = 0; f < 5; ++f) {
                     result.out(b, f, n) = out[f].real();
                     (which == 0 ? result.d_anchors : result.d_other)(b, field, n) +=
                         d_out(b, f, n) * out[f].imag() / step;
                   }
                 });
  return result;
}

}  // namespace reference
