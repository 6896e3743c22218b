#include <algorithm>
#include <cstdint>
#include <limits>

#include "runtime/passes.hpp"

namespace strida::runtime::roi_align_record {
namespace {

enum class aligner { upright, position_sensitive, rotated };

const std::vector<const char*> aligners{"roi_align", "ps_roi_align", "roi_align_rotated"};

const option bin_counts{
    .name = "size", .kind = option::form::integers, .least = 1, .count = 2, .computed = true};

/// The bins take turns in `groups` of channels.
std::vector<tensor_spec> pooled(const arguments& given, length groups) {
  const array& images = given.input("input");
  const std::vector<length>& bins = given.integers("size");
  return {
      {images.type, {given.input("rois").shape[0], images.shape[1] / groups, bins[0], bins[1]}}};
}

std::vector<tensor_spec> describe(const arguments& given) {
  const std::vector<length>& bins = given.integers("size");
  const bool shares_channels = given.choice<aligner>("kind") == aligner::position_sensitive;
  return pooled(given, shares_channels ? bins[0] * bins[1] : 1);
}

roi_align_options options_of(const arguments& given) {
  // Every ratio below 1 means the same, and the operators refuse a large one.
  const auto ratio =
      std::clamp<std::int64_t>(given.integer("ratio").number(), 0, std::numeric_limits<int>::max());
  return {given.sizes<2>("size"), given.real("scale"), static_cast<int>(ratio),
          given.flag("aligned")};
}

template <class Images, class Rois>
auto aligned(const arguments& given, const Images& images, const Rois& rois) {
  const auto [bins, scale, ratio, half_pixel] = options_of(given);
  const auto kind = given.choice<aligner>("kind");
  if (kind == aligner::upright) return roi_align(images, rois, {bins, scale, ratio, half_pixel});
  if (kind == aligner::position_sensitive) return ps_roi_align(images, rois, {bins, scale, ratio});
  return roi_align_rotated(images, rois, {bins, scale, ratio, half_pixel, given.flag("clockwise")});
}

template <class Pass>
void run(const arguments& given, Pass& pass) {
  floating_types.dispatch(given.input("input").type, [&]<class T>(T) {
    const auto rois = read<real_of<T>, 2>(given, "rois");
    pass.evaluate([&](const auto& images) { return aligned(given, images, rois); },
                  variable<T, 4>{"input"});
  });
}

const registration means({
    .name = "roi_align",
    .title = [](const arguments& given) { return aligners[given.choice<int>("kind")]; },
    .inputs = {{"input", floating_types, {4}, dependence::linear, 1}, rois_input(real_types, 2)},
    .options = {bin_counts,
                {"kind", option::form::choice, aligners},
                computed({"scale", option::form::real}),
                computed({"ratio", option::form::integer}),
                {"aligned", option::form::flag},
                {"clockwise", option::form::flag}},
    .stacks_along = 1,
    .describe = describe,
    .forward = run<forward_pass>,
    .backward = run<backward_pass>,
});

template <class Pass>
void run_maxima(const arguments& given, Pass& pass) {
  floating_types.dispatch(given.input("input").type, [&]<class T>(T) {
    const auto rois = read<real_of<T>, 2>(given, "rois");
    pass.evaluate(
        [&](const auto& images) { return roi_align_max(images, rois, options_of(given)); },
        variable<T, 4>{"input"});
  });
}

const registration maxima({
    .name = "roi_align_max",
    .inputs = {{"input", floating_types, {4}, dependence::nonlinear, 1}, rois_input(real_types, 2)},
    .options = {bin_counts,
                computed({"scale", option::form::real}),
                computed({"ratio", option::form::integer}),
                {"aligned", option::form::flag}},
    .stacks_along = 1,
    .describe = [](const arguments& given) { return pooled(given, 1); },
    .forward = run_maxima<forward_pass>,
    .backward = run_maxima<backward_pass>,
});

}  // namespace
}  // namespace strida::runtime::roi_align_record
