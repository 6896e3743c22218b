#include <algorithm>
#include <cstdint>
#include <limits>

#include "runtime/passes.hpp"

namespace strida::runtime::roi_align_record {
namespace {

enum class aligner { upright, position_sensitive, rotated };

const std::vector<const char*> aligners{"roi_align", "ps_roi_align", "roi_align_rotated"};

std::vector<blueprint> describe(const arguments& given) {
  const array& images = given.input("input");
  const std::vector<length>& bins = given.integers("size");
  const bool shares_channels = given.choice<aligner>("kind") == aligner::position_sensitive;
  const length channels = shares_channels ? images.shape[1] / (bins[0] * bins[1]) : images.shape[1];
  return {{images.type, {given.input("rois").shape[0], channels, bins[0], bins[1]}}};
}

template <class Images, class Rois>
auto aligned(const arguments& given, const Images& images, const Rois& rois) {
  const dims<2> bins = given.sizes<2>("size");
  const double scale = given.real("scale");
  // Every ratio below 1 means the same, and the operators refuse a large one.
  const auto ratio = static_cast<int>(std::clamp<std::int64_t>(given.integer("ratio").number(), 0,
                                                               std::numeric_limits<int>::max()));
  const auto kind = given.choice<aligner>("kind");
  if (kind == aligner::position_sensitive) return ps_roi_align(images, rois, {bins, scale, ratio});
  if (kind == aligner::upright)
    return roi_align(images, rois, {bins, scale, ratio, given.flag("aligned")});
  return roi_align_rotated(images, rois,
                           {bins, scale, ratio, given.flag("aligned"), given.flag("clockwise")});
}

template <class Pass>
void run(const arguments& given, Pass& pass) {
  floating_types.dispatch(given.input("input").type, [&]<class T>(T) {
    const auto rois = read<real_of<T>, 2>(given, "rois");
    pass.evaluate([&](const auto& images) { return aligned(given, images, rois); },
                  variable<T, 4>{"input"});
  });
}

const registration registered({
    .name = "roi_align",
    .title = [](const arguments& given) { return aligners[given.choice<int>("kind")]; },
    .inputs = {{"input", floating_types, {4}, dependence::linear, 1}, {"rois", real_types, {2}}},
    .options =
        {{.name = "size", .kind = option::form::integers, .least = 1, .count = 2, .computed = true},
         {"kind", option::form::choice, aligners},
         {"scale", option::form::real},
         {"ratio", option::form::integer},
         {"aligned", option::form::flag},
         {"clockwise", option::form::flag}},
    .stacks_along = 1,
    .describe = describe,
    .forward = run<forward_pass>,
    .backward = run<backward_pass>,
});

}  // namespace
}  // namespace strida::runtime::roi_align_record
