#pragma once

#include "conversions.hpp"

namespace strida::python {

struct exchange_functions;

/// What the extension needs of NumPy or PyTorch. It borrows a tuple of its three handles.
class framework {
 public:
  explicit framework(const nb::tuple& parts);

  /// Whether `capsule` holds exchange functions of a version that is understood here.
  static bool can_exchange(nb::handle capsule);

  /// Views the memory of one of the framework's arrays, which must outlive the result.
  runtime::array borrow(const runtime::record& called, const char* name, nb::handle source) const;

  /// A new array on the device of `model`.
  nb::object allocate(nb::handle model, runtime::element_type model_type,
                      const runtime::tensor_spec& wanted) const;

 private:
  /// The capsule of DLPack's exchange functions, or a function from an array to a DLPack capsule or
  /// a buffer.
  nb::handle expose_;
  /// Takes the model, a type's name, a shape and an `axis_order`.
  nb::handle allocate_;
  /// A quicker form for row-major arrays of the model's type, which takes it and the lengths.
  nb::handle allocate_alike_;
  const exchange_functions* exchange_;  // null if `expose_` is a function
};

}  // namespace strida::python
