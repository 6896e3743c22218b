#pragma once

#include <algorithm>
#include <cstring>
#include <strida/cpu/kernels/points/searches/scans.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R>
struct farthest_state {
  R* own;                                  // each point's squared distance to those chosen
  R* under;                                // the largest of them under each child of each node
  typename point_tree<R>::index* numbers;  // and whose that is
};

/// How a search holds the points that it has found.
enum class list_form {
  one_vector,  ///< in order, in registers
  in_order,    ///< which takes k steps for each point that enters
  collected,   ///< and sorted at the end
};

/// A search uses one or the other.
template <class R>
struct neighbour_memory {
  R* short_list;  // ranks and indices, each in whole vectors, with a vector before it
  typename best_values<R>::entry* long_list;
};

}  // namespace strida::detail::STRIDA_CPU

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/points/searches/kernels.inl"
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

/// The same clouds with three coordinates, of which the new ones are zeros.
template <class R>
cloud_list<R> in_space(context& ctx, cloud_list<R> clouds) {
  if (clouds.width == 3) return clouds;
  R* const xyz = ctx.memory.take<R>(3 * clouds.rows);
  std::fill_n(xyz, 3 * clouds.rows, R{});
  for (int64_t row = 0; row < clouds.rows; ++row)
    std::copy_n(clouds.point(row), clouds.width, xyz + 3 * row);
  clouds.xyz = xyz;
  clouds.width = 3;
  return clouds;
}

template <class R>
void point_kernels<R>::farthest(context& ctx, const farthest_job<R>& job, int32_t* out) {
  using tree = point_tree<R>;
  for (int64_t cloud = 0; cloud < job.clouds.count; ++cloud) {
    if (job.has_bad_start(cloud))
      farthest_points_op<R>::fail_start(job.starts[cloud], cloud, job.clouds.size(cloud));
  }
  const workspace::scope scope(ctx.memory);
  if (job.by_distance || job.clouds.width > 3) {
    return kernel_for(ctx, scan_for_farthest<baseline::scan_kernels<R>, R>,
                      scan_for_farthest<avx2::scan_kernels<R>, R>)(ctx, job, out);
  }
  const auto search =
      kernel_for(ctx, baseline::farthest_search<R>::run, avx2::farthest_search<R>::run);
  const cloud_list<R> clouds = in_space(ctx, job.clouds);
  const tree* const trees = build_trees(ctx, clouds);
  const int64_t largest = largest_size(clouds);
  const team crew(ctx, clouds.count, 256 * job.first_slot(clouds.count));
  const auto own = crew.scratch<R>(tree::leaves_for(largest) * tree::leaf_size);
  const auto under = crew.scratch<R>(tree::nodes_for(largest) * tree::fan);
  const auto numbers = crew.scratch<typename tree::index>(tree::nodes_for(largest) * tree::fan);
  crew.run([&](int worker, int64_t cloud) {
    int32_t* const chosen = out + job.first_slot(cloud);
    const int64_t count = job.slots(cloud);
    const int64_t first = trees[cloud].first_number();
    if (first == tree::unused) return std::fill(chosen, chosen + count, job.none());
    search(trees[cloud], clouds.point(clouds.first(cloud)), job.start_of(cloud, first), count,
           {own[worker], under[worker], numbers[worker]}, chosen);
    for (int64_t i = 0; i < count; ++i) chosen[i] += clouds.first_index(cloud);
  });
}

template <class R, bool InBall, list_form Form>
auto neighbour_kernel(const context& ctx) {
  return kernel_for(ctx, baseline::neighbour_search<R, InBall, Form>::run,
                    avx2::neighbour_search<R, InBall, Form>::run);
}

/// The trees of a `search_index`, after a header that says what they were built for. Those of
/// another release, or of other clouds, are not read.
template <class R>
struct kept_trees {
  static constexpr int64_t version = 1;
  int64_t header[cache_line / sizeof(int64_t)];

  explicit kept_trees(const cloud_list<R>& clouds)
      : header{version, sizeof(R), clouds.count, clouds.rows, point_tree<R>::bytes_for(clouds)} {}

  int64_t words() const { return (int64_t{sizeof header} + header[4]) / int64_t{sizeof(int32_t)}; }

  bool are(const search_tree& given) const {
    return given.words == words() &&
           reinterpret_cast<std::uintptr_t>(given.data) % sizeof(R) == 0 &&
           std::memcmp(given.data, header, sizeof header) == 0;
  }

  static const point_tree<R>* laid_out(context& ctx, const cloud_list<R>& clouds,
                                       const int32_t* data) {
    auto* const bytes = reinterpret_cast<std::byte*>(const_cast<int32_t*>(data));
    return point_tree<R>::laid_out(ctx, clouds, bytes + sizeof header);
  }
};

