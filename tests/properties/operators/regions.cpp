// The operators that pool regions of interest.

#include <cmath>

#include "properties/draw.hpp"
#include "reference/detection.hpp"
#include "reference/roi_align.hpp"

namespace test::properties {
namespace {

struct regions {
  strida::dims<2> bins;
  double scale;
  shape input, out;
  operand rois;

  regions(draw& d, bool position_sensitive, index fields, meaning defined)
      : bins{d.pixels(3, 3), d.pixels(4, 3)},
        scale(d.option({1.0, 0.5, 0.37}, {0.0, -1.0, 1e300, double{NAN}})) {
    const index groups = position_sensitive ? times(bins[0], bins[1]) : 1;
    const index channels = d.extent(position_sensitive ? 3 : 19, position_sensitive ? 6 : 50);
    input = {d.extent(3, 2), times(channels, groups), d.pixels(14, 40), d.pixels(14, 40)};
    if (groups > 1 && d.breaks()) ++input[1];
    out = {input[0] == 0 ? 0 : d.extent(7, 150), channels, bins[0], bins[1]};

    // Some lie outside the image, and some are inside out or smaller than a pixel.
    array list = d.multiples({out[0], d.agreeing(fields)}, -6, d.is_large() ? 45 : 22,
                             d.rng.among({0.5, 0x1p-12}));
    const index rows = std::ssize(list.values) / list.shape[1];
    for (index k = 0; k < rows; ++k) {
      list(k, 0) = d.found.giant ? 0 : static_cast<double>(d.rng.between(0, input[0] - 1));
      for (int axis = 1; axis <= 2 && fields == 5 && k % 4 != 3 && !d.found.invalid; ++axis) {
        if (list(k, axis) > list(k, axis + 2)) std::swap(list(k, axis), list(k, axis + 2));
      }
    }
    if (rows > 0 && channels > 0 && d.has_bad_value()) {
      list(d.rng.between(0, rows - 1), 0) = d.rng.among<double>(
          {-1, 0.5, static_cast<double>(input[0]), NAN, INFINITY, 0x1p32, -3e38});
    }
    rois = {d.spoiled(std::move(list), defined, 1)};
  }
};

problem pooled(draw& d) {
  const regions r(d, true, 5, meaning::all);
  const strida::ps_roi_pool_options options{r.bins, r.scale, d.choice<strida::roi_convention>(3)};
  const reference::roi_pooling how{static_cast<int>(options.convention.value), r.scale,
                                   !std::is_same_v<real, double>};
  return {{differentiable(d.data(r.input)), r.rois},
          {{r.out}},
          [=](call& c) { c.both_ways(strida::ps_roi_pool(c.marked<4>(0), c.in<2>(1), options)); },
          [=](const arrays& in, const array& d_out) {
            const auto result = reference::ps_roi_pool(in[0], in[1], d_out, how);
            return arrays{result.out, result.d_input};
          }};
}

enum class aligner { upright, position_sensitive, rotated };

template <aligner Kind>
problem aligned(draw& d) {
  constexpr bool sensitive = Kind == aligner::position_sensitive;
  regions r(d, sensitive, Kind == aligner::rotated ? 6 : 5, meaning::unless_huge);
  const reference::aligning how{r.scale, d.option({-1, 0, 1, 2, 3}, {1025, 1 << 30}),
                                sensitive || d.flag(), sensitive, d.flag()};
  // Samples stop counting one pixel outside the image, and their number follows the roi's size.
  constexpr double play = std::is_same_v<real, double> ? 1e-12 : 4e-5;
  r.rois.play = {0, play, play, 1.5 * play, 1.5 * play};
  if (Kind == aligner::rotated) r.rois.play = {0, play, play, play / 4, play / 4, 0};
  return {
      {differentiable(d.data(r.input)), r.rois},
      {{r.out}},
      [=, bins = r.bins](call& c) {
        const auto x = c.marked<4>(0);
        const auto rois = c.in<2>(1);
        c.both_ways(sensitive ? strida::ps_roi_align(x, rois, {bins, how.scale, how.ratio})
                    : Kind == aligner::upright
                        ? strida::roi_align(x, rois, {bins, how.scale, how.ratio, how.aligned})
                        : strida::roi_align_rotated(
                              x, rois, {bins, how.scale, how.ratio, how.aligned, how.clockwise}));
      },
      [=](const arrays& in, const array& d_out) {
        const auto result = reference::roi_align(in[0], in[1], d_out, how);
        return arrays{result.out, result.d_input};
      },
      {5, 5}};  // Coordinates of about 20 are rounded.
}

}  // namespace

std::vector<generator> region_generators() {
  return {{"ps_roi_pool", pooled},
          {"roi_align", aligned<aligner::upright>},
          {"ps_roi_align", aligned<aligner::position_sensitive>},
          {"roi_align_rotated", aligned<aligner::rotated>}};
}

}  // namespace test::properties
