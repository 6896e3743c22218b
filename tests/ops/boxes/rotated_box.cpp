#include <cmath>

#include "reference/detection.hpp"
#include "support/checks.hpp"

namespace test::rotated_box_cases {
namespace {

using reference::box_coding;

constexpr box_coding encoding{false, {1, 1, 1, 1, 1}, INFINITY};
constexpr box_coding decoding{true, {1, 1, 1, 1, 1}, INFINITY};

template <class T>
reference::box_result run(executor& ex, const array& anchors, const array& other,
                          const array& d_out, const box_coding& how) {
  const placed<T, 3> a(ex, anchors);
  const placed<T, 3> da(ex, blank(anchors.shape));
  const auto marked = strida::with_grad(a.view, da.view);
  strida::rotated_box_encode_options encode;
  strida::rotated_box_decode_options decode{.max_log_ratio = how.cap};
  for (int i = 0; i < 5; ++i) encode.weight[i] = decode.weight[i] = static_cast<float>(how.k[i]);
  const auto [out, d_other] =
      how.decodes ? run_unary<T, 3>(ex, other, d_out, layout::row_major,
                                    [&](const auto& x) {
                                      return strida::rotated_box_decode(marked, x, decode);
                                    })
                  : run_unary<T, 3>(ex, other, d_out, layout::row_major, [&](const auto& x) {
                      return strida::rotated_box_encode(marked, x, encode);
                    });
  return {out, da.read(), d_other};
}

template <class T>
array code_one(executor& ex, const std::vector<double>& anchor, const std::vector<double>& other,
               const box_coding& how) {
  return run<T>(ex, array({1, 5, 1}, anchor), array({1, 5, 1}, other), array({1, 5, 1}), how).out;
}

/// One box in six is thinner than the least size of 1.
array random_boxes(random& rng, index batches, index count) {
  array boxes = rng.uniform({batches, 5, count}, 0, 16);
  reference::for_each_index({batches, count, 2, 1}, [&](index b, index n, index axis, index) {
    boxes(b, axis + 2, n) =
        boxes(b, axis, n) + (rng.between(0, 5) == 0 ? rng.uniform(-1, 0.5) : rng.uniform(4, 16));
    boxes(b, 4, n) = rng.uniform(-70, 70) + rng.among({0.0, 0.0, 180.0});
  });
  return boxes;
}

TEST_CASE("rotated boxes: required cases" * large()) {
  for_each_executor([](executor& ex) {
    const tolerance in_float{5e-5, 2e-5};
    const std::vector<double> anchor{44.2877, 9.1412, 88.7575, 25.8879, 64.8047};
    const std::vector<double> box{39.1763, 0.9838, 78.1028, 29.5997, 51.5907};
    const std::vector<double> base{32.1855, 41.9922, 64.1435, 62.5325, 34.607};
    const std::vector<double> deltas{1.8725, -1.8915, 0.2395, -0.4622, -34.6539};
    check_values(code_one<float>(ex, anchor, box, encoding),
                 {-0.1773, -0.1327, -0.1331, 0.5358, -0.8643}, in_float);
    check_values(code_one<float>(ex, base, deltas, decoding),
                 {87.70366, 6.9412346, 128.31055, 19.879467, -88.313515}, in_float);
    check_values(code_one<float>(ex, anchor, box, {false, {10, 10, 5, 5, 2}, INFINITY}),
                 {-1.772675, -1.327306, -0.665675, 2.678807, -1.728591}, in_float);
    check_values(code_one<float>(ex, base, deltas, {true, {10, 10, 5, 5, 2}, INFINITY}),
                 {37.385615, 39.013815, 70.911658, 57.740489, -86.560244}, in_float);
    const tolerance in_half{5e-5, 2e-5 + 0x1p-10};
    check_values(code_one<strida::half>(ex, {30.69, 32.6, 45.94, 59.88, -44.53},
                                        {30.44, 18.72, 33.22, 45.56, 8.5}, encoding),
                 {-0.4253, -0.5166, -1.702, -0.0162, 1.133}, in_half);
    check_values(code_one<strida::half>(ex, {4.137, 33.72, 29.4, 54.06, 41.28},
                                        {0.0244, -1.992, 0.2109, 0.315, -37.25}, decoding),
                 {1.786, -10.58, 33, 17.3, -88.44}, in_half);
    check_values(code_one<float>(ex, {0, 0, 10, 10, 0}, {5, 0, 5, 10, 0}, encoding),
                 {0.05, 0, -2.302585, 0, 0}, {1e-6});
  });
}

TEST_CASE("rotated boxes: finite differences, and the adjoint identity along a direction") {
  executor ex;
  random rng(2);
  for (const box_coding& how : {encoding, decoding, box_coding{true, {2, 2, 4, 4, 3}, 0.1}}) {
    const array anchors = random_boxes(rng, 2, 6);
    const array other = how.decodes ? rng.uniform(anchors.shape, -1, 1) : random_boxes(rng, 2, 6);
    const array d_out = rng.uniform(anchors.shape, -1, 1);
    const auto got = run<double>(ex, anchors, other, d_out, how);
    const auto loss = [&](const array& a, const array& b) {
      return reference::dot(run<double>(ex, a, b, d_out, how).out, d_out);
    };
    check_finite_differences([&](const array& x) { return loss(x, other); }, anchors,
                             got.d_anchors);
    check_finite_differences([&](const array& x) { return loss(anchors, x); }, other, got.d_other);
    const array direction = rng.uniform(anchors.shape, -1, 1);
    const auto moved = [&](const array& step) {
      array x = other;
      for (std::size_t i = 0; i < x.values.size(); ++i)
        x.values[i] += step.values[0] * direction.values[i];
      return loss(anchors, x);
    };
    check_finite_differences(moved, array({1}), array({1}, reference::dot(direction, got.d_other)));
  }
}

TEST_CASE("rotated boxes: decoding undoes encoding, past 65,535 boxes and batches" * large()) {
  random rng(3);
  for (const auto& [batches, count] : {std::pair{1, 65537}, {65537, 1}}) {
    const array anchors = random_boxes(rng, batches, count);
    const array deltas = rounded_to<float>(rng.uniform(anchors.shape, 0.1, 1));
    check_deterministic([&](executor& ex) {
      const placed<float, 3> a(ex, anchors);
      const placed<float, 3> d(ex, deltas);
      const array again = values_of(
          ex, strida::rotated_box_encode(a.view, strida::rotated_box_decode(a.view, d.view)));
      check_close(again, deltas, {2e-5});
      return std::vector{again};
    });
  }
}

TEST_CASE("rotated boxes: an upright anchor stays finite, and NaN stays in its own box") {
  for_each_executor([](executor& ex) {
    const array anchors({1, 5, 2}, {0, NAN, 0, 0, 4, 4, 2, 2, 90, 0});
    const auto got = run<float>(ex, anchors, array({1, 5, 2}), array({1, 5, 2}, 1), decoding);
    CHECK(std::abs(got.out(0, 4, 0)) == doctest::Approx(90));
    for (int field = 0; field < 5; ++field)
      CHECK(std::isfinite(got.d_anchors(0, field, 0) + got.d_other(0, field, 0)));
    CHECK(std::isnan(got.out(0, 0, 1)));
    CHECK(got.out(0, 3, 1) == 2);
  });
}

TEST_CASE("rotated boxes: bad arguments") {
  executor ex;
  const placed<float, 3> boxes(ex, array({1, 5, 3}));
  const auto v = boxes.view;
  check_error(
      [&] {
        strida::rotated_box_encode(v, v, {{1, 1, 0, 1, 1}});
      },
      {"rotated_box_encode", "weight[2]", "other than 0"});
  check_error(
      [&] {
        strida::rotated_box_decode(v, v, {{1, NAN, 1, 1, 1}});
      },
      {"rotated_box_decode", "weight[1]"});
  check_error([&] { strida::rotated_box_decode(v, v, {.max_log_ratio = NAN}); }, {"max_log_ratio"});
  check_error([&] { strida::rotated_box_decode(v, v.slice(2, 0, 2)); },
              {"deltas", "(1, 5, 3)", "(1, 5, 2)"});
  check_error(
      [&] {
        strida::rotated_box_encode(v.permute({0, 2, 1}), v);
      },
      {"anchors", "(B, 5, N)", "(1, 3, 5)"});
}

}  // namespace
}  // namespace test::rotated_box_cases
