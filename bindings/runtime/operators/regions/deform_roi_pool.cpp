#include "runtime/operators/regions/rois.hpp"

namespace strida::runtime {
namespace {

const registration deform_roi_pool_record({
    .name = "deform_roi_pool",
    .inputs = {{"input", data_types, {4}, dependence::linear},
               {"rois", data_types, {2}},
               {"offset", data_types, {4}, dependence::nonlinear}},
    .options = {scale_option(deform_roi_pool_options{}), ratio_option(deform_roi_pool_options{}),
                with_default(real_option("gamma"), deform_roi_pool_options{}.gamma)},
    .describe = [](const arguments& given) -> tensor_specs {
      const array& images = given.input("input");
      const lengths& offset = given.shape("offset");
      return {
          {images.type, detail::pooled_rois_shape<lengths>(images.shape, given.shape("rois"),
                                                           lengths{offset[2], offset[3]}, false)}};
    },
    .passes = over<real_types>([]<class T>(T, const arguments& given, auto& pass) {
      const deform_roi_pool_options options{given.real("scale"), sampling_ratio(given),
                                            given.real("gamma")};
      const auto rois = read<T, 2>(given, "rois");
      pass.evaluate(
          [&](const auto& images, const auto& offset) {
            return deform_roi_pool(images, rois, offset, options);
          },
          variable<T, 4>{"input"}, variable<T, 4>{"offset"});
    }),
});

}  // namespace
}  // namespace strida::runtime
