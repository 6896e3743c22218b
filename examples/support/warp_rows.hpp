#pragma once

// An operator from outside the library: stereo warping, which moves each pixel along its row.
//   out(n, c, y, x) = image(n, c, y, x - disparity(n, y, x)), interpolated, and zero outside

#include <cstdint>
#include <strida/expr.hpp>

namespace example {

struct warp_rows_functor {
  static constexpr const char* name = "warp_rows";
  // Outputs of different images never add to the same gradient element, so threads may split them.
  static constexpr int independent_axes = 1;
  // An expression given as the disparity is computed where it is read, and never stored.
  static constexpr bool fuses(int argument) { return argument == 1; }

  template <class Image, class Disparity>
  STRIDA_HOST_DEVICE auto forward(strida::dims<4> at, const Image& image,
                                  const Disparity& disparity) const {
    typename Image::value_type sum = 0;
    for_each_tap(at, image, disparity,
                 [&](strida::dims<4> pixel, auto weight, int) { sum += weight * image[pixel]; });
    return sum;
  }

  template <class Real, class Image, class Disparity, class ImageGradient, class DisparityGradient>
  STRIDA_HOST_DEVICE void backward(strida::dims<4> at, Real upstream, const Image& image,
                                   const Disparity& disparity, const ImageGradient& d_image,
                                   const DisparityGradient& d_disparity) const {
    for_each_tap(at, image, disparity, [&](strida::dims<4> pixel, Real weight, int slope) {
      d_image.add(pixel, upstream * weight);
      d_disparity.add({at[0], at[2], at[3]}, upstream * slope * image[pixel]);
    });
  }

  /// Calls visit(pixel, weight, the weight's slope by the disparity) for the taps inside the image.
  template <class Image, class Disparity, class Visit>
  STRIDA_HOST_DEVICE static void for_each_tap(strida::dims<4> at, const Image& image,
                                              const Disparity& disparity, Visit visit) {
    const auto x = at[3] - disparity(at[0], at[2], at[3]);
    if (!(x > -1 && x < image.extent(3))) return;  // This also refuses NaN.
    const auto left = x < 0 ? -1 : static_cast<std::int64_t>(x);
    if (left >= 0) visit({at[0], at[1], at[2], left}, 1 - (x - left), 1);
    if (left + 1 < image.extent(3)) visit({at[0], at[1], at[2], left + 1}, x - left, -1);
  }
};

/// `image` is (N, C, H, W), and `disparity` is anything that broadcasts to (N, H, W).
template <class Image, class Disparity>
auto warp_rows(const Image& image, const Disparity& disparity) {
  const strida::dims<4> shape = image.shape();
  return strida::custom(warp_rows_functor{}, shape, image,
                        strida::broadcast(disparity, {shape[0], shape[2], shape[3]}));
}

}  // namespace example
