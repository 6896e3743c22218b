#pragma once

// One call of an operator, with its types erased, so that each property and each timer is
// written once.

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include STRIDA_TEST_BACKEND
#include "support/random.hpp"

namespace test::cases {

#if defined(STRIDA_TEST_TYPE)
using real = STRIDA_TEST_TYPE;
#else
using real = float;
#endif

/// Whether this is a build of the benchmarks, and not of the properties.
#if defined(STRIDA_BENCH_BACKEND)
inline constexpr bool is_timing = true;
#else
inline constexpr bool is_timing = false;
#endif

/// The type of coordinates beside data of type T. Models keep them in float, and so do benchmarks.
template <class T>
using coordinate = std::conditional_t<is_timing, float, T>;

using shape = std::vector<index>;
using arrays = std::vector<array>;

/// `floating` is the properties' own type.
enum class element { floating, float64, half, bfloat16, uint8, int32, int64 };

template <class T>
inline constexpr element element_of = std::is_same_v<T, real>           ? element::floating
                                      : std::is_same_v<T, double>       ? element::float64
                                      : std::is_same_v<T, strida::half> ? element::half
                                                                        : element::bfloat16;

/// Calls use(T{}) with the type's T.
template <class Use>
auto with_type(element type, const Use& use) {
  if (type == element::floating) return use(real{});
  if (type == element::float64) return use(double{});
  if (type == element::half) return use(strida::half{});
  if (type == element::bfloat16) return use(strida::bfloat16{});
  if (type == element::uint8) return use(std::uint8_t{});
  return type == element::int32 ? use(std::int32_t{}) : use(std::int64_t{});
}

/// In a reference's result: any value will do.
inline constexpr double unspecified = -1.25e300;

/// No test holds this many elements. An array with such an extent has only a shape.
inline constexpr index giant_extent = index{1} << 28;

struct operand {
  array contents;
  element type = element::floating;
  bool has_gradient = false;
  bool may_repeat = false;  ///< whether it stays valid if an axis is given a stride of 0
  /// How far rounding may move each field of a row. Results may differ as much as that moves them.
  std::vector<double> play = {};
};

struct output {
  shape extents;
  element type = element::floating;
};

template <int Rank>
strida::dims<Rank> dims_of(const auto& extents) {
  strida::dims<Rank> result;
  std::copy_n(std::data(extents), Rank, result.data());
  return result;
}

/// An array in the executor's memory.
struct address {
  void* data;
  shape extents;
  shape strides;
  index element_size;

  template <int Rank, class T>
  strida::view<T, Rank, executor::space> view() const {
    if (std::ssize(extents) != Rank || element_size != index{sizeof(T)})
      throw std::logic_error("a call takes an array in another rank or type than the case gave it");
    return strida::make_view<executor::space>(static_cast<T*>(data), dims_of<Rank>(extents),
                                              dims_of<Rank>(strides));
  }
};

enum class pass { forward, backward, in_turn, at_once };

/// What a problem or a job runs on.
struct call {
  executor& ex;
  std::vector<address> inputs = {};
  std::vector<address> gradients = {};
  std::vector<address> outputs = {};
  address upstream = {};
  strida::gradient_mode mode = strida::gradient_mode::overwrite;
  pass wanted = pass::in_turn;
  std::shared_ptr<void> reserved = {};

  template <int Rank, class T = real>
  auto in(int number) const {
    return inputs[number].view<Rank, const T>();
  }
  template <int Rank, class T = real>
  auto out(int number = 0) const {
    return outputs[number].view<Rank, T>();
  }
  /// The inputs with gradients come first.
  template <int Rank, class T = real>
  auto marked(int number) const {
    return strida::with_grad(in<Rank, T>(number), gradients[number].view<Rank, T>(), mode);
  }

  /// Assigns to an output, which has the expression's rank and type.
  template <class Expression>
  void store(const Expression& expression, int number = 0) {
    using T = std::remove_const_t<typename Expression::value_type>;
    strida::assign(ex, out<Expression::rank, T>(number), expression);
  }

  /// Runs the passes that are wanted. The first output has the expression's type, or else `Out`.
  template <class Out = void, class Expression>
  void both_ways(const Expression& expression) {
    using T = std::conditional_t<std::is_void_v<Out>, typename Expression::value_type, Out>;
    const auto y = out<Expression::rank, T>();
    const auto d_y = upstream.view<Expression::rank, const T>();
    if constexpr (!is_timing) {
      if (wanted == pass::at_once) return strida::value_and_grad(ex, y, expression, d_y);
    }
    if (wanted != pass::backward) strida::assign(ex, y, expression);
    if (wanted != pass::forward) strida::backward(ex, expression, d_y);
  }

  /// What make() gave on the first run.
  template <class Make>
  auto& once(const Make& make) {
    using made = decltype(make());
    if (!reserved) reserved = std::make_shared<made>(make());
    return *static_cast<made*>(reserved.get());
  }
};

using runner = std::function<void(call&)>;

struct problem {
  std::vector<operand> inputs;
  std::vector<output> outputs;  ///< the first receives the upstream gradient
  runner run;
  /// Gives the outputs, and then the gradients.
  std::function<arrays(const arrays& inputs, const array& d_out)> reference;
  /// For each of those, what multiplies the error of its largest value. By default, 1.
  std::vector<double> conditioning = {};
  /// Whether results are weighted sums, where a NaN with no weight may or may not show.
  bool is_weighted = true;
  bool allocates = false;  ///< whether even a warm call makes a result of its own
  double least = -std::numeric_limits<double>::infinity();  ///< if finite, outputs keep to these
  double most = std::numeric_limits<double>::infinity();
  element precision = element::floating;  ///< what `floating` stands for, by the case's type
};

}  // namespace test::cases
