#include <cstdint>

#include "runtime/passes.hpp"

namespace strida::runtime::nms_record {
namespace {

template <class T>
tensor<std::int64_t, 1, space> survivors(const arguments& given, executor& ex) {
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

void run(const arguments& given, forward_pass& pass) {
  real_types.dispatch(given.input("boxes").type, [&]<class T>(T) {
    const auto rows = survivors<T>(given, pass.start());
    pass.store(0, rows.view());
  });
}

std::vector<tensor_spec> describe(const arguments& given) {
  return {{type_of<std::int64_t>, {given.unknown_length()}}};
}

const registration registered({
    .name = "nms",
    .title = [](const arguments& given) { return given.flag("rotated") ? "nms_rotated" : "nms"; },
    .inputs =
        {{"boxes", real_types, {2}},
         {"scores", real_types, {1}},
         {.name = "labels", .types = {type_of<std::int64_t>}, .ranks = {1}, .optional = true}},
    .options = {computed({"threshold", option::form::real}), {"rotated", option::form::flag}},
    .results = {"rows"},
    .describe = describe,
    .forward = run,
});

}  // namespace
}  // namespace strida::runtime::nms_record
