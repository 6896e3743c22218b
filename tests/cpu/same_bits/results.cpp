// Compiled twice, with strida::cpu_compiled and without, and RESULTS names the function each time.

#include <cmath>
#include <strida/cpu.hpp>
#include <vector>

std::vector<float> RESULTS(strida::cpu::instruction_set instructions) {
  using strida::with_grad;
  strida::cpu::executor ex({.instructions = instructions});
  const auto noise = [&]<int Rank>(const strida::dims<Rank>& shape) {
    auto values = strida::empty<float>(ex, shape);
    for (int i = 0; i < values.size(); ++i) values.data()[i] = std::sin(static_cast<float>(i * i));
    return values;
  };
  std::vector<float> results;
  const auto keep = [&](const auto& values) {
    results.insert(results.end(), values.data(), values.data() + values.size());
  };
  const auto image = noise(strida::dims<4>{2, 11, 23, 37});
  const auto grid = noise(strida::dims<4>{2, 19, 21, 2});
  const float corners[] = {1, 2.5F, 1.25F, 30, 20.5F};
  auto gradient = noise(image.shape());
  const auto both_passes = [&](const auto& expression) {
    const auto out = strida::eval(ex, expression);
    strida::backward(ex, expression, out);
    keep(out);
    keep(gradient);
  };
  const auto x = with_grad(image, gradient);
  both_passes(strida::grid_sample(x, grid));
  both_passes(strida::upsample_bicubic2d(x, {{31, 17}}));
  both_passes(strida::roi_align(x, strida::make_view(corners, {1, 5}), {{7, 7}}));
  keep(strida::eval(ex, strida::sum(strida::tanh(image), 3)));
  return results;
}
