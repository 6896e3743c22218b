#include <cstdint>

#include "runtime/passes.hpp"

namespace strida::runtime::box3d_records {
namespace {

const std::vector<input> two_lists{{"boxes1", real_types, {2}, dependence::nonlinear, 0},
                                   {"boxes2", real_types, {2}, dependence::nonlinear, 0}};

void overlap_all(const arguments& given, forward_pass& pass) {
  real_types.dispatch(given.input("boxes1").type, [&]<class T>(T) {
    const auto first = read<T, 2>(given, "boxes1");
    const auto second = read<T, 2>(given, "boxes2");
    given.flag("footprints") ? pass.store(0, bev_iou(first, second))
                             : pass.store(0, box_iou3d(first, second));
  });
}

const registration all_pairs({
    .name = "box_iou3d",
    .inputs = two_lists,
    .options = {{"footprints", option::form::flag}},
    .describe = [](const arguments& given) -> std::vector<tensor_spec> {
      const array& first = given.input("boxes1");
      return {{first.type, {first.shape[0], given.input("boxes2").shape[0]}}};
    },
    .forward = overlap_all,
});

template <class Pass>
void overlap_pairs(const arguments& given, Pass& pass) {
  const auto flat = [](const auto& first, const auto& second) {
    return paired_box_iou_rotated(first, second);
  };
  const auto solid = [](const auto& first, const auto& second) {
    return paired_box_iou3d(first, second);
  };
  real_types.dispatch(given.input("boxes1").type, [&]<class T>(T) {
    const variable<T, 2> first{"boxes1"};
    const variable<T, 2> second{"boxes2"};
    given.flag("solid") ? pass.evaluate(solid, first, second) : pass.evaluate(flat, first, second);
  });
}

const registration pairs({
    .name = "paired_box_iou",
    .inputs = two_lists,
    .options = {{"solid", option::form::flag}},
    .stacks_along = 0,
    .describe = [](const arguments& given) -> std::vector<tensor_spec> {
      return {{given.input("boxes1").type, {given.input("boxes1").shape[0]}}};
    },
    .forward = overlap_pairs<forward_pass>,
    .backward = overlap_pairs<backward_pass>,
});

enum class suppression { rotated, normal, circle };
const std::vector<const char*> suppressions{"nms3d", "nms3d_normal", "circle_nms"};

void suppress(const arguments& given, forward_pass& pass) {
  const auto kind = given.choice<suppression>("kind");
  const double threshold = given.real("threshold");
  real_types.dispatch(given.input("boxes").type, [&]<class T>(T) {
    const auto boxes = read<T, 2>(given, "boxes");
    const auto scores = read<T, 1>(given, "scores");
    const auto rows = kind == suppression::rotated ? nms3d(pass.start(), boxes, scores, {threshold})
                      : kind == suppression::normal
                          ? nms3d_normal(pass.start(), boxes, scores, {threshold})
                          : circle_nms(pass.start(), boxes, scores, {threshold});
    pass.store(0, rows.view());
  });
}

const registration suppressing({
    .name = "nms3d",
    .title = [](const arguments& given) { return suppressions[given.choice<int>("kind")]; },
    .inputs = {{"boxes", real_types, {2}}, {"scores", real_types, {1}}},
    .options = {computed({"threshold", option::form::real}),
                {"kind", option::form::choice, suppressions}},
    .results = {"rows"},
    .describe = [](const arguments& given) -> std::vector<tensor_spec> {
      return {{type_of<std::int64_t>, {given.unknown_length()}}};
    },
    .forward = suppress,
});

std::vector<tensor_spec> describe_places(const arguments& given) {
  const lengths& points = given.input("points").shape;
  lengths shape{points[0], points[1]};
  if (given.flag("all")) shape.push_back(given.input("boxes").shape[1]);
  return {{type_of<std::int32_t>, shape}};
}

void locate(const arguments& given, forward_pass& pass) {
  using level = detail::holding_boxes::level;
  // Stored graphs of version 1 compute the centres from the bottoms.
  const level z_is = given.flag("bottom") ? level::bottom : level::rounded_centre;
  real_types.dispatch(given.input("points").type, [&]<class T>(T) {
    const auto points = read<T, 3>(given, "points");
    const auto boxes = read<T, 3>(given, "boxes");
    given.flag("all")
        ? pass.store(0, detail::make_points_in_boxes<std::int32_t, 3>(points, boxes, z_is))
        : pass.store(0, detail::make_points_in_boxes<std::int32_t, 2>(points, boxes, z_is));
  });
}

const registration locating({
    .name = "points_in_boxes",
    .inputs = {{"points", real_types, {3}, dependence::constant, 0},
               {"boxes", real_types, {3}, dependence::constant, 0}},
    .options = {{"all", option::form::flag},
                {.name = "bottom", .kind = option::form::flag, .optional = true}},
    .stacks_along = 0,
    .describe = describe_places,
    .forward = locate,
});

}  // namespace
}  // namespace strida::runtime::box3d_records
