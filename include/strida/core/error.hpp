#pragma once

#include <concepts>
#include <cstdint>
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

/// A piece of a message. Erasing its type keeps the code at each check, and its compile time,
/// small.
class text_part {
 public:
  text_part(std::string_view text)
      : kind_(kind::text), data_(text.data()), number_(static_cast<long long>(text.size())) {}
  text_part(const char* text) : text_part(std::string_view(text)) {}
  text_part(const std::string& text) : text_part(std::string_view(text)) {}
  template <std::integral Integer>
  text_part(Integer value) : kind_(kind::integer), number_(static_cast<long long>(value)) {}
  template <std::floating_point Real>
  text_part(Real value) : kind_(kind::real), real_(static_cast<double>(value)) {}
  /// A shape, strides or a position.
  text_part(const std::int64_t* values, int count)
      : kind_(kind::list), data_(values), number_(count) {}

  [[gnu::cold, gnu::noinline]] void append_to(std::string& text) const {
    if (kind_ == kind::text) {
      text.append(static_cast<const char*>(data_), static_cast<std::size_t>(number_));
    } else if (kind_ == kind::list) {
      for (long long i = 0; i < number_; ++i) {
        text_part(i > 0 ? ", " : "(").append_to(text);
        text_part(static_cast<const std::int64_t*>(data_)[i]).append_to(text);
      }
      text_part(number_ > 0 ? ")" : "()").append_to(text);
    } else {
      char digits[32];
      kind_ == kind::integer ? std::snprintf(digits, sizeof digits, "%lld", number_)
                             : std::snprintf(digits, sizeof digits, "%g", real_);
      text_part(digits).append_to(text);
    }
  }

 private:
  enum class kind { text, integer, real, list } kind_;
  const void* data_ = nullptr;
  long long number_ = 0;
  double real_ = 0;
};

[[gnu::cold, gnu::noinline]] inline std::string join_parts(std::initializer_list<text_part> parts) {
  std::string text;
  for (const text_part& part : parts) part.append_to(text);
  return text;
}

template <class... Parts>
[[gnu::cold]] std::string join(const Parts&... parts) {
  return join_parts({parts...});
}

/// Throws "strida::<operation>: <argument>: expected <expected>, got <got>".
[[noreturn, gnu::cold, gnu::noinline]] inline void fail(std::string_view operation,
                                                        std::string_view argument,
                                                        const text_part& expected,
                                                        const text_part& got) {
  throw error(join("strida::", operation, ": ", argument, ": expected ", expected, ", got ", got));
}

[[noreturn, gnu::cold, gnu::noinline]] inline void fail_choice(
    std::string_view operation, std::string_view argument, int number,
    std::initializer_list<const char*> choices) {
  std::string expected;
  for (const char* choice : choices)
    expected = join(expected, expected.empty() ? "one of " : ", ", choice);
  fail(operation, argument, expected, number);
}

/// Refuses a value outside an enumeration whose `choices` are numbered from 0.
template <class Enum>
void check_choice(std::string_view operation, std::string_view argument, Enum value,
                  std::initializer_list<const char*> choices) {
  const auto number = static_cast<int>(value);
  if (number < 0 || number >= static_cast<int>(choices.size()))
    fail_choice(operation, argument, number, choices);
}

}  // namespace detail
}  // namespace strida
