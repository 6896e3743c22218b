#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include "array.hpp"
#include "dual.hpp"

namespace reference {

struct roi_pooling {
  enum { rfcn, caffe, torchvision };
  int convention;
  double scale;
  bool in_float;  ///< whether edges are rounded to float after each operation

  std::pair<index, index> bin(double low, double high, index bins, index j, index length) const {
    if (std::isnan(low) || std::isnan(high)) return {0, 0};
    const auto r = [&](double x) {
      const volatile double stored = in_float ? static_cast<float>(x) : x;
      return stored;
    };
    const auto scaled = [&](double x) { return std::clamp(r(r(x) * r(scale)), -0x1p60, 0x1p60); };
    const auto edge = [](double x, index limit) {
      return static_cast<index>(std::clamp(x, 0.0, static_cast<double>(limit)));
    };
    const auto at = static_cast<double>(j);
    if (convention == torchvision) {
      const double lo = std::round(scaled(low));
      const double step =
          r(std::max(r(std::round(scaled(high)) - lo), 1.0) / static_cast<double>(bins));
      return {edge(r(std::floor(r(at * step)) + lo), length - 1),
              edge(r(std::ceil(r((at + 1) * step)) + lo), length - 1)};
    }
    const auto whole = [&](double x) {
      return convention == rfcn ? std::nearbyint(x) : std::round(x);
    };
    const double lo = scaled(whole(low));
    const double step =
        r(std::max(r(scaled(whole(high) + 1) - lo), r(0.1)) / static_cast<double>(bins));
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

struct box_coding {
  using box = std::array<dual, 5>;
  bool decodes;
  std::array<double, 5> k;
  double cap;

  box operator()(const box& a, const box& b) const {
    constexpr double degree = std::numbers::pi / 180;
    const auto size = [](const box& of, int axis) {
      const dual span = of[axis + 2] - of[axis];
      return span.value < 1 ? dual(1) : span;
    };
    box out;
    for (int axis = 0; axis < 2; ++axis) {
      const dual centre = a[axis] + size(a, axis) / 2.0;
      if (decodes) {
        const dual e = b[axis + 2] / k[axis + 2];
        const dual side = size(a, axis) * exp(e.value > cap ? dual(cap) : e);
        const dual moved = centre + b[axis] / k[axis] * size(a, axis);
        out[axis] = moved - side / 2.0;
        out[axis + 2] = moved + side / 2.0;
      } else {
        out[axis] = k[axis] * (b[axis] + size(b, axis) / 2.0 - centre) / size(a, axis);
        out[axis + 2] = k[axis + 2] * log(size(b, axis) / size(a, axis));
      }
    }
    out[4] = decodes ? atan(tan(a[4] * degree) + b[4] / k[4]) / degree
                     : k[4] * (tan(b[4] * degree) - tan(a[4] * degree));
    return out;
  }
};

struct box_result {
  array out, d_anchors, d_other;
};

inline box_result code_boxes(const array& anchors, const array& other, const array& d_out,
                             const box_coding& code) {
  box_result result{array(anchors.shape), array(anchors.shape), array(anchors.shape)};
  for_each_index({anchors.shape[0], anchors.shape[2], 2, 5},
                 [&](index b, index n, index which, index field) {
                   box_coding::box inputs[2];
                   for (int f = 0; f < 5; ++f) {
                     inputs[0][f] = anchors(b, f, n);
                     inputs[1][f] = other(b, f, n);
                   }
                   inputs[which][field].slope = 1;
                   const auto out = code(inputs[0], inputs[1]);
                   for (int f = 0; f < 5; ++f) {
                     result.out(b, f, n) = out[f].value;
                     (which == 0 ? result.d_anchors : result.d_other)(b, field, n) +=
                         d_out(b, f, n) * out[f].slope;
                   }
                 });
  return result;
}

}  // namespace reference
