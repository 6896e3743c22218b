// The fixed cost of a call, on inputs of a few dozen elements.

#include "harness.hpp"

namespace bench::tiny_cases {
namespace {

template <class Make>
void add_tiny(const std::string& name, const strida::dims<4>& input, Make make) {
  for (const bool backward : {false, true}) {
    add("tiny/" + name + (backward ? "/backward" : "/forward"), [=](trial& state, executor& ex) {
      const auto x = random<float>(ex, input);
      const auto grid = random<float, 4>(ex, {2, 2, 3, 2}, -1, 1);
      auto dx = random<float>(ex, input);
      auto y = strida::eval(ex, make(x, grid));
      // A thousand calls a round, so the milliseconds that are reported read as microseconds a
      // call.
      const auto calls = [&] {
        for (int i = 0; i < 1000; ++i) {
          const auto expression = make(strida::with_grad(x, dx), grid);
          backward ? strida::backward(ex, expression, y) : strida::assign(ex, y, expression);
        }
      };
      measure(state, ex, calls);
    });
  }
}

const bool registered = [] {
  add_tiny("grid_sample", {2, 4, 3, 4},
           [](const auto& x, const auto& grid) { return strida::grid_sample(x, grid); });
  add_tiny("bicubic", {2, 2, 2, 2}, [](const auto& x, const auto&) {
    return strida::upsample_bicubic2d(x, {{10, 10}});
  });
  return true;
}();

}  // namespace
}  // namespace bench::tiny_cases
