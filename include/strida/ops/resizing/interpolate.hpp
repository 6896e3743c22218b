#pragma once

#include <cstdint>
#include <strida/ops/resizing/resize.hpp>
#include <utility>

namespace strida {

/// Resizes `input` (N, C, H, W) to (N, C, size[0], size[1]). 8- and 16-bit pixels are computed in
/// float, and rounded once.
template <detail::expression Input>
auto interpolate(Input&& input, const interpolate_options& options) {
  constexpr const char* name = "interpolate";
  static_assert(detail::rank_of<Input> == 4, "strida::interpolate: the input must be (N, C, H, W)");
  static_assert(detail::floating<detail::value_t<Input>> ||
                    detail::one_of<detail::value_t<Input>, std::uint8_t, std::uint16_t>,
                "strida::interpolate: the input must be floating, uint8_t or uint16_t");
  detail::check_choice(name, "mode", options.mode,
                       {"nearest", "nearest_exact", "bilinear", "bicubic"});
  const bool blends = options.mode == resize_mode::bilinear || options.mode == resize_mode::bicubic;
  if (!blends && (options.align_corners || options.antialias))
    detail::fail(name, "mode", "bilinear or bicubic, with align_corners or antialias",
                 "a nearest mode");
  return detail::make_resize(name, detail::to_node_of_rank<4>(std::forward<Input>(input)), options);
}

}  // namespace strida
