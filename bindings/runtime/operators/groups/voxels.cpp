#include <algorithm>
#include <cstdint>

#include "runtime/operators/groups/lists.hpp"

namespace strida::runtime::voxel_records {
namespace {

using namespace list_records;

const option voxel_size = computed({.name = "size", .kind = option::form::reals, .count = 3});
const option bounds = computed({.name = "bounds", .kind = option::form::reals, .count = 6});

const char* title(const arguments&) { return "voxelization"; }

voxel_options grid_of(const arguments& given) {
  voxel_options options{};
  given.copy_reals("size", options.voxel_size);
  given.copy_reals("bounds", options.range);
  return options;
}

std::vector<tensor_spec> describe_coordinates(const arguments& given) {
  return {{index_type, detail::voxel_coordinates_shape<lengths>(given.input("points").shape)}};
}

void find_coordinates(const arguments& given, forward_pass& pass) {
  real_types.dispatch(given.input("points").type, [&]<class T>(T) {
    pass.store(0, voxel_coordinates(read<T, 2>(given, "points"), grid_of(given)));
  });
}

const registration coordinates({
    .name = "voxel_coordinates",
    .title = title,
    .inputs = {{"points", real_types, {2}, dependence::constant, 0}},
    .options = {voxel_size, bounds},
    .stacks_along = 0,
    .describe = describe_coordinates,
    .forward = find_coordinates,
});

std::vector<tensor_spec> describe_map(const arguments& given) {
  const length voxels = given.unknown_length();
  return {{type_of<std::int64_t>, {voxels, 4}},
          {index_type, {voxels + 1}},
          {index_type, {given.input("points").shape[0]}}};
}

void make_map(const arguments& given, forward_pass& pass) {
  voxel_options options = grid_of(given);
  options.max_voxels = std::min(given.integer("most").number(), options.max_voxels);
  options.sorted = !given.flag("by_first_point");
  real_types.dispatch(given.input("points").type, [&]<class T>(T) {
    const auto map = voxelize(pass.start(), read<T, 2>(given, "points"), options);
    pass.store(0, map.sites().coordinates());
    store_lists(pass, 1, map.points_of());
  });
}

const registration map({
    .name = "voxel_map",
    .title = title,
    .inputs = {{"points", real_types, {2}}},
    .options = {voxel_size,
                bounds,
                computed({"most", option::form::integer}),
                {.name = "by_first_point", .kind = option::form::flag, .optional = true}},
    .results = {"sites", "begin", "listed"},
    .describe = describe_map,
    .forward = make_map,
});

std::vector<tensor_spec> describe_features(const arguments& given) {
  const array& points = given.input("points");
  const lengths& begin = given.input("begin").shape;
  if (given.flag("mean"))
    return {{points.type, detail::reduced_shape<lengths>(points.shape, begin)}};
  return {{points.type,
           detail::voxel_points_shape<lengths>(points.shape, begin, given.integer("most"))}};
}

template <class Pass>
void gather_features(const arguments& given, Pass& pass) {
  const index_lists<space> lists = given_lists(given, "begin", "listed");
  const std::int64_t most = given.integer("most").number();
  const auto average = [&](const auto& points) { return voxel_mean(points, lists, most); };
  const auto stack = [&](const auto& points) { return voxel_points(points, lists, most); };
  real_types.dispatch(given.input("points").type, [&]<class T>(T) {
    const variable<T, 2> points{"points"};
    given.flag("mean") ? pass.evaluate(average, points) : pass.evaluate(stack, points);
  });
}

const registration features({
    .name = "voxel_features",
    .title = title,
    .inputs = {{"points", real_types, {2}, dependence::linear, -1},
               list_input("begin"),
               list_input("listed")},
    .options = {computed(count_option("most", 1)), {"mean", option::form::flag}},
    .stacks_along = -1,
    .describe = describe_features,
    .forward = gather_features<forward_pass>,
    .backward = gather_features<backward_pass>,
    .maps = {{"begin", "listed", rows_of_first_input}},
});

}  // namespace
}  // namespace strida::runtime::voxel_records
