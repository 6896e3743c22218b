#pragma once

// knn for a large k, with a block to a query. It finds the k-th nearest a bit at a time, lists the
// points up to that one, and sorts the list where it lies. Distances are computed again wherever
// they are needed, so there is no workspace.

#include <strida/gpu/kernels/points/searches/query_teams.hpp>
#include <strida/gpu/primitives/block_scan.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Real>
struct long_knn_kernel : query_teams<Gpu, Real, 128> {
  using teams = query_teams<Gpu, Real, 128>;
  using task = typename teams::task;
  using key = order_key_t<Real>;

  /// Up to here, a pass over the cloud for every 32 neighbours is less work.
  static constexpr int64_t least_k = 512;

  using shared = block_scan<Gpu, teams::team>;

  using entry = ranked_point<Real>;

  STRIDA_KERNEL void operator()(int64_t block, int thread, shared& staged) const {
    const task own = this->task_of(block, thread);
    if (own.slots == 0) return;
    const entry limit = limit_of(own, staged);
    auto [slot, found] = count_before(own, limit, staged);
    int32_t* const list = this->job.out + own.first_slot;
    for (int64_t i = thread; i < own.size; i += teams::team) {
      if (entry_of(own, i) < limit) list[slot++] = static_cast<int32_t>(i);
    }
    Gpu::barrier();
    sort(own, list, found);
    for (int64_t i = thread; i < own.slots; i += teams::team)
      this->write(own, i, i < found ? list[i] : -1,
                  i < found ? own.distance(list[i]) : infinity<Real>);
  }

 private:
  STRIDA_KERNEL static entry entry_of(const task& own, int64_t i) {
    return at_distance(own.distance(i), i);
  }

  STRIDA_KERNEL static tally<int32_t> count_before(const task& own, const entry& limit,
                                                   shared& staged) {
    int32_t count = 0;
    for (int64_t i = own.member; i < own.size; i += teams::team)
      count += entry_of(own, i) < limit ? 1 : 0;
    return staged(own.member, count);
  }

  /// An entry that has k points before it, or all the finite ones if they are fewer.
  STRIDA_KERNEL static entry limit_of(const task& own, shared& staged) {
    const entry all = no_point<Real>();
    if (count_before(own, all, staged).total <= own.slots) return all;
    constexpr int index_bits = 31;
    entry limit{0, 0};
    for (int bit = index_bits + 8 * sizeof(key) - 2; bit >= 0; --bit) {
      const entry tried = bit >= index_bits ? entry{limit.key() | key{1} << (bit - index_bits), 0}
                                            : entry{limit.key(), limit.index() | 1 << bit};
      const int32_t count = count_before(own, tried, staged).total;
      if (count <= own.slots) limit = tried;
      if (count == own.slots) break;
    }
    return limit;
  }

  STRIDA_KERNEL static void sort(const task& own, int32_t* list, int64_t count) {
    for (int64_t run = 1; run < count; run *= 2) {
      for (int64_t step = run; step > 0; step /= 2) {
        for (int64_t pair = own.member;; pair += teams::team) {
          const auto [first, second] = bitonic_pair(pair, run, step);
          if (first >= count) break;
          if (second >= count) continue;
          const entry a = entry_of(own, list[first]);
          const entry b = entry_of(own, list[second]);
          list[first] = b < a ? b.index() : a.index();
          list[second] = b < a ? a.index() : b.index();
        }
        Gpu::barrier();
      }
    }
  }
};

}  // namespace strida::detail::gpu
