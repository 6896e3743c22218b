#pragma once

#include <concepts>
#include <iosfwd>
#include <strida/core/element.hpp>
#include <strida/core/tensor.hpp>
#include <string>

namespace strida {
namespace detail {

inline constexpr int64_t print_in_full = 1000;  // elements; larger arrays show only their edges
inline constexpr int64_t print_edge = 3;

template <class Stream, class T, int Rank>
void print_nested(Stream& stream, const view<T, Rank>& array, int depth, bool abridge) {
  if constexpr (Rank == 0) {
    stream << static_cast<compute_t<std::remove_const_t<T>>>(array());
  } else {
    const std::string separator =
        Rank == 1 ? ", " : ",\n" + std::string(to_unsigned(depth + 1), ' ');
    const int64_t extent = array.extent(0);
    stream << '[';
    for (int64_t i = 0; i < extent; ++i) {
      if (i > 0) stream << separator;
      if (abridge && i == print_edge && extent > 2 * print_edge) {
        stream << "..." << separator;
        i = extent - print_edge;
      }
      print_nested(stream, array.select(0, i), depth + 1, abridge);
    }
    stream << ']';
  }
}

}  // namespace detail

/// Prints a shape, strides or a position, as "(2, 3)".
template <class Traits, int Rank>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& stream,
                                             const dims<Rank>& values) {
  return stream << to_string(values);
}

/// Prints a host array as nested rows, in the stream's number format. Past 1,000 elements only the
/// edges are shown.
template <class Traits, detail::array Array>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& stream,
                                             const Array& array) {
  static_assert(std::same_as<typename Array::space, host_space>,
                "strida: only host memory can be printed; use copy_to_host");
  if (array.size() == 0) return stream << "[]";
  detail::print_nested(stream, detail::borrow(array), 0, array.size() > detail::print_in_full);
  return stream;
}

}  // namespace strida
