#pragma once

// Every call of a user's functor passes through here, so that nvcc refuses one that a kernel cannot
// make. Its message quotes the line of the call.

#include <concepts>
#include <strida/core/view.hpp>
#include <string_view>
#include <type_traits>

namespace strida::detail {

STRIDA_BEGIN_DEVICE_CALLS
template <class Functor>
struct portable_functor {
#if defined(__CUDACC__) || defined(__HIP__)
  static_assert(!std::is_pointer_v<Functor>,
                "strida: a kernel cannot call a pointer to a function; give a functor whose "
                "members are marked STRIDA_HOST_DEVICE");
#endif
  Functor functor;

  template <class... Args>
  STRIDA_HOST_DEVICE STRIDA_INLINE auto operator()(Args... args) const {
    return functor(args...);  // Mark it STRIDA_HOST_DEVICE.
  }
  template <class... Args>
  STRIDA_HOST_DEVICE STRIDA_INLINE auto derivative(Args... args) const {
    return functor.derivative(args...);  // Mark it STRIDA_HOST_DEVICE.
  }
  template <class... Args>
  STRIDA_HOST_DEVICE STRIDA_INLINE auto forward(const Args&... args) const {
    return functor.forward(args...);  // Mark it STRIDA_HOST_DEVICE.
  }
  template <class... Args>
  STRIDA_HOST_DEVICE STRIDA_INLINE void backward(const Args&... args) const {
    functor.backward(args...);  // Mark it STRIDA_HOST_DEVICE.
  }
};
STRIDA_END_DEVICE_CALLS

/// One that reads host memory never reaches a kernel, and needs no marks. nvcc would ask for them
/// even so, since the code that calls it is shared with the kernels.
template <class Functor>
struct host_functor {
  Functor functor;

  STRIDA_CALLS_EITHER_SIDE
  template <class... Args>
  STRIDA_HOST_DEVICE STRIDA_INLINE auto operator()(Args... args) const {
    return functor(args...);
  }
  STRIDA_CALLS_EITHER_SIDE
  template <class... Args>
  STRIDA_HOST_DEVICE STRIDA_INLINE auto derivative(Args... args) const {
    return functor.derivative(args...);
  }
  STRIDA_CALLS_EITHER_SIDE
  template <class... Args>
  STRIDA_HOST_DEVICE STRIDA_INLINE auto forward(const Args&... args) const {
    return functor.forward(args...);
  }
  STRIDA_CALLS_EITHER_SIDE
  template <class... Args>
  STRIDA_HOST_DEVICE STRIDA_INLINE void backward(const Args&... args) const {
    functor.backward(args...);
  }
};

/// Whether it is a lambda that nvcc cannot both hand to a kernel and ask for its result's type.
template <class Functor>
constexpr bool is_one_sided_lambda() {
#if defined(__NVCC__)
#if defined(__CUDACC_EXTENDED_LAMBDA__)
  if (__nv_is_extended_host_device_lambda_closure_type(Functor)) return false;
#endif
  // Only its name tells a closure from a class.
  return std::string_view(__PRETTY_FUNCTION__).find("= lambda [") != std::string_view::npos;
#else
  return false;
#endif
}

/// A user's functor, over operands that lie in `Space`.
template <class Functor, class Space>
using users_functor = std::conditional_t<std::same_as<Space, host_space>, host_functor<Functor>,
                                         portable_functor<Functor>>;

}  // namespace strida::detail
