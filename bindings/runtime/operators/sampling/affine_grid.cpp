#include <string>

#include "runtime/passes.hpp"

namespace strida::runtime {

const registration affine_grid_record({
    .name = "affine_grid",
    .inputs = {{"theta", data_types, {3}, dependence::linear, 0}},
    .options = {computed(list_option("size", 0, 1)),
                with_default(flag_option("align"), grid_options{}.align_corners)},
    .stacks_along = 0,
    .describe = [](const arguments& given) -> tensor_specs {
      const array& theta = given.input("theta");
      const std::vector<length>& size = given.integers("size");
      if (size.size() != 2 && size.size() != 3)
        given.fail("size", "2 or 3 numbers", std::to_string(size.size()));
      return {{theta.type, detail::affine_grid_shape<lengths>(theta.shape, size)}};
    },
    .passes = over<real_types>([]<class T>(T, const arguments& given, auto& pass) {
      const std::vector<length>& size = given.integers("size");
      const grid_options options{given.flag("align")};
      const auto of_size = [&](auto... extent) {
        pass.evaluate(
            [&](const auto& theta) { return affine_grid(theta, {extent.number()...}, options); },
            variable<T, 3>{"theta"});
      };
      size.size() == 2 ? of_size(size[0], size[1]) : of_size(size[0], size[1], size[2]);
    }),
});

}  // namespace strida::runtime
