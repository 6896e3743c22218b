#include "runtime/passes.hpp"

namespace strida::runtime::box_iou_record {
namespace {

std::vector<tensor_spec> describe_pairs(const arguments& given) {
  const array& first = given.input("boxes1");
  return {{first.type, {first.shape[0], given.input("boxes2").shape[0]}}};
}

template <int Rank, class Pass>
void run(const arguments& given, Pass& pass) {
  real_types.dispatch(given.input("boxes1").type, [&]<class T>(T) {
    pass.evaluate([](const auto& first, const auto& second) { return box_iou(first, second); },
                  variable<T, Rank>{"boxes1"}, variable<T, Rank>{"boxes2"});
  });
}

const registration upright({
    .name = "box_iou",
    .inputs = {{"boxes1", real_types, {2}, dependence::nonlinear},
               {"boxes2", real_types, {2}, dependence::nonlinear}},
    .describe = describe_pairs,
    .forward = run<2, forward_pass>,
    .backward = run<2, backward_pass>,
});

/// Both batches are as long. Those with more axes, or that broadcast, are flattened to this form.
std::vector<tensor_spec> describe_batches(const arguments& given) {
  const array& first = given.input("boxes1");
  const lengths& second = given.input("boxes2").shape;
  if (surely_less(first.shape[0], second[0]) || surely_less(second[0], first.shape[0]))
    given.fail("boxes2", "as many lists as in " + to_string(first.shape), to_string(second));
  return {{first.type, {first.shape[0], first.shape[1], second[1]}}};
}

const registration batched({
    .name = "batched_box_iou",
    .title = [](const arguments&) { return "box_iou"; },
    .inputs = {{"boxes1", real_types, {3}, dependence::nonlinear, 0},
               {"boxes2", real_types, {3}, dependence::nonlinear, 0}},
    .stacks_along = 0,
    .describe = describe_batches,
    .forward = run<3, forward_pass>,
    .backward = run<3, backward_pass>,
});

std::vector<tensor_spec> describe_rotated(const arguments& given) {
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
