// Suppression at a threshold of 0.5. A case that `waits` returns a tensor; the others fill a
// selection.

#include "harness.hpp"

namespace bench::nms_cases {
namespace {

constexpr strida::nms_options options{.iou_threshold = 0.5};

struct candidates {
  tensor<float, 2> boxes;
  tensor<float, 1> scores;
  tensor<int64_t, 1> labels;
  strida::selection<executor::space> kept;
};

/// The boxes of each class are equally crowded in every case.
void add_nms(const std::string& name, int64_t boxes, float classes,
             void (*call)(executor&, candidates&)) {
  add(name + "/float/forward", [=](trial& state, executor& ex) {
    const int64_t count = fit(boxes);
    const float reach = 10 * std::sqrt(static_cast<float>(count) / classes);
    describe(state, count, reach, classes);
    candidates c{scattered_boxes(ex, count, reach, name.starts_with("nms_rotated")),
                 random<float, 1>(ex, {count}),
                 random<int64_t, 1>(ex, {count}, 0, classes),
                 {ex, count}};
    measure(state, ex, [&] { call(ex, c); });
  });
}

/// Picks the features of the boxes that were kept.
void run_take(trial& state, executor& ex, bool backward) {
  const auto x = random<float, 2>(ex, {fit(8'000 * batch_scale), 256});
  const auto rows =
      random<int64_t, 1>(ex, {x.extent(0) / 2}, 0, static_cast<float>(x.extent(0) - 1));
  describe(state, x.shape());
  auto dx = strida::empty<float>(ex, x.shape());
  auto y = random<float, 2>(ex, {rows.size(), 256});
  measure(state, ex, backward ? bytes_of(y, dx) : 2 * bytes_of(y),
          strida::take(strida::with_grad(x, dx), rows), y, backward);
}

const bool registered = [] {
  add_passes("take/C256/float", {.scatters = true}, run_take);
  for (const int count : {1'000, 5'000, 30'000}) {
    add_nms("nms/" + std::to_string(count), count, 1, [](executor& ex, candidates& c) {
      strida::nms(ex, c.kept, c.boxes, c.scores, options);
    });
  }
  add_nms("nms/5000_waits", 5'000, 1,
          [](executor& ex, candidates& c) { strida::nms(ex, c.boxes, c.scores, options); });
  add_nms("nms/5000_in_80_classes", 5'000, 80, [](executor& ex, candidates& c) {
    strida::batched_nms(ex, c.kept, c.boxes, c.scores, c.labels, options);
  });
  add_nms("nms_rotated/5000", 5'000, 1, [](executor& ex, candidates& c) {
    strida::nms_rotated(ex, c.kept, c.boxes, c.scores, options);
  });
  return true;
}();

}  // namespace
}  // namespace bench::nms_cases
