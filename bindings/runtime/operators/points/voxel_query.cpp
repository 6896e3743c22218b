#include <cstdint>

#include "runtime/passes.hpp"

namespace strida::runtime {
namespace {

const registration voxel_query_record({
    .name = "voxel_query",
    .inputs = {{"points", data_types, {2}},
               {"queries", data_types, {2}},
               {"cells", int32_only, {2}},
               {"table", int32_only, {4}}},
    .options = {computed(count_option("count")), computed(real_option("radius")),
                computed(list_option("range", 3))},
    .describe = [](const arguments& given) -> tensor_specs {
      return {{type_of<std::int32_t>,
               detail::voxel_query_shape<lengths>(given.shape("queries"), given.integer("count"))}};
    },
    .passes = over<real_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      pass.store(
          0,
          voxel_query(read<T, 2>(given, "points"), read<T, 2>(given, "queries"),
                      read<std::int32_t, 2>(given, "cells"), read<std::int32_t, 4>(given, "table"),
                      {given.sizes<3>("range"), given.real("radius"), given.number("count")}));
    }),
});

}  // namespace
}  // namespace strida::runtime
