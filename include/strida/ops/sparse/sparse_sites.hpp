#pragma once

// The sites of a sparse NDHWC tensor, and the conversions to and from a dense one. A backend
// provides index_sites(context, coordinates, count, storage) and nonzero_sites(context, dense).

#include <concepts>
#include <cstdint>
#include <strida/core/search.hpp>
#include <strida/expr/assign.hpp>
#include <strida/expr/operator.hpp>
#include <strida/ops/checks.hpp>
#include <utility>

namespace strida {

/// The options of `make_sites` and `reserve_sites`.
struct site_options {
  /// A site may then be given twice. Its first row stands for it. A later row is a repeat, which
  /// lies in no cell and no window, except under the middle tap of its own submanifold window.
  bool allow_repeats = false;
};

namespace detail {

/// Rows and neighbours are numbered in 32 bits, which halves the maps' traffic.
inline constexpr int64_t max_sites = highest<int32_t>;

/// A site's key is its row-major cell number.
STRIDA_HOST_DEVICE inline int64_t site_key(const dims<4>& site, const dims<4>& shape) {
  return ((site[0] * shape[1] + site[1]) * shape[2] + site[2]) * shape[3] + site[3];
}

STRIDA_HOST_DEVICE inline bool site_inside(const dims<4>& site, const dims<4>& shape) {
  for (int axis = 0; axis < 4; ++axis) {
    if (site[axis] < 0 || site[axis] >= shape[axis]) return false;
  }
  return true;
}

template <class Coordinates>
STRIDA_HOST_DEVICE dims<4> site_at(const Coordinates& coordinates, int64_t row) {
  if (coordinates.extent(1) == 2) return {coordinates(row, 0), 0, 0, coordinates(row, 1)};
  if (coordinates.extent(1) == 3)
    return {coordinates(row, 0), 0, coordinates(row, 1), coordinates(row, 2)};
  return {coordinates(row, 0), coordinates(row, 1), coordinates(row, 2), coordinates(row, 3)};
}

/// The bits that the keys of `shape` need. Refuses more than 2^63 cells.
inline int key_bits(const char* operation, const char* argument, const dims<4>& shape) {
  check_at_least(operation, argument, shape, 0);
  std::uint64_t cells = 1;
  for (int axis = 0; axis < 4; ++axis) {
    const auto extent = static_cast<std::uint64_t>(shape[axis] > 0 ? shape[axis] : 1);
    if (cells > (std::uint64_t{1} << 63U) / extent)
      fail(operation, argument, "at most 2^63 cells", shape);
    cells *= extent;
  }
  return cells > 1 ? 64 - __builtin_clzll(cells - 1) : 0;
}

[[noreturn]] inline void fail_site_outside(const dims<4>& site, int64_t row, const dims<4>& shape) {
  fail("make_sites", "coordinates", join("sites inside ", shape), join(site, " in row ", row));
}

[[noreturn]] inline void fail_site_repeated(const dims<4>& site) {
  fail("make_sites", "coordinates", "distinct sites", join(site, " twice"));
}

/// The key of a repeat, and of a row without a site, whose coordinates are -1. In the order of the
/// keys, the repeats come before those rows.
inline constexpr int64_t no_key = highest<int64_t>;

template <class Space>
struct site_storage {
  dims<4> shape;
  tensor<int64_t, 2, Space> coordinates;  // by row
  tensor<int64_t, 1, Space> keys;         // ascending
  tensor<int32_t, 1, Space> rows;         // of each key
  tensor<int32_t, 1, Space> status;       // the rows in use, and whether more were needed
  site_options options = {};
};

template <class Context>
site_storage<typename Context::space> allocate_sites(Context& context, const dims<4>& shape,
                                                     int64_t count) {
  return {shape, new_tensor<int64_t>(context, dims<2>{count, 4}),
          new_tensor<int64_t>(context, dims<1>{count}),
          new_tensor<int32_t>(context, dims<1>{count}), new_tensor<int32_t>(context, dims<1>{2})};
}

/// Fills a `site_storage`, on the host or on a device.
struct site_writer {
  dims<4> shape;
  int64_t capacity;
  int64_t* coordinates;
  int64_t* keys;
  int32_t* rows;
  int32_t* status;
  bool allows_repeats;

