#include <cmath>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "support/checks.hpp"

namespace test::float16_cases {
namespace {

/// A code's value, from the definition of its format. The code after the largest finite one gives
/// the next power of two, which is what rounding compares against.
template <class T>
double magnitude_of(int code) {
  constexpr int fraction_bits = std::is_same_v<T, strida::half> ? 10 : 7;
  constexpr int bias = (1 << (14 - fraction_bits)) - 1;
  const int exponent = code >> fraction_bits;
  const int fraction = code % (1 << fraction_bits);
  return std::ldexp(fraction + (exponent > 0 ? 1 << fraction_bits : 0),
                    std::max(exponent, 1) - bias - fraction_bits);
}

TEST_CASE_TEMPLATE("16-bit floats: every code, and rounding around every midpoint", T, strida::half,
                   strida::bfloat16) {
  constexpr int infinity = std::is_same_v<T, strida::half> ? 0x7c00 : 0x7f80;
  std::vector<float> inputs;
  std::vector<int> codes;
  int wrong = 0;
  for (int code = 0; code < infinity; ++code) {
    const double middle = (magnitude_of<T>(code) + magnitude_of<T>(code + 1)) / 2;
    wrong += T::from_bits(code) != magnitude_of<T>(code);
    // Through float, these two would land on the midpoint and be rounded a second time.
    wrong += T(std::nextafter(middle, 0.0)).bits() != code;
    wrong += T(std::nextafter(middle, 1e300)).bits() != code + 1;
    const auto tie = static_cast<float>(middle);
    inputs.insert(inputs.end(), {static_cast<float>(-magnitude_of<T>(code)),
                                 std::nextafter(tie, 0.0F), tie, std::nextafter(tie, INFINITY)});
    codes.insert(codes.end(), {code | 0x8000, code, code + code % 2, code + 1});
  }
  inputs.insert(inputs.end(), {INFINITY, -INFINITY, NAN});
  codes.insert(codes.end(), {infinity, infinity | 0x8000});
  for (std::size_t i = 0; i < codes.size(); ++i) wrong += T(inputs[i]).bits() != codes[i];
  CHECK(wrong == 0);
  CHECK(std::isnan(static_cast<float>(T(NAN))));

  for_each_executor([&](executor& ex) {
    const auto narrow =
        strida::eval(ex, strida::cast<T>(strida::make_view(inputs.data(), {inputs.size()})));
    const auto wide = strida::eval(ex, strida::cast<float>(narrow));
    for (std::size_t i = 0; i < codes.size(); ++i)
      wrong += narrow(i).bits() != codes[i] || wide(i) != narrow(i);
    CHECK(wrong == 0);
    CHECK(std::isnan(wide(codes.size())));
  });
}

}  // namespace
}  // namespace test::float16_cases
