#pragma once

// The arguments of an operator that is defined one element at a time.

#include <strida/expr/program.hpp>
#include <utility>

namespace strida::detail {

/// An input: a flat tree that is computed where it is read.
template <class Real, class Flat>
class element_reader {
 public:
  using value_type = Real;
  static constexpr int rank = Flat::rank;

  element_reader() = default;
  explicit element_reader(const Flat& flat)
      : program_(compile<Real>(flat, rank)), shape_(flat.shape()) {}

  STRIDA_HOST_DEVICE const dims<rank>& shape() const { return shape_; }
  STRIDA_HOST_DEVICE int64_t extent(int axis) const { return shape_[axis]; }

  STRIDA_HOST_DEVICE STRIDA_INLINE Real operator[](const dims<rank>& at) const {
    return static_cast<Real>(value_of(program_.formula, at));
  }

  template <std::integral... Indices>
  STRIDA_HOST_DEVICE STRIDA_INLINE Real operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == rank, "strida: give one index for each axis");
    return (*this)[dims<rank>{indices...}];
  }

 private:
  template <int Slot, class T>
  STRIDA_HOST_DEVICE STRIDA_INLINE compute_t<T> value_of(input_term<Slot, T>,
                                                         const dims<rank>& at) const {
    const strided_operand& array = program_.operands[Slot];
    int64_t offset = 0;
    STRIDA_UNROLL
    for (int axis = 0; axis < rank; ++axis) offset += at[axis] * array.strides[axis];
    return static_cast<compute_t<T>>(reinterpret_cast<const T*>(array.data)[offset]);
  }

  template <class T>
  STRIDA_HOST_DEVICE STRIDA_INLINE T value_of(constant_term<T> term, const dims<rank>&) const {
    return term.value;
  }

  template <class T, class Function, class... Terms>
  STRIDA_HOST_DEVICE STRIDA_INLINE typename call_term<T, Function, Terms...>::real value_of(
      const call_term<T, Function, Terms...>& term, const dims<rank>& at) const {
    return call(term, at, std::index_sequence_for<Terms...>{});
  }

  template <class Term, std::size_t... Index>
  STRIDA_HOST_DEVICE STRIDA_INLINE typename Term::real call(const Term& term, const dims<rank>& at,
                                                            std::index_sequence<Index...>) const {
    return term.on_scalars(value_of(item<Index>(term.terms), at)...);
  }

  decltype(compile<Real>(std::declval<Flat>(), 0)) program_;
  dims<rank> shape_;
};

/// Indices stay integers, and an operator that gives integers reads floats as they are.
template <class Real, class Flat, class T = typename Flat::value_type>
auto read_elements(const Flat& flat) {
  constexpr bool keeps_type = floating<T> ? !floating<Real> : sizeof(T) >= sizeof(int32_t);
  return element_reader<std::conditional_t<keeps_type, compute_t<T>, Real>, Flat>(flat);
}

/// Stands for the gradient of an input with no mark under it.
template <int Rank>
struct ignored_gradient {
  static constexpr bool wanted = false;
  template <class Real>
  STRIDA_HOST_DEVICE void add(const dims<Rank>&, Real) const {}
};

}  // namespace strida::detail
