#include "runtime/passes.hpp"

namespace strida::runtime::grid_sample_record {
namespace {

std::vector<tensor_spec> describe(const arguments& given) {
  const array& images = given.input("input");
  const array& grid = given.input("grid");
  check_form(given, "grid", grid, grid.type, images.rank());
  lengths shape{images.shape[0], images.shape[1]};
  for (int axis = 1; axis < grid.rank() - 1; ++axis) shape.push_back(grid.shape[axis]);
  return {{images.type, shape}};
}

grid_sample_options options_of(const arguments& given) {
  return {given.choice<interpolation>("mode"), given.choice<padding>("padding"),
          given.flag("align")};
}

template <class Pass>
void run(const arguments& given, Pass& pass) {
  const auto sample = [&](const auto&... arrays) {
    return grid_sample(arrays..., options_of(given));
  };
  dispatch_with_coordinates(given.input("input"), given.input("grid"), [&]<class T, class G>(T, G) {
    dispatch_rank<4, 5>(given.input("input"), [&]<int Rank>(rank<Rank>) {
      pass.evaluate(sample, variable<T, Rank>{"input"}, variable<G, Rank>{"grid"});
    });
  });
}

template <class Pass, class... Names>
void run_tangent(const arguments& given, Pass& pass, Names... directions) {
  const auto move = [&](const auto&... arrays) {
    return grid_sample_tangent(arrays..., options_of(given));
  };
  real_types.dispatch(given.input("input").type, [&]<class T>(T) {
    dispatch_rank<4, 5>(given.input("input"), [&]<int Rank>(rank<Rank>) {
      using named = variable<T, Rank>;
      pass.evaluate(move, named{"input"}, named{"grid"}, named{directions}...);
    });
  });
}

const record sampling{
    .name = "grid_sample",
    .inputs = {{"input", floating_types, {4, 5}, dependence::linear, 0},
               {"grid", floating_types, {4, 5}, dependence::nonlinear, 0, "grid_sample_tangent"}},
    .options = {{"mode", option::form::choice, {"bilinear", "nearest", "bicubic"}},
                {"padding", option::form::choice, {"zeros", "border", "reflection"}},
                {"align", option::form::flag}},
    .stacks_along = 0,
    .describe = describe,
    .forward = run<forward_pass>,
    .backward = run<backward_pass>,
};

const record tangent = tangent_of(
    sampling, "direction", "grid_sample_second_tangent",
    [](const arguments& given, forward_pass& pass) { run_tangent(given, pass, "direction"); },
    [](const arguments& given, backward_pass& pass) { run_tangent(given, pass, "direction"); });

const record second_tangent =
    tangent_of(tangent, "second", nullptr, [](const arguments& given, forward_pass& pass) {
      run_tangent(given, pass, "direction", "second");
    });

const registration registered[] = {sampling, tangent, second_tangent};

}  // namespace
}  // namespace strida::runtime::grid_sample_record
