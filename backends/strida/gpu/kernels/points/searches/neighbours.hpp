#pragma once

// Brute force, with 32 lanes to a query. They read neighbouring points, and vote on them.

#include <strida/gpu/engine/bits.hpp>
#include <strida/gpu/kernels/points/searches/farthest.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Real, int Team = 32>
struct query_teams {
  static constexpr bool cooperative = true;
  static constexpr int team = Team;
  static constexpr int threads = 128;

  neighbours_op<Real> op;
  points_and_queries<Real> given;
  int64_t k;
  int32_t* out;

  struct task {
    registers<Real, 3> query;
    const Real* xyz;
    int64_t size;   // of the cloud; 0 for a team with no query
    int64_t slots;  // likewise
    int32_t* list;
    int32_t first_index;
    int member;
    int shift;  // of the team within its warp

    STRIDA_KERNEL Real distance(int64_t i) const {
      return i < size ? squared_distance(xyz + 3 * i, query) : infinity<Real>;
    }
    STRIDA_KERNEL std::uint32_t votes(bool vote) const {
      return static_cast<std::uint32_t>(Gpu::ballot(vote) >> shift);
    }
  };

  int64_t blocks() const { return ceil_div(given.queries.rows * team, threads); }

  STRIDA_KERNEL task task_of(int64_t block, int thread) const {
    const cloud_list<Real>& queries = given.queries;
    const int64_t number = block * (threads / team) + thread / team;
    const int64_t row = formula::lesser(number, queries.rows - 1);
    const int64_t cloud =
        first_where(queries.count, [&](int64_t c) { return queries.first(c + 1) > row; });
    const Real* const query = queries.xyz + 3 * row;
    return {{query[0], query[1], query[2]},
            given.points.xyz + 3 * given.points.first(cloud),
            number == row ? given.points.size(cloud) : 0,
            number == row ? k : 0,
            out + row * k,
            given.points.first_index(cloud),
            thread % team,
            thread % Gpu::warp_size() / team * team};
  }
};

template <class Gpu, class Real>
struct ball_query_kernel : query_teams<Gpu, Real> {
  STRIDA_KERNEL void operator()(int64_t block, int thread) const {
    constexpr int team = query_teams<Gpu, Real>::team;
    const auto own = this->task_of(block, thread);
    int64_t found = 0;
    int32_t spare = this->op.none;
    for (int64_t first = 0; Gpu::ballot(first < own.size && found < own.slots) != 0;
         first += team) {
      const bool inside = this->op.accepts(own.distance(first + own.member));
      const std::uint32_t hits = own.votes(inside);
      const auto index = static_cast<int32_t>(own.first_index + first);
      if (found == 0 && hits != 0) spare = index + lowest_bit(hits);
      const int64_t slot = found + count_bits(hits & ((1U << own.member) - 1));
      if (inside && slot < own.slots) own.list[slot] = index + own.member;
      found += count_bits(hits);
    }
    for (found += own.member; found < own.slots; found += team) own.list[found] = spare;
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
    for (int64_t done = 0; done < this->k; done += team) {
      const auto last = static_cast<int>(formula::lesser<int64_t>(this->k - done, team) - 1);
      entry held{infinity<Real>, -1};
      entry worst = held;
      const bool searches = floor.index >= 0;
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
        own.list[done + own.member] =
            held.index >= 0 ? own.first_index + held.index : this->op.none;
      floor = worst;
    }
  }
};

}  // namespace strida::detail::gpu
