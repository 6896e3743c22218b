#include <cstdint>

#include "runtime/operators/groups/lists.hpp"

namespace strida::runtime::box_pool_records {
namespace {

using namespace list_records;

const option cells_option = computed(list_option("cells", 3, 1));
const option bottom_option = with_default(flag_option("bottom"), box_map_options{}.z_at_bottom);

template <class T>
box_map<space> map_of(const arguments& given, executor& ex, const dims<3>& cells) {
  return make_box_map(ex, read<T, 3>(given, "points"), read<T, 3>(given, "boxes"),
                      {cells, given.flag("bottom")});
}

const registration mapping({
    .name = "box_map",
    .title = "roiaware_pool3d",
    .inputs = {{"points", data_types, {3}}, {"boxes", data_types, {3}}},
    .options = {with_default(cells_option, box_map_options{}.cells), bottom_option},
    .results = {"points_begin", "listed_points", "cells_begin", "listed_cells"},
    .describe = [](const arguments& given) -> tensor_specs {
      const lengths& boxes = given.shape("boxes");
      const std::vector<length>& cells = given.integers("cells");
      const length pairs = given.unknown_length({boxes[0], boxes[1], given.shape("points")[1]});
      return {{index_type, {boxes[0] * boxes[1] * cells[0] * cells[1] * cells[2] + 1}},
              {index_type, {pairs}},
              {index_type, {boxes[0] * given.shape("points")[1] + 1}},
              {index_type, {pairs}}};
    },
    .passes = over<real_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      const auto map = map_of<T>(given, pass.start(), given.sizes<3>("cells"));
      store_lists(pass, 0, map.links().points_of);
      store_lists(pass, 2, map.links().cells_of);
    }),
});

const registration pooling({
    .name = "roiaware_pool3d",
    .inputs = {{"features", data_types, {2}, dependence::nonlinear, -1},
               list_input("points_begin"),
               list_input("listed_points"),
               list_input("cells_begin"),
               list_input("listed_cells")},
    .options = {cells_option,
                with_default(choice_option("mode", {"max", "avg"}), roiaware_pool3d_options{}.mode),
                with_default(computed(count_option("most", 1)),
                             roiaware_pool3d_options{}.max_points)},
    .stacks_along = -1,
    .describe = [](const arguments& given) -> tensor_specs {
      const array& features = given.input("features");
      return {{features.type,
               detail::roiaware_pool3d_shape<lengths>(features.shape, given.shape("points_begin"),
                                                      given.integers("cells"))}};
    },
    .passes = over<real_types>([]<class T>(T, const arguments& given, auto& pass) {
      const box_links<space> map{given.sizes<3>("cells"),
                                 given_lists(given, "points_begin", "listed_points"),
                                 given_lists(given, "cells_begin", "listed_cells")};
      const roiaware_pool3d_options options{given.choice<pool_mode>("mode"), given.number("most")};
      pass.evaluate([&](const auto& features) { return roiaware_pool3d(features, map, options); },
                    variable<T, 2>{"features"});
    }),
    .maps = {{"points_begin", "listed_points", rows_of_first_input},
             {"cells_begin", "listed_cells",
              [](const arguments& given) { return given.shape("points_begin")[0] - 1; }}},
});

const registration sampling({
    .name = "roipoint_pool3d",
    .inputs = {{"points", data_types, {3}, dependence::nonlinear},
               {"features", data_types, {3}, dependence::nonlinear},
               {"boxes", data_types, {3}}},
    .options = {computed(count_option("count")), bottom_option},
    .results = {"out", "empty"},
    .describe = [](const arguments& given) -> tensor_specs {
      const lengths& boxes = given.shape("boxes");
      return {{given.input("points").type,
               detail::roipoint_pool3d_shape<lengths>(given.shape("features"), boxes[1],
                                                      given.integer("count"))},
              {index_type, {boxes[0], boxes[1]}}};
    },
    .passes = over<real_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      const auto map = map_of<T>(given, pass.start(), {1, 1, 1});
      pass.store(0, roipoint_pool3d(read<T, 3>(given, "points"), read<T, 3>(given, "features"), map,
                                    given.number("count")));
      pass.store(1, reshape(cast<std::int32_t>(map.point_counts() == 0),
                            numbers_of<2>(given.shape("boxes"))));
    }),
    .refuses_gradients = true,
});

}  // namespace
}  // namespace strida::runtime::box_pool_records
