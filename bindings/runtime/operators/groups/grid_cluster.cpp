#include <cstdint>
#include <utility>

#include "runtime/passes.hpp"

namespace strida::runtime {
namespace {

/// An empty start or end is found from the points.
const registration grid_cluster_record({
    .name = "grid_cluster",
    .inputs = {{"points", data_types, {2}}},
    .options = {computed(reals_option("size", 0)),
                with_default(computed(reals_option("start", 0)), grid_cluster_options{}.start),
                with_default(computed(reals_option("end", 0)), grid_cluster_options{}.end)},
    .describe = [](const arguments& given) -> tensor_specs {
      return {{type_of<std::int64_t>, {given.shape("points")[0]}}};
    },
    .passes = over<real_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      const auto points = read<T, 2>(given, "points");
      auto& options = given.kept_lists<grid_cluster_options>();
      options.size = given.reals("size");
      options.start = given.reals("start");
      options.end = given.reals("end");
      options = detail::with_bounds(pass.start(), points, std::move(options));
      pass.store(0, grid_cluster(points, options));
    }),
});

}  // namespace
}  // namespace strida::runtime