template <class R>
tensor<int32_t, 1> point_kernels<R>::keep_trees(context& ctx, const cloud_list<R>& given) {
  if (given.width > 3) return {};
  const workspace::scope scope(ctx.memory);
  const cloud_list<R> clouds = in_space(ctx, given);
  const kept_trees<R> kept(clouds);
  auto words = new_tensor<int32_t>(ctx, dims<1>{kept.words()});
  std::fill_n(words.data(), words.size(), 0);  // so that equal clouds give equal bytes
  std::memcpy(words.data(), kept.header, sizeof kept.header);
  point_tree<R>::build(ctx, clouds, kept.laid_out(ctx, clouds, words.data()));
  return words;
}

/// Whether the cloud's first `count` points fill a ball's list. For a ball that holds much of the
/// cloud that is quicker than the tree, in whose leaves those points lie scattered.
template <class R>
bool fills_from_first(const neighbours_op<R>& op, const R* xyz, int64_t count, const R* centre,
                      int64_t k, int32_t* list) {
  int64_t found = 0;
  for (int32_t i = 0; i < count && found < k; ++i, xyz += 3) {
    const R distance =
        formula::squared_length(xyz[0] - centre[0], xyz[1] - centre[1], xyz[2] - centre[2]);
    list[found] = i;
    found += is_finite(distance) && op.accepts(distance) ? 1 : 0;
  }
  return found == k;
}

template <class R>
void point_kernels<R>::neighbours(context& ctx, const neighbour_job<R>& job) {
  const workspace::scope scope(ctx.memory);
  if (job.points.width > 3) {
    return kernel_for(ctx, scan_for_neighbours<baseline::scan_kernels<R>, R>,
                      scan_for_neighbours<avx2::scan_kernels<R>, R>)(ctx, job);
  }
  constexpr int64_t longest_in_order = 128;
  const neighbours_op<R>& op = job.op;
  const int64_t longest = longest_list(job);
  const int64_t per_task = std::clamp<int64_t>(8192 / (longest + 1), 1, 64);
  const auto count = kernel_for(ctx, baseline::count_neighbours<R>, avx2::count_neighbours<R>);
  using enum list_form;
  const auto search_short = (op.in_ball ? neighbour_kernel<R, true, in_order>
                                        : neighbour_kernel<R, false, in_order>)(ctx);
  const auto search_long = (op.in_ball ? neighbour_kernel<R, true, collected>
                                       : neighbour_kernel<R, false, collected>)(ctx);
  const auto search_few = neighbour_kernel<R, false, one_vector>(ctx);
  const int64_t few = op.in_ball ? 0 : kernel_for(ctx, baseline::lanes<R>, avx2::lanes<R>);
  const cloud_list<R> clouds = in_space(ctx, job.points);
  const cloud_list<R> queries = in_space(ctx, job.queries);
  const point_tree<R>* const trees = kept_trees<R>(clouds).are(op.tree)
                                         ? kept_trees<R>::laid_out(ctx, clouds, op.tree.data)
                                         : build_trees(ctx, clouds);
  const team crew(ctx, ceil_div(queries.rows, per_task), queries.rows * (128 + 16 * longest));
  const auto short_lists =
      crew.scratch<R>(2 * std::min(longest, longest_in_order) + int64_t{cache_line});
  const auto long_lists = crew.scratch<typename best_values<R>::entry>(
      longest > longest_in_order ? best_values<R>::room_for(longest) : 0);
  crew.run([&](int worker, int64_t task) {
    int64_t row = task * per_task;
    int64_t cloud = queries.cloud_of(row);
    bool filled_early = false;  // The last ball did, so the next is likely to.
    const R* xyz = nullptr;
    for (int64_t end = 0, size = 0; row < std::min((task + 1) * per_task, queries.rows); ++row) {
      if (row >= end) {
        while (row >= (end = queries.first(cloud + 1))) ++cloud;
        xyz = clouds.point(clouds.first(cloud));
        size = clouds.size(cloud);
      }
      const R* const query = queries.point(row);
      const int64_t most = queries.has_finite(row) ? std::min(job.slots(row), size) : 0;
      if (job.counts != nullptr) {
        job.counts[row] = static_cast<int32_t>(count(trees[cloud], query, op.outer, most));
        continue;
      }
      int32_t* const list = job.out + job.first_slot(row);
      const int64_t early = std::min(16 * most, size);
      int64_t found = most;
      if (most > 0 && !(filled_early && fills_from_first(op, xyz, early, query, most, list))) {
        const auto search = most <= few                ? search_few
                            : most <= longest_in_order ? search_short
                                                       : search_long;
        found =
            search(trees[cloud], op, query, most, {short_lists[worker], long_lists[worker]}, list);
        // A kept tree comes from the caller, and may name any point.
        for (int64_t i = 0; i < found; ++i)
          list[i] = std::clamp(list[i], 0, static_cast<int32_t>(size - 1));
      }
      filled_early = op.in_ball && found > 0 && found == job.slots(row) && list[found - 1] < early;
      finish_list(job, row, cloud, found, [&](int64_t i) {
        const R* const point = xyz + int64_t{3} * list[i];
        return formula::squared_length(point[0] - query[0], point[1] - query[1],
                                       point[2] - query[2]);
      });
    }
  });
}

}  // namespace strida::detail::STRIDA_CPU
