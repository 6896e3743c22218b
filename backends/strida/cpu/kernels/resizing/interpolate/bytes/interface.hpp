#pragma once

#include <cstdint>
#include <strida/cpu/engine/context.hpp>
#include <strida/ops/resizing/resize.hpp>

namespace strida::detail::STRIDA_CPU {

/// Resizes bytes to bytes in fixed point, and says whether it has. It leaves to the kernels in
/// float the layouts that it does not read, and the filters that it cannot hold to half a level.
bool resize_bytes(context& ctx, const resize_op<float>& op, const view<const std::uint8_t, 4>& in,
                  const view<std::uint8_t, 4>& out);

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/resizing/interpolate/bytes/schedule.hpp>
#endif
