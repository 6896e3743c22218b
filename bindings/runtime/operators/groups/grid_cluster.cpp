#include <cstdint>

#include "runtime/passes.hpp"

namespace strida::runtime {
namespace {

/// An empty start or end is found from the points.
const registration grid_cluster_record({
    .name = "grid_cluster",
    .inputs = {{"points", data_types, {2}}},
    .options = {computed(reals_option("size", 0)), computed(reals_option("start", 0)),
                computed(reals_option("end", 0))},
    .describe = [](const arguments& given) -> tensor_specs {
      return {{type_of<std::int64_t>, {given.shape("points")[0]}}};
    },
    .passes = over<real_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      const auto points = read<T, 2>(given, "points");
      const grid_cluster_options options{given.reals("size"), given.reals("start"),
                                         given.reals("end")};
      pass.store(0, grid_cluster(points, detail::with_bounds(pass.start(), points, options)));
    }),
});

}  // namespace
}  // namespace strida::runtime
