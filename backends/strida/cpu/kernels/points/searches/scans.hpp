#pragma once

// Past three coordinates a tree rules out little, so every pair is compared. A few rows of
// distances at a time stay in the cache.

#include <algorithm>
#include <new>
#include <strida/cpu/kernels/points/searches/interface.hpp>
#include <strida/cpu/primitives/best_entry.hpp>
#include <strida/cpu/primitives/best_values.hpp>

namespace strida::detail::STRIDA_CPU {

/// A panel holds this many points, with a cache line for each axis.
template <class R>
inline constexpr int panel_points = cache_line / sizeof(R);

}  // namespace strida::detail::STRIDA_CPU

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/points/searches/scans.inl"
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

/// Clouds in panels. Each starts a panel of its own.
template <class R>
class packed_clouds {
 public:
  packed_clouds(context& ctx, const cloud_list<R>& clouds)
      : clouds_(clouds), data_(ctx.memory.take<R>(offset(clouds.count, 0))) {
    const int64_t width = clouds.width;
    for_each_range(ctx, clouds.count, 1, clouds.rows / clouds.count * width + 1,
                   [&](int64_t cloud, int64_t) {
                     const int64_t size = clouds.size(cloud);
                     for (int64_t first = 0; first < size; first += panel_points<R>) {
                       R* const panel = data_ + offset(cloud, first);
                       for (int64_t lane = 0; lane < panel_points<R>; ++lane) {
                         const R* const point =
                             clouds.point(clouds.first(cloud) + std::min(first + lane, size - 1));
                         for (int64_t axis = 0; axis < width; ++axis)
                           panel[axis * panel_points<R> + lane] = point[axis];
                       }
                     }
                   });
  }

  /// `first` begins a panel.
  const R* from(int64_t cloud, int64_t first) const { return data_ + offset(cloud, first); }

 private:
  int64_t offset(int64_t cloud, int64_t first) const {
    return ((clouds_.first(cloud) / panel_points<R> + cloud) * panel_points<R> + first) *
           clouds_.width;
  }

  const cloud_list<R>& clouds_;
  R* data_;
};

template <class R>
int64_t largest_size(const cloud_list<R>& clouds) {
  int64_t largest = 0;
  for (int64_t cloud = 0; cloud < clouds.count; ++cloud)
    largest = std::max(largest, clouds.size(cloud));
  return largest;
}

/// The most neighbours that any query can get.
template <class R>
int64_t longest_list(const neighbour_job<R>& job) {
  if (job.counts != nullptr) return 0;
  int64_t longest = job.begin != nullptr ? 0 : job.k;
  for (int64_t row = 0; job.begin != nullptr && row < job.queries.rows; ++row)
    longest = std::max(longest, job.slots(row));
  return std::min(longest, job.points.rows);
}

/// Completes a query's results, from the `found` indices within its cloud that its list begins
/// with. squared(i) is the distance of number i.
template <class R, class Squared>
void finish_list(const neighbour_job<R>& job, int64_t row, int64_t cloud, int64_t found,
                 const Squared& squared) {
  if (job.counts != nullptr) return void(job.counts[row] = static_cast<int32_t>(found));
  const int64_t slots = job.slots(row);
  for (int64_t i = 0; job.distances != nullptr && i < slots; ++i)
    job.distances[job.first_slot(row) + i] = i < found ? std::sqrt(squared(i)) : infinity<R>;
  int32_t* const list = job.out + job.first_slot(row);
  for (int64_t i = 0; i < found; ++i) list[i] += job.points.first_index(cloud);
  std::fill(list + found, list + slots, job.op.in_ball && found > 0 ? list[0] : job.op.none);
}

