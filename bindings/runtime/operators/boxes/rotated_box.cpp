#include "runtime/passes.hpp"

namespace strida::runtime::rotated_box_record {
namespace {

template <class Options>
Options weighted(const arguments& given) {
  Options options;
  given.copy_reals("weight", options.weight);
  return options;
}

template <class Pass>
void run(const arguments& given, Pass& pass) {
  const auto encode = [&](const auto& anchors, const auto& boxes) {
    return rotated_box_encode(anchors, boxes, weighted<rotated_box_encode_options>(given));
  };
  const auto decode = [&](const auto& anchors, const auto& deltas) {
    return rotated_box_decode(anchors, deltas, weighted<rotated_box_decode_options>(given));
  };
  floating_types.dispatch(given.input("anchors").type, [&]<class T>(T) {
    const variable<T, 3> anchors{"anchors"};
    const variable<T, 3> other{"other"};
    if (given.flag("decodes")) return pass.evaluate(decode, anchors, other);
    pass.evaluate(encode, anchors, other);
  });
}

const char* title(const arguments& given) {
  return given.flag("decodes") ? "rotated_box_decode" : "rotated_box_encode";
}

const registration registered({
    .name = "code_boxes",
    .title = title,
    .inputs = {{"anchors", floating_types, {3}, dependence::nonlinear, 0},
               {"other", floating_types, {3}, dependence::nonlinear, 0}},
    .options = {{.name = "weight", .kind = option::form::reals, .count = 5, .computed = true},
                {"decodes", option::form::flag}},
    .stacks_along = 0,
    .describe = [](const arguments& given) { return std::vector{like(given.input("anchors"))}; },
    .forward = run<forward_pass>,
    .backward = run<backward_pass>,
});

}  // namespace
}  // namespace strida::runtime::rotated_box_record
