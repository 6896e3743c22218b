#pragma once

// Between Python's values and the runtime's.

#include <nanobind/nanobind.h>

#include <optional>
#include <vector>

#include "runtime/arguments.hpp"

namespace strida::python {

namespace nb = nanobind;

/// Turns Python's numbers into lengths, and back. With two functions from the framework, it also
/// takes symbolic sizes, and computes with their own operators.
class python_algebra final : public runtime::algebra {
 public:
  python_algebra() = default;
  python_algebra(nb::handle new_symbol, nb::handle surely)
      : new_symbol_(new_symbol), surely_(surely) {}

  bool is_symbolic() const { return new_symbol_.is_valid(); }

  /// Nothing if `number` is not an integer. When symbolic, None is a length that the data decides.
  std::optional<runtime::length> to_length(nb::handle number);
  nb::object to_python(runtime::length value);
  nb::tuple to_python(const runtime::lengths& values);

  runtime::length unknown() override;
  runtime::length combine(operation kind, runtime::length a, runtime::length b) override;
  runtime::length floor_scale(runtime::length a, double factor) override;
  bool surely_less(runtime::length a, runtime::length b) override;
  std::int64_t fix(runtime::length symbol) override;

 private:
  runtime::length keep(nb::object symbol);

  nb::handle new_symbol_;
  nb::handle surely_;
  std::vector<nb::object> symbols_;
};

/// `name` is as NumPy and PyTorch spell it.
runtime::element_type type_named(nb::handle name);

/// An array without data, from its tensor spec: its shape followed by its strides.
runtime::array from_spec(runtime::element_type type, nb::handle spec, python_algebra& numbers);

/// `arguments` has the record's inputs and then its options.
std::vector<runtime::option_value> options_in(const runtime::record& called,
                                              const nb::tuple& arguments, python_algebra& numbers);

nb::tuple to_python(const runtime::axis_order& order);

}  // namespace strida::python
