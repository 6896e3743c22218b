// Each numbered case must fail to compile, with the message that its comment gives. Case 0
// compiles.

#include <strida/cpu.hpp>

struct device_space {};

void misuse(strida::cpu::executor& ex, strida::view<float, 4> a,
            strida::view<const float, 4> fixed) {
#if MISUSE == 0
  strida::assign(ex, a, fixed + 1);
#elif MISUSE == 1  // the input must be
  strida::grid_sample(a.select(0, 0), a);
#elif MISUSE == 2  // not in the executor's space
  strida::assign(ex, a, strida::make_view<device_space>(a.data(), {1}));
#elif MISUSE == 3  // temporary tensor
  strida::assign(ex, a, strida::eval(ex, a) + 1);
#elif MISUSE == 4  // output cannot be const
  strida::assign(ex, fixed, a);
#elif MISUSE == 5  // marked with with_grad
  strida::backward(ex, a * 2, a);
#elif MISUSE == 6  // option with no default
  strida::ps_roi_pool(a, a.reshape({1, 5}), {.output_size = {7, 7}, .spatial_scale = 0.5});
#endif
}
