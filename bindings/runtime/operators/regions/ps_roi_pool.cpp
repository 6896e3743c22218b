#include "runtime/passes.hpp"

namespace strida::runtime::ps_roi_pool_record {
namespace {

/// The rois are (B, 5, R). A list (K, 5) is passed as (K, 5, 1).
std::vector<tensor_spec> describe(const arguments& given) {
  const array& images = given.input("input");
  const lengths& rois = given.input("rois").shape;
  const std::vector<length>& bins = given.integers("size");
  const length channels = images.shape[1] / (bins[0] * bins[1]);
  return {{images.type, {rois[0] * rois[2], channels, bins[0], bins[1]}}};
}

template <class Pass>
void run(const arguments& given, Pass& pass) {
  const ps_roi_pool_options options{given.sizes<2>("size"), given.real("scale"),
                                    given.choice<roi_convention>("convention")};
  dispatch_with_coordinates(given.input("input"), given.input("rois"), [&]<class T, class R>(T, R) {
    const auto rois = read<R, 3>(given, "rois");
    pass.evaluate([&](const auto& images) { return ps_roi_pool(images, rois, options); },
                  variable<T, 4>{"input"});
  });
}

const registration registered({
    .name = "ps_roi_pool",
    .inputs = {{"input", floating_types, {4}, dependence::linear, 1},
               rois_input(floating_types, 3)},
    .options =
        {{.name = "size", .kind = option::form::integers, .least = 1, .count = 2, .computed = true},
         computed({"scale", option::form::real}),
         {"convention", option::form::choice, {"rfcn", "caffe", "torchvision"}}},
    .stacks_along = 1,
    .describe = describe,
    .forward = run<forward_pass>,
    .backward = run<backward_pass>,
});

}  // namespace
}  // namespace strida::runtime::ps_roi_pool_record
