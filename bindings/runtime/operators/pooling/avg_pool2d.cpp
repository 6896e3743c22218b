#include "runtime/passes.hpp"

namespace strida::runtime {

const registration avg_pool2d_record({
    .name = "avg_pool2d",
    .inputs = {{"input", data_types, {4}, dependence::linear, 0}},
    .options = {computed(pair_option("kernel", 1)),
                with_default_stride(computed(pair_option("stride", 1)),
                                    avg_pool2d_options{}.stride),
                with_default(computed(pair_option("padding", 0)), avg_pool2d_options{}.padding),
                with_default(flag_option("ceil_mode"), avg_pool2d_options{}.ceil_mode),
                with_default(flag_option("count_include_pad"),
                             avg_pool2d_options{}.count_include_pad),
                with_default(integer_option("divisor"), avg_pool2d_options{}.divisor_override)},
    .stacks_along = 0,
    .describe = [](const arguments& given) -> tensor_specs {
      const array& images = given.input("input");
      const auto shape = detail::pooled_shape<lengths>(
          images.shape, given.integers("kernel"), given.integers("stride"),
          given.integers("padding"), given.flag("ceil_mode"));
      return {{images.type, shape, image_order(images)}};
    },
    .passes = over<floating_types>([]<class T>(T, const arguments& given, auto& pass) {
      const avg_pool2d_options options{given.sizes<2>("kernel"),        given.sizes<2>("stride"),
                                       given.sizes<2>("padding"),       given.flag("ceil_mode"),
                                       given.flag("count_include_pad"), given.number("divisor")};
      pass.evaluate([&](const auto& images) { return avg_pool2d(images, options); },
                    variable<T, 4>{"input"});
    }),
});

}  // namespace strida::runtime
