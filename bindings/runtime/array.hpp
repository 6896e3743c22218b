#pragma once

#include <algorithm>
#include <array>
#include <initializer_list>
#include <new>
#include <stdexcept>
#include <strida/core/dims.hpp>
#include <string>
#include <vector>

#include "runtime/element_type.hpp"
#include "runtime/length.hpp"

namespace strida::runtime {

/// One value for each axis, without allocating.
template <class T>
class per_axis {
 public:
  per_axis() = default;
  per_axis(std::initializer_list<T> values) {
    for (const T& value : values) push_back(value);
  }

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  void push_back(T value) { values_.at(size_++) = value; }
  void resize(int axes) {
    while (size_ < axes) push_back({});
    size_ = axes;
  }

  T& operator[](int axis) { return values_[axis]; }
  const T& operator[](int axis) const { return values_[axis]; }
  const T* begin() const { return values_.data(); }
  const T* end() const { return values_.data() + size_; }

 private:
  std::array<T, max_rank> values_{};
  int size_ = 0;
};

using lengths = per_axis<length>;

/// The axes of a dense array, from the outermost in memory. Empty means row-major.
using axis_order = per_axis<int>;

/// A borrowed array whose type and rank are known only at run time. One that a compiler is tracing
/// has no data, and may have symbols for lengths.
struct array {
  void* data = nullptr;
  element_type type;
  lengths shape;
  lengths strides;  ///< in elements

  int rank() const { return shape.size(); }
};

/// An array that is yet to be allocated.
struct tensor_spec {
  element_type type;
  lengths shape;
  axis_order order = {};
};

inline constexpr int max_results = 12;

/// One spec for each of a call's results, without allocating.
class tensor_specs {
 public:
  tensor_specs() : none_() {}
  tensor_specs(std::initializer_list<tensor_spec> specs) : none_() {
    for (const tensor_spec& spec : specs) push_back(spec);
  }

  int size() const { return size_; }
  void push_back(const tensor_spec& spec) {
    if (size_ == max_results) throw std::logic_error("strida: a record describes too many results");
    new (&specs_[size_++]) tensor_spec(spec);
  }

  tensor_spec& operator[](int result) { return specs_[result]; }
  const tensor_spec& operator[](int result) const { return specs_[result]; }
  const tensor_spec* begin() const { return specs_; }
  const tensor_spec* end() const { return specs_ + size_; }

 private:
  // Most calls have one result, and should not pay to clear the room for the others.
  union {
    char none_;
    tensor_spec specs_[max_results];
  };
  int size_ = 0;
};

/// "(2, ?, 3)".
std::string to_string(const lengths& shape);

/// The same type and shape, with the axes in the same order. Axes of length 1 and broadcast axes
/// keep their places: their strides mean nothing, and compilers do not preserve them.
tensor_spec like(const array& model);

/// Channels last if the channels (axis 1) of `images` lie inside its spatial axes, as they still do
/// in a crop or a slice. Otherwise row-major.
axis_order image_order(const array& images);

}  // namespace strida::runtime
