#pragma once

// Brute force, with 32 lanes to a query. They read neighbouring points, and vote on them.

#include <strida/gpu/engine/bits.hpp>
#include <strida/gpu/kernels/points/searches/columns.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Real, int Team = 32>
struct query_teams {
  static constexpr bool cooperative = true;
  static constexpr int team = Team;
  static constexpr int threads = 128;

  neighbour_job<Real> job;
  point_columns<Real> points;
  int64_t shortest = 0;  // of the lists that this launch fills
  int64_t longest = highest<int64_t>;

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
    const bool works = number == row && job.slots(row) >= shortest && job.slots(row) <= longest;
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

/// It also counts.
template <class Gpu, class Real>
struct ball_query_kernel : query_teams<Gpu, Real> {
  STRIDA_KERNEL void operator()(int64_t block, int thread) const {
    constexpr int team = query_teams<Gpu, Real>::team;
    const auto own = this->task_of(block, thread);
    int64_t found = 0;
    const neighbour_job<Real>& asked = this->job;
    const bool lists = asked.counts == nullptr;
    int32_t spare = asked.op.none;
    for (int64_t first = 0; Gpu::ballot(first < own.size && found < own.slots) != 0;
         first += team) {
      const bool inside = asked.op.accepts(own.distance(first + own.member));
      const std::uint32_t hits = own.votes(inside);
      const auto index = static_cast<int32_t>(own.first_index + first);
      if (found == 0 && hits != 0) spare = index + lowest_bit(hits);
      const int64_t slot = found + count_bits(hits & ((1U << own.member) - 1));
      if (lists && inside && slot < own.slots)
        asked.out[own.first_slot + slot] = index + own.member;
      found += count_bits(hits);
    }
    if (!lists && own.member == 0 && own.row < asked.queries.rows)
      asked.counts[own.row] = static_cast<int32_t>(formula::lesser(found, own.slots));
    for (found += own.member; lists && found < own.slots; found += team)
      asked.out[own.first_slot + found] = spare;
  }
};

/// Ties go to the lower index.
template <class Distance>
struct ranked_point {
  Distance distance;
  int32_t index;

  STRIDA_KERNEL bool operator<(const ranked_point& other) const {
    return distance < other.distance || (distance == other.distance && index < other.index);
  }
  template <class Gpu>
  STRIDA_KERNEL ranked_point in_lane(int lane, int member) const {
    return {Gpu::shuffle_xor(distance, lane ^ member), Gpu::shuffle_xor(index, lane ^ member)};
  }
};

/// Each lane holds one entry of a sorted list of 32. A longer list takes several rounds, each of
/// which looks only at what comes after the last.
template <class Gpu, class Real>
struct knn_kernel : query_teams<Gpu, Real> {
  static constexpr int team = query_teams<Gpu, Real>::team;

  using entry = ranked_point<Real>;

  STRIDA_KERNEL void operator()(int64_t block, int thread) const {
    const auto own = this->task_of(block, thread);
    entry floor{-1, 0};
    for (int64_t done = 0; Gpu::ballot(done < own.slots) != 0; done += team) {
      const auto last = static_cast<int>(
          formula::lesser<int64_t>(formula::greater<int64_t>(own.slots - done, 1), team) - 1);
      entry held{infinity<Real>, -1};
      entry worst = held;
      const bool searches = floor.index >= 0 && done < own.slots;
      for (int64_t first = 0; Gpu::ballot(searches && first < own.size) != 0; first += team) {
        const entry met{own.distance(first + own.member),
                        static_cast<int32_t>((first + own.member) & highest<int32_t>)};
        for (std::uint32_t left = own.votes(floor < met && met < worst);
             Gpu::ballot(left != 0) != 0; left &= left - 1) {
          const entry next =
              met.template in_lane<Gpu>(left != 0 ? lowest_bit(left) : 0, own.member);
          const entry before =
              held.template in_lane<Gpu>(formula::greater(own.member - 1, 0), own.member);
          if (left != 0 && next < held) held = own.member > 0 && next < before ? before : next;
          worst = held.template in_lane<Gpu>(last, own.member);
        }
      }
      if (done + own.member < own.slots)
        this->write(own, done + own.member, held.index, held.distance);
      floor = worst;
    }
  }
};

}  // namespace strida::detail::gpu