  template <class Space>
  site_writer(site_storage<Space>& sites)
      : shape(sites.shape),
        capacity(sites.keys.size()),
        coordinates(sites.coordinates.data()),
        keys(sites.keys.data()),
        rows(sites.rows.data()),
        status(sites.status.data()),
        allows_repeats(sites.options.allow_repeats) {}

  /// `place` is the key's number in ascending order.
  STRIDA_HOST_DEVICE void write(int64_t place, int64_t row, const dims<4>& site,
                                int64_t key) const {
    STRIDA_UNROLL
    for (int axis = 0; axis < 4; ++axis) coordinates[4 * row + axis] = site[axis];
    keys[place] = key;
    rows[place] = static_cast<int32_t>(row);
  }
  /// For rows that are already in the order of their keys.
  STRIDA_HOST_DEVICE void write(int64_t row, const dims<4>& site, int64_t key) const {
    write(row, row, site, key);
  }
  STRIDA_HOST_DEVICE void write_unused(int64_t row) const { write(row, {-1, -1, -1, -1}, no_key); }

  STRIDA_HOST_DEVICE void write_status(int64_t count, bool overflowed) const {
    status[0] = static_cast<int32_t>(count);
    status[1] = overflowed ? 1 : 0;
  }
  STRIDA_HOST_DEVICE void write_count(int64_t needed) const {
    write_status(needed < 0 ? 0 : needed < capacity ? needed : capacity, needed > capacity);
  }
};

/// What kernels see of a `site_storage`.
struct site_list {
  dims<4> shape;
  int64_t count;
  const int64_t* coordinates;
  const int64_t* keys;
  const int32_t* rows;

  template <class Space>
  site_list(const site_storage<Space>& sites)
      : shape(sites.shape),
        count(sites.keys.size()),
        coordinates(sites.coordinates.data()),
        keys(sites.keys.data()),
        rows(sites.rows.data()) {}

  STRIDA_HOST_DEVICE dims<4> site(int64_t row) const {
    const int64_t* const site = coordinates + 4 * row;
    return {site[0], site[1], site[2], site[3]};
  }

  /// Whether the row stands for a site, and so is neither unused nor a repeat.
  STRIDA_HOST_DEVICE bool has_cell(int64_t row) const {
    if (keys[count - 1] != no_key) return true;
    if (coordinates[4 * row] < 0) return false;
    const int64_t key = site_key(site(row), shape);
    return rows[first_where(count, [&](int64_t place) { return keys[place] >= key; })] == row;
  }

  /// The number of rows in use, repeats included.
  STRIDA_HOST_DEVICE int64_t used() const {
    return first_where(count, [&](int64_t place) { return site(rows[place])[0] < 0; });
  }
};

/// The two conversions are each other's adjoints.
struct to_sparse_op : operator_base<schedule::tuned> {
  static constexpr const char* name = "to_sparse";
  static constexpr bool gradient_reads(std::size_t, std::size_t) { return false; }
  site_list sites;
};
struct to_dense_op : operator_base<schedule::tuned> {
  static constexpr const char* name = "to_dense";
  static constexpr bool gradient_reads(std::size_t, std::size_t) { return false; }
  site_list sites;
};

}  // namespace detail

/// Checked (n, d, h, w) coordinates. Row i of a values array belongs to site i.
template <class Space = host_space>
class sparse_sites {
 public:
  sparse_sites() = default;
  explicit sparse_sites(detail::site_storage<Space> storage) : storage_(std::move(storage)) {}

  /// The rows: for reserved sites, the capacity.
  std::int64_t size() const { return storage_.keys.size(); }
  /// (N, D, H, W).
  const dims<4>& shape() const { return storage_.shape; }
  /// (size, 4).
  view<const std::int64_t, 2, Space> coordinates() const& { return storage_.coordinates.view(); }
  /// How many rows hold a site, in the executor's memory.
  view<const std::int32_t, 0, Space> count() const& { return storage_.status.view().select(0, 0); }
  /// It is 1 if the capacity was too small, and otherwise 0.
  view<const std::int32_t, 0, Space> overflow() const& {
    return storage_.status.view().select(0, 1);
  }

