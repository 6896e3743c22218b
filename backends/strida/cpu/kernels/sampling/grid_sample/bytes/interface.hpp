#pragma once

#include <cstdint>
#include <strida/cpu/engine/tile_io.hpp>
#include <strida/ops/sampling/grid_sample.hpp>

namespace strida::detail::STRIDA_CPU {

/// Samples bytes to bytes in fixed point, and says whether it has. It takes bilinear sampling of up
/// to four channels, from packed pixels to either those or planes, and from planes to planes.
bool sample_bytes(context& ctx, const grid_sample_op<float>& op,
                  const view<const std::uint8_t, 4>& in, const source<float, 4>& grid,
                  const view<std::uint8_t, 4>& out);

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/sampling/grid_sample/bytes/schedule.hpp>
#endif
