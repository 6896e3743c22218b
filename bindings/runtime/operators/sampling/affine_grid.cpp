#include <string>

#include "runtime/passes.hpp"

namespace strida::runtime::affine_grid_record {
namespace {

std::vector<tensor_spec> describe(const arguments& given) {
  const array& theta = given.input("theta");
  const std::vector<length>& size = given.integers("size");
  if (size.size() != 2 && size.size() != 3)
    given.fail("size", "2 or 3 numbers", std::to_string(size.size()));
  lengths shape{theta.shape[0]};
  for (const length extent : size) shape.push_back(extent);
  shape.push_back(std::ssize(size));
  return {{theta.type, shape}};
}

template <class Pass>
void run(const arguments& given, Pass& pass) {
  const grid_options options{given.flag("align")};
  const auto plane = [&](const auto& theta) {
    const dims<2> size = given.sizes<2>("size");
    return affine_grid(theta, {size[0], size[1]}, options);
  };
  const auto volume = [&](const auto& theta) {
    const dims<3> size = given.sizes<3>("size");
    return affine_grid(theta, {size[0], size[1], size[2]}, options);
  };
  real_types.dispatch(given.input("theta").type, [&]<class T>(T) {
    const variable<T, 3> theta{"theta"};
    given.integers("size").size() == 2 ? pass.evaluate(plane, theta) : pass.evaluate(volume, theta);
  });
}

const registration registered({
    .name = "affine_grid",
    .inputs = {{"theta", real_types, {3}, dependence::linear, 0}},
    .options = {{.name = "size", .kind = option::form::integers, .least = 1, .computed = true},
                {"align", option::form::flag}},
    .stacks_along = 0,
    .describe = describe,
    .forward = run<forward_pass>,
    .backward = run<backward_pass>,
});

}  // namespace
}  // namespace strida::runtime::affine_grid_record
