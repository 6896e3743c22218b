#pragma once

#include <strida/gpu/kernels/points/searches/columns.hpp>
#include <strida/gpu/primitives/best_in_block.hpp>

namespace strida::detail::gpu {

template <class Real>
void raise_start(const int64_t* d) {
  farthest_points_op<Real>::fail_start(d[0], d[1], d[2]);
}

/// A block to a cloud. Each thread keeps its own points' distances, and the block then agrees on
/// the farthest, with one barrier for each choice.
template <class Gpu, class Real>
struct farthest_points_kernel {
  using voting = best_in_block<Gpu, Real>;
  using shared = typename voting::shared;
  static constexpr bool cooperative = true;
  static constexpr int threads = voting::threads;

  farthest_job<Real> job;
  point_columns<Real> points;
  Real* distances;  // one for each row
  int32_t* out;
  fault_reporter<Gpu> report;

  STRIDA_KERNEL void operator()(int64_t cloud, int thread, shared& staged) const {
    const cloud_list<Real>& clouds = job.clouds;
    const int64_t size = clouds.size(cloud);
    const int64_t base = clouds.first(cloud);
    const int64_t count = job.slots(cloud);
    Real* const own = distances + base;
    int32_t* const chosen = out + job.first_slot(cloud);
    if (thread == 0 && job.has_bad_start(cloud)) report(job.starts[cloud], cloud, size);
    auto last = voting::none();
    for (int64_t i = thread; i < size; i += threads) {
      own[i] = job.takes_part(base + i) ? infinity<Real> : -infinity<Real>;
      last.offer({own[i], static_cast<int32_t>(i)});
    }
    last = voting::agree(thread, last, staged, 1);
    const bool has_points = last.value > 0;
    const int32_t spare = has_points ? clouds.first_index(cloud) + last.index : job.none();
    if (has_points) last.index = static_cast<int32_t>(job.start_of(cloud, last.index));
    int64_t turn = 0;
    for (; turn < count && has_points && (last.value > 0 || job.by_distance); ++turn) {
      if (thread == 0) chosen[turn] = clouds.first_index(cloud) + last.index;
      const Real* const from = clouds.point(base + last.index);
      const auto centre = points.at(from);
      last = voting::none();
      for (int64_t i = thread; i < size; i += threads) {
        own[i] = formula::lesser(
            job.by_distance ? from[i] : points.squared_distance(base + i, centre), own[i]);
        last.offer({own[i], static_cast<int32_t>(i)});
      }
      last = voting::agree(thread, last, staged, turn);
    }
    for (turn += thread; turn < count; turn += threads) chosen[turn] = spare;
  }
};

}  // namespace strida::detail::gpu
