#include "runtime/operators/regions/rois.hpp"

namespace strida::runtime {
namespace {

const registration roi_pool_record({
    .name = "roi_pool",
    .inputs = images_and_rois(dependence::nonlinear, real_types, 2),
    .options = {computed(pair_option("size", 1)),
                scale_option(roi_pool_options{.output_size = {},
                                              .convention = roi_pool_convention{}}),
                choice_option("convention", {"torchvision", "mmcv"})},
    .stacks_along = 1,
    .describe = [](const arguments& given) { return describe_pooled_rois(given, false); },
    .passes = over<floating_types>([]<class T>(T, const arguments& given, auto& pass) {
      const roi_pool_options options{given.sizes<2>("size"), given.real("scale"),
                                     given.choice<roi_pool_convention>("convention")};
      const auto rois = read<real_of<T>, 2>(given, "rois");
      pass.evaluate([&](const auto& images) { return roi_pool(images, rois, options); },
                    variable<T, 4>{"input"});
    }),
});

}  // namespace
}  // namespace strida::runtime
