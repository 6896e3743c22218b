#pragma once

// What sampling planes and sampling volumes share: the options, and the rule along one axis.

#include <cmath>
#include <strida/ops/cubic.hpp>

namespace strida {

/// Which pixels `grid_sample` reads for a point.
enum class interpolation {
  bilinear,  ///< the two around it along each axis
  nearest,   ///< the nearest, with ties to even
  bicubic,   ///< the four around it along each axis, weighed by Keys' cubic; not for volumes
};

/// What `grid_sample` reads outside its input.
enum class padding {
  zeros,       ///< 0
  border,      ///< the nearest pixel of the border
  reflection,  ///< the input, mirrored at its borders
};

/// The options of `grid_sample` and `grid_sample_tangent`.
struct grid_sample_options {
  interpolation mode = interpolation::bilinear;      ///< which pixels a point reads
  strida::padding padding = strida::padding::zeros;  ///< what lies outside the input
  bool align_corners = false;  ///< whether -1 and 1 are the corner pixels' centres, and not edges
};

namespace detail {

/// The constants that map grid coordinates to one axis of the input.
template <class Real>
struct sample_axis {
  int64_t length;
  Real scale;
  Real shift;
  Real last;
  Real beyond;  // a coordinate whose neighbours are all past the end
  Real mirror;  // reflection turns here, and again half a period on
  Real period;
  strida::padding padding;

  sample_axis() = default;
  sample_axis(int64_t pixels, const grid_sample_options& options)
      : length(pixels),
        scale(static_cast<Real>(options.align_corners ? pixels - 1 : pixels) / 2),
        shift(options.align_corners ? 0 : Real{-0.5}),
        last(static_cast<Real>(pixels - 1)),
        beyond(static_cast<Real>(2 * pixels)),
        mirror(shift),
        period(scale > 0 ? 4 * scale : 1),
        padding(options.padding) {
    if (static_cast<int64_t>(last) >= pixels) last = std::nextafter(last, Real{});
  }

  STRIDA_HOST_DEVICE bool contains(int64_t index) const { return index >= 0 && index < length; }
};

namespace formula {
#include <strida/ops/sampling/axis.inl>
}

}  // namespace detail
}  // namespace strida
