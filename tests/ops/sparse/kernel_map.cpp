#include <cmath>
#include <concepts>
#include <strida/ops/sparse/sparse_avg_pool3d.hpp>

#include "reference/sparse.hpp"
#include "support/sites.hpp"

namespace test::kernel_map_cases {
namespace {

static_assert(std::same_as<strida::pool_map<>, strida::window_map<>>);
static_assert(std::same_as<strida::tap_lists<>, strida::index_lists<>>);

/// Every cell of one line.
array full_line(index length) {
  array coordinates({length, 4});
  for (index i = 0; i < length; ++i) coordinates(i, 3) = static_cast<double>(i);
  return coordinates;
}

TEST_CASE("kernel map: pools and convolutions take the same options, and keep their strides") {
  executor ex;
  const auto sites = sites_at(ex, full_line(5), {1, 1, 1, 5});
  const placed<float, 2> x(ex, array({5, 1}, {1, 5, 2, 0, 3}));
  const auto check = [&](const auto& map, const std::vector<double>& expected) {
    check_values(values_of(ex, strida::sparse_max_pool3d(x.view, map)), expected);
  };
  check(strida::make_pool_map(ex, sites, {.kernel_size = {1, 2}}), {5, 2});
  check(strida::make_window_map(ex, sites, {.kernel_size = {1, 2}}), {5, 5, 2, 3});
  check(strida::make_window_map(ex, sites, {.kernel_size = {1, 2}, .stride = 0, .ceil_mode = true}),
        {5, 2, 3});
  constexpr auto submanifold = strida::window_kind::submanifold;
  const auto near =
      strida::make_pool_map(ex, sites, {.kernel_size = 3, .stride = 1, .kind = submanifold});
  check(near, {5, 5, 5, 3, 3});
  CHECK(near.inputs_of().taps.size() + near.outputs_of().taps.size() == 0);
  check_error([&] { near.links(); }, {"make_window_map", "no taps"});
  check_error(
      [&] {
        strida::make_window_map(ex, sites,
                                {.kernel_size = 3, .kind = submanifold, .ceil_mode = true});
      },
      {"kind", "regular", "ceil_mode"});
}

TEST_CASE("kernel map: a window that is a hot segment keeps the pool's rules for ties and NaN") {
  constexpr index rows = 1300, channels = 5;
  random rng(1);
  const array coordinates = full_line(rows);
  array values = rng.multiples({rows, channels}, -3, 3, 1);
  for (index row = 0; row < rows; ++row) {
    values(row, 0) = -INFINITY;
    values(row, 1) = std::min(values(row, 1), 0.0);
  }
  values(700, 2) = values(1200, 2) = NAN;
  const window wide{{1, 1, 1100}, {1, 1, 200}, {0, 0, 0}, {1, 1, 1}};
  const auto windows = reference::find_windows(coordinates, {1, 1, 1, rows}, wide);
  const array d_out = rng.multiples({2, channels}, 1, 3, 1);
  for_each_executor([&](executor& ex) {
    const auto map = strida::make_pool_map(ex, sites_at(ex, coordinates, {1, 1, 1, rows}),
                                           {.kernel_size = {1, 1100}, .stride = 200});
    for (const bool floors : {false, true}) {
      for (const auto ties : {strida::ties::all, strida::ties::first}) {
        const auto expected = reference::sparse_max_pool3d(values, windows, d_out, floors,
                                                           ties == strida::ties::first);
        const auto got =
            run_unary<float, 2>(ex, values, d_out, layout::row_major, [&](const auto& x) {
              return strida::sparse_max_pool3d(x, map, {floors, ties});
            });
        check_close(got.out, expected.out);
        check_close(got.d_input, expected.d_input);
      }
    }
  });
}

TEST_CASE("kernel map: the average pool, with an output that the capacity cuts off") {
  executor ex;
  const auto sites = sites_at(ex, full_line(4), {1, 1, 1, 4});
  const auto map = strida::reserve_pool_map(ex, sites, {.kernel_size = {1, 2}, .stride = 1}, 2);
  const auto got = run_unary<float, 2>(ex, array({4, 1}, {1, 3, 7, 9}), array({2, 1}, {2, 20}),
                                       layout::row_major, [&](const auto& x) {
                                         return strida::detail::sparse_avg_pool3d(
                                             x, map.inputs_of(), map.outputs_of());
                                       });
  check_values(got.out, {2, 5});
  check_values(got.d_input, {1, 11, 10, 0});
}

}  // namespace
}  // namespace test::kernel_map_cases
