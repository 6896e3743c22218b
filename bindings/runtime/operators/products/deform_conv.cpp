#include "runtime/passes.hpp"

namespace strida::runtime {

const registration deform_conv2d_record({
    .name = "deform_conv2d",
    .inputs = {{"input", data_types, {4}, dependence::linear},
               {"offset", real_types, {4}, dependence::nonlinear},
               {"mask", real_types, {4}, dependence::linear},
               {"weight", data_types, {4}, dependence::linear}},
    .options = {with_default(computed(pair_option("stride", 1)), deform_conv2d_options{}.stride),
                with_default(computed(pair_option("padding", 0)), deform_conv2d_options{}.padding),
                with_default(computed(pair_option("dilation", 1)),
                             deform_conv2d_options{}.dilation),
                with_default(optional(choice_option("convention", {"torchvision", "mmcv"})),
                             deform_conv2d_options{}.convention)},
    .describe = [](const arguments& given) -> tensor_specs {
      const array& images = given.input("input");
      return {{images.type, detail::deform_conv2d_shape<lengths>(
                                images.shape, given.shape("offset"), given.shape("weight"))}};
    },
    .passes = over<floating_types>([]<class T>(T, const arguments& given, auto& pass) {
      const deform_conv2d_options options{given.sizes<2>("stride"), given.sizes<2>("padding"),
                                          given.sizes<2>("dilation"),
                                          given.choice<deform_convention>("convention")};
      pass.evaluate([&](const auto&... arrays) { return deform_conv2d(arrays..., options); },
                    variable<T, 4>{"input"}, variable<real_of<T>, 4>{"offset"},
                    variable<real_of<T>, 4>{"mask"}, variable<T, 4>{"weight"});
    }),
});

}  // namespace strida::runtime
