#include <cmath>

#include "reference/voxels.hpp"
#include "support/checks.hpp"

namespace test::voxelize_cases {
namespace {

constexpr strida::voxel_options cubes{{0.5, 1, 2}, {-2, -3, 0, 2, 3, 4}};

template <class Map>
void check_map(executor& ex, const Map& map, const array& points,
               const strida::voxel_options& options, random& rng) {
  constexpr index cap = 3;
  const index rows = map.sites().size();
  const array d_mean = rounded_to<float>(rng.uniform({rows, 4}, -1, 1));
  const array d_padded = rounded_to<float>(rng.uniform({rows, cap, 4}, -1, 1));
  const reference::voxels voxels(points, {{-2, -3, 0}, {0.5, 1, 2}, {8, 6, 2}}, options.max_voxels,
                                 rows, options.sorted);
  const auto mean = voxels.features(points, d_mean, points.shape[0]);
  const auto padded = voxels.features(points, d_padded, cap);
  check_values(values_of(ex, map.sites().count()), {static_cast<double>(voxels.members.size())});
  check_values(values_of(ex, map.sites().overflow()), {voxels.overflows ? 1.0 : 0.0});
  check_close(values_of(ex, map.sites().coordinates()), voxels.sites);
  check_close(values_of(ex, map.voxel_of_point()), voxels.voxel_of);
  check_close(values_of(ex, map.point_counts()), voxels.counts);
  const auto means = run_unary<float, 2>(ex, points, d_mean, any_layouts(rng),
                                         [&](const auto& x) { return strida::voxel_mean(x, map); });
  check_close(means.out, mean.out, tolerance_for<float>(0.1));
  check_close(means.d_input, mean.d_input, tolerance_for<float>(0));
  const auto listed =
      run_unary<float, 2, 3>(ex, points, d_padded, any_layouts(rng),
                             [&](const auto& x) { return strida::voxel_points(x, map, cap); });
  check_close(listed.out, padded.out);
  check_close(listed.d_input, padded.d_input);
  // A sparse operator finds each site by its key, whatever its row.
  const placed<float, 2> numbers(ex, d_mean);
  array dense({1, 2, 6, 8, 4});
  for (index row = 0; row < std::ssize(voxels.members); ++row) {
    const double cell =
        (voxels.sites(row, 1) * 6 + voxels.sites(row, 2)) * 8 + voxels.sites(row, 3);
    for (index c = 0; c < 4; ++c) dense.values[4 * static_cast<index>(cell) + c] = d_mean(row, c);
  }
  check_close(values_of(ex, strida::to_dense(numbers.view, map.sites())), dense);
}

array random_points(random& rng, index count) {
  array points = rng.multiples({count, 4}, -3.5, 4.5, 0x1p-4);
  for (index p = 5; p < count; p += 17) points(p, p % 3) = rng.among({NAN, INFINITY, -3e38F});
  return points;
}

TEST_CASE("voxelize: many points, with and without a cap on the voxels") {
  for_each_executor([](executor& ex) {
    random rng(1);
    for (const index most : {0, 7, 96}) {
      CAPTURE(most);
      const array points = random_points(rng, 9000);
      strida::voxel_options options = cubes;
      options.max_voxels = most;
      for (const bool sorted : {false, true}) {
        options.sorted = sorted;
        check_map(ex, strida::voxelize(ex, placed<float, 2>(ex, points, rng).view, options), points,
                  options, rng);
      }
    }
  });
}

TEST_CASE("voxelize: a reserved map takes scan after scan") {
  for_each_executor([](executor& ex) {
    random rng(2);
    strida::voxel_options options = cubes;
    options.max_voxels = 20;
    auto map = strida::reserve_voxels(ex, 300, options);
    check_values(values_of(ex, map.sites().count()), {0});
    for (const index used : {300, 30, 0}) {
      array points = random_points(rng, 300);
      std::fill(points.values.begin() + 4 * used, points.values.end(), NAN);
      strida::update_voxels(ex, map, placed<float, 2>(ex, points).view);
      CHECK(map.sites().size() == 20);
      check_map(ex, map, points, options, rng);
    }
  });
}

TEST_CASE("voxelize: three voxels, with room for two") {
  for_each_executor([](executor& ex) {
    const placed<float, 2> points(ex, array({3, 3}, {2, 0, 0, 1, 0, 0, 0, 0, 0}));
    auto map = strida::reserve_voxels(ex, 3, {{1, 1, 1}, {0, 0, 0, 3, 1, 1}, 2});
    strida::update_voxels(ex, map, points.view);
    check_values(values_of(ex, map.voxel_of_point()), {0, 1, -1});
    check_values(values_of(ex, map.sites().count()), {2});
    check_values(values_of(ex, map.sites().overflow()), {1});
  });
}

TEST_CASE("voxelize: the upper edge, a capped mean, and the sparse pool") {
  for_each_executor([](executor& ex) {
    const strida::voxel_options options{{0.25, 0.25, 0.25}, {-40, -40, -40, 40, 40, 40}};
    const placed<float, 2> points(
        ex, array({5, 3}, {0, 39.999996F, 0, -40, 39.9, 0, 0, 0, 0, 0.125, 0, 0, 0.25, 0, 0}));
    check_values(values_of(ex, strida::voxel_coordinates(points.view, options)),
                 {-1, -1, -1, 160, 319, 0, 160, 160, 160, 160, 160, 160, 160, 160, 161});
    const auto map = strida::voxelize(ex, points.view, options);
    const auto xs = points.view.slice(1, 0, 1);
    check_values(values_of(ex, strida::voxel_mean(xs, map, 1)), {-40, 0, 0.25});
    const auto pool = strida::make_pool_map(ex, map.sites(), {.kernel_size = 2});
    check_values(values_of(ex, strida::sparse_max_pool3d(strida::voxel_mean(xs, map), pool)),
                 {0.25, -40});
  });
}

TEST_CASE("voxelize: doubles far from the origin lie as they would at it") {
  constexpr double east = 412345.67, north = 5234567.89;
  const strida::voxel_options options{
      {0.1, 0.1, 1}, {east, north, 0, east + 0.7, north + 0.7, 1}, 9};
  array points({3, 3}, {0.65, 0.05, 0, 0.15, 0.65, 0, 0.15, 0.75, 0});
  for (index p = 0; p < 3; ++p) points(p, 0) += east, points(p, 1) += north;
  for_each_executor([&](executor& ex) {
    const placed<double, 2> scan(ex, points);
    check_values(values_of(ex, strida::voxel_coordinates(scan.view, options)),
                 {0, 0, 6, 0, 6, 1, -1, -1, -1});
    auto map = strida::reserve_voxels(ex, 3, options);
    strida::update_voxels(ex, map, scan.view);
    CHECK(map.sites().shape() == strida::dims<4>{1, 1, 7, 7});
    check_values(values_of(ex, map.voxel_of_point()), {0, 1, -1});
    // In float, 0.5 / 0.1 is 5, and 1 / 0.4 is 2.5, which makes three cells for doubles too.
    const strida::voxel_options rounded{{0.1F, 0.4F, 1}, {0, 0, 0, 1, 1, 1}};
    const array edge({1, 3}, {0.5, 0.9, 0});
    check_values(values_of(ex, strida::voxel_coordinates(placed<float, 2>(ex, edge).view, rounded)),
                 {0, 2, 5});
    check_values(
        values_of(ex, strida::voxel_coordinates(placed<double, 2>(ex, edge).view, rounded)),
        {0, 2, 4});
  });
}

TEST_CASE("voxelize: bad arguments") {
  executor ex;
  const placed<float, 2> points(ex, array({2, 3}));
  check_error([&] { strida::voxelize(ex, points.view.slice(1, 0, 2), cubes); },
              {"voxelize", "(P, 3 or more)"});
  check_error(
      [&] {
        strida::voxelize(ex, points.view, {{1, 0, 1}, {0, 0, 0, 1, 1, 1}});
      },
      {"voxel_size", "got 0"});
  check_error(
      [&] {
        strida::voxelize(ex, points.view, {{1, 1, 1}, {0, 0, 0, 1, 1, -1}});
      },
      {"range", "along z"});
  check_error(
      [&] {
        strida::voxelize(ex, points.view, {{1, 1, 1}, {0, 0, 0, 1e7, 1e7, 1e7}});
      },
      {"range", "2^63"});
  check_error([&] { strida::reserve_voxels(ex, 5, cubes); }, {"max_voxels"});
  auto map = strida::voxelize(ex, points.view, cubes);
  check_error([&] { strida::update_voxels(ex, map, points.view); }, {"reserve_voxels"});
  check_error([&] { strida::voxel_mean(points.view.slice(0, 0, 1), map); },
              {"voxel_mean", "(2, C)"});
  check_error([&] { strida::voxel_points(points.view, map, 0); }, {"max_points"});
}

TEST_CASE("voxelize: a batch, with an empty scan, a cap for each, and rows of no scan") {
  const strida::voxel_options options{{1, 1, 1}, {0, 0, 0, 4, 1, 1}, 2};
  array points({9, 3});
  const double along_x[] = {0, 3, 1, 2, 3, 1, 9, 1, 0};
  for (index p = 0; p < 9; ++p) points(p, 0) = along_x[p];
  for_each_executor([&](executor& ex) {
    const placed<float, 2> given(ex, points);
    const placed<std::int32_t, 1> offsets(ex, array({4}, {1, 5, 5, 8}));
    const auto check = [&](const auto& map, std::vector<double> sites) {
      sites.resize(4 * map.sites().size(), -1);
      CHECK(map.sites().shape() == strida::dims<4>{3, 1, 1, 4});
      check_values(values_of(ex, map.sites().coordinates()), sites);
      check_values(values_of(ex, map.voxel_of_point()), {-1, 0, 1, -1, 0, 2, -1, 2, -1});
      check_values(values_of(ex, map.sites().count()), {3});
      check_values(values_of(ex, map.sites().overflow()), {1});
    };
    const std::vector<double> sites{0, 0, 0, 3, 0, 0, 0, 1, 2, 0, 0, 1};
    check(strida::voxelize(ex, given.view, offsets.view, options), sites);
    auto reserved = strida::reserve_voxels(ex, 9, options, 3);
    strida::update_voxels(ex, reserved, given.view, offsets.view);
    CHECK(reserved.sites().size() == 6);
    check(reserved, sites);
    check_error(
        [&] { strida::update_voxels(ex, reserved, given.view, offsets.view.slice(0, 0, 3)); },
        {"offsets", "3 reserved scans"});
    for (const double end : {4, 10}) {
      const placed<std::int32_t, 1> bad(ex, array({3}, {0, 5, end}));
      check_error([&] { strida::voxelize(ex, given.view, bad.view, options), ex.synchronize(); },
                  {"offsets", "from 0 to 9", "for scan 1"});
    }
  });
}

}  // namespace
}  // namespace test::voxelize_cases
