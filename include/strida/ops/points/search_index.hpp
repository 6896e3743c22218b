#pragma once

// A backend whose memory is the host's provides keep_trees(context, clouds).

#include <cstdint>
#include <strida/expr/assign.hpp>
#include <strida/ops/points/clouds.hpp>
#include <type_traits>
#include <utility>

namespace strida {
namespace detail {

/// What a backend has kept for its searches, in its own layout. It may be empty.
struct search_tree {
  const int32_t* data = nullptr;
  int64_t words = 0;
};

/// A batch or a stack, and the tree that was kept for it.
template <class Clouds>
struct indexed_clouds {
  Clouds clouds;
  search_tree tree;
};

/// Gives the searches what a `search_index` holds.
struct search_access {
  template <class Index>
  static auto clouds_of(const Index& index) {
    const search_tree tree{index.tree_.data(), index.tree_.size()};
    if constexpr (Index::points_type::rank == 2) {
      auto stack = stacked(index.points(), index.counts_.view());
      return indexed_clouds<decltype(stack)>{stack, tree};
    } else {
      return indexed_clouds<decltype(index.points())>{index.points(), tree};
    }
  }
};

template <class Real, class Executor, class... Clouds>
tensor<int32_t, 1, typename Executor::space> kept_tree(Executor& ex,
                                                       [[maybe_unused]] Clouds... clouds) {
  if constexpr (std::same_as<typename Executor::space, host_space>) {
    return executor_access::run(ex, [&](auto& context) {
      return keep_trees(context, list_clouds<Real>(context, "make_search_index", clouds...));
    });
  } else {
    return empty<int32_t>(ex, {0});
  }
}

}  // namespace detail

/// A copy of some clouds, ready to be searched many times. `knn`, `three_nn`, `ball_query` and
/// `radius_search` take it in the place of their points, and give the same results. `Real` is float
/// or double, and the queries must be no wider.
template <class Real, bool Stacked = false, class Space = host_space>
class search_index {
 public:
  /// The type of the copy.
  using points_type = tensor<Real, Stacked ? 2 : 3, Space>;

  search_index() = default;
  /// Not public: `make_search_index` calls it.
  search_index(points_type points, tensor<std::int64_t, 1, Space> counts,
               tensor<std::int32_t, 1, Space> tree)
      : points_(std::move(points)), counts_(std::move(counts)), tree_(std::move(tree)) {}

  /// The copy of the points: (B, N, D), or (N, D) if they are stacked.
  view<const Real, Stacked ? 2 : 3, Space> points() const& { return points_.view(); }
  void points() const&& = delete;  // They would outlive the memory.

 private:
  friend struct detail::search_access;

  points_type points_;
  tensor<std::int64_t, 1, Space> counts_;
  tensor<std::int32_t, 1, Space> tree_;
};

/// Returns a `search_index` of `points` (B, N, D), or of `stacked` clouds. On the CPU it holds a
/// tree of each cloud of up to three coordinates, which each search would otherwise build anew.
template <detail::executor Executor, detail::cloud_batch Points>
auto make_search_index(Executor& ex, const Points& points) {
  using space = typename Executor::space;
  const auto copy_of = [&]<class Node>(const Node& node) {
    auto copy = empty<detail::real_t<Node>>(ex, node.shape());
    assign(ex, copy, node);
    return copy;
  };
  if constexpr (detail::is_stacked<Points>) {
    using real = detail::real_t<decltype(points.points)>;
    auto rows = copy_of(points.points);
    auto counts = eval(ex, cast<std::int64_t>(points.counts));
    auto tree = detail::kept_tree<real>(ex, detail::to_node(rows), detail::to_node(counts));
    return search_index<real, true, space>(std::move(rows), std::move(counts), std::move(tree));
  } else {
    using real = detail::real_t<Points>;
    auto batch = copy_of(
        detail::checked_points<3>("make_search_index", "points", points, detail::any_width));
    auto tree = detail::kept_tree<real>(ex, detail::to_node(batch));
    return search_index<real, false, space>(std::move(batch), {}, std::move(tree));
  }
}

namespace detail {

template <class T>
inline constexpr bool is_search_index = false;
template <class Real, bool Stacked, class Space>
inline constexpr bool is_search_index<search_index<Real, Stacked, Space>> = true;

template <class T>
inline constexpr bool is_indexed = false;
template <class Clouds>
inline constexpr bool is_indexed<indexed_clouds<Clouds>> = true;

/// What a search looks in.
template <class T>
concept searchable =
    cloud_batch<T> || is_search_index<std::remove_cvref_t<T>> || is_indexed<std::remove_cvref_t<T>>;

}  // namespace detail
}  // namespace strida
