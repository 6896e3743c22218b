#include "reference/segments.hpp"

#include <limits>
#include <vector>

#include "support/checks.hpp"

namespace test::segment_cases {
namespace {

using reference::reduction;

TEST_CASE_TEMPLATE("segments: one huge group among many empty ones", T, float, strida::bfloat16) {
  random rng(1);
  constexpr index rows = 2600, count = 700, channels = 11;
  array groups({rows});
  for (double& group : groups.values)
    group = rng.between(0, 9) > 0 ? 350 : static_cast<double>(rng.between(-1, count));
  const array values = rng.multiples({rows, channels}, -99, 99, 1);
  const array d_out = rng.multiples({count, channels}, -2, 2, 1);
  const auto sums = reference::reduce_segments(values, groups, d_out, reduction::sum);
  const auto minima = reference::reduce_segments(values, groups, d_out, reduction::min);
  for_each_executor([&](executor& ex) {
    const auto kept = strida::make_segments(ex, placed<std::int32_t, 1>(ex, groups, rng).view,
                                            count, {.drop_outside = true});
    const auto check = [&](const reference::segment_result& expected, const auto& reduce) {
      const auto got = run_unary<T, 2>(ex, values, d_out, any_layouts(rng), reduce);
      check_close(got.out, rounded_to<T>(expected.out));
      check_close(got.d_input, expected.d_values);
    };
    check(sums, [&](const auto& x) { return strida::segment_sum(x, kept); });
    check(minima, [&](const auto& x) { return strida::segment_min(x, kept); });
    check_close(values_of(ex, strida::segment_argmin(placed<T, 2>(ex, values).view, kept.lists())),
                minima.positions);
  });
}

TEST_CASE("segments: integers are exact, in a crowd whose sum overflows") {
  using limits = std::numeric_limits<std::int64_t>;
  constexpr std::int64_t stamp = 1700000000123456789, crowd = 2048;
  std::vector<std::int64_t> values{-3, limits::min(), -4, limits::min()};
  std::vector<std::int32_t> keys{0, 0};
  for (std::int64_t i = 0; i < crowd; ++i) {
    values.insert(values.end(), {stamp + i, -stamp - i});
    keys.push_back(2);
  }
  for_each_executor([&](executor& ex) {
    const auto rows = strida::copy_to(ex, strida::make_view(values.data(), {2 + crowd, 2}));
    const auto index = strida::copy_to(ex, strida::make_view(keys.data(), {2 + crowd}));
    const auto groups = strida::make_segments(ex, index, 3);
    const auto check = [&](const auto& reduction, const std::vector<std::int64_t>& expected) {
      const auto found = strida::eval(ex, reduction);
      const auto got = strida::copy_to_host(ex, found);
      CHECK(std::vector(got.data(), got.data() + got.size()) == expected);
    };
    const auto sum =
        static_cast<std::int64_t>(std::uint64_t{crowd} * stamp + crowd * (crowd - 1) / 2);
    check(strida::segment_sum(rows, groups), {-7, 0, 0, 0, sum, -sum});
    check(strida::segment_mean(rows, groups),
          {-3, limits::min(), 0, 0, stamp + 1023, -stamp - 1023});
    check(strida::segment_max(rows, groups), {-3, limits::min(), 0, 0, stamp + crowd - 1, -stamp});
    check(strida::segment_min(rows, groups), {-4, limits::min(), 0, 0, stamp, -stamp - crowd + 1});
    check(strida::segment_argmin(rows, groups), {1, 0, crowd + 2, crowd + 2, 2, crowd + 1});
  });
}

TEST_CASE("segments: bev_pool, and a voxel's maximum") {
  for_each_executor([&](executor& ex) {
    const strida::dims<4> grid{2, 1, 1, 2};
    const placed<std::int32_t, 2> coordinates(
        ex, array({4, 4}, {0, 1, 0, 1, 0, 0, 0, 0, 0, 1, 0, 1, 1, 0, 0, 0}));
    const auto cells = strida::make_segments(ex, strida::bev_cells(coordinates.view, grid), 4,
                                             {.drop_outside = true});
    const auto got =
        run_unary<float, 2, 5>(ex, array({4, 2}, {1, 2, 3, 4, 5, 6, 7, 8}),
                               array({2, 2, 1, 1, 2}, {1, 2, 3, 4, 5, 6, 7, 8}), layout::row_major,
                               [&](const auto& x) { return strida::bev_pool(x, cells, grid); });
    check_values(got.out, {3, 0, 4, 0, 0, 6, 0, 8});
    check_values(got.d_input, {6, 8, 1, 3, 6, 8, 0, 0});

    const placed<float, 2> points(ex, array({3, 3}, {1, 2, 3, 4, 1, 1, 9, 9, 9}));
    const auto voxels = strida::voxelize(ex, points.view, {{10, 10, 10}, {0, 0, 0, 10, 10, 10}});
    check_values(values_of(ex, strida::voxel_max(points.view, voxels, 2)), {4, 2, 3});
  });
}

TEST_CASE("segments: an index that is said to be sorted") {
  for_each_executor([&](executor& ex) {
    const placed<std::int64_t, 1> index(ex, array({6}, {-2, -1, 1, 1, 3, 4}));
    const placed<float, 2> values(ex, array({6, 1}, {1, 2, 4, 8, 16, 32}));
    const auto groups =
        strida::make_segments(ex, index.view, 4, {.drop_outside = true, .sorted = true});
    check_values(values_of(ex, strida::segment_sum(values.view, groups)), {0, 12, 0, 16});
    check_values(values_of(ex, strida::segment_index(groups)), {-1, -1, 1, 1, 3, -1});

    const auto ranks = index.view.slice(0, 2, 6);
    const auto pooled = [&](const auto& cells) {
      return values_of(ex, strida::bev_pool_v2(values.view, values.view, ranks, ranks, cells,
                                               {1, 1, 1, 5}, {.sorted = true}));
    };
    check_values(pooled(ranks), {0, 8, 0, 64, 256});
    check_error([&] { pooled(ranks.flip(0)); }, {"ranks_bev", "never fall"});
    check_error(
        [&] {
          strida::make_segments(ex, ranks.slice(0, 1, 3).flip(0), 4, {.sorted = true}),
              ex.synchronize();
        },
        {"make_segments", "a fall to 1 in row 1"});
  });
}

TEST_CASE("segments: bad arguments") {
  executor ex;
  const placed<std::int64_t, 1> index(ex, array({3}, {0, 1, 7}));
  check_error([&] { strida::make_segments(ex, index.view, 7), ex.synchronize(); },
              {"make_segments", "below 7", "7 in row 2"});
  check_error([&] { strida::make_segments(ex, index.view, -1); }, {"count"});
  auto groups = strida::reserve_segments(ex, 2, 4);
  const placed<float, 2> values(ex, array({2, 1}, 1.0));
  check_values(values_of(ex, strida::segment_sum(values.view, groups)), {0, 0, 0, 0});
  check_error([&] { strida::update_segments(ex, groups, index.view); }, {"the 2 reserved rows"});
  check_error(
      [&] {
        strida::segment_sum(values.view.permute({1, 0}), groups);
      },
      {"(2, C)", "(1, 2)"});
  check_error(
      [&] {
        strida::bev_pool(values.view, groups, {1, 1, 2, 3});
      },
      {"bev_pool", "4 cells"});
  groups = {};
  check_error([&] { strida::segment_sum(values.view, groups); }, {"moved from"});
}

}  // namespace
}  // namespace test::segment_cases
