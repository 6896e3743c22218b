#include <cstdint>
#include <numeric>
#include <span>
#include <sstream>
#include <type_traits>
#include <vector>

#include "support/checks.hpp"

namespace test::view_cases {
namespace {

using strida::dims;

template <class Printable>
std::string text_of(const Printable& value) {
  std::ostringstream stream;
  stream << value;
  return stream.str();
}

struct counting {
  std::vector<int> memory = std::vector<int>(24);
  strida::view<int, 3> v = strida::make_view(memory.data(), {2, std::size_t{3}, short{4}});
  counting() { std::iota(memory.begin(), memory.end(), 0); }
};

static_assert(std::is_trivially_copyable_v<strida::view<float, 4>>);
static_assert(std::is_convertible_v<strida::view<float, 4>, strida::view<const float, 4>>);
static_assert(!std::is_convertible_v<strida::view<const float, 4>, strida::view<float, 4>>);
static_assert(!std::is_copy_constructible_v<strida::tensor<float, 1>>);

TEST_CASE_FIXTURE(counting, "view: slice, select, permute, flip and broadcast") {
  CHECK(v.strides() == dims<3>{12, 4, 1});
  CHECK(v(1, 2, 3) == 23);
  CHECK(text_of(v.select(0, 1).slice(1, 1, 4, 2)) == "[[13, 15],\n [17, 19],\n [21, 23]]");
  CHECK(text_of(v.permute({2, 0, 1}).select(0, 3).flip(1)) == "[[11, 7, 3],\n [23, 19, 15]]");
  CHECK(text_of(v.select(0, 0).select(1, 1).broadcast({2, 3})) == "[[1, 5, 9],\n [1, 5, 9]]");
  CHECK(v.select(0, 1).select(0, 1).select(0, 1)() == 17);
  CHECK(text_of(v.slice(1, 3, 3)) == "[]");
  CHECK(text_of(strida::make_view(memory.data() + 5, {3}, {-2})) == "[5, 3, 1]");
}

TEST_CASE_FIXTURE(counting, "view: reshape never copies") {
  CHECK(v.reshape({4, 1, 6}).strides() == dims<3>{6, 6, 1});
  CHECK(v.slice(2, 0, 2).reshape({3, 2, 2}).strides() == dims<3>{8, 4, 1});
  CHECK(v.slice(2, 0, 4, 2).reshape({12}).stride(0) == 2);
  CHECK(v.permute({2, 0, 1}).reshape({2, 2, 6}).strides() == dims<3>{2, 1, 4});
  CHECK(v.slice(0, 0, 0).reshape({5, 0}).size() == 0);
  check_error([&] { return v.slice(2, 0, 3).reshape({18}); }, {"reshape", "no copy", "(12, 4, 1)"});
  check_error([&] { return v.permute({1, 0, 2}).reshape({2, 12}); }, {"no copy"});
  check_error([&] { return v.reshape({5, 5}); }, {"24 elements", "(5, 5)"});
}

TEST_CASE_FIXTURE(counting, "view: bad arguments") {
  check_error([&] { return v.slice(3, 0, 1); }, {"slice", "axis", "got 3"});
  check_error([&] { return v.slice(1, 2, 4); }, {"range", "<= 3", "(2, 4)"});
  check_error([&] { return v.slice(1, 0, 2, 0); }, {"step"});
  check_error([&] { return v.select(0, 2); }, {"select", "index", "got 2"});
  check_error([&] { return v.permute({0, 1, 1}); }, {"permute", "(0, 1, 1)"});
  check_error([&] { return v.broadcast({2, 6, 4}); }, {"broadcast", "(2, 3, 4)", "(2, 6, 4)"});
  check_error([&] { strida::make_view(v.data(), {2, -1}); }, {"make_view", "negative", "(2, -1)"});
  check_error([&] { strida::make_view(v.data(), {1LL << 40, 1LL << 40}); }, {"at most"});
  check_error([&] { strida::make_view(v.data(), {1 << 20}, {1LL << 50}); }, {"strides", "reach"});
  check_error([] { strida::make_view(static_cast<int*>(nullptr), {1}); }, {"null pointer"});
}

TEST_CASE("make_view: containers, and shapes known only at run time") {
  std::vector<int> numbers{0, 1, 2, 3, 4, 5};
  const std::vector<std::size_t> shape{3, 2};
  strida::make_view(numbers, {2, 3})(1, 0) = 9;
  CHECK(text_of(strida::make_view<2>(std::as_const(numbers), shape)) ==
        "[[0, 1],\n [2, 9],\n [4, 5]]");
  CHECK(text_of(strida::make_view(std::span(numbers).last(5), {3}, {2})) == "[1, 9, 5]");
  CHECK(strida::make_view<2>(numbers.data(), shape, std::vector{1, 3})(1, 1) == 4);
  check_error([&] { strida::make_view(numbers, {2, 2}); }, {"data", "4 elements", "got 6"});
  check_error([&] { strida::make_view(numbers, {4}, {2}); }, {"the 6 elements", "0 to 6"});
  check_error([&] { strida::make_view(numbers, {2}, {-1}); }, {"strides", "-1 to 0"});
  check_error([&] { strida::make_view<3>(numbers, shape); }, {"shape", "3 numbers", "got 2"});
}

TEST_CASE("view: a built-in array must hold all that the view reaches") {
  int numbers[] = {0, 1, 2, 3, 4, 5};
  CHECK(text_of(strida::make_view(numbers, {2, 2})) == "[[0, 1],\n [2, 3]]");
  CHECK(text_of(strida::make_view(std::as_const(numbers), dims<1>{2}, {5})) == "[0, 5]");
  CHECK(strida::make_view(numbers, {0, 9}).size() == 0);
  check_error([&] { strida::make_view(numbers, {4, 3}); }, {"shape", "the 6 elements", "0 to 11"});
  check_error([&] { strida::make_view(std::as_const(numbers), dims<1>{7}); }, {"0 to 6"});
  check_error([&] { strida::make_view<1>(numbers, std::vector{7}); }, {"0 to 6"});
  check_error([&] { strida::make_view(numbers, {4}, {2}); }, {"strides", "0 to 6"});
  check_error([&] { strida::make_view(numbers, {2}, {-1}); }, {"strides", "-1 to 0"});
}

TEST_CASE("view: one taken from a temporary keeps its memory") {
  executor ex;
  const std::vector<float> scan{0.5, 0.5, 1.5, 0.5, 0.5, 0.5, 0.5, 0.5, 1.25};
  const auto group = [&](std::int64_t points) {
    return strida::voxelize(ex, strida::make_view(scan, {3, 3}).slice(0, 0, points),
                            {.voxel_size = {1, 1, 1}, .range = {0, 0, 0, 2, 2, 2}, .sorted = true});
  };
  const auto rows = group(3).voxel_of_point();
  const auto doubled = group(3).point_counts() * 2;
  const auto depths = group(3).sites().coordinates().select(1, 1);
  const auto reversed = strida::flip(group(3).voxel_of_point(), 0) + group(3).sites().count();
  const auto unchosen = strida::selection(ex, 2).indices();
  const auto others = group(1);  // It would take over whatever memory had been freed.
  CHECK(text_of(rows) == "[1, 0, 1]");
  check_values(values_of(ex, doubled), {2, 4});
  check_values(values_of(ex, depths), {0, 1});
  check_values(values_of(ex, reversed), {3, 2, 3});
  check_values(values_of(ex, unchosen), {-1, -1});
  CHECK(strida::make_sites(ex, group(3).sites().coordinates(), {1, 2, 2, 2}).overflow()() == 0);

  // The owner loses nothing.
  auto named = group(3);
  const auto shared = std::move(named).voxel_of_point();
  CHECK(named.voxel_of_point().data() == shared.data());  // NOLINT(bugprone-use-after-move)
}

TEST_CASE("index_lists: a map's lists serve in its place") {
  executor ex;
  const std::vector<float> scan{0.5, 0.5, 1.5, 0.5, 0.5, 0.5, 0.5, 0.5, 1.25};
  const auto points = strida::make_view(scan, {3, 3});
  const auto voxels = strida::voxelize(
      ex, points, {.voxel_size = {1, 1, 1}, .range = {0, 0, 0, 2, 2, 2}, .sorted = true});
  const auto map = strida::make_pool_map(ex, voxels.sites(), {.kernel_size = 2});
  const auto lists = voxels.points_of();
  CHECK(text_of(lists.begin) == "[0, 1, 3]");
  CHECK(text_of(lists.members) == "[1, 0, 2]");
  const auto heights = points.slice(1, 2, 3);
  check_values(values_of(ex, strida::voxel_points(heights, lists, 2)), {0.5, 0, 1.5, 1.25});
  const auto means = strida::voxel_mean(heights, lists);
  check_values(values_of(ex, strida::sparse_max_pool3d(means, map.inputs_of(), map.outputs_of())),
               {1.375});
  check_error(
      [&] {
        strida::voxel_mean(heights, strida::index_lists<>{{}, lists.members});
      },
      {"begin", "at least one"});
  check_error(
      [&] {
        strida::voxel_mean(heights, strida::index_lists<>{lists.begin, lists.members.flip(0)});
      },
      {"members", "dense"});
  check_error([&] { strida::sparse_max_pool3d(means, map.inputs_of(), lists); },
              {"outputs_of.members", "(2)"});
}

TEST_CASE("tensor: aligned, movable and printable") {
  executor ex;
  auto first = strida::empty<strida::half>(ex, {2, 1001});
  CHECK(reinterpret_cast<std::uintptr_t>(first.data()) % 64 == 0);
  strida::assign(ex, first, 0.5);
  first(1, 1000) = 3;
  const auto second = std::move(first);
  CHECK(first.size() == 0);  // NOLINT(bugprone-use-after-move): the state is specified.
  CHECK(text_of(second.shape()) == "(2, 1001)");
  CHECK(text_of(second) ==
        "[[0.5, 0.5, 0.5, ..., 0.5, 0.5, 0.5],\n [0.5, 0.5, 0.5, ..., 0.5, 0.5, 3]]");
}

TEST_CASE("tensor: one with no memory, or a map that was moved from, is refused") {
  executor ex;
  strida::tensor<float, 0> loss;
  check_error([&] { strida::assign(ex, loss, 1); }, {"tensor", "empty or was moved from"});
  check_error([&] { strida::eval(ex, loss + 1); }, {"tensor", "empty or was moved from"});

  const auto points = strida::full({2, 3}, 0.5);
  auto voxels = strida::reserve_voxels(ex, 2, {{1, 1, 1}, {0, 0, 0, 2, 2, 2}, 2});
  const auto sites = std::move(voxels).sites();
  auto map = strida::reserve_pool_map(ex, sites, {.kernel_size = 2}, 2);
  const auto moved = std::move(map);
  const auto values = strida::eval(ex, points);
  // NOLINTBEGIN(bugprone-use-after-move)
  check_error([&] { strida::update_voxels(ex, voxels, points); }, {"update_voxels", "moved from"});
  check_error([&] { strida::voxel_mean(values, voxels); }, {"voxel_mean", "moved from"});
  check_error([&] { strida::update_pool_map(ex, map, sites); }, {"update_pool_map", "moved from"});
  check_error([&] { strida::sparse_max_pool3d(values, map); }, {"sparse_max_pool3d", "moved from"});
  // NOLINTEND(bugprone-use-after-move)
}

}  // namespace
}  // namespace test::view_cases
