#include <algorithm>
#include <cstdint>

#include "runtime/operators/groups/lists.hpp"

namespace strida::runtime::voxel_records {
namespace {

using namespace list_records;

const option voxel_size = computed(reals_option("size", 3));
const option bounds = computed(reals_option("bounds", 6));

constexpr const char* title = "voxelization";

voxel_options grid_of(const arguments& given) {
  voxel_options options{};
  given.copy_reals("size", options.voxel_size);
  given.copy_reals("bounds", options.range);
  return options;
}

tensor_specs describe_coordinates(const arguments& given) {
  return {{index_type, detail::voxel_coordinates_shape<lengths>(given.shape("points"))}};
}

const registration coordinates({
    .name = "voxel_coordinates",
    .title = title,
    .inputs = {{"points", data_types, {2}, dependence::constant, 0}},
    .options = {voxel_size, bounds},
    .stacks_along = 0,
    .describe = describe_coordinates,
    .passes = over<real_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      pass.store(0, voxel_coordinates(read<T, 2>(given, "points"), grid_of(given)));
    }),
});

tensor_specs describe_map(const arguments& given) {
  const length voxels =
      given.unknown_length({tighter(given.shape("points")[0], given.integer("most"))});
  return {{type_of<std::int64_t>, {voxels, 4}},
          {index_type, {voxels + 1}},
          {index_type, {given.shape("points")[0]}}};
}

const registration map({
    .name = "voxel_map",
    .title = title,
    .inputs = {{"points", data_types, {2}}},
    .options = {voxel_size, bounds,
                with_default(computed(integer_option("most")), voxel_options{}.max_voxels),
                with_default(optional(flag_option("by_first_point")), !voxel_options{}.sorted)},
    .results = {"sites", "begin", "listed"},
    .describe = describe_map,
    .passes = over<real_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      voxel_options options = grid_of(given);
      options.max_voxels = std::min(given.number("most"), options.max_voxels);
      options.sorted = !given.flag("by_first_point");
      const auto points = detail::checked_points("voxelize", read<T, 2>(given, "points"));
      const auto voxels =
          detail::make_voxels(pass.start(), points, {1, points.extent(0)}, options, false);
      pass.store(0, voxels.sites().coordinates());
      store_lists(pass, 1, voxels.points_of());
    }),
});

tensor_specs describe_features(const arguments& given) {
  const array& points = given.input("points");
  const lengths& begin = given.shape("begin");
  if (given.flag("mean"))
    return {{points.type, detail::reduced_shape<lengths>(points.shape, begin)}};
  return {{points.type,
           detail::voxel_points_shape<lengths>(points.shape, begin, given.integer("most"))}};
}

const registration features({
    .name = "voxel_features",
    .title = title,
    .inputs = {{"points", data_types, {2}, dependence::linear, -1},
               list_input("begin"),
               list_input("listed")},
    .options =
        {// `voxel_mean` takes every point by default, and `voxel_points` must be told.
         with_defaults_by("mean", computed(count_option("most", 1)),
                          {std::nullopt, length(detail::max_sites)}),
         selector(flag_option("mean"))},
    .stacks_along = -1,
    .describe = describe_features,
    .passes = over<real_types>([]<class T>(T, const arguments& given, auto& pass) {
      const index_lists<space> lists = given_lists(given, "begin", "listed");
      const std::int64_t most = given.number("most");
      const auto average = [&](const auto& points) { return voxel_mean(points, lists, most); };
      const auto stack = [&](const auto& points) { return voxel_points(points, lists, most); };
      const variable<T, 2> points{"points"};
      given.flag("mean") ? pass.evaluate(average, points) : pass.evaluate(stack, points);
    }),
    .maps = {{"begin", "listed", rows_of_first_input}},
});

}  // namespace
}  // namespace strida::runtime::voxel_records
