#include <cfloat>
#include <cmath>

#include "cases/case.hpp"
#include "cases/groups/indices.hpp"

namespace test::cases {

template <class T>
struct sigmoid_focal_loss_case {
  static runner calling(const strida::focal_loss_options& options) {
    return [=](call& c) {
      c.both_ways(strida::sigmoid_focal_loss(c.marked<2, T>(0), c.in<1, std::int64_t>(1), options));
    };
  }

  static problem drawn(draw& d) {
    const index rows = d.extent(40, 9000), classes = d.extent(12, 20);
    const strida::focal_loss_options options{d.option({2.0, 0.0, 0.5}, {-1.0, double{INFINITY}}),
                                             d.option({0.25, 1.0}, {double{NAN}})};
    array logits = d.data({rows, classes});
    const double scale = d.rng.among({4, 16, 128});
    for (double& logit : logits.values) logit *= scale;
    array targets = indices_below(d, d.agreeing(rows), is_giant({classes}) ? 1 : classes + 1);
    if (!d.found.giant && rows > 0 && classes > 0 && d.has_bad_value())
      put_outside(d, targets, classes + 1);
    return {.inputs = {differentiable(logits), {targets, element::int64}},
            .outputs = {{{rows, classes}}},
            .run = calling(options),
            .reference = [=](const arrays& in, const array& d_out) {
              arrays all(2, array(d_out.shape));
              reference::for_each_index({rows, classes, 1, 1}, [&](index n, index c, auto...) {
                const double sign = in[1](n) == static_cast<double>(c) ? 1 : -1;
                const double right = 1 / (1 + std::exp(-sign * in[0](n, c))),
                             wrong = 1 / (1 + std::exp(sign * in[0](n, c)));
                const double factor =
                    (sign > 0 ? options.alpha : 1 - options.alpha) * std::pow(wrong, options.gamma);
                const double logarithm = std::log(std::max<double>(right, FLT_MIN));
                all[0](n, c) = -factor * logarithm;
                all[1](n, c) =
                    -d_out(n, c) * sign * factor * (wrong - options.gamma * right * logarithm);
              });
              return all;
            }};
  }

  /// RetinaNet's anchors.
  static job anchors(index times) {
    const shape logits = fit({20000 * times, 80});
    return {{differentiable(random_values(logits, -8, 2)),
             random_indices<std::int64_t>(logits[0], logits[1] + 1)},
            {random_values(logits)},
            calling({}),
            label_of(tuple_of(logits))};
  }

  static void timed(jobs& list) {
    list.time("sigmoid_focal_loss", {}, anchors(batch_scale));
    list.scale("sigmoid_focal_loss C80", "rows", anchors);
  }
};

STRIDA_CASE(sigmoid_focal_loss, "sigmoid_focal_loss");

}  // namespace test::cases
