// A first program on Windows, which scripts/check-windows builds after <windows.h> with several
// sets of flags. It prints the executor's instruction set.

#include <cmath>
#include <cstdio>
#include <strida/cpu.hpp>
#include <vector>

int main() try {
  constexpr int side = 40;
  std::vector<float> pixels(side * side);
  for (std::size_t i = 0; i < pixels.size(); ++i) pixels[i] = static_cast<float>(i % 7) / 4;
  const auto image = strida::make_view(pixels, {1, 1, side, side});

  strida::cpu::executor ex;
  const auto grid = strida::eval(ex, strida::identity_grid({side, side}));
  const auto same = strida::grid_sample(image, grid);
  const float most = strida::eval(ex, strida::max(exp(same))).item();

  const char* const names[] = {"best", "baseline", "avx2", "avx512"};
  std::puts(names[static_cast<int>(ex.instructions())]);
  return std::abs(most - std::exp(1.5F)) < 1e-3F ? 0 : 1;
} catch (const std::exception& failure) {
  std::puts(failure.what());
  return 1;
}
