#pragma once

#include <concepts>
#include <cstdio>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>

namespace strida {

/// Thrown for bad arguments, before any output is written.
class error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

template <class Part>
void append(std::string& text, const Part& part) {
  if constexpr (std::integral<Part>) {
    text += std::to_string(part);
  } else if constexpr (std::floating_point<Part>) {
    char digits[32];
    std::snprintf(digits, sizeof digits, "%g", static_cast<double>(part));
    text += digits;
  } else if constexpr (std::convertible_to<Part, std::string_view>) {
    text += part;
  } else {
    text += to_string(part);
  }
}

template <class... Parts>
std::string join(const Parts&... parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

/// Throws "strida::<operation>: <argument>: expected <expected>, got <got>".
template <class Expected, class Got>
[[noreturn, gnu::cold, gnu::noinline]] void fail(std::string_view operation,
                                                 std::string_view argument,
                                                 const Expected& expected, const Got& got) {
  throw error(join("strida::", operation, ": ", argument, ": expected ", expected, ", got ", got));
}

/// Refuses a value outside an enumeration whose `choices` are numbered from 0.
template <class Enum>
void check_choice(std::string_view operation, std::string_view argument, Enum value,
                  std::initializer_list<const char*> choices) {
  const auto number = static_cast<int>(value);
  if (number >= 0 && number < static_cast<int>(choices.size())) return;
  std::string expected;
  for (const char* choice : choices) expected += join(expected.empty() ? "one of " : ", ", choice);
  fail(operation, argument, expected, number);
}

}  // namespace detail
}  // namespace strida
