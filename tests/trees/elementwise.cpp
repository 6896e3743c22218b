// The pointwise functions of the array API standard, against the C library and its derivatives.

#include <cmath>

#include "support/checks.hpp"

namespace test::elementwise_cases {
namespace {

using std::int32_t, std::int64_t, std::uint32_t, std::uint64_t, std::uint8_t;

/// All the functions of one test share an output and a gradient, a column to each.
template <class Make>
void check_functions(const std::vector<double>& points, const Make& make,
                     const std::vector<double (*)(double)>& exact) {
  const std::vector<index> extents{std::ssize(points), std::ssize(exact)};
  array x(extents), values(extents), slopes(extents);
  for (index i = 0; i < extents[0]; ++i) {
    for (index f = 0; f < extents[1]; ++f) {
      values(i, f) = exact[f](x(i, f) = points[i]);
      slopes(i, f) = (exact[f](points[i] + 1e-6) - exact[f](points[i] - 1e-6)) / 2e-6;
    }
  }
  for_each_executor([&](executor& ex) {
    const auto got = run_unary<float, 2>(
        ex, x, array(extents, 1), layout::row_major,
        [&](const auto& v) { return make([&](index f) { return slice(v, 1, f, f + 1); }); });
    check_close(got.out, values, tolerance_for<float>(0.1));
    check_close(got.d_input, slopes, tolerance_for<float>(0.1));
  });
}

TEST_CASE("elementwise: logarithms, hyperbolic functions and the error function") {
  check_functions({0.125, 0.5, 0.875},
                  [](const auto& x) {
                    return concat(1, expm1(x(0)), log1p(x(1)), log2(x(2)), log10(x(3)), sinh(x(4)),
                                  cosh(x(5)), asinh(x(6)), acosh(x(7) + 1), atanh(x(8)), erf(x(9)),
                                  gelu(x(10)));
                  },
                  {std::expm1, std::log1p, std::log2, std::log10, std::sinh, std::cosh, std::asinh,
                   [](double x) { return std::acosh(x + 1); }, std::atanh, std::erf,
                   [](double x) { return x * std::erfc(-x / std::sqrt(2)) / 2; }});
}

TEST_CASE("elementwise: signs, remainders, and functions of two arguments") {
  check_functions(
      {-2.625, -0.375, 1.625},
      [](const auto& x) {
        return concat(1, square(x(0)), reciprocal(+x(1)), trunc(x(2)) + sign(x(2)),
                      copysign(x(3), -1), hypot(x(4), x(4) + 1), logaddexp(x(5), 2 * x(5)),
                      x(6) % 0.5, 4 % x(7), floor_divide(x(8), -0.5));
      },
      {[](double x) { return x * x; }, [](double x) { return 1 / x; },
       [](double x) { return std::trunc(x) + std::copysign(1, x); },
       [](double x) { return -std::abs(x); }, [](double x) { return std::hypot(x, x + 1); },
       [](double x) { return std::log(std::exp(x) + std::exp(2 * x)); },
       [](double x) { return x - 0.5 * std::floor(x / 0.5); },
       [](double x) { return 4 - x * std::floor(4 / x); },
       [](double x) { return std::floor(x / -0.5); }});
}

TEST_CASE("elementwise: special values") {
  for_each_executor([](executor& ex) {
    const placed<float, 1> values(ex, array({5}, {-INFINITY, -0.0, 1, INFINITY, NAN}));
    const auto x = values.view;
    check_values(values_of(ex, isnan(x) + 2 * isinf(x) + 4 * isfinite(x) + 8 * signbit(x)),
                 {10, 12, 4, 2, 1});
    check_values(values_of(ex, sign(x)), {-1, 0, 1, 1, NAN});
    check_values(values_of(ex, logaddexp(x, x) - std::log(2)), {-INFINITY, 0, 1, INFINITY, NAN},
                 tolerance_for<float>(1));
    check_values(values_of(ex, hypot(x, flip(x, 0)) > 1e38), {1, 1, 0, 1, 1});
    check_values(values_of(ex, floor_divide(x, 0.1F)), {NAN, 0, 9, NAN, NAN});
    check_values(values_of(ex, -1 % x), {-1, NAN, 0, INFINITY, NAN});
    check_values(values_of(ex, nextafter(x, -2)),
                 {-0x1.fffffep127, -0x1p-149, 0x1.fffffep-1, 0x1.fffffep127, NAN});
    check_values(values_of(ex, nextafter(strida::cast<strida::half>(x), 2)),
                 {-65504, 0x1p-24, 1 + 0x1p-10, 65504, NAN});
  });
}

TEST_CASE("elementwise: the bit operators") {
  for_each_executor([](executor& ex) {
    const placed<int32_t, 1> a(ex, array({4}, {12, -12, 5, -1})), b(ex, array({4}, {2, 1, 32, -1}));
    check_values(
        values_of(ex, stack(0, a.view & 6, a.view | b.view, a.view ^ b.view, ~a.view,
                            a.view << b.view, a.view >> b.view)),
        {4, 4, 4, 6, 14, -11, 37, -1, 14, -11, 37, 0, -13, 11, -6, 0, 48, -24, 0, 0, 3, -6, 0, -1});
    check_values(values_of(ex, ~strida::cast<uint8_t>(a.view)), {243, 255, 250, 255});
    const auto odd_one = ~(a.view > 0) ^ (b.view > 0);
    static_assert(std::same_as<decltype(odd_one)::value_type, bool>);
    check_values(values_of(ex, odd_one), {1, 0, 1, 1});
    check_error([&] { a.view & 0xffffffff; }, {"operator&", "32-bit", "4294967295"});
  });
}

TEST_CASE("elementwise: unsigned integers of 32 and 64 bits") {
  for_each_executor([](executor& ex) {
    constexpr double most = 0x1p32 - 1;
    const placed<uint32_t, 1> words(ex, array({3}, {1, 0x1p31, most}));
    const auto x = words.view;
    check_values(values_of(ex, abs(x - 2)), {most, 0x1p31 - 2, most - 2});
    check_values(values_of(ex, floor_divide(x, x.flip(0)) + (x >> 31)), {0, 2, 0});
    check_values(values_of(ex, x + strida::full<int32_t>({1}, -2)), {-1, 0x1p31 - 2, most - 2});
    check_values(values_of(ex, strida::cast<int32_t>(x)), {1, 0x1p31 - 1, 0x1p31 - 1});
    check_values(values_of(ex, strida::cast<std::int8_t>(x)), {1, 127, 127});
    check_values(values_of(ex, strida::cast<uint32_t>(strida::arange(-1, 2) * (int64_t{1} << 40))),
                 {0, 0, most});
    check_values(values_of(ex, stack(0, sum(x), max(x), argmin(x))), {0x1p31 + 0x1p32, most, 0});
    const auto high = strida::eval(ex, strida::cast<uint64_t>(x) << 32);
    CHECK(item(ex, max(high | 0x8000000000000001U)) == 0xffffffff00000001U);
    CHECK(item(ex, sum(high)) == uint64_t{1} << 63U);
    check_values(values_of(ex, high / 0x1p32), {1, 0x1p31, 0x1p32});
    check_error([&] { static_cast<void>(x > -1); }, {"operator>", "unsigned", "-1"});
  });
}

}  // namespace
}  // namespace test::elementwise_cases
