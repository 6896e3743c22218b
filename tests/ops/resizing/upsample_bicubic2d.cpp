#include <algorithm>
#include <cmath>

#include "reference/sampling.hpp"
#include "support/checks.hpp"

namespace test::upsample_bicubic2d_cases {
namespace {

using options = strida::upsample_bicubic2d_options;

template <class T>
reference::unary_result run(executor& ex, const array& input, const array& d_out,
                            const options& how, const arrangement& arrange = layout::row_major) {
  return run_unary<T, 4>(ex, input, d_out, arrange,
                         [&](const auto& x) { return strida::upsample_bicubic2d(x, how); });
}

template <class T>
void check_case(random& rng, const std::vector<index>& shape, const options& how, double top,
                const arrangement& arrange = layout::row_major) {
  const array input = rounded_to<T>(rng.uniform(shape, 0, top));
  const array d_out =
      rounded_to<T>(rng.uniform({shape[0], shape[1], how.size[0], how.size[1]}, -1, 1));
  const auto expected =
      reference::upsample_bicubic2d(input, d_out, how.align_corners, how.scales[0], how.scales[1]);
  // Coordinates are rounded to the computing type, as in PyTorch, so the error grows with them.
  const bool copies = how.align_corners && how.size == strida::dims<2>{shape[2], shape[3]};
  const double coordinates = copies ? 0 : 1 + static_cast<double>(std::max(shape[2], shape[3])) / 8;
  const double terms = std::sqrt(
      static_cast<double>(d_out.values.size()) / static_cast<double>(input.values.size()) + 1);
  for_each_executor([&](executor& ex) {
    const auto got = run<T>(ex, input, d_out, how, arrange);
    check_close(got.out, expected.out, tolerance_for<T>(top * coordinates));
    check_close(got.d_input, expected.d_input, tolerance_for<T>(terms * coordinates));
  });
}

TEST_CASE_TEMPLATE("upsample_bicubic2d: required cases" * large(), T, float, strida::half) {
  random rng(1);
  for (const auto& shape : std::vector<std::vector<index>>{{1, 1, 1, 1},
                                                           {2, 65535, 2, 2},
                                                           {emulated ? 255 : 65535, 2, 4, 8},
                                                           {2, emulated ? 1 : 4, 65535, 2},
                                                           {1, 31, 149, 2}}) {
    check_case<T>(rng, shape, {{shape[2], shape[3]}, true}, 255);
  }
  for (const auto& s :
       std::vector<std::vector<index>>{{1, 1, 2}, {1, 2, 4}, {2, 1, 2}, {2, 2, 10}}) {
    check_case<T>(rng, {s[0], s[0], s[1], s[1]}, {{s[2], s[2]}, true}, 255);
    check_case<T>(rng, {s[0], s[0], s[1], s[1]}, {{s[2], s[2]}, false, {0.5, 0.5}}, 255);
  }
  check_case<T>(rng, {1, 31, 149, 2}, {{2, 149}, true}, 255);
  check_case<T>(rng, {emulated ? 1 : 32, 32, 32, 32}, {{64, 64}, true}, 255);
  check_case<T>(rng, {emulated ? 1 : 32, 32, 32, 32}, {{64, 64}, true}, 6550);
}

TEST_CASE("upsample_bicubic2d: published rows") {
  for_each_executor([](executor& ex) {
    const auto row = [&](const std::vector<double>& values, bool align, double scale) {
      return run<float>(ex, array({1, 1, 1, static_cast<index>(values.size())}, values),
                        array({1, 1, 1, 4}), {{1, 4}, align, {0, scale}})
          .out;
    };
    check_values(row({0, 1}, true, 0), {0, 0.3148, 0.6852, 1}, {6e-5});
    check_values(row({0, 1}, true, 0.5), {0, 0.3148, 0.6852, 1}, {6e-5});
    check_values(row({0, 1}, false, 0), {-0.1055, 0.2266, 0.7734, 1.1055}, {6e-5});
    check_values(row({0, 1}, false, 0.5), {0.5, 1, 1, 1}, {6e-5});
    check_values(row({0, 1, 2}, false, 1.5), {-0.0868, 0.4062, 1.2303, 1.8738}, {6e-5});
  });
}

TEST_CASE("upsample_bicubic2d: many tiles, extreme ratios and long axes" * large()) {
  random rng(3);
  for (const auto& s : std::vector<std::vector<index>>{{1, 3, 150, 700, 301, 1399},
                                                       {1, 2, 600, 2500, 7, 11},
                                                       {1, 1, 2, 3, 500, 1200},
                                                       {1, 150, 60, 20, 30, 70},
                                                       {65536, 1, 1, 2, 2, 3},
                                                       {1, 65536, 2, 1, 3, 2},
                                                       {1, 1, 65536, 1, 131072, 2}}) {
    CAPTURE(s[1]);
    for (const arrangement arrange : {layout::row_major, layout::channels_last}) {
      check_case<float>(rng, {s[0], s[1], s[2], s[3]}, {{s[4], s[5]}}, 1, arrange);
    }
  }
}

TEST_CASE("upsample_bicubic2d: finite differences and the adjoint identity") {
  executor ex;
  random rng(4);
  // The last has equal sizes and a ratio other than 1, so it is no copy in either direction.
  for (const options& how :
       {options{{7, 9}}, {{2, 3}, true}, {{6, 4}, false, {1.5, 1.5}}, {{4, 5}, false, {2, 0.7}}}) {
    const array input = rng.uniform({1, 2, 4, 5}, -1, 1);
    const array d_out = rng.uniform({1, 2, how.size[0], how.size[1]}, -1, 1);
    const auto got = run<double>(ex, input, d_out, how);
    check_adjoint(input, got.out, d_out, got.d_input);
    check_finite_differences(
        [&](const array& x) { return reference::dot(run<double>(ex, x, d_out, how).out, d_out); },
        input, got.d_input);
  }
}

TEST_CASE("upsample_bicubic2d: the same bits for any division of work") {
  random rng(5);
  const array input = rng.uniform({1, 3, 120, 130}, 0, 1);
  const array d_out = rng.uniform({1, 3, 250, 270}, -1, 1);
  check_deterministic([&](executor& ex) {
    const auto got = run<float>(ex, input, d_out, {{250, 270}});
    return std::vector{got.out, got.d_input};
  });
}

TEST_CASE("upsample_bicubic2d: bad arguments") {
  executor ex;
  const placed<float, 4> x(ex, array({1, 1, 2, 2}));
  check_error(
      [&] {
        strida::upsample_bicubic2d(x.view, {{0, 4}});
      },
      {"upsample_bicubic2d", "size", "at least 1", "(0, 4)"});
  check_error(
      [&] {
        strida::upsample_bicubic2d(x.view, {{4, 4}, false, {-1, 0}});
      },
      {"scales", "got -1"});
  check_error(
      [&] {
        strida::upsample_bicubic2d(x.view, {{4, 4}, false, {1, NAN}});
      },
      {"scales", "nan"});
  check_error(
      [&] {
        strida::upsample_bicubic2d(x.view, {{1LL << 40, 1LL << 40}});
      },
      {"result", "at most"});
}

}  // namespace
}  // namespace test::upsample_bicubic2d_cases
