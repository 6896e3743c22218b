#pragma once

#include "cases/case.hpp"
#include "reference/expressions.hpp"

namespace test::cases {

inline shape any_block(draw& d) {
  shape extents{d.extent(3, 6), d.extent(9, 70), d.extent(40, 500)};
  d.rng.shuffle(extents);
  return extents;
}

inline int any_axis(draw& d) { return d.option({0, 1, 2, -1, -3}, {-4, 3}); }

/// An axis of a block counted from the front. One that does not exist gives some other.
inline int from_front(int axis) { return (axis + 6) % 3; }

/// The images of the expressions' benchmarks.
inline shape timed_images(index times = 1) { return fit({on_gpu ? 64 : 16, 64, 128 * times, 128}); }

/// Times make(a, b) in both layouts. It reads `inputs` of the two.
/// bench/libraries times more expressions, beside Eigen and xtensor.
template <class T, class Result = T, class Make>
void time_expression(jobs& list, const std::string& name, int inputs, const shape& out, Make make) {
  for (const bool nhwc : {false, true}) {
    job reading{{images<T>(timed_images(), nhwc), images<T>(timed_images(), nhwc)},
                {images<Result>(out, nhwc)},
                [=](call& c) { c.store(make(c.in<4, T>(0), c.in<4, T>(1))); },
                label_of(tuple_of(timed_images()))};
    reading.inputs[1].is_counted = inputs == 2;
    list.time(name + layout_name(nhwc), forward_only, reading);
  }
}

}  // namespace test::cases
