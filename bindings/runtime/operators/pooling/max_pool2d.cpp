// For C. Python and ONNX have this operator of their own.

#include "runtime/passes.hpp"

namespace strida::runtime {

const registration max_pool2d_record({
    .name = "max_pool2d",
    .inputs = {{"input", data_types, {4}, dependence::nonlinear, 0}},
    .options = {pair_option("kernel", 1),
                with_default_stride(pair_option("stride", 1), max_pool2d_options{}.stride),
                with_default(pair_option("padding", 0), max_pool2d_options{}.padding)},
    .stacks_along = 0,
    .describe = [](const arguments& given) -> tensor_specs {
      const array& images = given.input("input");
      const auto shape =
          detail::pooled_shape<lengths>(images.shape, given.integers("kernel"),
                                        given.integers("stride"), given.integers("padding"), false);
      return {{images.type, shape, image_order(images)}};
    },
    .passes = over<real_types>([]<class T>(T, const arguments& given, auto& pass) {
      const max_pool2d_options options{given.sizes<2>("kernel"), given.sizes<2>("stride"),
                                       given.sizes<2>("padding")};
      pass.evaluate([&](const auto& images) { return max_pool2d(images, options); },
                    variable<T, 4>{"input"});
    }),
});

}  // namespace strida::runtime
