#pragma once

// Arrays and pointwise expressions as ranges, for the standard library's algorithms and Thrust's.

#include <cstddef>
#include <iterator>
#include <strida/expr/element_reader.hpp>
#include <strida/expr/flatten.hpp>
#include <type_traits>

#if defined(__CUDACC__)
#include <thrust/iterator/iterator_categories.h>
#endif

namespace strida {
namespace detail {

/// Thrust tells from this where an algorithm is to run.
#if defined(__CUDACC__)
template <class Space>
using category_in =
    std::conditional_t<std::same_as<Space, host_space>, std::random_access_iterator_tag,
                       thrust::random_access_device_iterator_tag>;
#else
template <class Space>
using category_in = std::random_access_iterator_tag;
#endif

template <class View>
struct array_elements {
  View array;
  bool dense = false;

  STRIDA_HOST_DEVICE auto& operator[](int64_t number) const {
    return dense ? array.data()[number] : array[unravel(number, array.shape())];
  }
};

template <class Flat, class T = typename Flat::value_type>
struct computed_elements {
  element_reader<compute_t<T>, Flat> values;

  STRIDA_HOST_DEVICE T operator[](int64_t number) const {
    return convert<T>(values[unravel(number, values.shape())]);
  }
};

template <class Elements, class Space>
class element_iterator {
 public:
  using reference = decltype(std::declval<const Elements&>()[0]);
  using value_type = std::remove_cvref_t<reference>;
  using pointer = std::add_pointer_t<reference>;
  using difference_type = std::ptrdiff_t;
  using iterator_category = category_in<Space>;

  element_iterator() = default;
  STRIDA_HOST_DEVICE element_iterator(const Elements& all, difference_type number)
      : all_(all), number_(number) {}

  STRIDA_HOST_DEVICE reference operator*() const { return all_[number_]; }
  STRIDA_HOST_DEVICE reference operator[](difference_type ahead) const {
    return all_[number_ + ahead];
  }

  STRIDA_HOST_DEVICE element_iterator& operator+=(difference_type ahead) {
    number_ += ahead;
    return *this;
  }
  STRIDA_HOST_DEVICE element_iterator& operator-=(difference_type back) { return *this += -back; }
  STRIDA_HOST_DEVICE element_iterator& operator++() { return *this += 1; }
  STRIDA_HOST_DEVICE element_iterator& operator--() { return *this -= 1; }
  STRIDA_HOST_DEVICE element_iterator operator++(int) { return {all_, number_++}; }
  STRIDA_HOST_DEVICE element_iterator operator--(int) { return {all_, number_--}; }
  STRIDA_HOST_DEVICE element_iterator operator+(difference_type ahead) const {
    return {all_, number_ + ahead};
  }
  STRIDA_HOST_DEVICE element_iterator operator-(difference_type back) const {
    return *this + -back;
  }
  STRIDA_HOST_DEVICE friend element_iterator operator+(difference_type ahead,
                                                       const element_iterator& from) {
    return from + ahead;
  }
  STRIDA_HOST_DEVICE difference_type operator-(const element_iterator& other) const {
    return number_ - other.number_;
  }

  // The result of <=> is the standard library's, which a kernel cannot call.
  STRIDA_HOST_DEVICE bool operator==(const element_iterator& other) const {
    return *this - other == 0;
  }
  STRIDA_HOST_DEVICE bool operator<(const element_iterator& other) const {
    return *this - other < 0;
  }
  STRIDA_HOST_DEVICE bool operator>(const element_iterator& other) const { return other < *this; }
  STRIDA_HOST_DEVICE bool operator<=(const element_iterator& other) const {
    return !(other < *this);
  }
  STRIDA_HOST_DEVICE bool operator>=(const element_iterator& other) const {
    return !(*this < other);
  }

 private:
  Elements all_{};
  difference_type number_ = 0;
};

template <class Elements, class Space>
struct element_range {
  Elements all;
  std::ptrdiff_t count;

  STRIDA_HOST_DEVICE element_iterator<Elements, Space> begin() const { return {all, 0}; }
  STRIDA_HOST_DEVICE element_iterator<Elements, Space> end() const { return {all, count}; }
  STRIDA_HOST_DEVICE std::ptrdiff_t size() const { return count; }
};

}  // namespace detail

/// The elements of `x` in row-major order, whatever its strides, as a range with random access.
/// Those of an array are references into it. Those of a pointwise expression are computed as they
/// are read. The iterators borrow the arrays, and may outlive the range.
template <detail::expression X>
auto elements(X&& x) {
  if constexpr (detail::array<X>) {
    static_assert(std::is_lvalue_reference_v<X> || detail::is_view<std::remove_cvref_t<X>>,
                  "strida::elements: a temporary tensor would be freed too early; give it a name");
    const auto array = detail::borrow(x);
    using view_type = std::remove_const_t<decltype(array)>;
    return detail::element_range<detail::array_elements<view_type>, typename view_type::space>{
        {array, detail::is_row_major(array)}, array.size()};
  } else {
    using node = detail::node_t<X>;
    static_assert(
        detail::is_flat<node>,
        "strida::elements: only a pointwise expression of named arrays has iterators; use eval");
    using all = detail::computed_elements<node>;
    return detail::element_range<all, typename node::space>{all{decltype(all::values)(x)},
                                                            detail::product(x.shape())};
  }
}

}  // namespace strida
