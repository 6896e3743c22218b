#include <cmath>

#include "reference/roi_align.hpp"
#include "support/checks.hpp"

namespace test::roi_align_cases {
namespace {

using reference::aligning;

reference::unary_result run(executor& ex, const array& input, const array& rois, const array& d_out,
                            const aligning& how) {
  const placed<float, 2> list(ex, rois);
  const strida::dims<2> bins{d_out.shape[2], d_out.shape[3]};
  return run_unary<float, 4>(ex, input, d_out, layout::row_major, [&](const auto& x) {
    if (rois.shape[1] == 5)
      return strida::roi_align(x, list.view, {bins, how.scale, how.ratio, how.aligned});
    return strida::roi_align_rotated(x, list.view,
                                     {bins, how.scale, how.ratio, how.aligned, how.clockwise});
  });
}

/// Some reach outside the image, and some are smaller than a pixel.
array random_rois(random& rng, index count, index images, bool rotated) {
  array rois = rng.uniform({count, rotated ? 6 : 5}, -4, 24);
  for (index k = 0; k < count; ++k) {
    rois(k, 0) = static_cast<double>(rng.between(0, images - 1));
    for (int axis = 1; axis <= 2; ++axis)
      rois(k, axis + 2) = (rotated ? 0 : rois(k, axis)) + rng.uniform(0.1, k % 4 == 0 ? 2 : 25);
  }
  return rounded_to<float>(rois);
}

TEST_CASE("roi_align: the same bits for any division of work") {
  random rng(2);
  const array input = rng.uniform({1, 40, 20, 20}, -1, 1);
  const array rois = random_rois(rng, 60, 1, false);
  const array d_out = rng.uniform({60, 40, 2, 2}, -1, 1);
  check_deterministic([&](executor& ex) {
    const auto got = run(ex, input, rois, d_out, {1, 2, true, false, false});
    return std::vector{got.out, got.d_input};
  });
}

TEST_CASE("roi_align: short rois all down a tall image, and with a gap between them") {
  random rng(3);
  const index count = 300;
  const aligning how{1, 5, true, false, false};
  const array input = rng.uniform({2, 11, 400, 64}, -1, 1);
  const array d_out = rng.uniform({count, 11, 2, 1}, -1, 1);
  for (int trial = 0; trial < 4; ++trial) {
    CAPTURE(trial);
    const bool rotated = trial % 2 == 1;
    array rois = random_rois(rng, count, 2, rotated);
    for (index k = 0; k < count; ++k) {
      const auto down =
          static_cast<double>(rois(k, 0) == 0 ? rng.between(-30, 400) : rng.among({10, 300}));
      rois(k, 2) += down;
      if (!rotated) rois(k, 4) += down;
      if (!rotated && k % 7 == 0) std::swap(rois(k, 2), rois(k, 4));
      if (trial < 2 || k % 10 != 0) continue;
      const double odd = rng.among<double>({NAN, INFINITY, -3e38, 1e20});
      // Rounding decides where the middle sample of a huge rotated side lies.
      rois(k, rng.between(1, rotated && std::isfinite(odd) ? 2 : 4)) = odd;
    }
    rois = rounded_to<float>(rois);
    const auto expected = reference::roi_align(input, rois, d_out, how);
    check_deterministic([&](executor& ex) {
      const auto got = run(ex, input, rois, d_out, how);
      // Coordinates of about 400 are rounded to float.
      check_close(got.out, expected.out, tolerance_for<float>(100));
      check_close(got.d_input, expected.d_input, tolerance_for<float>(100));
      return std::vector{got.out, got.d_input};
    });
  }
}

TEST_CASE("roi_align: empty, huge and NaN rois, and none") {
  const array input({1, 1, 2, 2}, {1, 2, 3, 4});
  const aligning adaptive{1, 0, true, false, false};
  for_each_executor([&](executor& ex) {
    const array rois(
        {4, 5}, {0, 1, 1, 1, 1, 0, NAN, 0, 1, 1, 0, -3e38, -3e38, 3e38, 3e38, 0, 0, 0, 1e9, 1e9});
    const auto got = run(ex, input, rois, array({4, 1, 1, 1}, 1), adaptive);
    check_values(got.out, {0, 0, 0, 0});
    check_values(got.d_input, {0, 0, 0, 0});
    check_values(run(ex, input, array({0, 6}), array({0, 1, 1, 1}), adaptive).d_input,
                 {0, 0, 0, 0});
  });
}

reference::unary_result run_max(executor& ex, const array& input, const array& rois,
                                const array& d_out, const aligning& how) {
  const placed<float, 2> list(ex, rois);
  auto result = run_unary<float, 4>(ex, input, d_out, layout::row_major, [&](const auto& x) {
    return strida::roi_align_max(
        x, list.view, {{d_out.shape[2], d_out.shape[3]}, how.scale, how.ratio, how.aligned});
  });
  ex.synchronize();
  return result;
}

TEST_CASE("roi_align_max: the same bits for any division of work") {
  random rng(4);
  const array input = rng.multiples({2, 35, 14, 17}, -1, 1, 0.5),
              rois = random_rois(rng, 9, 2, false);
  const array d_out = rng.uniform({9, 35, 2, 32}, -1, 1);
  check_deterministic([&](executor& ex) {
    const auto got = run_max(ex, input, rois, d_out, {1, 2, true, false, false});
    return std::vector{got.out, got.d_input};
  });
}

TEST_CASE("roi_align_max: negative and NaN samples, and odd rois") {
  const aligning adaptive{1, 0, true, false, false};
  for_each_executor([&](executor& ex) {
    // The whole image, half outside it, with no samples, and NaN.
    const array rois({4, 5}, {0, 0, 0, 2, 2, 0, 0, 0, 4, 1, 0, 1, 1, 1, 1, 0, NAN, 0, 1, 1});
    const array input({1, 2, 2, 2}, {-4, -3, -1, -2, 1, 2, 3, NAN});
    const auto got = run_max(ex, input, rois, array({4, 2, 1, 1}, 1), adaptive);
    check_values(got.out, {-1, NAN, 0, NAN, 0, 0, 0, 0});
    check_values(got.d_input, {0, 0, 1, 0, 2, 0, 0, 0});
    check_close(run_max(ex, input, array({0, 5}), array({0, 2, 1, 1}), adaptive).d_input,
                array(input.shape));
    check_error(
        [&] {
          run_max(ex, input, array({1, 5}, {1, 0, 0, 1, 1}), array({1, 2, 1, 1}), adaptive);
        },
        {"roi_align_max", "roi 0", "[0, 1)"});
  });
}

TEST_CASE("roi_align: bad arguments") {
  executor ex;
  const placed<float, 4> x(ex, array({1, 1, 2, 2}, 1)), out(ex, blank({1, 1, 1, 1}));
  const placed<float, 2> rois(ex, array({1, 5}, {1, 0, 0, 1, 1}));
  check_error(
      [&] {
        strida::assign(ex, out.view, strida::roi_align(x.view, rois.view, {{1, 1}})),
            ex.synchronize();
      },
      {"roi_align", "roi 0", "[0, 1)"});
  check_values(out.read(), {finds_faults_late ? 0 : filler});
  check_error(
      [&] {
        strida::roi_align(x.view, rois.view, {{1, 1}, 1, 5000});
      },
      {"sampling_ratio", "1024"});
  check_error(
      [&] {
        strida::ps_roi_align(x.view, rois.view, {{2, 2}});
      },
      {"ps_roi_align", "multiple of 4"});
  check_error(
      [&] {
        strida::roi_align_rotated(x.view, rois.view, {{1, 1}});
      },
      {"roi_align_rotated", "(K, 6)"});
}

}  // namespace
}  // namespace test::roi_align_cases
