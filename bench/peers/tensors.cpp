// The tensor library's own functions behind a C interface, as in pipelines.cpp. All arrays are
// row-major, but for images that are said to have their channels last.

#include <algorithm>
#include <cstdint>
#include <map>
#include <strida/cpu.hpp>

#include "support/cameras.hpp"

namespace {

using std::int64_t;
using strida::make_view;

/// PyTorch has set OpenMP's threads.
strida::cpu::executor& executor() {
  static std::map<int, strida::cpu::executor> by_threads;
  return by_threads[omp_get_max_threads()];
}

template <class T>
strida::view<T, 4> images(T* data, int64_t n, int64_t c, int64_t h, int64_t w,
                          int64_t channels_last) {
  return channels_last != 0 ? make_view(data, {n, h, w, c}).permute({0, 3, 1, 2})
                            : make_view(data, {n, c, h, w});
}

constexpr float means[] = {123.675F, 116.28F, 103.53F},
                gains[] = {1 / 58.395F, 1 / 57.12F, 1 / 57.375F};

float bilinear(const std::uint8_t* plane, int64_t height, int64_t width, int64_t step, float y,
               float x) {
  y = std::max(y, 0.0F);
  x = std::max(x, 0.0F);
  const auto top = static_cast<int64_t>(y), left = static_cast<int64_t>(x);
  const int64_t bottom = std::min(top + 1, height - 1), right = std::min(left + 1, width - 1);
  const auto along = [&](int64_t row) {
    const float first = plane[(row * width + left) * step],
                second = plane[(row * width + right) * step];
    return first + (x - static_cast<float>(left)) * (second - first);
  };
  return along(top) + (y - static_cast<float>(top)) * (along(bottom) - along(top));
}

}  // namespace

extern "C" {

/// With no gradients, the forward pass. With them, `out` is the upstream gradient.
void conv2d(float* out, float* d_input, float* d_weight, const float* input, const float* weight,
            int64_t n, int64_t c, int64_t h, int64_t w, int64_t filters, int64_t depth,
            int64_t side, int64_t stride, int64_t channels_last) {
  const auto x = images(input, n, c, h, w, channels_last);
  const auto taps = make_view(weight, {filters, depth, side, side});
  const strida::conv2d_options options{stride, side / 2};
  const auto result = strida::conv2d(x, taps, options);
  const auto y = images(out, n, filters, result.shape()[2], result.shape()[3], channels_last);
  if (d_input == nullptr) return assign(executor(), y, result);
  backward(executor(),
           strida::conv2d(with_grad(x, images(d_input, n, c, h, w, channels_last)),
                          with_grad(taps, make_view(d_weight, taps.shape())), options),
           y);
}

/// Likewise. The query, the key and the value are one array, and so are their gradients.
void attention(float* out, float* d_tokens, const float* tokens, int64_t b, int64_t h, int64_t l,
               int64_t d) {
  const auto x = make_view(tokens, {3, b, h, l, d});
  const auto y = make_view(out, {b, h, l, d});
  if (d_tokens == nullptr)
    return assign(executor(), y,
                  scaled_dot_product_attention(x.select(0, 0), x.select(0, 1), x.select(0, 2)));
  const auto marked = [&](int i) {
    return with_grad(x.select(0, i), make_view(d_tokens, x.shape()).select(0, i));
  };
  backward(executor(), scaled_dot_product_attention(marked(0), marked(1), marked(2)), y);
}

void linear(float* out, const float* x, const float* weight, int64_t rows, int64_t depth,
            int64_t columns) {
  assign(executor(), make_view(out, {rows, columns}),
         matmul(make_view(x, {rows, depth}), make_view(weight, {columns, depth}).permute({1, 0})));
}

void copy(float* out, const float* x, int64_t count) {
  assign(executor(), make_view(out, {count}), make_view(x, {count}));
}

void cumsum(float* out, const float* x, int64_t rows, int64_t cols, int64_t axis) {
  assign(executor(), make_view(out, {rows, cols}),
         strida::cumsum(make_view(x, {rows, cols}), static_cast<int>(axis)));
}

void compress(float* out, const bool* mask, const float* x, int64_t rows, int64_t cols,
              int64_t size) {
  assign(executor(), make_view(out, {size, cols}),
         strida::compress(make_view(mask, {rows}), make_view(x, {rows, cols}), size));
}

void nonzero(int64_t* out, const bool* mask, int64_t rows, int64_t cols, int64_t size) {
  assign(executor(), make_view(out, {size, 2}),
         strida::nonzero(make_view(mask, {rows, cols}), size));
}

void sort(float* out, const float* x, int64_t rows, int64_t cols, int64_t axis) {
  assign(executor(), make_view(out, {rows, cols}),
         strida::sort(make_view(x, {rows, cols}), static_cast<int>(axis)));
}

void argsort(int64_t* out, const int64_t* x, int64_t count) {
  assign(executor(), make_view(out, {count}), strida::argsort(make_view(x, {count})));
}

void nv12(float* out, const std::uint8_t* frame, int64_t h, int64_t w, int64_t side) {
  assign(executor(), make_view(out, {1, 3, side, side}),
         example::letterboxed_nv12(make_view(frame, {h, w}),
                                   make_view(frame + h * w, {h / 2, w / 2, 2}), side,
                                   make_view(means, {3, 1, 1}), make_view(gains, {3, 1, 1})));
}

void nv12_by_hand(float* out, const std::uint8_t* frame, int64_t h, int64_t w, int64_t side) {
  const strida::dims<2> size = example::fitted(h, w, side);
  const float down = static_cast<float>(h) / static_cast<float>(size[0]),
              across = static_cast<float>(w) / static_cast<float>(size[1]);
  for (int64_t row = 0; row < side; ++row) {
    for (int64_t col = 0; col < side; ++col) {
      const int64_t i = row - (side - size[0]) / 2, j = col - (side - size[1]) / 2;
      float rgb[] = {114, 114, 114};
      if (i >= 0 && i < size[0] && j >= 0 && j < size[1]) {
        const float at_y = (static_cast<float>(i) + 0.5F) * down,
                    at_x = (static_cast<float>(j) + 0.5F) * across;
        const float y = 1.164384F * (bilinear(frame, h, w, 1, at_y - 0.5F, at_x - 0.5F) - 16);
        const float u =
            bilinear(frame + h * w, h / 2, w / 2, 2, at_y / 2 - 0.5F, at_x / 2 - 0.5F) - 128;
        const float v =
            bilinear(frame + h * w + 1, h / 2, w / 2, 2, at_y / 2 - 0.5F, at_x / 2 - 0.5F) - 128;
        rgb[0] = y + 1.596027F * v;
        rgb[1] = y - 0.391762F * u - 0.812968F * v;
        rgb[2] = y + 2.017232F * u;
      }
      for (int64_t c = 0; c < 3; ++c)
        out[(c * side + row) * side + col] =
            (std::clamp(rgb[c], 0.0F, 255.0F) - means[c]) * gains[c];
    }
  }
}

/// Both images are one array, and so are their gradients.
void cost_volume(float* out, float* d_pair, const float* pair, const float* d_out, int64_t c,
                 int64_t h, int64_t w, int64_t disparities) {
  const auto x = make_view(pair, {2, c, h, w});
  const auto marked = [&](int i) {
    return with_grad(x.select(0, i), make_view(d_pair, x.shape()).select(0, i));
  };
  const auto costs = example::cost_volume(marked(0), marked(1), disparities);
  value_and_grad(executor(), make_view(out, costs.shape()), costs, make_view(d_out, costs.shape()));
}
}
