#include <cstdint>
#include <string>

#include "runtime/passes.hpp"

namespace strida::runtime {
namespace {

struct level_lists {
  std::vector<dims<2>> shapes;
  std::vector<std::int64_t> points;
};

const level_lists& levels_in(const arguments& given) {
  const std::vector<length>& sizes = given.integers("sizes");
  if (sizes.size() % 2 != 0)
    given.fail("sizes", "each level's height and width", std::to_string(sizes.size()) + " numbers");
  auto& levels = given.kept_lists<level_lists>();
  levels.shapes.clear();
  for (std::size_t i = 0; i < sizes.size(); i += 2)
    levels.shapes.emplace_back(sizes[i].number(), sizes[i + 1].number());
  levels.points.clear();
  for (const length count : given.integers("points")) levels.points.push_back(count.number());
  return levels;
}

/// Attention, or with the names of directions its tangent. With a list of the levels' points, the
/// locations have no axis for the levels.
template <class T, class Pass, class... Names>
void attend(const arguments& given, Pass& pass, Names... directions) {
  const auto with = [&]<int Rank>(rank<Rank>, const auto&... layout) {
    using points = variable<real_of<T>, Rank>;
    const auto formula = [&](const auto& value, const auto&... rest) {
      if constexpr (sizeof...(rest) == 2) {
        return multi_scale_deformable_attn(value, layout..., rest...);
      } else {
        return multi_scale_deformable_attn_tangent(value, layout..., rest...);
      }
    };
    pass.evaluate(formula, variable<T, 4>{"value"}, points{"locations"},
                  variable<real_of<T>, Rank - 1>{"weights"}, points{directions}...);
  };
  const level_lists& levels = levels_in(given);
  if (levels.points.empty()) return with(rank<6>{}, levels.shapes);
  with(rank<5>{}, levels.shapes, levels.points);
}

}  // namespace

const record attention{
    .name = "deformable_attention",
    .title = "multi_scale_deformable_attn",
    .inputs = {{"value", data_types, {4}, dependence::linear, 0},
               {"locations", real_types, {5, 6}, dependence::nonlinear, 0, "attention_tangent"},
               {"weights", real_types, {4, 5}, dependence::linear, 0}},
    .options = {computed(list_option("sizes", 0, 1)),
                empty_by_default(optional(computed(list_option("points", 0))))},
    .stacks_along = 0,
    .describe = [](const arguments& given) -> tensor_specs {
      const array& value = given.input("value");
      const array& locations = given.input("locations");
      check_form(given, "locations", locations, locations.type,
                 given.integers("points").empty() ? 6 : 5);
      return {{value.type, detail::attention_shape<lengths>(value.shape, locations.shape)}};
    },
    .passes = over<floating_types>(
        []<class T>(T, const arguments& given, auto& pass) { attend<T>(given, pass); }),
};

const record attention_tangent =
    tangent_of(attention, "direction", "attention_second_tangent",
               over<real_types>([]<class T>(T, const arguments& given, auto& pass) {
                 attend<T>(given, pass, "direction");
               }));

const record attention_second_tangent =
    tangent_of(attention_tangent, "second", nullptr,
               over<real_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
                 attend<T>(given, pass, "direction", "second");
               }));

const registration attention_records[] = {attention, attention_tangent, attention_second_tangent};

}  // namespace strida::runtime