template <class Kernels, class R>
void scan_for_neighbours(context& ctx, const neighbour_job<R>& job) {
  constexpr int64_t chunk = 4096 / sizeof(R);  // of points
  const int64_t longest = longest_list(job);
  const bool ranks = !job.op.in_ball && job.counts == nullptr;
  const int64_t room = ranks ? best_values<R>::room_for(longest) : 0;
  constexpr int64_t most_queries = 32;
  const int64_t block = std::clamp<int64_t>((1 << 16) / (room + 1), 1, most_queries);
  const packed_clouds<R> panels(ctx, job.points);
  const int64_t size_of_one = job.points.rows / job.points.count + 1;
  const team crew(ctx, ceil_div(job.queries.rows, block),
                  job.queries.rows * std::min<int64_t>(size_of_one * job.points.width, 1 << 20));
  const int64_t pitch =
      round_up(std::min(chunk, job.points.rows), panel_points<R>) + panel_points<R>;
  const auto scratch = crew.scratch<R>(block * pitch);
  const auto entries = crew.scratch<typename best_values<R>::entry>(block * room);
  const auto lists = crew.scratch<best_values<R>>(block);
  const auto scan = [&](int worker, int64_t cloud, int64_t first_row, int64_t count) {
    const pitched<R> rows{scratch[worker], pitch};
    const int64_t size = job.points.size(cloud);
    best_values<R>* const nearest = lists[worker];
    int64_t found[most_queries] = {};
    const auto most = [&](int64_t i) { return std::min(job.slots(first_row + i), size); };
    const auto list = [&](int64_t i) {
      return job.counts != nullptr ? nullptr : job.out + job.first_slot(first_row + i);
    };
    for (int64_t i = 0; i < count; ++i)
      new (nearest + i) best_values<R>(entries[worker] + i * room, most(i));
    bool goes_on = true;
    for (int64_t first = 0; first < size && goes_on; first += chunk) {
      const int64_t length = std::min(chunk, size - first);
      Kernels::measure(panels.from(cloud, first), length, job.points.width,
                       job.queries.point(first_row), count, rows);
      goes_on = false;
      for (int64_t i = 0; i < count; ++i) {
        if (found[i] == most(i) || !job.queries.has_finite(first_row + i)) continue;
        goes_on = true;
        if (ranks) {
          Kernels::offer_nearest(rows[i], length, first, job.op.outer, most(i), nearest[i]);
        } else {
          found[i] = Kernels::list_in_reach(rows[i], length, first, job.op.outer, found[i], most(i),
                                            list(i));
        }
      }
    }
    for (int64_t i = 0; i < count; ++i) {
      finish_list(job, first_row + i, cloud, ranks ? nearest[i].write(list(i)) : found[i],
                  [&](int64_t place) { return bit_cast<R>(nearest[i].written_key(place)); });
    }
  };
  crew.run([&](int worker, int64_t task) {
    for (int64_t row = task * block, end = std::min(row + block, job.queries.rows), next = 0;
         row < end; row = next) {
      const int64_t cloud = job.queries.cloud_of(row);
      next = std::min(end, job.queries.first(cloud + 1));
      scan(worker, cloud, row, next - row);
    }
  });
}

template <class Kernels, class R>
void scan_for_farthest(context& ctx, const farthest_job<R>& job, int32_t* out) {
  const cloud_list<R>& clouds = job.clouds;
  cloud_list<R> coordinates = clouds;
  if (job.by_distance) coordinates.width = 0;
  const packed_clouds<R> panels(ctx, coordinates);
  const int64_t room = round_up(largest_size(clouds), panel_points<R>);
  const team crew(ctx, clouds.count,
                  job.first_slot(clouds.count) * std::min<int64_t>(room, 1 << 14));
  const auto scratch = crew.scratch<R>(2 * room);
  crew.run([&](int worker, int64_t cloud) {
    const int64_t size = clouds.size(cloud);
    const int64_t slots = job.slots(cloud);
    int32_t* const list = out + job.first_slot(cloud);
    R* const own = scratch[worker];  // each point's distance to those chosen
    R* const measured = own + room;
    for (int64_t i = 0; i < round_up(size, panel_points<R>); ++i)
      own[i] = i < size && job.takes_part(clouds.first(cloud) + i) ? infinity<R> : -infinity<R>;
    const int64_t first =
        std::find_if(own, own + size, [](R distance) { return distance > 0; }) - own;
    if (first == size) return std::fill(list, list + slots, job.none());
    for (int64_t i = 0, chosen = job.start_of(cloud, first); i < slots; ++i) {
      list[i] = static_cast<int32_t>(clouds.first_index(cloud) + chosen);
      const R* const point = clouds.point(clouds.first(cloud) + chosen);
      if (!job.by_distance)
        Kernels::measure(panels.from(cloud, 0), size, clouds.width, point, 1, {measured, 0});
      // The clamp keeps memory safe under -ffast-math.
      chosen = std::min<int64_t>(
          Kernels::draw_nearer(job.by_distance ? point : measured, size, own).number, size - 1);
    }
  });
}

}  // namespace strida::detail::STRIDA_CPU
