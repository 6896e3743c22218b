#include "harness.hpp"

namespace bench::box_iou_cases {
namespace {

constexpr float reach = 1000;

void add_overlaps(const std::string& name, const dims<2>& pairs) {
  add_passes("box_iou/" + name + "/float", {.scatters = true},
             [=](trial& state, executor& ex, bool backward) {
               describe(state, pairs, reach);
               const auto a = scattered_boxes(ex, pairs[0], reach, false);
               const auto b = scattered_boxes(ex, pairs[1], reach, false);
               auto da = strida::empty<float>(ex, a.shape());
               auto db = strida::empty<float>(ex, b.shape());
               auto y = random<float>(ex, pairs);
               measure(state, ex, bytes_of(a, b, y),
                       strida::box_iou(strida::with_grad(a, da), strida::with_grad(b, db)), y,
                       backward);
             });
  add("box_iou_rotated/" + name + "/float/forward", [=](trial& state, executor& ex) {
    const auto a = scattered_boxes(ex, pairs[0], reach, true);
    const auto b = scattered_boxes(ex, pairs[1], reach, true);
    auto y = strida::empty<float>(ex, pairs);
    measure(state, ex, bytes_of(a, b, y),
            [&] { strida::assign(ex, y, strida::box_iou_rotated(a, b)); });
  });
}

const bool registered = [] {
  add_overlaps("anchors", fit<2>({100, 12'500 * batch_scale}));
  add_overlaps("square", on_gpu ? fit<2>({4000, 4000}) : dims<2>{1000, 1000});
  return true;
}();

}  // namespace
}  // namespace bench::box_iou_cases
