#pragma once

#include <doctest/doctest.h>

#include <sstream>
#include <strida/core/print.hpp>
#include <string>

namespace examples {

//! [printed]
using namespace strida;

/// What `std::cout << array` prints, on one line and to four significant digits.
template <class Array>
std::string printed(const Array& array) {
  std::stringstream text;
  text.precision(4);
  text << array;
  std::string line, word;
  while (text >> word) line += (line.empty() ? "" : " ") + word;
  return line;
}
//! [printed]

}  // namespace examples
