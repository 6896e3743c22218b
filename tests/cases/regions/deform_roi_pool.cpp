#include "cases/case.hpp"
#include "cases/regions/regions.hpp"
#include "reference/roi_align.hpp"

namespace test::cases {

template <class T>
struct deform_roi_pool_case {
  static runner calling(const strida::deform_roi_pool_options& options) {
    return [=](call& c) {
      c.both_ways(strida::deform_roi_pool(c.marked<4, T>(0), c.in<2, coordinate<T>>(2),
                                          c.marked<4, coordinate<T>>(1), options));
    };
  }

  /// Each bin is pooled as a roi of its own. Its derivative is a difference toward greater
  /// coordinates, over less than lies between two samples' places.
  static arrays expected(const strida::deform_roi_pool_options& options, const arrays& in,
                         const array& d_out) {
    const shape& out = d_out.shape;
    const index bins = out[0] * out[2] * out[3];
    array rois({bins, 5}), by_bin({bins, out[1], 1, 1});
    const auto for_each_bin = [&](const auto& visit) {
      reference::for_each_index({out[0], out[2], out[3], 1}, [&](index k, index i, index j, index) {
        visit((k * out[2] + i) * out[3] + j, k, i, j);
      });
    };
    const auto size_of = [&](index k, int axis) { return in[2](k, 3 + axis) - in[2](k, 1 + axis); };
    for_each_bin([&](index bin, index k, index i, index j) {
      rois(bin, 0) = in[2](k, 0);
      for (int axis = 0; axis < 2; ++axis) {
        const double side = size_of(k, axis) / static_cast<double>(out[3 - axis]);
        rois(bin, 1 + axis) = in[2](k, 1 + axis) +
                              options.gamma * size_of(k, axis) * in[1](k, axis, i, j) +
                              side * static_cast<double>(axis == 0 ? j : i);
        rois(bin, 3 + axis) = rois(bin, 1 + axis) + side;
      }
      for (index c = 0; c < out[1]; ++c) by_bin(bin, c, 0, 0) = d_out(k, c, i, j);
    });
    constexpr double step = 0x1p-10;
    const auto pooled = [&](int axis, double move) {
      array moved = rois;
      for (index bin = 0; bin < 2 * bins; ++bin) moved(bin / 2, 1 + axis + bin % 2 * 2) += move;
      return reference::roi_align(
          in[0], moved, by_bin,
          {options.spatial_scale, options.sampling_ratio, true, false, false});
    };
    const auto still = pooled(0, 0);
    arrays all{array(out), still.d_input, array(in[1].shape)};
    for (int axis = 0; axis < 2; ++axis) {
      const array near = pooled(axis, step).out, far = pooled(axis, 2 * step).out;
      for_each_bin([&](index bin, index k, index i, index j) {
        const bool diverged = std::isnan(in[1](k, 0, i, j)) || std::isnan(in[1](k, 1, i, j));
        double sum = 0;
        for (index c = 0; c < out[1]; ++c) {
          all[0](k, c, i, j) = diverged ? NAN : still.out(bin, c, 0, 0);
          sum += by_bin(bin, c, 0, 0) * (far(bin, c, 0, 0) - near(bin, c, 0, 0)) / step;
        }
        all[2](k, axis, i, j) = !std::isfinite(sum) ? unspecified
                                : sum == 0          ? 0
                                                    : sum * options.gamma * size_of(k, axis);
      });
    }
    return all;
  }

  /// Every sample's place is exact, and a multiple of 1 / 128.
  static problem drawn(draw& d) {
    regions r(d, false, 5, meaning::unless_huge);
    const strida::deform_roi_pool_options options{r.scale == 0.37 ? 2 : r.scale,
                                                  d.option({1, 2, 0}, {1025}),
                                                  d.option({0.25, -0.5}, {double{NAN}})};
    array& rois = r.rois.contents;
    for (index i = 0; i < std::ssize(rois.values) && !d.found.invalid; ++i) {
      if (i % 5 == 0 || !(std::abs(rois.values[i]) < 99)) continue;
      const auto bins = static_cast<double>(r.bins[i % 5 == 3 ? 1 : 0]);
      rois.values[i] = i % 5 < 3 ? std::round(rois.values[i])
                                 : rois.values[i - 2] + bins * d.rng.among({0.5, 1.0, 2.0, -1.0});
    }
    // Neither type holds the places of such rois exactly.
    d.found.vague |= r.bins[0] > 60 || r.bins[1] > 60 ? sizeof(T) == 2 : false;
    const array offsets =
        d.spoiled(d.multiples({d.agreeing(r.out[0]), 2, r.out[2], r.out[3]}, -2, 2, 0.25),
                  meaning::only_non_finite);
    const double by_difference = std::is_same_v<T, double> ? 2e4 : 4;
    return {{differentiable(d.data(r.input)), {offsets, element::floating, true}, r.rois},
            {{r.out}},
            calling(options),
            [=](const arrays& in, const array& d_out) { return expected(options, in, d_out); },
            {2, spread({r.out[0], r.out[2], r.out[3]}), by_difference}};
  }

  static job with_offsets(job plain) {
    const index rois = plain.outputs[0].extents[0];
    plain.inputs.insert(plain.inputs.begin() + 1,
                        differentiable(random_values({rois, 2, 7, 7}, -1, 1)));
    return plain;
  }

  static void timed(jobs& list) {
    const shape x = fit({2, 256, 50, 50});
    list.time("deform_roi_pool", with_atomics,
              with_offsets({{differentiable(random_values(x)), random_rois(x[0], fit(256), 800)},
                            {random_values({x[0] * fit(256), x[1], 7, 7})},
                            calling({static_cast<double>(x[3]) / 800})}));
    list.scale("deform_roi_pool C64", "rois", [](index t) {
      return with_offsets(small_rois({2, 64, 100, 100}, 500 * t, 64, calling({})));
    });
  }
};

STRIDA_CASE(deform_roi_pool, "deform_roi_pool");

}  // namespace test::cases
