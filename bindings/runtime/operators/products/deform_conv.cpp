#include <type_traits>

#include "runtime/passes.hpp"

namespace strida::runtime::deform_conv_record {
namespace {

/// The operator refuses offsets of any other height and width than its result's.
std::vector<tensor_spec> describe(const arguments& given) {
  const array& images = given.input("input");
  const lengths& offset = given.input("offset").shape;
  return {{images.type, {images.shape[0], given.input("weight").shape[0], offset[2], offset[3]}}};
}

template <class Pass>
void run(const arguments& given, Pass& pass) {
  const deform_conv2d_options options{given.sizes<2>("stride"), given.sizes<2>("padding"),
                                      given.sizes<2>("dilation")};
  floating_types.dispatch(given.input("input").type, [&]<class T>(T) {
    using real = std::conditional_t<std::is_same_v<T, double>, double, float>;
    pass.evaluate(
        [&](const auto& images, const auto& offset, const auto& mask, const auto& weight) {
          return deform_conv2d(images, offset, mask, weight, options);
        },
        variable<T, 4>{"input"}, variable<real, 4>{"offset"}, variable<real, 4>{"mask"},
        variable<T, 4>{"weight"});
  });
}

const registration registered({
    .name = "deform_conv2d",
    .inputs = {{"input", floating_types, {4}, dependence::linear},
               {"offset", real_types, {4}, dependence::nonlinear},
               {"mask", real_types, {4}, dependence::linear},
               {"weight", floating_types, {4}, dependence::linear}},
    .options = {computed(pair_option("stride", 1)), computed(pair_option("padding", 0)),
                computed(pair_option("dilation", 1))},
    .describe = describe,
    .forward = run<forward_pass>,
    .backward = run<backward_pass>,
});

}  // namespace
}  // namespace strida::runtime::deform_conv_record
