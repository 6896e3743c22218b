#include <cstdint>

#include "runtime/passes.hpp"

namespace strida::runtime {
namespace {

/// Along axis 1.
const registration scatter_sum_record({
    .name = "scatter_sum",
    .inputs = {{"values", data_types, {3}, dependence::linear, 0},
               {"indices", {type_of<std::int64_t>}, {3}, dependence::constant, 0}},
    .options = {computed(count_option("count"))},
    .stacks_along = 0,
    .describe = [](const arguments& given) -> tensor_specs {
      const array& values = given.input("values");
      return {{values.type,
               detail::scatter_sum_shape<lengths>(values.shape, 1, given.integer("count"))}};
    },
    .passes = over<real_types>([]<class T>(T, const arguments& given, auto& pass) {
      auto indices = read<std::int64_t, 3>(given, "indices");
      // An index that several channels share is then checked once.
      if (indices.stride(2) == 0 && indices.extent(2) == given.shape("values")[2].number() &&
          indices.size() > 0)
        indices = indices.slice(2, 0, 1);
      pass.evaluate(
          [&](const auto& values) {
            return scatter_sum(values, 1, indices, given.number("count"));
          },
          variable<T, 3>{"values"});
    }),
});

}  // namespace
}  // namespace strida::runtime
