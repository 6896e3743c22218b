#include <bit>

#include "cases/case.hpp"
#include "cases/regions/regions.hpp"
#include "reference/roi_align.hpp"

namespace test::cases {

enum class aligner { upright, position_sensitive, rotated, greatest };

template <class T, aligner Kind>
struct aligning_rois {
  static constexpr bool sensitive = Kind == aligner::position_sensitive;
  static constexpr bool rotated = Kind == aligner::rotated;
  static constexpr other_types also{.timed = Kind == aligner::upright,
                                    .drawn = Kind != aligner::greatest};

  static runner calling(const strida::dims<2>& bins, const reference::aligning& how) {
    return [=](call& c) {
      const auto x = c.marked<4, T>(0);
      const auto rois = c.in<2, coordinate<T>>(1);
      if constexpr (sensitive) {
        c.both_ways(strida::ps_roi_align(x, rois, {bins, how.scale, how.ratio}));
      } else if constexpr (rotated) {
        c.both_ways(strida::roi_align_rotated(
            x, rois, {bins, how.scale, how.ratio, how.aligned, how.clockwise}));
      } else if constexpr (Kind == aligner::greatest) {
        c.both_ways(strida::roi_align_max(x, rois, {bins, how.scale, how.ratio, how.aligned}));
      } else {
        c.both_ways(strida::roi_align(x, rois, {bins, how.scale, how.ratio, how.aligned}));
      }
    };
  }

  static problem drawn(draw& d) {
    regions r(d, sensitive, rotated ? 6 : 5, meaning::unless_huge);
    reference::aligning how{r.scale,
                            d.option({-1, 0, 1, 2, 3}, {1025, 1 << 30}),
                            sensitive || d.flag(),
                            sensitive,
                            d.flag(),
                            Kind == aligner::greatest};
    // Samples stop counting one pixel outside the image, and their number follows the roi's size.
    constexpr double play = std::is_same_v<T, double> ? 1e-12 : 4e-5;
    r.rois.play = {0, play, play, 1.5 * play, 1.5 * play};
    if (rotated) r.rois.play = {0, play, play, play / 4, play / 4, 0};
    const array x = how.takes_greatest ? with_clear_winners(d, r, how) : d.data(r.input);
    return {{differentiable(x), r.rois},
            {{r.out}},
            calling(r.bins, how),
            [=](const arrays& in, const array& d_out) {
              const auto result = reference::roi_align(in[0], in[1], d_out, how);
              return arrays{result.out, result.d_input};
            },
            {5, 5}};  // Coordinates of about 20 are rounded.
  }

  /// Rounding must not choose a bin's winner, so either every sample is exact, or a bin has only
  /// one.
  static array with_clear_winners(draw& d, regions& r, reference::aligning& how) {
    const auto is_power_of_two = [](index n) {
      return std::has_single_bit(static_cast<std::uint64_t>(n));
    };
    const bool exact = is_power_of_two(r.bins[0]) && is_power_of_two(r.bins[1]);
    if (!d.found.invalid) how.ratio = exact ? d.option({2, 4}) : 1;
    if (!exact) return d.data(r.input);
    if (how.scale == 0.37) how.scale = 0.25;
    r.rois.play.clear();
    for (index i = 0; i < std::ssize(r.rois.contents.values); ++i) {
      if (i % 5 > 0) r.rois.contents.values[i] = std::round(r.rois.contents.values[i]);
    }
    return d.spoiled(d.multiples(r.input, -1, 1, 0.5), meaning::only_non_finite);
  }

  /// Mask R-CNN's and Oriented R-CNN's heads, in images of 1024 x 1024 pixels.
  static void time_head(jobs& list, const std::string& name, const shape& input, index rois,
                        index side, int ratio) {
    const shape x = fit(input);
    const index each = fit(rois), bins = fit(side);
    for (const bool nhwc : {false, true}) {
      if (nhwc && input[1] == 1) continue;
      list.time(
          name + layout_name(nhwc), {.scatters = true, .in_half = name == "roi_align/7x7"},
          {{differentiable(images<T>(x, nhwc)), random_rois(x[0], each, 1024, rotated)},
           {images<T>({x[0] * each, x[1], bins, bins}, nhwc)},
           calling({bins, bins}, {static_cast<double>(x[3]) / 1024, ratio, true, false, false}),
           label_of(tuple_of(x), each, bins, ratio)});
    }
  }

  static void timed(jobs& list) {
    constexpr index batch = on_gpu ? 4 : 1;
    if constexpr (sensitive) {
      const auto aligning = [](double scale) {
        return calling({7, 7}, {scale, 2, true, true, false});
      };
      for (const bool nhwc : {false, true})
        list.time("ps_roi_align/1200_rois" + layout_name(nhwc), with_atomics,
                  rfcn_head<T>(fit(300), nhwc, aligning));
      list.scale("ps_roi_align", "H, rois", [](index t) {
        return small_rois({4, 1078, 84 * t, 84}, 512 * t, 22,
                          calling({7, 7}, {1, -1, true, true, false}));
      });
    } else {
      const std::string name = rotated                     ? "roi_align_rotated"
                               : Kind == aligner::greatest ? "roi_align_max"
                                                           : "roi_align";
      time_head(list, name + "/7x7", {batch, 256, 128, 128}, 512, 7, 2);
      list.scale(name, "H, rois", [](index t) {
        return small_rois({2, 256, 100 * t, 136}, 1000 * t, 256,
                          calling({7, 7}, {1, 2, rotated, false, false}), rotated);
      });
      if (Kind != aligner::upright) return;
      time_head(list, "roi_align/14x14", {batch, 256, 128, 128}, 128, 14, 2);
      time_head(list, "roi_align/7x7_adaptive", {batch, 256, 64, 64}, 512, 7, 0);
      time_head(list, "roi_align/masks", {8 * batch, 1, 1024, 1024}, 16, 28, 0);
    }
  }

  /// A bin of exactly 3 pixels takes 3 samples, although 21 times the float nearest 1 / 7 is more.
  static void edges([[maybe_unused]] executor& ex) {
    if constexpr (Kind == aligner::upright) {
      array squares({1, 1, 24, 24});
      for (std::size_t i = 0; i < squares.values.size(); ++i)
        squares.values[i] = static_cast<double>(i * i % 11);
      const placed<T, 4> image(ex, squares);
      const placed<coordinate<T>, 2> rois(ex, array({2, 5}, {0, 0, 0, 21, 21, 0, 1, 1, 22, 22}));
      const auto with_ratio = [&](int ratio) {
        return values_of(ex, strida::roi_align(image.view, rois.view, {{7, 7}, 1, ratio}));
      };
      check_close(with_ratio(0), with_ratio(3));
    }
  }
};

STRIDA_CASE_OF(roi_align, "roi_align", aligning_rois<T, aligner::upright>);
STRIDA_CASE_OF(ps_roi_align, "roi_align", aligning_rois<T, aligner::position_sensitive>);
STRIDA_CASE_OF(roi_align_rotated, "roi_align", aligning_rois<T, aligner::rotated>);
STRIDA_CASE_OF(roi_align_max, "roi_align_max", aligning_rois<T, aligner::greatest>);

}  // namespace test::cases
