#include <cstdint>

#include "runtime/passes.hpp"

namespace strida::runtime {
namespace {

tensor_specs describe_survivors(const arguments& given) {
  return {{type_of<std::int64_t>, {given.unknown_length({given.shape("boxes")[0]})}}};
}

template <class T>
tensor<std::int64_t, 1, space> nms_survivors(const arguments& given, executor& ex) {
  const auto boxes = read<T, 2>(given, "boxes");
  const auto scores = read<T, 1>(given, "scores");
  const nms_options options{given.real("threshold")};
  const bool rotated = given.flag("rotated");
  if (!given.has("labels"))
    return rotated ? nms_rotated(ex, boxes, scores, options) : nms(ex, boxes, scores, options);
  const auto labels = read<std::int64_t, 1>(given, "labels");
  return rotated ? batched_nms_rotated(ex, boxes, scores, labels, options)
                 : batched_nms(ex, boxes, scores, labels, options);
}

template <class T>
tensor<std::int64_t, 1, space> nms3d_survivors(const arguments& given, executor& ex) {
  enum class suppression { rotated, normal, circle };
  const auto boxes = read<T, 2>(given, "boxes");
  const auto scores = read<T, 1>(given, "scores");
  const double threshold = given.real("threshold");
  const auto kind = given.choice<suppression>("kind");
  if (kind == suppression::rotated) return nms3d(ex, boxes, scores, {threshold});
  if (kind == suppression::normal) return nms3d_normal(ex, boxes, scores, {threshold});
  return circle_nms(ex, boxes, scores, {threshold});
}

}  // namespace

const registration nms_record({
    .name = "nms",
    .title = [](const arguments& given) { return given.flag("rotated") ? "nms_rotated" : "nms"; },
    .inputs = {{"boxes", data_types, {2}},
               {"scores", data_types, {1}},
               optional_input("labels", type_of<std::int64_t>, 1)},
    .options = {computed(real_option("threshold")), selector(flag_option("rotated"))},
    .results = {"rows"},
    .describe = describe_survivors,
    .passes = over<real_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      const auto rows = nms_survivors<T>(given, pass.start());
      pass.store(0, rows.view());
    }),
});

const registration nms3d_record({
    .name = "nms3d",
    .title = [](const arguments& given) { return given.name_of_choice("kind"); },
    .inputs = {{"boxes", data_types, {2}}, {"scores", data_types, {1}}},
    .options = {computed(real_option("threshold")),
                selector(choice_option("kind", {"nms3d", "nms3d_normal", "circle_nms"}))},
    .results = {"rows"},
    .describe = describe_survivors,
    .passes = over<real_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      const auto rows = nms3d_survivors<T>(given, pass.start());
      pass.store(0, rows.view());
    }),
});

}  // namespace strida::runtime
