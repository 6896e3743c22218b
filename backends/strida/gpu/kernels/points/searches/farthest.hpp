#pragma once

#include <cmath>
#include <strida/gpu/engine/access.hpp>
#include <strida/gpu/kernels/points/searches/columns.hpp>
#include <strida/gpu/primitives/best_in_block.hpp>

namespace strida::detail::gpu {

template <class Real>
void raise_start(const int64_t* d) {
  farthest_points_op<Real>::fail_start(d[0], d[1], d[2]);
}

/// One thread's points, which are `Voting::threads` apart, with their distances to those chosen. A
/// point that takes no part is at minus infinity.
template <class Real, class Voting>
class distances_in_memory {
 public:
  struct storage {
    point_columns<Real> points;
    Real* distances;  // one for each row

    template <class Gpu>
    storage(context<Gpu>& ctx, const farthest_job<Real>& job)
        : points(ctx, job.clouds, !job.by_distance),
          distances(ctx.memory.template take<Real>(job.clouds.rows)) {}
  };

  STRIDA_KERNEL distances_in_memory(const farthest_job<Real>& job, const storage& memory,
                                    int64_t base, int64_t size, int thread)
      : job_(job), memory_(memory), base_(base), size_(size), thread_(thread) {}

  /// Both give the farthest of the thread's points.
  STRIDA_KERNEL typename Voting::best start() {
    return update(
        [&](int64_t i) { return job_.takes_part(base_ + i) ? infinity<Real> : -infinity<Real>; });
  }
  STRIDA_KERNEL typename Voting::best choose(const Real* from) {
    const auto centre = memory_.points.at(from);
    return update([&](int64_t i) {
      return formula::lesser(
          job_.by_distance ? from[i] : memory_.points.squared_distance(base_ + i, centre),
          memory_.distances[base_ + i]);
    });
  }

 private:
  template <class Distance>
  STRIDA_KERNEL typename Voting::best update(const Distance& distance) {
    auto farthest = Voting::none();
    for (int64_t i = thread_; i < size_; i += Voting::threads)
      farthest.offer({memory_.distances[base_ + i] = distance(i), static_cast<int32_t>(i)});
    return farthest;
  }

  const farthest_job<Real>& job_;
  const storage& memory_;
  int64_t base_, size_;
  int thread_;
};

/// The same for points in space. As many as fit stay in registers, and each of the rest lies beside
/// its distance.
template <class Real, class Voting>
class distances_in_registers {
  using point = packet<Real, 4>;
  static constexpr int held = 192 * 4 / sizeof(point);
  static constexpr int batch = 8;  // a small cloud skips the others
  static constexpr int64_t threads = Voting::threads;

 public:
  struct storage {
    point* rest;  // by row

    template <class Gpu>
    storage(context<Gpu>& ctx, const farthest_job<Real>& job) {
      const int64_t largest =
          job.clouds.rows / (job.clouds.begin != nullptr ? 1 : job.clouds.count);
      rest = ctx.memory.template take<point>(largest > held * threads ? job.clouds.rows : 0);
    }
  };

  STRIDA_KERNEL distances_in_registers(const farthest_job<Real>& job, const storage& memory,
                                       int64_t base, int64_t size, int thread)
      : given_(job.clouds.point(base + thread)),
        rest_(memory.rest + base + thread),
        count_(static_cast<int32_t>(ceil_div(size - thread, threads))),
        thread_(thread) {}

  STRIDA_KERNEL typename Voting::best start() {
    return update([&](point& own, int32_t i) {
      const Real* const from = given_ + 3 * threads * i;
      own = i < count_ ? point{from[0], from[1], from[2], 0} : point{infinity<Real>};
      const bool finite =
          is_finite(own.elements[0]) && is_finite(own.elements[1]) && is_finite(own.elements[2]);
      own.elements[3] = finite ? infinity<Real> : -infinity<Real>;
    });
  }

  STRIDA_KERNEL typename Voting::best choose(const Real* from) {
    const Real x = from[0], y = from[1], z = from[2];
    return update([&](point& own, int32_t) {
      Real* const values = own.elements;
      values[3] = std::fmin(formula::squared_length(values[0] - x, values[1] - y, values[2] - z),
                            values[3]);
    });
  }

 private:
  template <class Change>
  STRIDA_KERNEL typename Voting::best update(const Change& change) {
    Real farthest = -infinity<Real>;
    int32_t found = 0;
    const auto offer = [&](const point& own, int32_t i) {
      found = own.elements[3] > farthest ? i : found;
      farthest = std::fmax(own.elements[3], farthest);
    };
    STRIDA_UNROLL
    for (int i = 0; i < held; ++i) {
      if (i % batch == 0 && i >= count_) break;
      change(held_[i], i);
      offer(held_[i], i);
    }
    for (int32_t i = held; i < count_; ++i) {
      point own = rest_[i * threads];
      change(own, i);
      rest_[i * threads] = own;
      offer(own, i);
    }
    return {farthest, static_cast<int32_t>(found * threads + thread_)};
  }

  const Real* given_;
  point* rest_;
  int32_t count_;
  int thread_;
  point held_[held];
};

/// A block to a cloud. Each thread keeps its own points' distances, and the block then agrees on
/// the farthest, with one barrier for each choice.
template <class Gpu, class Real, template <class, class> class Distances, int Threads>
struct farthest_points_kernel {
  using voting = best_in_block<Gpu, Real, Threads>;
  using distances = Distances<Real, voting>;
  using shared = typename voting::shared;
  static constexpr bool cooperative = true;
  static constexpr int threads = Threads;
  static constexpr int resident_blocks = 1;

  farthest_job<Real> job;
  typename distances::storage memory;
  int32_t* out;
  fault_reporter<Gpu> report;

  STRIDA_KERNEL void operator()(int64_t cloud, int thread, shared& staged) const {
    const cloud_list<Real>& clouds = job.clouds;
    const int64_t size = clouds.size(cloud);
    const int64_t base = clouds.first(cloud);
    const int64_t count = job.slots(cloud);
    const int32_t first_index = clouds.first_index(cloud);
    int32_t* const chosen = out + job.first_slot(cloud);
    if (thread == 0 && job.has_bad_start(cloud)) report(job.starts[cloud], cloud, size);
    distances own(job, memory, base, size, thread);
    auto last = voting::agree(thread, own.start(), staged, 1);
    const bool has_points = last.value > 0;
    const int32_t spare = has_points ? first_index + last.index : job.none();
    if (has_points) last.index = static_cast<int32_t>(job.start_of(cloud, last.index));
    int64_t turn = 0;
    for (; turn < count && has_points && (last.value > 0 || job.by_distance); ++turn) {
      if (thread == 0) chosen[turn] = first_index + last.index;
      last = voting::agree(thread, own.choose(clouds.point(base + last.index)), staged, turn);
    }
    for (turn += thread; turn < count; turn += threads) chosen[turn] = spare;
  }
};

template <class Gpu, class Real>
void choose_farthest(context<Gpu>& ctx, const farthest_job<Real>& job, int32_t* out) {
  const auto report = ctx.reporter(raise_start<Real>);
  if (job.by_distance || job.clouds.width != 3) {
    return ctx.launch(job.clouds.count, farthest_points_kernel<Gpu, Real, distances_in_memory, 512>{
                                            job, {ctx, job}, out, report});
  }
  // No more threads than these may each have 255 registers.
  ctx.launch(job.clouds.count, farthest_points_kernel<Gpu, Real, distances_in_registers, 256>{
                                   job, {ctx, job}, out, report});
}

}  // namespace strida::detail::gpu
