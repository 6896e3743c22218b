#include "runtime/passes.hpp"

namespace strida::runtime {

const registration code_boxes_record({
    .name = "code_boxes",
    .title = [](const arguments& given) -> const char* {
      return given.flag("decodes") ? "rotated_box_decode" : "rotated_box_encode";
    },
    .inputs = {{"anchors", data_types, {3}, dependence::nonlinear, 0},
               {"other", data_types, {3}, dependence::nonlinear, 0}},
    .options = {with_default(computed(reals_option("weight", 5)),
                             rotated_box_encode_options{}.weight),
                selector(flag_option("decodes"))},
    .stacks_along = 0,
    .describe = [](const arguments& given) { return tensor_specs{like(given.input("anchors"))}; },
    .passes = over<floating_types>([]<class T>(T, const arguments& given, auto& pass) {
      rotated_box_encode_options encoding;
      rotated_box_decode_options decoding;
      given.copy_reals("weight", encoding.weight);
      given.copy_reals("weight", decoding.weight);
      const auto encode = [&](const auto&... all) { return rotated_box_encode(all..., encoding); };
      const auto decode = [&](const auto&... all) { return rotated_box_decode(all..., decoding); };
      const variable<T, 3> anchors{"anchors"};
      const variable<T, 3> other{"other"};
      if (given.flag("decodes")) return pass.evaluate(decode, anchors, other);
      pass.evaluate(encode, anchors, other);
    }),
});

}  // namespace strida::runtime
