#include "runtime/operators/regions/rois.hpp"

namespace strida::runtime {
namespace {

using detail::roi_kind;

roi_align_options roi_align_options_in(const arguments& given) {
  return {given.sizes<2>("size"), given.real("scale"), sampling_ratio(given),
          given.flag("aligned")};
}

template <class Images, class Rois>
auto align_rois(const arguments& given, const Images& images, const Rois& rois) {
  const auto [bins, scale, ratio, aligned] = roi_align_options_in(given);
  const auto kind = given.choice<roi_kind>("kind");
  if (kind == roi_kind::upright) return roi_align(images, rois, {bins, scale, ratio, aligned});
  if (kind == roi_kind::position_sensitive) return ps_roi_align(images, rois, {bins, scale, ratio});
  return roi_align_rotated(images, rois, {bins, scale, ratio, aligned, given.flag("clockwise")});
}

/// `ps_roi_align` does not read it.
option aligned_by_kind() {
  const option_value upright = to_option_value(roi_align_options{}.aligned);
  return with_defaults_by("kind", flag_option("aligned"),
                          {upright, upright, to_option_value(roi_align_rotated_options{}.aligned)});
}

}  // namespace

const registration roi_align_record({
    .name = "roi_align",
    .title = [](const arguments& given) { return given.name_of_choice("kind"); },
    .inputs = images_and_rois(dependence::linear, real_types, 2),
    .options = {computed(pair_option("size", 1)),
                selector(choice_option("kind", {"roi_align", "ps_roi_align", "roi_align_rotated"})),
                scale_option(roi_align_options{}), ratio_option(roi_align_options{}),
                aligned_by_kind(),
                with_default(flag_option("clockwise"), roi_align_rotated_options{}.clockwise)},
    .stacks_along = 1,
    .describe = [](const arguments& given) -> tensor_specs {
      const auto kind = given.choice<roi_kind>("kind");
      return describe_pooled_rois(given, kind == roi_kind::position_sensitive);
    },
    .passes = over<floating_types>([]<class T>(T, const arguments& given, auto& pass) {
      const auto rois = read<real_of<T>, 2>(given, "rois");
      pass.evaluate([&](const auto& images) { return align_rois(given, images, rois); },
                    variable<T, 4>{"input"});
    }),
});

const registration roi_align_max_record({
    .name = "roi_align_max",
    .inputs = images_and_rois(dependence::nonlinear, real_types, 2),
    .options = {computed(pair_option("size", 1)), scale_option(roi_align_options{}),
                ratio_option(roi_align_options{}),
                with_default(flag_option("aligned"), roi_align_options{}.aligned)},
    .stacks_along = 1,
    .describe = [](const arguments& given) { return describe_pooled_rois(given, false); },
    .passes = over<floating_types>([]<class T>(T, const arguments& given, auto& pass) {
      const roi_align_options options = roi_align_options_in(given);
      const auto rois = read<real_of<T>, 2>(given, "rois");
      pass.evaluate([&](const auto& images) { return roi_align_max(images, rois, options); },
                    variable<T, 4>{"input"});
    }),
});

}  // namespace strida::runtime
