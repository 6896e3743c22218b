#pragma once

// Each pick depends on the last, so one block makes them all. A thread keeps its own boxes' scores.

#include <strida/gpu/primitives/best_in_block.hpp>
#include <strida/ops/boxes/soft_nms.hpp>

namespace strida::detail::gpu {

template <class Gpu, class Real>
struct soft_nms_kernel {
  using voting = best_in_block<Gpu, Real>;
  using shared = typename voting::shared;
  static constexpr bool cooperative = true;
  static constexpr int threads = voting::threads;

  soft_nms_problem<Real> problem;
  Real* scores;
  bool* is_left;

  STRIDA_KERNEL void operator()(int64_t, int thread, shared& staged) const {
    auto best = voting::none();
    for (int64_t row = thread; row < problem.count; row += threads) {
      is_left[row] = true;
      best.offer(
          {formula::rank_of_score(scores[row] = problem.scores[row]), static_cast<int32_t>(row)});
    }
    int64_t picked = 0;
    for (;; ++picked) {
      best = voting::agree(thread, best, staged, picked);
      if (best.index >= problem.count || picked == problem.out.capacity) break;
      if (best.index % threads == thread) {
        problem.write(picked, best.index, scores[best.index]);
        is_left[best.index] = false;
      }
      Real chosen[4];
      problem.read(best.index, chosen);
      best = voting::none();
      for (int64_t row = thread; row < problem.count; row += threads) {
        if (!is_left[row]) continue;
        Real box[4];
        problem.read(row, box);
        const Real score = scores[row] *= formula::decay(problem, chosen, box);
        is_left[row] = !(score < problem.min_score);
        if (is_left[row]) best.offer({formula::rank_of_score(score), static_cast<int32_t>(row)});
      }
    }
    if (thread == 0) problem.out.write_count(picked + (best.index < problem.count ? 1 : 0));
    for (picked += thread; picked < problem.out.capacity; picked += threads)
      problem.write(picked, -1, 0);
  }
};

}  // namespace strida::detail::gpu
