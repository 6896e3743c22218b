#pragma once

#include <cstdint>
#include <strida/ops/groups/found_lists.hpp>
#include <strida/ops/points/searches.hpp>
#include <utility>

namespace strida {

/// The options of `radius_search`.
struct radius_search_options {
  detail::required<double>
      radius;  ///< only points that are nearer than this are found; may be infinite
  std::int64_t max_neighbours = detail::highest<std::int32_t>;  ///< of each query
  /// A list then holds the nearest points, nearest first, and not the first by index.
  bool nearest = false;
};

/// The points that `radius_search` has found for each query.
template <class Space = host_space>
class neighbour_lists {
 public:
  neighbour_lists() = default;

  /// Allocates room for `queries` lists with `capacity` neighbours in all. They are empty yet.
  template <detail::executor Executor>
  neighbour_lists(Executor& ex, std::int64_t queries, std::int64_t capacity)
      : storage_(detail::found_lists<Space>::reserve("neighbour_lists", ex, queries, capacity)) {}

  /// A list for each query of each cloud in turn. Spare members are -1.
  index_lists<Space> lists() const& { return storage_.lists(); }

  /// An int32_t expression with the number of each member's list, or -1.
  auto queries() const& { return storage_.owners(); }

  /// How many members are in use, in the executor's memory.
  view<const std::int32_t, 0, Space> count() const& { return storage_.count(); }
  /// It is 1 if the capacity was too small, and otherwise 0.
  view<const std::int32_t, 0, Space> overflow() const& { return storage_.overflow(); }

  // These would outlive the memory.
  void lists() const&& = delete;
  void queries() const&& = delete;
  void count() const&& = delete;
  void overflow() const&& = delete;

 private:
  friend struct detail::storage_access;
  detail::found_lists<Space> storage_;
};

template <detail::executor Executor>
neighbour_lists(Executor&, std::int64_t, std::int64_t) -> neighbour_lists<typename Executor::space>;

namespace detail {

/// Each query's number of neighbours, or with `Lists` those neighbours. Its arguments are then the
/// lists' offsets, and always the clouds.
template <class Real, bool Lists>
struct radius_search_op : point_search {
  static constexpr const char* name = "radius_search";
  neighbours_op<Real> rule;
  int64_t most;

  template <class Context, class Target, class... Clouds>
    requires(!Lists)
  void run(Context& context, const Target& target, Clouds&... clouds) const {
    auto job = make_job(context, rule, most, clouds...);
    write_densely(context, target, [&](int32_t* out) {
      job.counts = out;
      search(context, job);
    });
  }

  template <class Context, class Target, class Begin, class... Clouds>
    requires Lists
  void run(Context& context, const Target& target, Begin& begin, Clouds&... clouds) const {
    auto job = make_job(context, rule, most, clouds...);
    job.begin = dense_values<int32_t>(context, begin);
    write_densely(context, target, [&](int32_t* out) {
      evaluate(context, dense_view<typename Context::space>(out, target.out.shape()), to_node(-1));
      job.out = out;
      search(context, job);
    });
  }
};

template <class Executor, class Space, class Points, class Queries>
void find_in_radius(Executor& ex, found_lists<Space>& found, const Points& points,
                    const Queries& queries, const radius_search_options& options) {
  constexpr const char* name = "radius_search";
  const double radius = options.radius;
  if (is_nan(radius) || radius <= 0) fail(name, "radius", "a number above 0", radius);
  if (options.max_neighbours < 0)
    fail(name, "max_neighbours", "at least 0", options.max_neighbours);
  const ball_query_options ball{radius, 1};
  const auto one_each = make_neighbours(name, points, queries, 1, any_width, &ball);
  auto rule = one_each.op;
  rule.in_ball = !options.nearest;
  using real = decltype(rule.outer);
  const int64_t most = std::min<int64_t>(options.max_neighbours, highest<int32_t>);
  one_each.args.apply([&](const auto&... clouds) {
    const auto counts =
        make_typed_operation<int32_t, int32_t>(radius_search_op<real, false>{{}, rule, most},
                                               dims<1>{product(one_each.shape())}, clouds...);
    found.find(ex, counts, [&](const auto& begin, int64_t slots) {
      return make_typed_operation<int32_t, int32_t>(radius_search_op<real, true>{{}, rule, most},
                                                    dims<1>{slots}, begin, clouds...);
    });
  });
}

}  // namespace detail

/// Returns `neighbour_lists` with those of `points` (B, N, D) that are nearer than the radius to
/// each of `queries` (B, M, D), in the order of their indices. For `stacked` clouds, those are rows
/// of the stack. On a GPU this waits, to learn their number.
template <detail::executor Executor, detail::searchable Points, detail::cloud_batch Queries>
auto radius_search(Executor& ex, const Points& points, const Queries& queries,
                   const radius_search_options& options) {
  neighbour_lists<typename Executor::space> found;
  detail::find_in_radius(ex, detail::storage_access::storage(found), points, queries, options);
  return found;
}

/// Fills `found` with the lists that `radius_search` returns, as far as it has room. On a GPU it
/// neither allocates nor waits.
template <detail::executor Executor, detail::searchable Points, detail::cloud_batch Queries>
void radius_search(Executor& ex, neighbour_lists<typename Executor::space>& found,
                   const Points& points, const Queries& queries,
                   const radius_search_options& options) {
  auto& storage = detail::storage_access::storage(found);
  if (!storage.reserved)
    detail::fail("radius_search", "found", "lists that were given a capacity", "others");
  detail::find_in_radius(ex, storage, points, queries, options);
}

}  // namespace strida
