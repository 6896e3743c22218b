#include "runtime/passes.hpp"

namespace strida::runtime::box_iou_record {
namespace {

std::vector<blueprint> describe_pairs(const arguments& given) {
  const array& first = given.input("boxes1");
  return {{first.type, {first.shape[0], given.input("boxes2").shape[0]}}};
}

template <class Pass>
void run(const arguments& given, Pass& pass) {
  real_types.dispatch(given.input("boxes1").type, [&]<class T>(T) {
    pass.evaluate([](const auto& first, const auto& second) { return box_iou(first, second); },
                  variable<T, 2>{"boxes1"}, variable<T, 2>{"boxes2"});
  });
}

const registration upright({
    .name = "box_iou",
    .inputs = {{"boxes1", real_types, {2}, dependence::nonlinear},
               {"boxes2", real_types, {2}, dependence::nonlinear}},
    .describe = describe_pairs,
    .forward = run<forward_pass>,
    .backward = run<backward_pass>,
});

std::vector<blueprint> describe_rotated(const arguments& given) {
  const array& first = given.input("boxes1");
  if (given.flag("paired")) return {{first.type, {first.shape[0]}}};
  return describe_pairs(given);
}

void run_rotated(const arguments& given, forward_pass& pass) {
  const box_iou_rotated_options options{given.choice<overlap_mode>("mode"),
                                        given.flag("clockwise")};
  real_types.dispatch(given.input("boxes1").type, [&]<class T>(T) {
    const auto first = read<T, 2>(given, "boxes1");
    const auto second = read<T, 2>(given, "boxes2");
    if (given.flag("paired")) return pass.store(0, paired_box_iou_rotated(first, second, options));
    pass.store(0, box_iou_rotated(first, second, options));
  });
}

const registration rotated({
    .name = "box_iou_rotated",
    .inputs = {{"boxes1", real_types, {2}, dependence::nonlinear},
               {"boxes2", real_types, {2}, dependence::nonlinear}},
    .options = {{"mode", option::form::choice, {"iou", "iof"}},
                {"paired", option::form::flag},
                {"clockwise", option::form::flag}},
    .describe = describe_rotated,
    .forward = run_rotated,
});

}  // namespace
}  // namespace strida::runtime::box_iou_record
