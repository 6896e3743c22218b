// The end of a rotated detector: 20,000 anchors become at most 300 boxes.

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <strida/cpu.hpp>
#include <vector>

#include "support/picture.hpp"
#include "support/pipelines.hpp"
#include "support/program.hpp"

namespace {

constexpr int rows = 100, cols = 200, anchors = rows * cols, spacing = 5, most = 300;

/// `box` is (cx, cy, w, h, radians).
void outline(example::picture& canvas, strida::view<const float, 1> box, example::colour ink) {
  for (int step = 0; step < 400; ++step) {
    const float along = static_cast<float>(step % 100) / 100 - 0.5F;
    const float edge = step < 200 ? 0.5F : -0.5F;
    const float x = box(2) * (step % 200 < 100 ? along : edge);
    const float y = box(3) * (step % 200 < 100 ? edge : along);
    canvas.plot(std::lround(box(0) + x * std::cos(box(4)) - y * std::sin(box(4))),
                std::lround(box(1) + x * std::sin(box(4)) + y * std::cos(box(4))), ink);
  }
}

void detect(const example::arguments& arguments) {
  std::mt19937 engine(1);
  const auto uniform = [&](float low, float high) {
    return std::uniform_real_distribution(low, high)(engine);
  };
  std::vector<std::array<float, 5>> objects;
  objects.reserve(32);
  for (int row = 0; row < 4; ++row) {
    for (int col = 0; col < 8; ++col)
      objects.push_back({static_cast<float>(125 * col) + uniform(45, 80),
                         static_cast<float>(125 * row) + uniform(45, 80), uniform(50, 90),
                         uniform(20, 35), uniform(-1.2F, 1.2F)});
  }

  // What a network would give: near an object, an anchor predicts it roughly, with a high score.
  strida::cpu::executor ex;
  auto starts = strida::empty<float>(ex, {1, 5, anchors}),
       guesses = strida::empty<float>(ex, {1, 5, anchors});
  auto scores = strida::empty<float>(ex, {anchors});
  for (int i = 0; i < anchors; ++i) {
    const int x = i % cols * spacing, y = i / cols * spacing;
    const std::array<float, 5> anchor{static_cast<float>(x), static_cast<float>(y), 48, 32, 0};
    const auto& object = objects[y / 125 * 8 + x / 125];
    const float distance = std::hypot(anchor[0] - object[0], anchor[1] - object[1]);
    scores(i) = std::exp(-distance / 25);
    for (int field = 0; field < 5; ++field) {
      starts(0, field, i) = anchor[field];
      guesses(0, field, i) =
          object[field] + distance * uniform(-1, 1) * (field < 4 ? 0.15F : 0.003F);
    }
  }
  const auto corners = strida::eval(ex, centres_to_corners(starts));
  const auto deltas = strida::eval(ex, rotated_box_encode(corners, centres_to_corners(guesses)));

  example::detector detector(ex, anchors, most);
  auto found = strida::empty<float>(ex, {most, 6});
  example::timed("decode, threshold, rotated NMS, pad to 300",
                 [&] { detector.run(ex, found, corners, deltas, scores); });
  std::printf("  %zu objects, %d boxes kept\n", objects.size(), detector.kept().count()());

  example::picture canvas{cols * spacing, rows * spacing};
  for (int i = 0; i < anchors; ++i) {
    if (scores(i) >= detector.options.min_score)
      outline(canvas, guesses.view().select(0, 0).select(1, i), {60, 80, 120});
  }
  for (int i = 0; i < detector.kept().count()(); ++i)
    outline(canvas, found.view().select(0, i), {255, 210, 60});
  canvas.save(arguments.output("detections"));
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, "Detect rotated boxes", detect); }
