// For C. Python and ONNX have this operator of their own.

#include "runtime/passes.hpp"

namespace strida::runtime::max_pool2d_records {
namespace {

std::vector<tensor_spec> describe_pooled(const arguments& given) {
  const array& images = given.input("input");
  lengths shape = images.shape;
  for (int axis = 0; axis < 2; ++axis) {
    const auto of = [&](const char* name) { return given.integers(name)[axis]; };
    shape[2 + axis] = (shape[2 + axis] + 2 * of("padding") - of("kernel")) / of("stride") + 1;
  }
  return {{images.type, shape, image_order(images)}};
}

template <class Pass>
void pool(const arguments& given, Pass& pass) {
  const max_pool2d_options options{given.sizes<2>("kernel"), given.sizes<2>("stride"),
                                   given.sizes<2>("padding")};
  real_types.dispatch(given.input("input").type, [&]<class T>(T) {
    pass.evaluate([&](const auto& images) { return max_pool2d(images, options); },
                  variable<T, 4>{"input"});
  });
}

const registration pooled({
    .name = "max_pool2d",
    .inputs = {{"input", real_types, {4}, dependence::nonlinear, 0}},
    .options = {pair_option("kernel", 1), pair_option("stride", 1), pair_option("padding", 0)},
    .stacks_along = 0,
    .describe = describe_pooled,
    .passes = {pool<forward_pass>, pool<backward_pass>},
});

}  // namespace
}  // namespace strida::runtime::max_pool2d_records
