#include <cfloat>

#include "cases/case.hpp"
#include "cases/regions/regions.hpp"

namespace test::cases {

template <class T>
struct roi_pool_case {
  using convention = strida::roi_pool_convention;

  static runner calling(const strida::roi_pool_options& options) {
    return [=](call& c) {
      c.both_ways(strida::roi_pool(c.marked<4, T>(0), c.in<2, coordinate<T>>(1), options));
    };
  }

  /// The pixels [first, end) of a bin along one axis, in the frameworks' own arithmetic.
  static std::pair<index, index> pixels(const strida::roi_pool_options& options, const double* roi,
                                        int axis, index bin, index length) {
    using R = strida::detail::compute_t<T>;
    const bool rounds = options.convention == convention::torchvision;
    const auto scale = static_cast<R>(options.spatial_scale);
    // Volatile keeps each product apart from the sum after it.
    const volatile R first = static_cast<R>(roi[2 - axis]) * scale;
    const volatile R last = (static_cast<R>(roi[4 - axis]) + (rounds ? 0 : 1)) * scale;
    const R size = rounds ? std::max<R>(std::round(last) - std::round(first) + 1, 1) : last - first;
    if (!(size > 0)) return {0, 0};
    const volatile R step = size / static_cast<R>(options.output_size[axis]);
    const volatile R low = static_cast<R>(bin) * step, high = static_cast<R>(bin + 1) * step;
    const auto edge = [&](R x) {
      return static_cast<index>(std::clamp<R>(x, 0, static_cast<R>(length)));
    };
    if (rounds)
      return {edge(std::floor(low) + std::round(first)), edge(std::ceil(high) + std::round(first))};
    return {edge(std::floor(low + first)), edge(std::ceil(high + first))};
  }

  static arrays expected(const strida::roi_pool_options& options, const array& x, const array& rois,
                         const array& d_out) {
    arrays all{array(d_out.shape), array(x.shape)};
    reference::for_each_index(d_out.shape, [&](index k, index c, index i, index j) {
      const double* const roi = &rois(k, 0);
      if (std::any_of(roi, roi + 5, [](double field) { return std::isnan(field); })) return;
      const auto [top, bottom] = pixels(options, roi, 0, i, x.shape[2]);
      const auto [left, right] = pixels(options, roi, 1, j, x.shape[3]);
      double best = top < bottom && left < right ? -FLT_MAX : 0;
      double* share = nullptr;
      reference::for_each_index({bottom - top, right - left, 1, 1},
                                [&, top = top, left = left](index y, index u, auto...) {
                                  if (!(x(roi[0], c, top + y, left + u) > best)) return;
                                  best = x(roi[0], c, top + y, left + u);
                                  share = &all[1](roi[0], c, top + y, left + u);
                                });
      all[0](k, c, i, j) = best == -FLT_MAX ? unspecified : best;
      if (share != nullptr) *share += d_out(k, c, i, j);
    });
    return all;
  }

  static problem drawn(draw& d) {
    const regions r(d, false, 5, meaning::unless_huge);
    // An infinite corner is drawn in as a huge one is.
    d.found.vague |=
        std::ranges::any_of(r.rois.contents.values, [](double x) { return std::isinf(x); });
    const strida::roi_pool_options options{r.bins, r.scale, d.choice<convention>(2)};
    array x = d.data(r.input, 0.25);
    for (double& value : x.values)
      value = std::abs(value) < 0.1 ? 0 : value;  // Those would round to ties.
    return {{differentiable(x), r.rois},
            {{r.out}},
            calling(options),
            [=](const arrays& in, const array& d_out) {
              return expected(options, in[0], in[1], d_out);
            },
            {1, spread({r.out[0], r.out[2], r.out[3]})}};
  }

  static void timed(jobs& list) {
    for (const bool nhwc : {false, true}) {
      const shape x = fit({2, 256, 50, 50});
      list.time("roi_pool" + layout_name(nhwc), with_atomics,
                {{differentiable(images<T>(x, nhwc)), random_rois(x[0], fit(256), 800)},
                 {random_values<T>({x[0] * fit(256), x[1], 7, 7})},
                 calling({{7, 7}, static_cast<double>(x[3]) / 800, convention::torchvision})});
    }
    list.scale("roi_pool C64", "rois", [](index t) {
      return small_rois({2, 64, 100, 100}, 500 * t, 64,
                        calling({{7, 7}, 1, convention::torchvision}));
    });
  }
};

STRIDA_CASE(roi_pool, "roi_pool");

}  // namespace test::cases
