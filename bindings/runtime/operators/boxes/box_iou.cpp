#include "runtime/passes.hpp"

namespace strida::runtime {
namespace {

std::vector<input> two_box_lists(int rank, stacking_axis axis = {}) {
  return {{"boxes1", data_types, {rank}, dependence::nonlinear, axis},
          {"boxes2", data_types, {rank}, dependence::nonlinear, axis}};
}

tensor_specs describe_overlaps(const arguments& given) {
  const array& first = given.input("boxes1");
  return {{first.type, detail::box_iou_shape<lengths>(first.shape, given.shape("boxes2"))}};
}

tensor_specs describe_paired_overlaps(const arguments& given) {
  const array& first = given.input("boxes1");
  return {{first.type, detail::paired_box_iou_shape<lengths>(first.shape)}};
}

tensor_specs describe_either(const arguments& given) {
  return given.flag("paired") ? describe_paired_overlaps(given) : describe_overlaps(given);
}

template <int Rank>
pass_pair upright_overlaps() {
  return over<real_types>([]<class T>(T, const arguments&, auto& pass) {
    pass.evaluate([](const auto&... boxes) { return box_iou(boxes...); },
                  variable<T, Rank>{"boxes1"}, variable<T, Rank>{"boxes2"});
  });
}

}  // namespace

const registration box_iou_record({
    .name = "box_iou",
    .inputs = two_box_lists(2),
    .describe = describe_overlaps,
    .passes = upright_overlaps<2>(),
});

/// Both batches are as long. Those with more axes, or that broadcast, are flattened to this form.
const registration batched_box_iou_record({
    .name = "batched_box_iou",
    .title = "box_iou",
    .inputs = two_box_lists(3, 0),
    .stacks_along = 0,
    .describe = [](const arguments& given) -> tensor_specs {
      const lengths& first = given.shape("boxes1");
      const lengths& second = given.shape("boxes2");
      if (surely_less(first[0], second[0]) || surely_less(second[0], first[0]))
        given.fail("boxes2", "as many lists as in " + to_string(first), to_string(second));
      return describe_overlaps(given);
    },
    .passes = upright_overlaps<3>(),
});

const registration box_iou_rotated_record({
    .name = "box_iou_rotated",
    .inputs = two_box_lists(2),
    .options = {with_default(choice_option("mode", {"iou", "iof"}), box_iou_rotated_options{}.mode),
                selector(flag_option("paired")),
                with_default(flag_option("clockwise"), box_iou_rotated_options{}.clockwise)},
    .describe = describe_either,
    .passes = over<real_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      const box_iou_rotated_options options{given.choice<overlap_mode>("mode"),
                                            given.flag("clockwise")};
      const auto first = read<T, 2>(given, "boxes1");
      const auto second = read<T, 2>(given, "boxes2");
      given.flag("paired") ? pass.store(0, paired_box_iou_rotated(first, second, options))
                           : pass.store(0, box_iou_rotated(first, second, options));
    }),
    .refuses_gradients = true,
});

const registration box_iou3d_record({
    .name = "box_iou3d",
    .inputs = two_box_lists(2, 0),
    .options = {selector(flag_option("footprints"))},
    .describe = describe_overlaps,
    .passes = over<real_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      const auto first = read<T, 2>(given, "boxes1");
      const auto second = read<T, 2>(given, "boxes2");
      given.flag("footprints") ? pass.store(0, bev_iou(first, second))
                               : pass.store(0, box_iou3d(first, second));
    }),
    .refuses_gradients = true,
});

const registration bev_overlap_record({
    .name = "bev_overlap",
    .inputs = two_box_lists(2),
    .options = {selector(flag_option("paired"))},
    .describe = describe_either,
    .passes = over<real_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      const auto first = read<T, 2>(given, "boxes1");
      const auto second = read<T, 2>(given, "boxes2");
      given.flag("paired") ? pass.store(0, paired_bev_overlap(first, second))
                           : pass.store(0, bev_overlap(first, second));
    }),
    .refuses_gradients = true,
});

const registration paired_box_iou_record({
    .name = "paired_box_iou",
    .inputs = two_box_lists(2, 0),
    .options = {selector(flag_option("solid"))},
    .stacks_along = 0,
    .describe = describe_paired_overlaps,
    .passes = over<real_types>([]<class T>(T, const arguments& given, auto& pass) {
      const auto flat = [](const auto&... boxes) { return paired_box_iou_rotated(boxes...); };
      const auto solid = [](const auto&... boxes) { return paired_box_iou3d(boxes...); };
      const variable<T, 2> first{"boxes1"};
      const variable<T, 2> second{"boxes2"};
      if (given.flag("solid")) return pass.evaluate(solid, first, second);
      pass.evaluate(flat, first, second);
    }),
});

}  // namespace strida::runtime
