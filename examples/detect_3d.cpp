// The steps around CenterPoint, which support/centerpoint.hpp holds. There is no network here: its
// outputs are generated, and put a car wherever the scan is tall and crowded.

#include <cstdint>
#include <strida/cpu.hpp>

#include "support/centerpoint.hpp"
#include "support/picture.hpp"
#include "support/program.hpp"
#include "support/scan.hpp"

namespace {

using steps = example::centerpoint<strida::cpu::executor>;
constexpr std::int64_t side = steps::side, cells = steps::cells;

void detect(const example::arguments& arguments) {
  const auto scan = arguments.input.empty()
                        ? example::generate_scan()
                        : example::read_scan(arguments.input, arguments.floats_per_point);
  const auto points = example::view_of(scan);
  strida::cpu::executor ex;
  steps model(ex, points.extent(0));
  auto decorated = strida::empty<float>(ex, {steps::most_pillars, steps::most_points, 8});
  example::timed("pillars and their decoration",
                 [&] { model.decorate(ex, decorated.view(), points); });

  const auto features = strida::eval(ex, max(abs(decorated), 1));
  auto canvas = strida::empty<float>(ex, {1, 8, 1, side, side});
  example::timed("the bird's-eye canvas", [&] { model.scatter(ex, canvas.view(), features); });

  const auto tallness = canvas.view().select(1, 5);
  const auto heat =
      strida::eval(ex, 40 * strida::interpolate(minimum(tallness, 0.5),
                                                {{cells, cells}, strida::resize_mode::area}) -
                           5);
  const float car[] = {0.5F, 0.5F, -1, 1.5F, 0.65F, 0.45F, 0.1F, 1};
  const auto boxes =
      strida::eval(ex, broadcast(strida::make_view(car, {8, 1, 1}), {8, cells, cells}));
  auto found = strida::empty<float>(ex, {1, steps::most, 9});
  example::timed("peaks, top-k, 3-D boxes and NMS",
                 [&] { model.decode(ex, found.view().select(0, 0), heat.view(), boxes.view()); });
  std::printf("  %d pillars; the network's outputs are generated; %d boxes kept\n",
              model.pillar_count()(), model.count()());

  // Each pixel asks whether it lies in a box.
  const auto metres = (strida::arange(side) + 0.5) * steps::pillar - steps::reach;
  const auto pixels =
      reshape(stack(-1, metres, unsqueeze(metres, 1), strida::full({1}, -1)), {1, side * side, 3});
  const auto boxed = reshape(points_in_boxes(pixels, slice(found, -1, 0, 7)), {side, side}) >= 0;
  const float yellow[] = {150, 120, 0};
  example::picture picture{side, side};
  strida::assign(
      ex, picture.view().flip(2),
      20 + 130 * (canvas.view().select(1, 2) > 0) + boxed * strida::make_view(yellow, {3, 1, 1}));
  picture.save(arguments.output("boxes3d"));
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, "Detect 3-D boxes", detect); }
