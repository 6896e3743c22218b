// Each numbered case must give one error, with the message that its comment gives, and name the
// line below the comment. Case 0 compiles.

#if MISUSE >= 14
#include <strida/cpu/executor.hpp>
#include <strida/ops/regions/roi_align.hpp>
#include <strida/ops/resizing/upsample_bicubic2d.hpp>
#else
#include <strida/cpu/grid_sample.hpp>
#include <strida/cpu/ps_roi_pool.hpp>
#endif

struct device_space {};

struct forward_only {
  static constexpr const char* name = "forward_only";
  static auto forward(strida::dims<4> at, const auto& x) { return x[at]; }
};

struct nameless {
  static auto forward(strida::dims<4> at, const auto& x) { return x[at]; }
};

// Operators that each lack one more piece of the contract than the next.
using strida::detail::operator_base;
using strida::detail::schedule;
struct bare : operator_base<schedule::generic> {};
struct named : bare {
  static constexpr const char* name = "named";
};
struct typed : named {
  using real = float;
};
struct one_way : typed {
  static float forward(strida::dims<4> at, const auto& x) { return x[at]; }
};
struct hollow : operator_base<schedule::composite> {
  static constexpr const char* name = "hollow";
};

template <class Operator>
auto applied(const auto& x) {
  return strida::detail::make_typed_operation<float, float>(Operator{}, x.shape(), x);
}

void misuse(strida::cpu::executor& ex, strida::view<float, 4> a,
            strida::view<const float, 4> fixed) {
#if MISUSE == 0
  strida::assign(ex, a, fixed + 1);
#elif MISUSE == 1   // the input must be
  strida::assign(ex, a, strida::grid_sample(a.select(0, 0), a) * 2);
#elif MISUSE == 2   // not in the executor's space
  strida::assign(ex, a, strida::make_view<device_space>(a.data(), {1}));
#elif MISUSE == 3   // temporary tensor
  strida::assign(ex, a, strida::eval(ex, a) + 1);
#elif MISUSE == 4   // output cannot be const
  strida::assign(ex, fixed, a);
#elif MISUSE == 5   // marked with with_grad
  strida::backward(ex, a * 2, a);
#elif MISUSE == 6   // option with no default
  strida::ps_roi_pool(a, a.reshape({1, 5}), {.output_size = {7, 7}, .spatial_scale = 0.5});
#elif MISUSE == 7   // output has fewer axes
  strida::assign(ex, a.select(0, 0), fixed);
#elif MISUSE == 8   // needs a member derivative
  strida::backward(ex, strida::map([](float x) { return x; }, strida::with_grad(fixed, a)));
#elif MISUSE == 9   // needs a member backward
  strida::backward(ex, strida::custom(forward_only{}, a.shape(), strida::with_grad(fixed, a)));
#elif MISUSE == 10  // condition must be bool
  strida::assign(ex, a, strida::where(fixed, 1, 2));
#elif MISUSE == 11  // rank must be between 0 and 8
  strida::dims<9> nine;
#elif MISUSE == 12  // operators take float
  strida::assign(ex, a, strida::grid_sample(strida::cast<std::int32_t>(fixed), fixed));
#elif MISUSE == 13  // temporary container
  strida::make_view(std::vector<float>(4), {4});
#elif MISUSE == 14  // header for this backend is not included
  strida::assign(ex, a, strida::roi_align(fixed, fixed.reshape({1, 5}), {{7, 7}}));
#elif MISUSE == 15  // header for this backend is not included
  strida::backward(ex, strida::upsample_bicubic2d(strida::with_grad(fixed, a), {{7, 7}}));
#elif MISUSE == 16  // needs a static member name
  strida::assign(ex, a, strida::custom(nameless{}, a.shape(), fixed));
#elif MISUSE == 17  // derives from operator_base
  strida::assign(ex, a, applied<forward_only>(fixed));
#elif MISUSE == 18  // needs a member name
  strida::assign(ex, a, applied<bare>(fixed));
#elif MISUSE == 19  // needs a member type real
  strida::assign(ex, a, applied<named>(fixed));
#elif MISUSE == 20  // needs a member forward
  strida::assign(ex, a, applied<typed>(fixed));
#elif MISUSE == 21  // needs a member backward
  strida::backward(ex, applied<one_way>(strida::with_grad(fixed, a)));
#elif MISUSE == 22  // needs a member lower
  strida::assign(ex, a, applied<hollow>(fixed));
#elif MISUSE == 23  // needs a member pull_back
  strida::backward(ex, applied<hollow>(strida::with_grad(fixed, a)));
#endif
}
