#include "cases/case.hpp"
#include "cases/regions/regions.hpp"
#include "reference/detection.hpp"

namespace test::cases {

template <class T>
struct ps_roi_pool_case {
  static constexpr other_types also{.timed = true, .drawn = true};

  static runner calling(const strida::ps_roi_pool_options& options) {
    return [=](call& c) {
      c.both_ways(strida::ps_roi_pool(c.marked<4, T>(0), c.in<2, coordinate<T>>(1), options));
    };
  }

  static problem drawn(draw& d) {
    const regions r(d, true, 5, meaning::all);
    const strida::ps_roi_pool_options options{r.bins, r.scale, d.choice<strida::roi_convention>(3)};
    const reference::roi_pooling how{static_cast<int>(options.convention.value), r.scale,
                                     !std::is_same_v<T, double>};
    return {{differentiable(d.data(r.input)), r.rois},
            {{r.out}},
            calling(options),
            [=](const arrays& in, const array& d_out) {
              const auto result = reference::ps_roi_pool(in[0], in[1], d_out, how);
              return arrays{result.out, result.d_input};
            }};
  }

  static void timed(jobs& list) {
    const auto pooling = [](double scale) {
      return calling({{7, 7}, scale, strida::roi_convention::rfcn});
    };
    for (const bool nhwc : {false, true}) {
      job head = rfcn_head<T>(fit(128), nhwc, pooling);
      head.outputs[0].is_counted = false;
      list.time("ps_roi_pool/512_rois" + layout_name(nhwc), {.scatters = true, .in_half = !nhwc},
                head);
    }
    list.scale("ps_roi_pool", "H, rois", [=](index t) {
      return small_rois({4, 1078, 84 * t, 84}, 512 * t, 22, pooling(1));
    });
  }
};

STRIDA_CASE(ps_roi_pool, "ps_roi_pool");

}  // namespace test::cases
