#include "runtime/operators/regions/rois.hpp"

namespace strida::runtime {

/// The rois are (B, 5, R). A list (K, 5) is passed as (K, 5, 1).
const registration ps_roi_pool_record({
    .name = "ps_roi_pool",
    .inputs = images_and_rois(dependence::linear, data_types, 3),
    .options = {computed(pair_option("size", 1)),
                scale_option(ps_roi_pool_options{.output_size = {},
                                                 .convention = roi_convention{}}),
                choice_option("convention", {"rfcn", "caffe", "torchvision"})},
    .stacks_along = 1,
    .describe = [](const arguments& given) { return describe_pooled_rois(given, true); },
    .passes = over<floating_types>([]<class T>(T, const arguments& given, auto& pass) {
      const ps_roi_pool_options options{given.sizes<2>("size"), given.real("scale"),
                                        given.choice<roi_convention>("convention")};
      dispatch_coordinates<T>(given.input("rois"), [&]<class Coordinate>(Coordinate) {
        const auto rois = read<Coordinate, 3>(given, "rois");
        pass.evaluate([&](const auto& images) { return ps_roi_pool(images, rois, options); },
                      variable<T, 4>{"input"});
      });
    }),
});

}  // namespace strida::runtime
