#pragma once

#include <cstdint>
#include <strida/ops/resizing/stages.hpp>
#include <utility>

namespace strida {
namespace detail {

/// An input of any other rank is taken for images, so that the assertion is the only error.
template <class Input>
inline constexpr int resized_axes =
    rank_of<Input> == 3 || rank_of<Input> == 5 ? rank_of<Input> - 2 : 2;

inline void check_resize_mode(const char* name, resize_mode mode, bool align_corners,
                              bool antialias) {
  check_choice(name, "mode", mode,
               {"nearest", "nearest_exact", "bilinear", "bicubic", "area", "lanczos"});
  if (mode == resize_mode::lanczos) {
    if (!antialias) fail(name, "antialias", "true for lanczos", "false");
    if (align_corners) fail(name, "align_corners", "false for lanczos", "true");
  } else if (mode != resize_mode::bilinear && mode != resize_mode::bicubic &&
             (align_corners || antialias)) {
    fail(name, "mode", "bilinear or bicubic, with align_corners or antialias",
         mode == resize_mode::area ? "area" : "a nearest mode");
  }
}

}  // namespace detail

/// Resizes `input` (N, C, W), (N, C, H, W) or (N, C, D, H, W) to (N, C, size...). 8- and 16-bit
/// pixels are computed in float, and rounded once.
template <detail::expression Input>
auto interpolate(Input&& input, const resize_options<detail::resized_axes<Input>>& options) {
  constexpr const char* name = "interpolate";
  constexpr int rank = detail::resized_axes<Input> + 2;
  static_assert(
      detail::rank_of<Input> == rank,
      "strida::interpolate: the input must be (N, C, W), (N, C, H, W) or (N, C, D, H, W)");
  static_assert(detail::floating<detail::value_t<Input>> ||
                    detail::one_of<detail::value_t<Input>, std::uint8_t, std::uint16_t>,
                "strida::interpolate: the input must be floating, uint8_t or uint16_t");
  detail::check_resize_mode(name, options.mode, options.align_corners, options.antialias);
  return detail::make_resize(name, detail::to_node_of_rank<rank>(std::forward<Input>(input)),
                             options);
}

}  // namespace strida
