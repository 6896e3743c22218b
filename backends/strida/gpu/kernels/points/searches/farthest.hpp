#pragma once

#include <strida/gpu/engine/runs.hpp>
#include <strida/ops/points/searches.hpp>

namespace strida::detail::gpu {

template <class Real>
STRIDA_KERNEL Real squared_distance(const Real* point, const registers<Real, 3>& other) {
  return formula::squared_length(point[0] - other[0], point[1] - other[1], point[2] - other[2]);
}

/// A block to a cloud. Each thread keeps its own points' distances, and the block then agrees on
/// the farthest, with one barrier for each choice.
template <class Gpu, class Real>
struct farthest_points_kernel {
  static constexpr bool cooperative = true;
  static constexpr int threads = 512;
  static constexpr int team = 32;
  static constexpr int teams = threads / team;

  struct best {
    Real distance;
    int32_t index;
  };
  struct shared {
    best found[2][teams];
  };

  cloud_list<Real> clouds;
  int64_t count;
  Real* distances;  // one for each row
  int32_t* out;

  STRIDA_KERNEL void operator()(int64_t cloud, int thread, shared& staged) const {
    const int64_t size = clouds.size(cloud);
    const Real* const xyz = clouds.xyz + 3 * clouds.first(cloud);
    Real* const own = distances + clouds.first(cloud);
    int32_t* const chosen = out + cloud * count;
    best last{0, 0};
    for (int64_t i = thread; i < size; i += threads) {
      const bool finite =
          is_finite(xyz[3 * i]) && is_finite(xyz[3 * i + 1]) && is_finite(xyz[3 * i + 2]);
      own[i] = finite ? infinity<Real> : 0;
      if (finite && last.distance == 0) last = {infinity<Real>, static_cast<int32_t>(i)};
    }
    last = best_in_block(thread, last, staged.found[1]);
    const int32_t none = clouds.begin != nullptr ? -1 : 0;
    const int32_t first = last.distance > 0 ? clouds.first_index(cloud) + last.index : none;
    int64_t turn = 0;
    for (; turn < count && last.distance > 0; ++turn) {
      if (thread == 0) chosen[turn] = clouds.first_index(cloud) + last.index;
      const Real* const from = xyz + int64_t{3} * last.index;
      const registers<Real, 3> centre{from[0], from[1], from[2]};
      last = {0, 0};
      for (int64_t i = thread; i < size; i += threads) {
        const Real distance = own[i] =
            formula::lesser(squared_distance(xyz + 3 * i, centre), own[i]);
        if (distance > last.distance) last = {distance, static_cast<int32_t>(i)};
      }
      last = best_in_block(thread, last, staged.found[turn % 2]);
    }
    for (turn += thread; turn < count; turn += threads) chosen[turn] = first;
  }

  STRIDA_KERNEL static best best_in_block(int thread, best own, best (&found)[teams]) {
    own = best_among(team, own);
    if (thread % team == 0) found[thread / team] = own;
    Gpu::barrier();
    return best_among(teams, found[thread % teams]);
  }

  STRIDA_KERNEL static best best_among(int lanes, best own) {
    STRIDA_UNROLL
    for (int step = lanes / 2; step > 0; step /= 2) {
      const best other{Gpu::shuffle_xor(own.distance, step), Gpu::shuffle_xor(own.index, step)};
      if (other.distance > own.distance ||
          (other.distance == own.distance && other.index < own.index))
        own = other;
    }
    return own;
  }
};

}  // namespace strida::detail::gpu
