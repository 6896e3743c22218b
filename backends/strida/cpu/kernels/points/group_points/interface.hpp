#pragma once

#include <strida/cpu/engine/tile_io.hpp>

namespace strida::detail::STRIDA_CPU {

/// The points that each output of a batch reads, in row-major order: one, or three with weights.
template <class R>
struct picked_points {
  const int32_t* indices;
  const R* weights = nullptr;
};

/// The features are (B, C, N), and the results (B, C, M) or (B, C, M, K).
template <class R, int Rank>
struct group_points_kernels {
  static void forward(context& ctx, const picked_points<R>& picks, const source<R, 3>& features,
                      const sink<R, Rank>& out);
  static void backward(context& ctx, const picked_points<R>& picks, const source<R, Rank>& upstream,
                       const sink<R, 3>& gradient);
};

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/points/group_points/schedule.hpp>
#endif
