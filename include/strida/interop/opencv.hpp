#pragma once

#include <cstddef>
#include <cstdint>
#include <opencv2/core.hpp>
#include <strida/core/element.hpp>
#include <strida/core/overlap.hpp>
#include <strida/core/shared_view.hpp>
#include <type_traits>

namespace strida {
namespace detail {

template <class T>
constexpr int opencv_depth() {
  if constexpr (std::is_same_v<T, half>) {
    return CV_16F;
  } else {
    return cv::traits::Depth<T>::value;
  }
}

}  // namespace detail

/// Views a 2-D matrix of T as (rows, columns, channels).
template <class T>
view<T, 3> from_opencv(const cv::Mat& matrix) {
  constexpr int depth = detail::opencv_depth<std::remove_const_t<T>>();
  if (matrix.dims > 2) detail::fail("from_opencv", "matrix", "2 dimensions", matrix.dims);
  if (matrix.depth() != depth)
    detail::fail("from_opencv", "matrix", cv::depthToString(depth),
                 cv::depthToString(matrix.depth()));
  return make_view(reinterpret_cast<T*>(matrix.data), {matrix.rows, matrix.cols, matrix.channels()},
                   {matrix.step[0] / sizeof(T), matrix.channels(), 1});
}

/// Views a temporary matrix, such as `cv::imread`'s result, as (rows, columns, channels), and keeps
/// its pixels alive.
template <class T>
detail::shared_view<T, 3, host_space> from_opencv(const cv::Mat&& matrix) {
  const view<T, 3> pixels = from_opencv<T>(matrix);
  auto* const owner = new cv::Mat(matrix);
  return {pixels,
          detail::buffer(owner, [](void* held) { delete static_cast<cv::Mat*>(held); }).share()};
}

/// Gives a matrix that borrows `image` (rows, columns, channels), whose rows must be contiguous.
template <class T>
cv::Mat to_opencv(const view<T, 3>& image) {
  static_assert(!std::is_const_v<T>, "strida::to_opencv: a cv::Mat cannot be read-only");
  const auto rows = image.extent(0);
  const auto cols = image.extent(1);
  const auto channels = image.extent(2);
  if (rows > detail::highest<int> || cols > detail::highest<int> || channels < 1 ||
      channels > CV_CN_MAX) {
    detail::fail(
        "to_opencv", "image",
        detail::join("fewer than 2^31 rows and columns, and 1 to ", CV_CN_MAX, " channels"),
        image.shape());
  }
  if ((channels > 1 && image.stride(2) != 1) || (cols > 1 && image.stride(1) != channels) ||
      (rows > 1 && image.stride(0) < cols * channels)) {
    detail::fail("to_opencv", "image", "contiguous rows in ascending order",
                 detail::describe(image));
  }
  return cv::Mat(
      static_cast<int>(rows), static_cast<int>(cols),
      CV_MAKETYPE(detail::opencv_depth<T>(), static_cast<int>(channels)), image.data(),
      static_cast<std::size_t>(rows > 1 ? image.stride(0) : cols * channels) * sizeof(T));
}

}  // namespace strida
