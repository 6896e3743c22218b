#pragma once

#include <strida/gpu/kernels/points/searches/walks.hpp>

namespace strida::detail::gpu {

/// Lists or counts a ball's points in the order of their indices, and stops when it has enough.
/// That is quickest where the ball holds much of the cloud. If a tree can take over, a query that
/// meets too few points is given up, and marked as `unfinished`.
template <class Gpu, class Real>
struct ball_query_kernel : query_teams<Gpu, Real> {
  using query_teams<Gpu, Real>::team;
  bool* unfinished = nullptr;

  STRIDA_KERNEL void operator()(int64_t block, int thread) const {
    constexpr int64_t points_for_each_hit = 128, longest_from_tree = 8 * team;
    const auto own = this->task_of(block, thread);
    int64_t found = 0;
    const neighbour_job<Real>& asked = this->job;
    const bool lists = asked.counts == nullptr;
    const bool may_give_up = unfinished != nullptr && (!lists || own.slots <= longest_from_tree);
    bool gave_up = false;
    int32_t spare = asked.op.none;
    for (int64_t first = 0;; first += team) {
      const bool goes_on = first < own.size && found < own.slots;
      gave_up = gave_up || (goes_on && may_give_up && first > (found + 1) * points_for_each_hit);
      if (Gpu::ballot(goes_on && !gave_up) == 0) break;
      const bool inside = asked.op.accepts(own.distance(first + own.member));
      const std::uint32_t hits = own.votes(inside);
      const auto index = static_cast<int32_t>(own.first_index + first);
      if (found == 0 && hits != 0) spare = index + lowest_bit(hits);
      const int64_t slot = found + count_bits(hits & ((1U << own.member) - 1));
      if (lists && inside && slot < own.slots)
        asked.out[own.first_slot + slot] = index + own.member;
      found += count_bits(hits);
    }
    if (own.member == 0 && own.row < asked.queries.rows) {
      if (unfinished != nullptr) unfinished[own.row] = gave_up;
      if (!lists) asked.counts[own.row] = static_cast<int32_t>(formula::lesser(found, own.slots));
    }
    for (found += own.member; lists && !gave_up && found < own.slots; found += team)
      asked.out[own.first_slot + found] = spare;
  }
};

template <class Gpu, class Real>
struct count_in_ball_kernel : query_teams<Gpu, Real> {
  through_tree<Gpu, Real> walk;

  STRIDA_KERNEL void operator()(int64_t block, int thread) const {
    const auto own = this->task_of(block, thread);
    int64_t found = 0;
    auto limit = no_point<Real>();
    walk(own, own.slots > 0, limit, [&](const ranked_point<Real>& met) {
      found += count_bits(own.votes(met.key() == 0));
      if (found >= own.slots) limit = {0, 0};
    });
    if (own.member == 0 && own.slots > 0)
      this->job.counts[own.row] = static_cast<int32_t>(formula::lesser(found, own.slots));
  }
};

/// Lists the points that rank first in a walk. Each lane holds one entry of a sorted list of 32. A
/// longer list takes several rounds, each of which looks only at what comes after the last.
template <class Gpu, class Real, class Walk>
struct best_points_kernel : query_teams<Gpu, Real> {
  static constexpr int team = query_teams<Gpu, Real>::team;
  using entry = ranked_point<Real>;

  Walk walk = {};

  STRIDA_KERNEL void operator()(int64_t block, int thread) const {
    const auto own = this->task_of(block, thread);
    const auto in_lane = [&](const entry& each, int lane) {
      return each.template shuffled<Gpu>(lane ^ own.member);
    };
    const entry none = no_point<Real>();
    entry least{0, 0};  // that this round may take
    int32_t spare = -1;
    for (int64_t done = 0; Gpu::ballot(done < own.slots) != 0; done += team) {
      const auto last = static_cast<int>(
          formula::lesser<int64_t>(formula::greater<int64_t>(own.slots - done, 1), team) - 1);
      entry held = none, worst = none;
      walk(own, least < none && done < own.slots, worst, [&](entry met) {
        if (met < least) met = none;
        for (std::uint64_t votes; (votes = Gpu::ballot(met < worst)) != 0;) {
          // A team with no vote moves a point that is no better than its worst.
          const int lane = lowest_bit(static_cast<std::uint32_t>(votes >> own.shift) | 1U << 31U);
          const entry next = in_lane(met, lane);
          const entry before = in_lane(held, formula::greater(own.member - 1, 0));
          if (own.member == lane) met = none;
          if (next < held) held = own.member > 0 && next < before ? before : next;
          worst = in_lane(held, last);
        }
      });
      const int32_t found = held < none ? held.index() : -1;
      if (done == 0 && this->job.op.in_ball) spare = Gpu::shuffle_xor(found, own.member);
      if (done + own.member < own.slots)
        this->write(own, done + own.member, found >= 0 ? found : spare, bit_cast<Real>(held.key()));
      least = {worst.key(), worst.index() + 1};
    }
  }
};

}  // namespace strida::detail::gpu
