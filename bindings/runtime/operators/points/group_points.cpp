// Features are (B, C, N), or stacked as (N, C).

#include <cstdint>

#include "runtime/passes.hpp"

namespace strida::runtime {
namespace {

/// The indices' shape, which has as many axes as the features'.
const lengths& point_indices_shape(const arguments& given) {
  const array& indices = given.input("indices");
  check_form(given, "indices", indices, indices.type, given.input("features").rank());
  return indices.shape;
}

}  // namespace

const registration group_points_record({
    .name = "group_points",
    .inputs = {{"features", data_types, {2, 3}, dependence::linear, 1},
               {"indices", int32_only, {2, 3}}},
    .stacks_along = 1,
    .describe = [](const arguments& given) -> tensor_specs {
      const array& features = given.input("features");
      return {{features.type,
               detail::group_points_shape<lengths>(features.shape, point_indices_shape(given))}};
    },
    .passes = over<floating_types>([]<class T>(T, const arguments& given, auto& pass) {
      dispatch_rank<2, 3>(given.input("features"), [&]<int Rank>(rank<Rank>) {
        const auto indices = read<std::int32_t, Rank>(given, "indices");
        pass.evaluate([&](const auto& features) { return group_points(features, indices); },
                      variable<T, Rank>{"features"});
      });
    }),
});

const registration three_interpolate_record({
    .name = "three_interpolate",
    .inputs = {{"features", data_types, {2, 3}, dependence::linear, 1},
               {"indices", int32_only, {2, 3}},
               {"weights", data_types, {2, 3}}},
    .stacks_along = 1,
    .describe = [](const arguments& given) -> tensor_specs {
      const array& features = given.input("features");
      return {{features.type, detail::three_interpolate_shape<lengths>(
                                  features.shape, point_indices_shape(given))}};
    },
    .passes = over<real_types>([]<class T>(T, const arguments& given, auto& pass) {
      dispatch_rank<2, 3>(given.input("features"), [&]<int Rank>(rank<Rank>) {
        const auto indices = read<std::int32_t, Rank>(given, "indices");
        const auto weights = read<T, Rank>(given, "weights");
        pass.evaluate([&](const auto& rows) { return three_interpolate(rows, indices, weights); },
                      variable<T, Rank>{"features"});
      });
    }),
});

}  // namespace strida::runtime
