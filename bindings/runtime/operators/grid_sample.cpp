#include "runtime/passes.hpp"

namespace strida::runtime::grid_sample_record {
namespace {

std::vector<blueprint> describe(const arguments& given) {
  const array& images = given.input("input");
  const array& grid = given.input("grid");
  check_form(given, "grid", grid, grid.type, images.rank());
  lengths shape{images.shape[0], images.shape[1]};
  for (int axis = 1; axis < grid.rank() - 1; ++axis) shape.push_back(grid.shape[axis]);
  return {{images.type, shape}};
}

template <class Pass>
void run(const arguments& given, Pass& pass) {
  const grid_sample_options options{given.choice<interpolation>("mode"),
                                    given.choice<padding>("padding"), given.flag("align")};
  const auto sample = [&](const auto& images, const auto& grid) {
    return grid_sample(images, grid, options);
  };
  const bool is_volume = given.input("input").rank() == 5;
  dispatch_with_coordinates(given.input("input"), given.input("grid"), [&]<class T, class G>(T, G) {
    if (is_volume) return pass.evaluate(sample, variable<T, 5>{"input"}, variable<G, 5>{"grid"});
    pass.evaluate(sample, variable<T, 4>{"input"}, variable<G, 4>{"grid"});
  });
}

const registration registered({
    .name = "grid_sample",
    .inputs = {{"input", floating_types, {4, 5}, dependence::linear, 0},
               {"grid", floating_types, {4, 5}, dependence::nonlinear, 0}},
    .options = {{"mode", option::form::choice, {"bilinear", "nearest", "bicubic"}},
                {"padding", option::form::choice, {"zeros", "border", "reflection"}},
                {"align", option::form::flag}},
    .stacks_along = 0,
    .describe = describe,
    .forward = run<forward_pass>,
    .backward = run<backward_pass>,
});

}  // namespace
}  // namespace strida::runtime::grid_sample_record
