#pragma once

// Arguments of the C interface that own their values.

#include <strida/c.h>

#include <concepts>
#include <cstdint>
#include <cstring>
#include <functional>
#include <numeric>
#include <strida/core/dims.hpp>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace strida::c_tests {

using integers = std::vector<std::int64_t>;
using reals = std::vector<double>;

inline std::int64_t count_of(const integers& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{});
}

/// An array of any type. Its elements lie `step` apart, and all other bytes are `blank`.
class host_array {
 public:
  static constexpr unsigned char blank = 0x5A;

  host_array(DLDataType type, const integers& shape, std::int64_t step = 1)
      : type_(type), shape_(shape), strides_(shape) {
    for (std::size_t axis = shape.size(); axis-- > 0; step *= shape[axis]) strides_[axis] = step;
    bytes_.assign(step * width(), blank);
  }

  template <class T>
  host_array(DLDataTypeCode code, const integers& shape, const std::vector<T>& values)
      : host_array({static_cast<std::uint8_t>(code), 8 * sizeof(T), 1}, shape) {
    for (std::int64_t i = 0; i < count_of(shape); ++i)
      std::memcpy(&bytes_[i * width()], &values[i % values.size()], sizeof(T));
  }

  const integers& shape() const { return shape_; }
  DLDataType type() const { return type_; }
  const std::vector<unsigned char>& bytes() const { return bytes_; }

  const DLTensor* tensor() {
    tensor_ = {bytes_.data(),
               {kDLCPU, 0},
               static_cast<int>(shape_.size()),
               type_,
               shape_.data(),
               strides_.data(),
               0};
    return &tensor_;
  }

  /// Copies a row-major tensor, which may be shorter along any axis, to the start of each.
  void fill_from(const DLTensor& from) {
    for (std::int64_t i = 0; i < count_of({from.shape, from.shape + from.ndim}); ++i) {
      std::int64_t offset = 0;
      for (std::int64_t axis = from.ndim - 1, rest = i; axis >= 0; rest /= from.shape[axis--])
        offset += rest % from.shape[axis] * strides_[axis];
      std::memcpy(&bytes_[offset * width()], static_cast<char*>(from.data) + i * width(), width());
    }
  }

 private:
  int width() const { return type_.bits / 8; }

  DLDataType type_;
  integers shape_;
  integers strides_;
  std::vector<unsigned char> bytes_;
  DLTensor tensor_{};
};

/// The values repeat until they fill the shape.
inline host_array f32(const integers& shape,
                      const std::vector<float>& values = {.3F, .9F, .1F, .6F, .8F, .2F, .5F}) {
  return {kDLFloat, shape, values};
}
inline host_array i32(const integers& shape, const std::vector<std::int32_t>& values) {
  return {kDLInt, shape, values};
}
inline host_array i64(const integers& shape, const integers& values) {
  return {kDLInt, shape, values};
}

struct named_value {
  using value_type = std::variant<host_array, integers, reals, std::string>;

  const char* name;
  value_type value;

  named_value(const char* own, value_type held) : name(own), value(std::move(held)) {}
  named_value(const char* own, double number) : name(own), value(reals{number}) {}
  named_value(const char* own, std::integral auto number) : name(own), value(integers{number}) {}
  template <int Axes>
  named_value(const char* own, const dims<Axes>& sizes)
      : name(own), value(integers(sizes.data(), sizes.data() + Axes)) {}

  strida_argument argument() {
    if (auto* array = std::get_if<host_array>(&value))
      return strida_arg_tensor(name, array->tensor());
    if (auto* list = std::get_if<integers>(&value))
      return strida_arg_integers(name, list->data(), list->size());
    if (auto* list = std::get_if<reals>(&value))
      return strida_arg_reals(name, list->data(), list->size());
    return strida_arg_choice(name, std::get<std::string>(value).c_str());
  }
};

}  // namespace strida::c_tests
