#pragma once

#include <strida/ops/resizing/resize.hpp>
#include <utility>

namespace strida {

/// The options of `upsample_bicubic2d`.
struct upsample_bicubic2d_options {
  dims<2> size;                ///< the output's height and width
  bool align_corners = false;  ///< whether the corner pixels' centres coincide
  /// Height, then width. They move the sampled coordinates, never the shape; 0 means "not given".
  double scales[2] = {0, 0};
};

/// Resizes `input` (N, C, H, W) to (N, C, size[0], size[1]) by Keys' cubic. Overshoot is kept.
template <detail::expression Input>
auto upsample_bicubic2d(Input&& input, const upsample_bicubic2d_options& options) {
  static_assert(detail::rank_of<Input> == 4,
                "strida::upsample_bicubic2d: the input must be (N, C, H, W)");
  static_assert(detail::floating<detail::value_t<Input>>,
                "strida: operators take float, double, half or bfloat16; use cast<float>");
  return detail::make_resize("upsample_bicubic2d",
                             detail::to_node_of_rank<4>(std::forward<Input>(input)),
                             interpolate_options{options.size,
                                                 resize_mode::bicubic,
                                                 options.align_corners,
                                                 {options.scales[0], options.scales[1]}});
}

}  // namespace strida
