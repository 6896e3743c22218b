#include <cstdint>

#include "runtime/passes.hpp"

namespace strida::runtime {

const registration points_in_boxes_record({
    .name = "points_in_boxes",
    .inputs = {{"points", data_types, {3}, dependence::constant, 0},
               {"boxes", data_types, {3}, dependence::constant, 0}},
    .options = {selector(flag_option("all")), with_default(optional(flag_option("bottom")),
                                                           points_in_boxes_options{}.z_at_bottom)},
    .stacks_along = 0,
    .describe = [](const arguments& given) -> tensor_specs {
      return {{type_of<std::int32_t>,
               detail::points_in_boxes_shape<lengths>(given.shape("points"), given.shape("boxes"),
                                                      given.flag("all"))}};
    },
    .passes = over<real_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      using level = detail::holding_boxes::level;
      // Stored graphs of version 1 compute the centres from the bottoms.
      const level z_is = given.flag("bottom") ? level::bottom : level::rounded_centre;
      const auto points = read<T, 3>(given, "points");
      const auto boxes = read<T, 3>(given, "boxes");
      given.flag("all")
          ? pass.store(0, detail::make_points_in_boxes<std::int32_t, 3>(points, boxes, z_is))
          : pass.store(0, detail::make_points_in_boxes<std::int32_t, 2>(points, boxes, z_is));
    }),
});

}  // namespace strida::runtime
