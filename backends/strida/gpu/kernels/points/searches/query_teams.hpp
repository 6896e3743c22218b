#pragma once

// A team of lanes to a query. They read neighbouring points, and vote on them.

#include <strida/gpu/engine/bits.hpp>
#include <strida/gpu/kernels/points/searches/columns.hpp>
#include <strida/gpu/primitives/ranked.hpp>

namespace strida::detail::gpu {

/// The bits of squared distances are in their order, and NaN comes after infinity.
template <class Real>
using ranked_point = ranked<order_key_t<Real>>;

template <class Real>
STRIDA_KERNEL ranked_point<Real> at_distance(Real squared, int64_t index) {
  return {bit_cast<order_key_t<Real>>(squared), static_cast<int32_t>(index)};
}

/// It comes after every point that can be found, and before no other.
template <class Real>
STRIDA_KERNEL ranked_point<Real> no_point() {
  return at_distance<Real>(infinity<Real>, 0);
}

template <class Gpu, class Real, int Team = 32>
struct query_teams {
  static constexpr bool cooperative = true;
  static constexpr int team = Team;
  static constexpr int threads = 128;

  neighbour_job<Real> job;
  point_columns<Real> points;
  int64_t shortest = 0;  // of the lists that this launch fills
  int64_t longest = highest<int64_t>;
  const bool* chosen = nullptr;  // for each query, whether it does; null for all

  struct task {
    point_columns<Real> points;
    typename point_columns<Real>::origin query;
    int64_t row;
    int64_t base;   // the cloud's first row
    int64_t size;   // of the cloud; 0 for a team with no query
    int64_t slots;  // likewise
    int64_t first_slot;
    int32_t first_index;
    int member;
    int shift;  // of the team within its warp

    STRIDA_KERNEL Real distance(int64_t i) const {
      return i < size ? points.squared_distance(base + i, query) : infinity<Real>;
    }
    STRIDA_KERNEL std::uint32_t votes(bool vote) const {
      return static_cast<std::uint32_t>(Gpu::ballot(vote) >> shift);
    }
  };

  int64_t blocks() const { return ceil_div(job.queries.rows * team, threads); }

  STRIDA_KERNEL task task_of(int64_t block, int thread) const {
    const cloud_list<Real>& queries = job.queries;
    const int64_t number = block * (threads / team) + thread / team;
    const int64_t row = formula::lesser(number, queries.rows - 1);
    const int64_t cloud = queries.cloud_of(row);
    const bool works = number == row && job.slots(row) >= shortest && job.slots(row) <= longest &&
                       (chosen == nullptr || chosen[row]);
    return {points,
            points.at(queries.point(row)),
            number,
            job.points.first(cloud),
            works ? job.points.size(cloud) : 0,
            works ? job.slots(row) : 0,
            job.first_slot(row),
            job.points.first_index(cloud),
            thread % team,
            thread % Gpu::warp_size() / team * team};
  }

  /// Fills one of a task's slots with a point of its cloud, or with none for -1.
  STRIDA_KERNEL void write(const task& own, int64_t slot, int32_t index, Real squared) const {
    job.out[own.first_slot + slot] = index >= 0 ? own.first_index + index : job.op.none;
    if (job.distances != nullptr) job.distances[own.first_slot + slot] = std::sqrt(squared);
  }
};

}  // namespace strida::detail::gpu
