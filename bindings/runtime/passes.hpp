#pragma once

// Gives untyped arrays their types. A record states its expression once, in a template over the
// pass, and one pass assigns it while the other differentiates it.

#include <cstdint>
#include <stdexcept>
#include <string_view>
#include <type_traits>

#include "runtime/caller.hpp"

#if defined(__CUDACC__)
#include <strida/cuda.hpp>
#elif defined(__HIP__)
#include <strida/hip.hpp>
#elif !defined(STRIDA_RUNTIME_ON_GPU)
#include <strida/cpu.hpp>
#endif

namespace strida::runtime {

template <int Rank>
dims<Rank> numbers_of(const lengths& known) {
  dims<Rank> numbers;
  for (int axis = 0; axis < Rank; ++axis) numbers[axis] = known[axis].number();
  return numbers;
}

/// Refuses an array of another type or rank.
void check_form(const arguments& given, std::string_view name, const array& untyped,
                element_type type, int rank);

template <class T, int Rank>
view<T, Rank, space> typed(const arguments& given, std::string_view name, const array& untyped) {
  check_form(given, name, untyped, type_of<std::remove_const_t<T>>, Rank);
  return make_view<space>(static_cast<T*>(untyped.data), numbers_of<Rank>(untyped.shape),
                          numbers_of<Rank>(untyped.strides));
}

template <class T, int Rank>
view<const T, Rank, space> read(const arguments& given, std::string_view name) {
  return typed<const T, Rank>(given, name, given.input(name));
}

/// Names an input that may have a gradient.
template <class T, int Rank>
struct variable {
  std::string_view name;
};

/// Calls use(C{}) with the type of the coordinates for data of type T: T, or float with 16-bit
/// data, and always with bytes.
template <class T, class Use>
void dispatch_coordinates(const array& coordinates, const Use& use) {
  if constexpr (sizeof(T) == 2) {
    if (coordinates.type == type_of<float>) return use(float{});
  }
  use(std::conditional_t<sizeof(T) == 1, float, T>{});
}

template <int Rank>
struct rank {};

/// Calls use(rank<R>{}) with the array's rank, which the record's check has seen to be among these.
template <int... Ranks, class Use>
void dispatch_rank(const array& model, const Use& use) {
  static_cast<void>(((model.rank() == Ranks && (use(rank<Ranks>{}), true)) || ...));
}

class forward_pass {
 public:
  forward_pass(const arguments& given, caller& binding)
      : given_(given), binding_(binding), results_(given.called().describe(given)) {}

  /// For work that must be done before the results' lengths are known.
  executor& start() { return binding_.start(); }

  /// Allocates a result, for a call that writes several at once.
  template <class T, int Rank>
  view<T, Rank, space> output(int result, const dims<Rank>& shape) {
    return typed<T, Rank>(given_, given_.called().results[result],
                          allocate(result, shape.data(), Rank));
  }

  /// An expression has checked its arguments by now, so a bad call allocates nothing.
  template <class Expression>
  void store(int result, const Expression& expression) {
    const auto out = output<typename Expression::value_type>(result, expression.shape());
    assign(start(), out, expression);
  }

  template <class Formula, class... T, int... Rank>
  void evaluate(const Formula& formula, variable<T, Rank>... variables) {
    store(0, formula(read<T, Rank>(given_, variables.name)...));
  }

 private:
  array allocate(int result, const std::int64_t* shape, int rank);

  const arguments& given_;
  caller& binding_;
  tensor_specs results_;
};

class backward_pass {
 public:
  backward_pass(const arguments& given, const array& d_out, input_set wanted, caller& binding)
      : given_(given), d_out_(d_out), wanted_(wanted), binding_(binding) {}

  executor& start() { return binding_.start(); }

  /// The first variable is the data, whose gradient is a scatter. The others say where the data is
  /// read, and their gradients come from the same products, so they are found together or not at
  /// all. That also keeps the code to three cases.
  template <class Formula, class T, int Rank, class... Others>
  void evaluate(const Formula& formula, variable<T, Rank> data, Others... others) {
    if constexpr (std::is_integral_v<T>) {
      given_.fail(data.name, "a floating type, to have a gradient", to_string(type_of<T>));
    } else if constexpr (sizeof...(Others) == 0) {
      differentiate(formula(marked(data).input));
    } else if (!(wants(others.name) || ...)) {
      differentiate(formula(marked(data).input, value(others)...));
    } else if (!wants(data.name)) {
      differentiate(formula(value(data), marked(others).input...));
    } else {
      differentiate(formula(marked(data).input, marked(others).input...));
    }
  }

 private:
  /// `unwanted` holds a gradient that comes with the others, until the full expression ends.
  template <class T, int Rank>
  struct marked_input {
    decltype(with_grad(view<const T, Rank, space>{}, view<T, Rank, space>{})) input;
    tensor<T, Rank, space> unwanted;
  };

  bool wants(std::string_view name) const { return wanted_[given_.index_of_input(name)]; }

  template <class T, int Rank>
  view<const T, Rank, space> value(variable<T, Rank> input) const {
    if (!given_.called().is_linear()) return read<T, Rank>(given_, input.name);
    // The values are never read, so any one element can stand in for them all.
    static const T if_empty{};
    return make_view<space>(d_out_.data != nullptr ? static_cast<const T*>(d_out_.data) : &if_empty,
                            numbers_of<Rank>(given_.input(input.name).shape), dims<Rank>{});
  }

  template <class T, int Rank>
  marked_input<T, Rank> marked(variable<T, Rank> input) {
    const auto values = value(input);
    if (!wants(input.name)) {
      auto unwanted = empty<T>(binding_.start(), values.shape());
      return {with_grad(values, unwanted), std::move(unwanted)};
    }
    const int index = given_.index_of_input(input.name);
    const array gradient = binding_.allocate(index, like(given_.input(index)));
    return {with_grad(values, typed<T, Rank>(given_, "gradient", gradient)), {}};
  }

  template <class Expression>
  void differentiate(const Expression& expression) {
    const auto d_out =
        typed<const typename Expression::value_type, Expression::rank>(given_, "d_out", d_out_);
    strida::backward(binding_.start(), expression, d_out);
  }

  const arguments& given_;
  const array& d_out_;
  input_set wanted_;
  caller& binding_;
};

template <class Types, class Body, class Pass>
void run_typed(const arguments& given, Pass& pass) {
  Types{}.dispatch(given.input(0).type, [&](auto zero) { Body{}(zero, given, pass); });
}

/// A record's passes, which call body(T{}, given, pass) with the first input's type, one of
/// `Types`. A body that takes `auto& pass` serves as both, and so may only `start` and `evaluate`.
/// One that takes `forward_pass& pass` has no gradients.
template <const auto& Types, class Body>
pass_pair over(Body) {
  using types = std::remove_cvref_t<decltype(Types)>;
  static_assert(
      std::is_empty_v<Body> && types::template can_call<Body, const arguments&, forward_pass&>,
      "strida: a record's passes are []<class T>(T, const arguments& given, auto& pass), "
      "or with no gradients, the same with forward_pass& pass");
  pass_pair passes{run_typed<types, Body, forward_pass>, nullptr, Types};
  if constexpr (types::template can_call<Body, const arguments&, backward_pass&>)
    passes.backward = run_typed<types, Body, backward_pass>;
  return passes;
}

}  // namespace strida::runtime
