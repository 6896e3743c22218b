// nvcc, with no option but the standard and --extended-lambda, must refuse each numbered case with
// the message that its comment gives, which for a lambda is the only one. Case 0 compiles, without
// a warning.

#if MISUSE == 0
#include <strida/cpu/executor.hpp>
#endif
#include <algorithm>
#include <strida/cuda/executor.hpp>

struct unmarked {
  static constexpr const char* name = "unmarked";
  float operator()(float x) const { return 2 * x; }
  float derivative(int, float) const { return 2; }
  float forward(strida::dims<1> at, const auto& x) const { return x[at]; }
  void backward(strida::dims<1> at, float g, const auto&, const auto& dx) const { dx.add(at, g); }
};

struct marked_forward : unmarked {
  STRIDA_HOST_DEVICE float operator()(float x) const { return 2 * x; }
  STRIDA_HOST_DEVICE float forward(strida::dims<1> at, const auto& x) const { return x[at]; }
};

struct fusing : marked_forward {
  static constexpr bool fuses(int) { return true; }
};

struct constant {
  constexpr float operator()(float x) const { return 2 * x; }
};

inline float doubled(float x) { return 2 * x; }

struct delegating {
  STRIDA_HOST_DEVICE float operator()(auto x) const { return doubled(x); }
};

struct clamping {
  STRIDA_HOST_DEVICE float operator()(auto x) const { return std::max(x, 0.0F); }
};

void misuse(strida::cuda::executor& ex, strida::view<float, 1, strida::cuda::space> a,
            [[maybe_unused]] strida::view<float, 1> host) {
#if MISUSE == 0
  strida::assign(ex, a, custom(fusing{}, a.shape(), map(marked_forward{}, a)));
  strida::cpu::executor cpu;
  const auto x = with_grad(host, host);
  strida::assign(cpu, host, map([](float v) { return v; }, host) + map(&doubled, host));
  strida::value_and_grad(cpu, host, map(unmarked{}, x) + custom(unmarked{}, host.shape(), x));
#elif MISUSE == 1   // unmarked::operator
  strida::assign(ex, a, map(unmarked{}, a));
#elif MISUSE == 2   // unmarked::derivative
  strida::backward(ex, map(marked_forward{}, with_grad(a, a)));
#elif MISUSE == 3   // unmarked::forward
  strida::assign(ex, a, custom(unmarked{}, a.shape(), a));
#elif MISUSE == 4   // unmarked::backward
  strida::backward(ex, custom(marked_forward{}, a.shape(), with_grad(a, a)));
#elif MISUSE == 5   // unmarked::operator
  strida::assign(ex, a,
                 custom(fusing{}, a.shape(), map(unmarked{}, strida::full(a.shape(), 1.0F))));
#elif MISUSE == 6   // constexpr __host__ function
  strida::assign(ex, a, map(constant{}, a));
#elif MISUSE == 7   // doubled
  strida::assign(ex, a, map(delegating{}, a));
#elif MISUSE == 8   // constexpr __host__ function
  strida::assign(ex, a, map(clamping{}, a));
#elif MISUSE == 9   // pointer to a function
  strida::assign(ex, a, map(&doubled, a));
#elif MISUSE == 10  // mark the lambda
  strida::assign(ex, a, map([](float v) { return v; }, a));
#elif MISUSE == 11  // mark the lambda
  strida::assign(ex, a, map([] __device__(float v) { return v; }, a));
#endif
}
