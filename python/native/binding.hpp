#pragma once

// What the extension's files share. They are compiled for the CPU, and again by nvcc or hipcc.
// Arrays arrive through DLPack or the buffer protocol, and Python allocates every result whose
// size it knows.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#if defined(__CUDACC__)
#include <strida/cuda.hpp>
#elif defined(__HIP__)
#include <strida/hip.hpp>
#else
#include <strida/cpu.hpp>
#endif

namespace binding {

namespace nb = nanobind;

#if defined(__CUDACC__)
using executor = strida::cuda::executor;
using device = nb::device::cuda;
#elif defined(__HIP__)
using executor = strida::hip::executor;
using device = nb::device::rocm;
#else
using executor = strida::cpu::executor;
using device = nb::device::cpu;
#endif

using input = nb::ndarray<nb::ro, device>;
using output = nb::ndarray<device>;
using gradient = std::optional<output>;

inline constexpr bool on_cpu = std::is_same_v<device, nb::device::cpu>;

/// On the CPU, a number of threads. On a GPU: the current device, a stream, whether to use atomics,
/// and a function from bytes to the address of a block, which Python keeps until the call returns.
using place = std::conditional_t<on_cpu, int, std::tuple<int, std::uintptr_t, bool, nb::handle>>;

/// The calling thread's executor for `where`, good until the thread asks for another.
executor& executor_at(place where);

template <class T>
constexpr nb::dlpack::dtype dtype_of() {
  using code = nb::dlpack::dtype_code;
  const code kind = std::is_same_v<T, strida::bfloat16> ? code::Bfloat
                    : std::is_unsigned_v<T>             ? code::UInt
                    : std::is_integral_v<T>             ? code::Int
                                                        : code::Float;
  return {static_cast<std::uint8_t>(kind), 8 * sizeof(T), 1};
}

inline std::string name_of(nb::dlpack::dtype type) {
  constexpr const char* kinds[] = {"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  return strida::detail::join(type.code < std::size(kinds) ? kinds[type.code] : "other", type.bits);
}

/// The type of the coordinates that go with data of type T.
template <class T>
using real_of = strida::detail::compute_t<T>;

/// Checks arrays on behalf of one operator.
struct arguments {
  const char* operation;

  template <class T, int Rank, class Array>
  auto view(const char* name, const Array& array) const {
    if (array.ndim() != Rank)
      strida::detail::fail(operation, name, strida::detail::join(Rank, " axes"), array.ndim());
    if (array.dtype() != dtype_of<T>())
      strida::detail::fail(operation, name, name_of(dtype_of<T>()), name_of(array.dtype()));
    strida::dims<Rank> shape;
    strida::dims<Rank> strides;
    for (int axis = 0; axis < Rank; ++axis) {
      shape[axis] = array.shape(axis);
      strides[axis] = array.stride(axis);
    }
    using element = std::conditional_t<std::is_same_v<Array, input>, const T, T>;
    return strida::make_view<executor::space>(static_cast<element*>(array.data()), shape, strides);
  }

  template <class T, int Rank>
  auto marked(const char* name, const input& array, const output& gradient) const {
    return strida::with_grad(view<T, Rank>(name, array), view<T, Rank>("gradient", gradient));
  }

  /// Calls use(T{}) with the array's type, which is float or double.
  template <class Use>
  void with_real(const char* name, const input& array, const Use& use) const {
    if (array.dtype() == dtype_of<float>()) return use(float{});
    if (array.dtype() == dtype_of<double>()) return use(double{});
    strida::detail::fail(operation, name, "float32 or float64", name_of(array.dtype()));
  }

  /// Calls use(T{}) with the array's floating type.
  template <class Use>
  void with_type(const char* name, const input& array, const Use& use) const {
    if (array.dtype() == dtype_of<float>()) return use(float{});
    if (array.dtype() == dtype_of<double>()) return use(double{});
    if (array.dtype() == dtype_of<strida::half>()) return use(strida::half{});
    if (array.dtype() == dtype_of<strida::bfloat16>()) return use(strida::bfloat16{});
    strida::detail::fail(operation, name, "float16, bfloat16, float32 or float64",
                         name_of(array.dtype()));
  }

  /// Calls use(T{}, G{}), where coordinates have the data's type, or float with 16-bit data.
  template <class Use>
  void with_types(const input& data, const input& coordinates, const Use& use) const {
    with_type("input", data, [&]<class T>(T) {
      if constexpr (sizeof(T) == 2) {
        if (coordinates.dtype() == dtype_of<float>()) return use(T{}, float{});
      }
      use(T{}, T{});
    });
  }
};

/// Marks an input whose values a linear operator's backward pass never reads, so that Python need
/// not keep them. One element of `d_out` stands in for them all.
template <class T, int Rank>
auto unread_input(const strida::view<T, Rank, executor::space>& d_input, const input& d_out) {
  const strida::view<const T, Rank, executor::space> stand_in(
      {}, static_cast<const T*>(d_out.data()), d_input.shape(), {});
  return strida::with_grad(stand_in, d_input);
}

/// Numbers arrive as doubles: without conversion, nanobind refuses a float that is not exact.
template <std::size_t Count>
void narrow(const std::array<double, Count>& from, float (&to)[Count]) {
  for (std::size_t i = 0; i < Count; ++i) to[i] = static_cast<float>(from[i]);
}

/// A result that Python owns, and whose arrays it may borrow.
template <class Result>
class python_owned {
 public:
  explicit python_owned(std::unique_ptr<Result> result)
      : result_(result.get()),
        owner_(result.release(), [](void* held) noexcept { delete static_cast<Result*>(held); }) {}

  const Result& operator*() const { return *result_; }
  const Result* operator->() const { return result_; }

  /// On a GPU the dense `array` lies in one of Python's blocks, so (address, type, shape) serves.
  template <class T, int Rank>
  nb::object lend(const strida::view<const T, Rank, executor::space>& array) const {
    std::array<std::size_t, Rank> shape{};
    for (int axis = 0; axis < Rank; ++axis) shape[axis] = array.extent(axis);
    if constexpr (on_cpu) {
      return nb::ndarray<nb::array_api>(const_cast<T*>(array.data()), Rank, shape.data(), owner_,
                                        nullptr, dtype_of<T>(), device::value)
          .cast();
    } else {
      return nb::make_tuple(reinterpret_cast<std::uintptr_t>(array.data()),
                            nb::str(name_of(dtype_of<T>()).c_str()), shape);
    }
  }

 private:
  const Result* result_;
  nb::capsule owner_;
};

/// Runs make(executor) without the GIL, and waits for its result.
template <class Make>
auto without_gil(place where, const Make& make) {
  std::unique_ptr<decltype(make(executor_at(where)))> result;
  {
    const nb::gil_scoped_release unlocked;
    executor& ex = executor_at(where);
    result = std::make_unique<decltype(make(ex))>(make(ex));
    ex.synchronize();
  }
  return python_owned(std::move(result));
}

/// Defines a function that runs without the GIL, and refuses an array that it would have to copy.
template <class... Parameters>
void define(nb::module_& scope, const char* name, void (*function)(Parameters...)) {
  scope.def(name, function,
            (static_cast<void>(sizeof(Parameters)), nb::arg().noconvert().none())...,
            nb::call_guard<nb::gil_scoped_release>());
}

/// Each file has one, so that the module lists none of them.
struct registration {
  using definer = void (*)(nb::module_& scope);

  explicit registration(definer define_all) { all().push_back(define_all); }

  static std::vector<definer>& all() {
    static std::vector<definer> definers;
    return definers;
  }
};

}  // namespace binding