  // A temporary's views keep their memory alive.
  auto coordinates() const&& { return detail::storage_access::share(storage_.coordinates); }
  auto count() const&& { return detail::storage_access::share(storage_.status).select(0, 0); }
  auto overflow() const&& { return detail::storage_access::share(storage_.status).select(0, 1); }

 private:
  friend struct detail::storage_access;
  detail::site_storage<Space> storage_;
};

namespace detail {

/// Refuses a map that has lost its sites, as it does when it or they are moved from.
template <class Space>
void check_has_sites(const char* operation, const sparse_sites<Space>& sites) {
  if (storage_access::storage(sites).status.size() == 0)
    fail(operation, "map", "one that holds its sites", "one that was moved from");
}

template <class Executor, class Coordinates>
auto checked_coordinates(const char* operation, const Coordinates& coordinates,
                         const dims<4>& shape) {
  const auto sites = to_node(borrow(coordinates));
  static_assert(sites.rank == 2, "strida: sparse coordinates must be (nnz, 4)");
  static_assert(holds_indices<const Coordinates&>,
                "strida: sparse coordinates must be int32_t or int64_t");
  check_space<Executor, decltype(sites)>();
  const int64_t least_columns = shape[1] != 1 ? 4 : shape[2] != 1 ? 3 : 2;
  if (sites.extent(1) < least_columns || sites.extent(1) > 4) {
    fail(operation, "coordinates",
         "shape (nnz, 4), or (nnz, 3) if D is 1, or (nnz, 2) if H is too; permute a (4, nnz) array",
         sites.shape());
  }
  return sites;
}

template <class Executor>
auto uninitialised_sites(const char* operation, Executor& ex, const dims<4>& shape, int64_t rows,
                         const site_options& options) {
  key_bits(operation, "shape", shape);
  if (rows < 0 || rows > max_sites) fail(operation, "sites", "a number from 0 to 2^31 - 1", rows);
  auto sites =
      executor_access::run(ex, [&](auto& context) { return allocate_sites(context, shape, rows); });
  sites.options = options;
  return sites;
}

}  // namespace detail

/// Checks `coordinates`, which is (nnz, 4) in any order of rows, on a grid of `shape` (N, D, H, W),
/// and returns them as `sparse_sites`. If D is 1, they may lack its column, and if H is 1 too,
/// both. For a (4, nnz) array, pass its `permute({1, 0})`.
template <detail::executor Executor, detail::array Coordinates>
auto make_sites(Executor& ex, const Coordinates& coordinates, const dims<4>& shape,
                const site_options& options = {}) {
  const auto given = detail::checked_coordinates<Executor>("make_sites", coordinates, shape);
  auto sites = detail::uninitialised_sites("make_sites", ex, shape, given.extent(0), options);
  detail::executor_access::run(ex,
                               [&](auto& context) { index_sites(context, given, nullptr, sites); });
  return sparse_sites(std::move(sites));
}

/// Returns `sparse_sites` on a grid of `shape` (N, D, H, W) with room for `capacity`, none in use,
/// which `update_sites` fills without allocating or waiting.
template <detail::executor Executor>
auto reserve_sites(Executor& ex, const dims<4>& shape, std::int64_t capacity,
                   const site_options& options = {}) {
  auto sites = detail::uninitialised_sites("reserve_sites", ex, shape, capacity, options);
  const view<const std::int64_t, 2, typename Executor::space> none;
  detail::executor_access::run(ex,
                               [&](auto& context) { index_sites(context, none, nullptr, sites); });
  return sparse_sites(std::move(sites));
}

/// Replaces the sites by the first `count` rows of `coordinates` (capacity, 4). `count` is one
/// int32_t in the executor's memory.
template <detail::executor Executor, detail::array Coordinates, detail::array Count>
void update_sites(Executor& ex, sparse_sites<typename Executor::space>& sites,
                  const Coordinates& coordinates, const Count& count) {
  const auto given =
      detail::checked_coordinates<Executor>("update_sites", coordinates, sites.shape());
  static_assert(std::same_as<typename Count::value_type, std::int32_t>,
                "strida::update_sites: the count must be int32_t");
  detail::check_space<Executor, Count>();
  if (sites.size() == 0 || given.extent(0) != sites.size()) {
    detail::fail("update_sites", "coordinates",
                 detail::join("the ", sites.size(), " reserved rows, and at least 1"),
                 given.shape());
  }
  if (count.size() != 1) detail::fail("update_sites", "count", "one element", count.shape());
  detail::executor_access::run(ex, [&](auto& context) {
    index_sites(context, given, count.data(), detail::storage_access::storage(sites));
  });
}

/// Returns the `sparse_sites` of `dense` (N, D, H, W, C) at which any channel is not zero, sorted.
template <detail::executor Executor, detail::expression Dense>
auto find_sites(Executor& ex, const Dense& dense) {
  auto node = detail::to_node(dense);
  static_assert(node.rank == 5, "strida::find_sites: the input must be (N, D, H, W, C)");
  detail::check_space<Executor, decltype(node)>();
  return sparse_sites(detail::executor_access::run(ex, [&](auto& context) {
    auto tree = node;
    return nonzero_sites(context, detail::materialize(context, tree));
  }));
}

/// Gathers the channels of `dense` (N, D, H, W, C) at `sites`, and gives (nnz, C).
template <detail::expression Dense, class Space>
auto to_sparse(Dense&& dense, const sparse_sites<Space>& sites) {
  const auto node = detail::to_node_of_rank<5>(std::forward<Dense>(dense));
  static_assert(detail::rank_of<Dense> == 5,
                "strida::to_sparse: the input must be (N, D, H, W, C)");
  static_assert(std::same_as<typename decltype(node)::space, Space>,
                "strida::to_sparse: the sites lie in another memory space");
  const dims<5> in = node.shape();
  if (dims<4>{in[0], in[1], in[2], in[3]} != sites.shape()) {
    detail::fail("to_sparse", "dense",
                 detail::join("the sites' shape ", sites.shape(), " and channels"), in);
  }
  return detail::make_operation<detail::value_t<Dense>, detail::real_t<Dense>>(
      detail::to_sparse_op{{}, detail::storage_access::storage(sites)},
      dims<2>{sites.size(), in[4]}, node);
}

namespace detail {

template <class Space, class Values>
auto site_values(const char* operation, Values&& values, int64_t sites,
                 const char* argument = "values") {
  auto node = to_node_of_rank<2>(std::forward<Values>(values));
  static_assert(rank_of<Values> == 2, "strida: sparse values must be (nnz, C)");
  static_assert(std::same_as<typename decltype(node)::space, Space>,
                "strida: the sites lie in another memory space");
  if (node.shape()[0] != sites) {
    fail(operation, argument, join("shape (", sites, ", C), a row for each site"), node.shape());
  }
  return node;
}

template <class Shape>
Shape to_dense_shape(const auto& values, const auto& grid) {
  return {grid[0], grid[1], grid[2], grid[3], values[1]};
}

}  // namespace detail

/// Scatters `values` (nnz, C) to their `sites`, and gives (N, D, H, W, C), with zero elsewhere.
template <detail::expression Values, class Space>
auto to_dense(Values&& values, const sparse_sites<Space>& sites) {
  const auto node =
      detail::site_values<Space>("to_dense", std::forward<Values>(values), sites.size());
  return detail::make_operation<detail::value_t<Values>, detail::real_t<Values>>(
      detail::to_dense_op{{}, detail::storage_access::storage(sites)},
      detail::to_dense_shape<dims<5>>(node.shape(), sites.shape()), node);
}

// An expression borrows its sites, so temporary ones would be freed too early.
template <class Dense, class Space>
void to_sparse(Dense&&, sparse_sites<Space>&&) = delete;
template <class Values, class Space>
void to_dense(Values&&, sparse_sites<Space>&&) = delete;

}  // namespace strida
