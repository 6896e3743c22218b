#include <cstdint>
#include <string>

#include "runtime/passes.hpp"

namespace strida::runtime::attention_record {
namespace {

std::vector<tensor_spec> describe(const arguments& given) {
  const array& value = given.input("value");
  const array& locations = given.input("locations");
  check_form(given, "locations", locations, locations.type,
             given.integers("points").empty() ? 6 : 5);
  const length queries = locations.shape[1];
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

std::vector<std::int64_t> level_points(const arguments& given) {
  std::vector<std::int64_t> counts;
  for (const length count : given.integers("points")) counts.push_back(count.number());
  return counts;
}

/// With a list of the levels' points, the locations have no axis for the levels.
template <class T, class Pass, class Attend, class... Names>
void evaluate(const arguments& given, Pass& pass, const Attend& attend, Names... directions) {
  const auto with = [&]<int Rank>(rank<Rank>, const auto&... layout) {
    using points = variable<real_of<T>, Rank>;
    pass.evaluate(
        [&](const auto& value, const auto&... rest) { return attend(value, layout..., rest...); },
        variable<T, 4>{"value"}, points{"locations"}, variable<real_of<T>, Rank - 1>{"weights"},
        points{directions}...);
  };
  if (given.integers("points").empty()) return with(rank<6>{}, level_shapes(given));
  with(rank<5>{}, level_shapes(given), level_points(given));
}

template <class Pass>
void run(const arguments& given, Pass& pass) {
  const auto attend = [](const auto&... all) { return multi_scale_deformable_attn(all...); };
  floating_types.dispatch(given.input("value").type,
                          [&]<class T>(T) { evaluate<T>(given, pass, attend); });
}

template <class Pass, class... Names>
void run_tangent(const arguments& given, Pass& pass, Names... directions) {
  const auto move = [](const auto&... all) { return multi_scale_deformable_attn_tangent(all...); };
  real_types.dispatch(given.input("value").type,
                      [&]<class T>(T) { evaluate<T>(given, pass, move, directions...); });
}

const record attention{
    .name = "deformable_attention",
    .title = [](const arguments&) { return "multi_scale_deformable_attn"; },
    .inputs = {{"value", floating_types, {4}, dependence::linear, 0},
               {"locations", real_types, {5, 6}, dependence::nonlinear, 0, "attention_tangent"},
               {"weights", real_types, {4, 5}, dependence::linear, 0}},
    .options = {{.name = "sizes", .kind = option::form::integers, .least = 1, .computed = true},
                computed({.name = "points",
                          .kind = option::form::integers,
                          .least = 0,
                          .optional = true})},
    .stacks_along = 0,
    .describe = describe,
    .forward = run<forward_pass>,
    .backward = run<backward_pass>,
};

const record tangent = tangent_of(
    attention, "direction", "attention_second_tangent",
    [](const arguments& given, forward_pass& pass) { run_tangent(given, pass, "direction"); },
    [](const arguments& given, backward_pass& pass) { run_tangent(given, pass, "direction"); });

const record second_tangent =
    tangent_of(tangent, "second", nullptr, [](const arguments& given, forward_pass& pass) {
      run_tangent(given, pass, "direction", "second");
    });

const registration registered[] = {attention, tangent, second_tangent};

}  // namespace
}  // namespace strida::runtime::attention_record
