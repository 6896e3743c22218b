// A file that uses one operator, forward, or with -DBACKWARD in both directions. -DHEADER and
// -DCALL choose the operator.

#ifndef HEADER
#define HEADER "strida/cpu/grid_sample.hpp"
#define CALL grid_sample(x, other)
#endif

#include HEADER

using array = strida::view<float, 4>;

void run(strida::cpu::executor& ex, array out, array input, array d_input,
         [[maybe_unused]] array other) {
  const auto x = with_grad(input, d_input);
  const auto result = strida::CALL;
  const auto y = out.reshape(result.shape());
  strida::assign(ex, y, result);
#ifdef BACKWARD
  strida::backward(ex, result, y);
#endif
}
