// Expressions and reductions beside a copy. libraries/ times more of them beside Eigen and xtensor.

#include "harness.hpp"

namespace bench::expressions_cases {
namespace {

/// `make` takes two images, and reads `inputs` of them.
template <class Make>
void add_expression(const std::string& name, int inputs, Make make) {
  for (const bool nhwc : {false, true}) {
    add("expression/" + name + layout_name(nhwc) + "/float/forward",
        [=](trial& state, executor& ex) {
          const auto shape = fit<4>({on_gpu ? 64 : 16, 64, 128, 128});
          describe(state, shape);
          const images<float> a(ex, shape, nhwc), b(ex, shape, nhwc);
          const auto expression = make(a.view, b.view);
          const images<float> out(ex, expression.shape(), nhwc);
          measure(state, ex, inputs * bytes_of(a.view) + bytes_of(out.view),
                  [&] { strida::assign(ex, out.view, expression); });
        });
  }
}

const bool registered = [] {
  using strida::keepdims;
  add_expression("gated", 2, [](auto a, auto b) { return a * sigmoid(b); });
  add_expression("where", 2, [](auto a, auto b) { return where(a > b, a, tanh(b)); });
  add_expression("mean_over_pixels", 1, [](auto a, auto) { return mean(a, {0, 2, 3}, keepdims); });
  add_expression("max_over_channels", 1, [](auto a, auto) { return max(a, 1, keepdims); });
  add_expression("argmax_over_channels", 1, [](auto a, auto) { return argmax(a, 1, keepdims); });
  add_expression("mean_abs_difference", 2, [](auto a, auto b) {
    return mean(abs(a - b), {0, 1, 2, 3}, keepdims);
  });
  return true;
}();

}  // namespace
}  // namespace bench::expressions_cases
