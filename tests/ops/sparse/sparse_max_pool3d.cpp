#include <cmath>
#include <cstdint>

#include "reference/sparse.hpp"
#include "support/sites.hpp"

namespace test::sparse_max_pool3d_cases {
namespace {

using options = strida::sparse_max_pool3d_options;

strida::pool_map_options options_of(const window& w) {
  const auto triple = [](const auto& v) { return strida::dims<3>{v[0], v[1], v[2]}; };
  return {triple(w.kernel), triple(w.stride), triple(w.padding), triple(w.dilation)};
}

template <class T, class Map>
reference::unary_result run(executor& ex, const Map& map, const array& values, const array& d_out,
                            const options& how = {},
                            const arrangement& arrange = layout::row_major) {
  return run_unary<T, 2>(ex, values, d_out, arrange,
                         [&](const auto& x) { return strida::sparse_max_pool3d(x, map, how); });
}

template <class T, class Index>
void check_case(random& rng, const site& shape, index attempts, index channels, const window& w) {
  const array coordinates = random_sites(rng, shape, attempts);
  const auto windows = reference::find_windows(coordinates, shape, w);
  // Few distinct values make ties common, and keep the sums exact in every type.
  const array values = rng.multiples({coordinates.shape[0], channels}, -2, 2, 0.5);
  const array d_out = rng.multiples({static_cast<index>(windows.size()), channels}, -2, 2, 1);
  const options how{rng.coin(), rng.among({strida::ties::all, strida::ties::first})};
  const auto expected = reference::sparse_max_pool3d(values, windows, d_out, how.floor_at_zero,
                                                     how.ties == strida::ties::first);
  const auto check = [&](executor& ex) {
    const auto map = strida::make_pool_map(
        ex, sites_at<Index>(ex, coordinates, shape, any_layouts(rng)), options_of(w));
    const site pooled = w.output_shape(shape);
    CHECK(map.output().shape() == strida::dims<4>{pooled[0], pooled[1], pooled[2], pooled[3]});
    check_close(values_of(ex, map.output().coordinates()), reference::coordinates_of(windows));
    const auto got = run<T>(ex, map, values, d_out, how, any_layouts(rng));
    check_close(got.out, expected.out);
    check_close(got.d_input, expected.d_input);
  };
  for_each_executor(check);
  if (attempts > 1000) for_each_division_of_work(check);
}

TEST_CASE("sparse_max_pool3d: required cases, through the dense conversions" * large()) {
  struct required {
    std::vector<index> shape;
    window w;
    double zeroed;
  };
  random rng(1);
  for (const required& r : {required{{1, 4, 4, 4, 4}, cube(3, 1), 0},
                            {{1, 5, 6, 8, 3}, cube(3, 1, 1), 0},
                            {{1, 6, 9, 6, 3}, cube(5, 1), 0},
                            {{2, 6, 7, 9, 3}, cube(3, 1), 0.8},
                            {{2, 3, 6, 6, 3}, cube(3, 3), 0}}) {
    array x = rounded_to<float>(rng.normal(r.shape));
    for (double& value : x.values) value = rng.uniform(0, 1) < r.zeroed ? 0 : value;
    const auto expected = reference::dense_max_pool3d(x, r.w);
    strida::pool_map_options how = options_of(r.w);
    if (r.w.stride == r.w.kernel) how = {.kernel_size = r.w.kernel[0]};
    for_each_executor([&](executor& ex) {
      const auto sites = strida::find_sites(ex, placed<float, 5>(ex, x, rng).view);
      const auto map = strida::make_pool_map(ex, sites, how);
      const auto got =
          run_unary<float, 5>(ex, x, expected.out, any_layouts(rng), [&](const auto& dense) {
            return strida::to_dense(strida::sparse_max_pool3d(strida::to_sparse(dense, sites), map),
                                    map.output());
          });
      check_close(got.out, expected.out);
      check_close(got.d_input, expected.d_input, tolerance_for<float>(1));
      if (r.zeroed > 0) return;
      // The same from coordinates and values given directly.
      const auto given = sites_at(ex, values_of(ex, sites.coordinates()),
                                  {r.shape[0], r.shape[1], r.shape[2], r.shape[3]});
      const array pooled({map.output().size(), r.shape[4]}, expected.out.values);
      const auto direct = run<float>(ex, strida::make_pool_map(ex, given, how),
                                     array({sites.size(), r.shape[4]}, x.values), pooled);
      check_close(direct.out, pooled);
      check_values(direct.d_input, expected.d_input.values, tolerance_for<float>(1));
    });
  }
}

TEST_CASE("sparse_max_pool3d: ceil_mode and same_padding give Paddle's dense answers") {
  for_each_executor([](executor& ex) {
    // A full row, whose values are its positions.
    const auto check = [&](index length, const strida::pool_map_options& how, index outputs,
                           const std::vector<double>& expected) {
      array coordinates({length, 4});
      for (index i = 0; i < length; ++i) coordinates(i, 3) = static_cast<double>(i);
      const auto map = strida::make_pool_map(ex, sites_at(ex, coordinates, {1, 1, 1, length}), how);
      CHECK(map.output().shape()[3] == outputs);
      const placed<float, 2> values(ex, coordinates);
      check_values(values_of(ex, strida::sparse_max_pool3d(values.view.slice(1, 3, 4), map)),
                   expected);
    };
    check(7, {.kernel_size = {1, 1, 2}, .ceil_mode = true}, 4, {1, 3, 5, 6});
    check(2, {.kernel_size = {1, 1, 3}, .stride = {1, 1, 2}, .ceil_mode = true}, 1, {1});
    // The last window lies past the end, and so holds no site.
    check(5, {{1, 1, 2}, {1, 1, 3}, {0, 0, 1}, 1, true}, 3, {0, 3});
    check(7, {.kernel_size = 3, .stride = 2, .same_padding = true}, 4, {1, 3, 5, 6});
    check(8, {.kernel_size = 3, .stride = 2, .same_padding = true}, 4, {2, 4, 6, 7});
    check(6, {.kernel_size = 4, .stride = 1, .same_padding = true}, 6, {2, 3, 4, 5, 5, 5});
    check_error([&] { check(6, {.kernel_size = 3, .padding = 1, .same_padding = true}, 0, {}); },
                {"padding", "0 with same_padding"});
  });
}

TEST_CASE("sparse_max_pool3d: many sites, a huge grid, and a dimension past 65,535" * large()) {
  random rng(3);
  check_case<float, std::int32_t>(rng, {2, 40, 90, 90}, 70000, 5, cube(3, 2, 1));
  check_case<float, std::int64_t>(rng, {4, 1 << 20, 1 << 20, 1 << 21}, 300, 2, cube(3, 2, 1));
  check_case<float, std::int32_t>(rng, {1, 2, 2, 3}, 6, 65537, cube(2, 1));
}

TEST_CASE("sparse_max_pool3d: finite differences and the adjoint identity") {
  executor ex;
  random rng(4);
  const auto sites = sites_at(ex, random_sites(rng, {2, 4, 5, 4}, 30), {2, 4, 5, 4});
  const auto map = strida::make_pool_map(ex, sites, options_of(cube(3, 2, 1)));
  const array values = rng.normal({sites.size(), 3});
  const array d_out = rng.normal({map.output().size(), 3});
  const auto got = run<double>(ex, map, values, d_out);
  check_adjoint(values, got.out, d_out, got.d_input);
  check_finite_differences(
      [&](const array& x) { return reference::dot(run<double>(ex, map, x, d_out).out, d_out); },
      values, got.d_input);

  const array d_dense = rng.normal({2, 4, 5, 4, 3});
  const auto dense =
      run_unary<double, 2, 5>(ex, values, d_dense, any_layouts(rng),
                              [&](const auto& x) { return strida::to_dense(x, sites); });
  const auto sparse =
      run_unary<double, 5, 2>(ex, d_dense, values, any_layouts(rng),
                              [&](const auto& x) { return strida::to_sparse(x, sites); });
  check_adjoint(values, dense.out, d_dense, dense.d_input);
  check_close(sparse.out, dense.d_input);
  check_close(sparse.d_input, dense.out);
}

TEST_CASE("sparse_max_pool3d: negatives, ties and NaN") {
  for_each_executor([](executor& ex) {
    const auto pool = [&](const std::vector<double>& columns, const std::vector<double>& values,
                          const options& how) {
      const auto count = static_cast<index>(columns.size());
      array coordinates({count, 4});
      for (index i = 0; i < count; ++i) coordinates(i, 3) = columns[i];
      const auto map = strida::make_pool_map(ex, sites_at(ex, coordinates, {1, 1, 1, 4}),
                                             {.kernel_size = {1, 1, 4}});
      return run<float>(ex, map, array({count, 1}, values), array({1, 1}, 1), how);
    };
    check_values(pool({0, 1}, {-3, -1}, {}).out, {-1});
    check_values(pool({0, 1}, {-3, -1}, {}).d_input, {0, 1});
    check_values(pool({0, 1}, {-3, -1}, {.floor_at_zero = true}).out, {0});
    check_values(pool({0, 1}, {-3, -1}, {.floor_at_zero = true}).d_input, {0, 0});
    check_values(pool({0, 1, 2, 3}, {1, 2, 2, 2}, {}).d_input, {0, 1, 1, 1});
    check_values(pool({0, 1, 2, 3}, {1, 2, 2, 2}, {.ties = strida::ties::first}).d_input,
                 {0, 1, 0, 0});
    check_values(pool({3, 2, 1, 0}, {2, 2, 2, 1}, {.ties = strida::ties::first}).d_input,
                 {0, 0, 1, 0});
    check_values(pool({0, 1, 2}, {1, NAN, 2}, {}).out, {NAN});
    check_values(pool({0, 1, 2}, {1, NAN, 2}, {}).d_input, {0, 1, 0});
  });
}

TEST_CASE("sparse_max_pool3d: reserved sites and maps, with room to spare and with too little") {
  const site shape{2, 5, 6, 7};
  constexpr index rows = 40;
  for_each_executor([&](executor& ex) {
    random rng(5);
    auto sites = strida::reserve_sites(ex, {2, 5, 6, 7}, rows);
    for (const index capacity : {90, 7}) {
      auto map = strida::reserve_pool_map(ex, sites, options_of(cube(3, 2, 1)), capacity);
      for (const index attempts : {index{rows}, index{0}, index{5}}) {
        array coordinates = random_sites(rng, shape, attempts);
        const index used = coordinates.shape[0];
        auto windows = reference::find_windows(coordinates, shape, cube(3, 2, 1));
        const bool overflows = std::ssize(windows) > capacity;
        while (std::ssize(windows) > capacity) windows.pop_back();
        coordinates.shape[0] = rows;
        coordinates.values.resize(4 * rows, 99);  // outside the grid, but never read
        const placed<std::int32_t, 2> given(ex, coordinates);
        const placed<std::int32_t, 1> count(ex, array({1}, static_cast<double>(used)));
        strida::update_sites(ex, sites, given.view, count.view);
        strida::update_pool_map(ex, map, sites);

        check_values(values_of(ex, map.output().count()), {static_cast<double>(windows.size())});
        check_values(values_of(ex, map.output().overflow()), {overflows ? 1.0 : 0.0});
        std::vector<double> expected_sites = reference::coordinates_of(windows).values;
        expected_sites.resize(4 * capacity, -1);
        check_values(values_of(ex, map.output().coordinates()), expected_sites);
        array values = rng.multiples({rows, 3}, -2, 2, 0.5);
        const array d_out = rng.multiples({capacity, 3}, -2, 2, 1);
        const auto expected = reference::sparse_max_pool3d(values, windows, d_out, false, false);
        const auto got = run<float>(ex, map, values, d_out);
        check_close(got.out, expected.out);
        check_close(got.d_input, expected.d_input);

        const placed<float, 2> x(ex, values);
        std::fill(values.values.begin() + 3 * used, values.values.end(), 0);
        check_close(values_of(ex, strida::to_sparse(strida::to_dense(x.view, sites), sites)),
                    values);
      }
    }
    auto exact = strida::make_pool_map(ex, sites, {.kernel_size = 2});
    check_error([&] { strida::update_pool_map(ex, exact, sites); },
                {"update_pool_map", "reserve_pool_map"});
  });
}

TEST_CASE("sparse_max_pool3d: keys past 32 bits") {
  executor ex;
  const array origins({3, 4}, {0, 0, 0, 0, 2, 0, 0, 0, 4, 0, 0, 0});
  const auto map =
      strida::make_pool_map(ex, sites_at(ex, origins, {5, 2048, 2048, 2048}), {.kernel_size = 2});
  check_close(values_of(ex, map.output().coordinates()), origins);
  check_error(
      [&] {
        sites_at(ex, origins, {5, 1 << 20, 1 << 20, 1 << 21});
      },
      {"make_sites", "2^63 cells"});
}

TEST_CASE("sparse_max_pool3d: bad arguments") {
  executor ex;
  const site shape{1, 4, 4, 4};
  check_error(
      [&] {
        sites_at(ex, array({3, 4}, {0, 1, 1, 1, 0, 0, 0, 0, 0, 1, 1, 1}), shape);
      },
      {"make_sites", "(0, 1, 1, 1) twice"});
  check_error(
      [&] {
        sites_at(ex, array({2, 4}, {0, 1, 1, 1, 0, 1, 4, 1}), shape);
      },
      {"inside (1, 4, 4, 4)", "(0, 1, 4, 1) in row 1"});
  check_error([&] { sites_at(ex, array({1, 4}, {0, -1, 1, 1}), shape); }, {"(0, -1, 1, 1)"});
  check_error([&] { sites_at(ex, array({4, 2}), shape); }, {"(nnz, 4)", "permute", "(4, 2)"});
  const auto sites = sites_at(ex, array({1, 4}), shape);
  check_error([&] { strida::make_pool_map(ex, sites, {.kernel_size = 0}); },
              {"make_pool_map", "kernel_size", "(0, 0, 0)"});
  check_error([&] { strida::make_pool_map(ex, sites, {.kernel_size = 5}); },
              {"kernel_size", "padded extent 4", "spans 5"});
  check_error([&] { strida::make_pool_map(ex, sites, {.kernel_size = 100, .padding = 50}); },
              {"kernel_size", "at most 32768"});
  check_error(
      [&] {
        strida::make_pool_map(ex, sites, {.kernel_size = 2, .stride = {1, 0, 1}});
      },
      {"stride", "(1, 0, 1)"});
  check_error([&] { strida::make_pool_map(ex, sites, {.kernel_size = 2, .padding = -1}); },
              {"padding"});
  const auto map = strida::make_pool_map(ex, sites, {.kernel_size = 2});
  const placed<float, 2> values(ex, array({2, 3}));
  check_error([&] { strida::sparse_max_pool3d(values.view, map); },
              {"sparse_max_pool3d", "values", "(1, C)", "(2, 3)"});
  check_error([&] { strida::to_dense(values.view, sites); }, {"to_dense", "(1, C)"});
  check_error(
      [&] {
        strida::to_sparse(values.view.reshape({1, 1, 1, 2, 3}), sites);
      },
      {"to_sparse", "(1, 4, 4, 4)"});
}

}  // namespace
}  // namespace test::sparse_max_pool3d_cases
