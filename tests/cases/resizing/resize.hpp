#pragma once

#include "cases/case.hpp"
#include "reference/interpolate.hpp"

namespace test::cases {

/// The shapes and options of a call.
template <int Axes>
struct resize {
  shape input, out;
  strida::resize_options<Axes> options;
  reference::resizing how;

  resize(draw& d, bool only_bicubic)
      : input{d.extent(2, 2), d.extent(10, d.rng.among({1, 3, 12}))} {
    using strida::resize_mode;
    const index large = Axes == 2 ? 200 : 25;
    for (int axis = 0; axis < Axes; ++axis)
      input.push_back(d.pixels(axis + 1 == Axes ? 30 : Axes == 2 ? 12 : 3, large));
    out = input;
    options.mode = only_bicubic ? resize_mode::bicubic : d.choice<resize_mode>(6);
    const bool blends =
        options.mode == resize_mode::bilinear || options.mode == resize_mode::bicubic;
    options.align_corners = blends ? d.flag() : d.breaks();
    options.antialias =
        options.mode == resize_mode::lanczos ? !d.breaks() : !only_bicubic && blends && d.flag();
    how = {static_cast<int>(options.mode), options.align_corners, options.antialias};
    for (int axis = 0; axis < Axes; ++axis) {
      if (d.rng.between(0, 5) > 0)
        out[2 + axis] = d.pixels(axis + 1 == Axes ? 35 : Axes == 2 ? 14 : 4, large * 13 / 10);
      options.size[axis] = out[2 + axis];
      const double fitting = (static_cast<double>(out[2 + axis]) + 0.3) /
                             std::max(static_cast<double>(input[2 + axis]), 1.0);
      const double scale = options.scales[axis] = how.scales[axis] = d.option(
          {0.0, 0.0, 0.0, 0.0, 0.0, fitting, fitting, d.rng.among({0.6, 2.0, 1e-30, 1e30})},
          {-1.0, double{NAN}, double{INFINITY}});
      // A filter beyond the image has weights that sum to nothing.
      d.found.vague = d.found.vague || (options.antialias && scale > 0 && scale != fitting);
    }
  }

  /// Positions are rounded, so the error grows with them.
  double conditioning() const {
    return 1 + static_cast<double>(*std::max_element(input.begin() + 2, input.end())) / 8;
  }

  problem both_ways(draw& d, const runner& run) const {
    return {{differentiable(d.data(input))},
            {{out}},
            run,
            [rule = how](const arrays& in, const array& d_out) {
              const auto result = reference::interpolate(in[0], d_out, rule);
              return arrays{result.out, result.d_input};
            },
            {conditioning(), conditioning() * spread({out.begin() + 2, out.end()})}};
  }
};

template <class T>
job resizing(const shape& x, const shape& size, const runner& run, bool nhwc = false) {
  shape out{x[0], x[1]};
  out.insert(out.end(), size.begin(), size.end());
  return {{differentiable(images<T>(x, nhwc))},
          {images<T>(out, nhwc)},
          run,
          label_of(tuple_of(x), tuple_of(size))};
}

}  // namespace test::cases
