#include <string>

#include "runtime/passes.hpp"

namespace strida::runtime::attention_record {
namespace {

std::vector<blueprint> describe(const arguments& given) {
  const array& value = given.input("value");
  const length queries = given.input("locations").shape[1];
  return {{value.type, {value.shape[0], queries, value.shape[2] * value.shape[3]}}};
}

std::vector<dims<2>> level_shapes(const arguments& given) {
  const std::vector<length>& sizes = given.integers("sizes");
  if (sizes.size() % 2 != 0)
    given.fail("sizes", "each level's height and width", std::to_string(sizes.size()) + " numbers");
  std::vector<dims<2>> shapes;
  for (std::size_t i = 0; i < sizes.size(); i += 2)
    shapes.emplace_back(sizes[i].number(), sizes[i + 1].number());
  return shapes;
}

template <class Pass>
void run(const arguments& given, Pass& pass) {
  const auto attend = [&](const auto& value, const auto& locations, const auto& weights) {
    return multi_scale_deformable_attn(value, level_shapes(given), locations, weights);
  };
  floating_types.dispatch(given.input("value").type, [&]<class T>(T) {
    pass.evaluate(attend, variable<T, 4>{"value"}, variable<real_of<T>, 6>{"locations"},
                  variable<real_of<T>, 5>{"weights"});
  });
}

const registration registered({
    .name = "deformable_attention",
    .title = [](const arguments&) { return "multi_scale_deformable_attn"; },
    .inputs = {{"value", floating_types, {4}, dependence::linear, 0},
               {"locations", real_types, {6}, dependence::nonlinear, 0},
               {"weights", real_types, {5}, dependence::linear, 0}},
    .options = {{.name = "sizes", .kind = option::form::integers, .least = 1, .computed = true}},
    .stacks_along = 0,
    .describe = describe,
    .forward = run<forward_pass>,
    .backward = run<backward_pass>,
});

}  // namespace
}  // namespace strida::runtime::attention_record
