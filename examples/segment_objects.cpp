// The steps around YOLOv8-seg, which support/yolo_seg.hpp holds. There is no network here: its
// outputs are generated, and show twelve ellipses.

#include <cstdint>
#include <strida/cpu.hpp>

#include "support/picture.hpp"
#include "support/program.hpp"
#include "support/yolo_seg.hpp"

namespace {

using steps = example::yolo_seg<strida::cpu::executor>;
constexpr std::int64_t side = steps::side, anchors = 8400, objects = 12;

void segment(const example::arguments& arguments) {
  auto photo = arguments.input.empty() ? example::generate_picture()
                                       : example::read_picture(arguments.input);
  strida::cpu::executor ex;
  // As a camera or OpenCV gives it.
  const auto bgr = strida::eval(ex, photo.view().select(0, 0).permute({1, 2, 0}).flip(-1));
  auto input = strida::empty<float>(ex, {1, 3, side, side});
  example::timed("letterbox", [&] { strida::assign(ex, input, steps::letterbox(bgr.view())); });

  // Prototype j is positive in ellipse j. Anchor i sees object i % 12, more or less well.
  const auto j = strida::eval(ex, strida::arange(steps::prototypes));
  const auto ellipses =
      strida::eval(ex, stack(0, 110 + 140 * (j % 4), 190 + 130 * floor_divide(j, 4),
                             100 + 25 * sin(j), 90 + 25 * cos(3 * j)));
  const auto pixels = strida::arange<float>(2, side, 4);
  const auto offset = [&](int axis) {
    return strida::eval(ex, 2 * (pixels - unsqueeze(select(ellipses, 0, axis), 1)) /
                                unsqueeze(select(ellipses, 0, axis + 2), 1));
  };
  const auto x = offset(0), y = offset(1);
  const auto shapes = strida::eval(ex, 1 - unsqueeze(x * x, 1) - unsqueeze(y * y, 2));
  const auto i = strida::eval(ex, unsqueeze(strida::arange(anchors), 0));
  const auto is_own = [&](std::int64_t count) {
    return unsqueeze(strida::arange(count), 1) == i % objects;
  };
  const auto head = strida::eval(
      ex, concat(0, gather(ellipses, 1, broadcast(i % objects, {4, anchors})) + 3 * sin(i),
                 is_own(steps::classes) * pow(abs(cos(i)), 400), is_own(steps::prototypes)));

  steps yolo(ex);
  auto found = strida::empty<float>(ex, {steps::most, 6});
  auto masks = strida::empty<bool>(ex, {steps::most, side, side});
  example::timed("decode, top-k, NMS and masks",
                 [&] { yolo.decode(ex, found.view(), masks.view(), head.view(), shapes.view()); });
  std::printf("  the network's outputs are generated; %d objects found\n", yolo.count()());

  example::picture canvas{side, side};
  const auto owner =
      strida::eval(ex, max(masks * reshape(1 + select(found, 1, 5), {steps::most, 1, 1}), 0));
  const auto ink = 0.5 + 0.5 * sin(owner * reshape(strida::linspace(1, 2.6, 3), {3, 1, 1}));
  strida::assign(ex, canvas.view(), 255 * where(owner > 0, 0.4 * input + 0.6 * ink, input));
  canvas.save(arguments.output("segments"));
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, "Segment objects", segment); }
