#include <numbers>

#include "cases/case.hpp"
#include "reference/linear.hpp"

namespace test::cases {

template <class T, bool ToCentres>
struct reforming_boxes {
  static runner calling(int axis) {
    return [=](call& c) {
      c.both_ways(ToCentres ? strida::corners_to_centres(c.marked<2, T>(0), axis)
                            : strida::centres_to_corners(c.marked<2, T>(0), axis));
    };
  }

  static problem drawn(draw& d) {
    const int axis = d.option({0, 1, -1}, {-3, 2});
    shape extents(2, d.extent(21, 30000));
    extents[axis == 0 ? 0 : 1] = d.agreeing(5);
    return {{differentiable(d.data(extents))},
            {{extents}},
            calling(axis),
            [=](const arrays& in, const array& d_out) {
              constexpr double degree = std::numbers::pi / 180;
              const auto result = reference::linear(
                  in[0], d_out, [&](array& out, const array& x, const auto& visit) {
                    for (index box = 0; box < extents[axis == 0 ? 1 : 0]; ++box) {
                      const auto term = [&](int to, int from, double weight) {
                        visit(axis == 0 ? out(to, box) : out(box, to),
                              axis == 0 ? x(from, box) : x(box, from), weight);
                      };
                      for (int low = 0; low < 2; ++low) {
                        term(low, low, ToCentres ? 0.5 : 1);
                        term(low, low + 2, ToCentres ? 0.5 : -0.5);
                        term(low + 2, low, ToCentres ? -1 : 1);
                        term(low + 2, low + 2, ToCentres ? 1 : 0.5);
                      }
                      term(4, 4, ToCentres ? degree : 1 / degree);
                    }
                  });
              return arrays{result.out, result.d_input};
            }};
  }

  /// Its GPU kernels keep arrays in local memory, which the benchmarks' build refuses.
  static void timed([[maybe_unused]] jobs& list) {
    if constexpr (!on_gpu) {
      const sample boxes = random_values({200'000, 5});
      list.time(ToCentres ? "corners_to_centres" : "centres_to_corners", {},
                {{differentiable(boxes)}, {boxes}, calling(1)});
    }
  }
};

STRIDA_CASE_OF(corners_to_centres, "", reforming_boxes<T, true>);
STRIDA_CASE_OF(centres_to_corners, "", reforming_boxes<T, false>);

}  // namespace test::cases
