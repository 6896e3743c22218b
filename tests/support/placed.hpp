#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <type_traits>
#include <vector>

#include STRIDA_TEST_BACKEND
#include "layout.hpp"

namespace test {

/// A GPU's executor, which has a choice of determinism, meets bad values only inside its kernels.
inline constexpr bool finds_faults_late = []<class Executor>(Executor*) {
  return requires(Executor& ex) { ex.determinism(); };
}(static_cast<executor*>(nullptr));

/// What lies between and around an array's elements, and in an output before it is written.
inline constexpr double filler = 104;

/// `values` as type T holds them.
template <class T>
array rounded_to(array values) {
  for (double& value : values.values) value = static_cast<double>(static_cast<T>(value));
  return values;
}

/// An array in the executor's memory, under a chosen layout.
template <class T, int Rank>
class placed {
 public:
  placed(executor& ex, const array& values, layout where) : ex_(ex), layout_(std::move(where)) {
    std::vector<T> block(layout_.size, static_cast<T>(filler));
    auto value = values.values.begin();
    layout_.for_each_offset([&](index offset) { block[offset] = static_cast<T>(*value++); });
    memory_ = strida::copy_to(ex, strida::make_view(block.data(), {block.size()}));
    strida::dims<Rank> shape;
    strida::dims<Rank> strides;
    for (int axis = 0; axis < Rank; ++axis) {
      shape[axis] = layout_.shape[axis];
      strides[axis] = layout_.strides[axis];
    }
    view = strida::make_view<executor::space>(memory_.data() + layout_.first, shape, strides);
  }
  placed(executor& ex, const array& values) : placed(ex, values, layout::row_major(values.shape)) {}
  placed(executor& ex, const array& values, random& rng)
      : placed(ex, values, layout::any(values.shape, rng)) {}

  /// The elements. Fails the test if anything between them was written.
  array read() const {
    auto block = strida::copy_to_host(ex_, memory_);
    array result(layout_.shape);
    auto value = result.values.begin();
    layout_.for_each_offset([&](index offset) {
      *value++ = static_cast<double>(std::exchange(block(offset), static_cast<T>(filler)));
    });
    const auto untouched = std::count_if(block.data(), block.data() + block.size(),
                                         [](T x) { return static_cast<double>(x) == filler; });
    CHECK_MESSAGE(untouched == block.size(), "a write fell outside the view");
    return result;
  }

  strida::view<T, Rank, executor::space> view;

 private:
  executor& ex_;
  layout layout_;
  strida::tensor<T, 1, executor::space> memory_;
};

/// The contents of an output that has not been written.
inline array blank(std::vector<index> shape) { return array(std::move(shape), filler); }

/// Runs an expression and fetches its values.
template <class Expression>
array values_of(executor& ex, const Expression& expression) {
  const auto device = strida::eval(ex, expression);
  const auto host = strida::copy_to_host(ex, device);
  array result;
  for (int axis = 0; axis < host.rank; ++axis) result.shape.push_back(host.extent(axis));
  result.values.assign(host.data(), host.data() + host.size());
  return result;
}

}  // namespace test
