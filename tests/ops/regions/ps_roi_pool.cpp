#include <cmath>
#include <type_traits>

#include "reference/detection.hpp"
#include "support/checks.hpp"

namespace test::ps_roi_pool_cases {
namespace {

using options = strida::ps_roi_pool_options;
using strida::roi_convention;

/// With `slabs`, the (K, 5) rois are passed as (slabs, 5, K / slabs).
template <class T, class G = float>
reference::unary_result run(executor& ex, const array& input, const array& rois, const array& d_out,
                            const options& how, const arrangement& arrange = layout::row_major,
                            index slabs = 0) {
  if (slabs == 0) {
    const placed<G, 2> list(ex, rois, arrange(rois.shape));
    return run_unary<T, 4>(ex, input, d_out, arrange,
                           [&](const auto& x) { return strida::ps_roi_pool(x, list.view, how); });
  }
  const placed<G, 3> stack(ex, array({slabs, rois.shape[0] / slabs, 5}, rois.values));
  return run_unary<T, 4>(ex, input, d_out, arrange, [&](const auto& x) {
    return strida::ps_roi_pool(x, stack.view.permute({0, 2, 1}), how);
  });
}

template <class T, class G = float>
void check_case(const array& input, const array& rois, const array& d_out, const options& how,
                const arrangement& arrange, index slabs) {
  const auto expected = reference::ps_roi_pool(
      input, rois, d_out,
      {static_cast<int>(how.convention.value), how.spatial_scale, !std::is_same_v<G, double>});
  for_each_executor([&](executor& ex) {
    const auto got = run<T, G>(ex, input, rois, d_out, how, arrange, slabs);
    check_close(got.out, expected.out, tolerance_for<T>(1));
    check_close(got.d_input, expected.d_input, tolerance_for<T>(1));
  });
}

array random_rois(random& rng, index count, index images, double reach) {
  array rois = rng.multiples({count, 5}, -0.2 * reach, 1.2 * reach, 0.5);
  for (index k = 0; k < count; ++k) {
    rois(k, 0) = static_cast<double>(rng.between(0, images - 1));
    for (int axis = 1; axis <= 2 && k % 8 != 0; ++axis) {
      if (rois(k, axis) > rois(k, axis + 2)) std::swap(rois(k, axis), rois(k, axis + 2));
    }
  }
  return rois;
}

/// The roi is passed as a slab under one convention, and as a row under the others.
array pool_one(executor& ex, const array& input, const std::vector<double>& roi,
               const options& how) {
  const index outputs = input.shape[1] / how.output_size[0] / how.output_size[1];
  return run<float>(ex, input, array({1, 5}, roi),
                    array({1, outputs, how.output_size[0], how.output_size[1]}), how,
                    layout::row_major, static_cast<index>(how.convention.value) % 2)
      .out;
}

TEST_CASE("ps_roi_pool: required case" * large()) {
  random rng(1);
  const index outputs = emulated ? 9 : 22;
  array rois({512, 5});
  for (index k = 0; k < 512; ++k) {
    rois(k, 0) = std::floor(static_cast<double>(k) / 128);
    for (int field = 1; field < 5; ++field)
      rois(k, field) = field < 3 ? rng.uniform(0, 10) : rng.uniform(10, 100);
  }
  check_case<float>(rounded_to<float>(rng.uniform({4, 49 * outputs, 84, 84}, 0, 1)),
                    rounded_to<float>(rois), array({512, outputs, 7, 7}, 1),
                    {{7, 7}, 1.0 / 16, roi_convention::rfcn}, layout::row_major, 4);
}

TEST_CASE("ps_roi_pool: the three conventions") {
  array input({1, 4, 6, 6});
  reference::for_each_index(input.shape, [&](index, index c, index h, index w) {
    input(0, c, h, w) = static_cast<double>(100 * c + 6 * h + w);
  });
  struct row {
    std::vector<double> roi;
    double scale;
    std::vector<double> expected[3];
  };
  const row rows[] = {
      {{0, 0, 0, 11, 11}, 0.5, {{7, 110, 225, 328}, {7, 110, 225, 328}, {7, 109.5, 222, 324.5}}},
      {{0, 2, 2, 7, 9}, 1, {{24, 126, 0, 0}, {24, 126, 0, 0}, {21, 122, 0, 0}}},
      {{0, 2.5, 0.5, 6.5, 4.5},
       1,
       {{9, 110.5, 221, 322.5}, {16, 117, 228, 329}, {12.5, 0, 224.5, 0}}},
      {{0, 8, 8, 2, 2}, 0.5, {{28, 128, 228, 328}, {28, 128, 228, 328}, {28, 128, 228, 328}}}};
  for_each_executor([&](executor& ex) {
    for (const row& r : rows) {
      for (int convention = 0; convention < 3; ++convention) {
        check_values(pool_one(ex, input, r.roi, {{2, 2}, r.scale, roi_convention{convention}}),
                     r.expected[convention], {1e-4});
      }
    }
  });
}

TEST_CASE("ps_roi_pool: bin edges use no fused multiply-add") {
  array input({1, 7, 1, 8});
  for (index i = 0; i < 56; ++i) input.values[i] = static_cast<double>(i % 8);
  // The last bin is [5, 6); fused, it would be [5, 7) and give 5.5.
  for_each_executor([&](executor& ex) {
    CHECK(pool_one(ex, input, {0, 1, 0, 59, 0}, {{1, 7}, 0.1, roi_convention::rfcn}).values[6] ==
          5);
  });
}

TEST_CASE("ps_roi_pool: a dimension past 65,535" * large()) {
  random rng(3);
  for (const auto& shape :
       std::vector<std::vector<index>>{{65536, 1, 2, 2}, {1, 65536, 2, 2}, {1, 1, 65536, 2}}) {
    array rois = random_rois(rng, shape[0], shape[0], 2);
    rois(0, 2) = static_cast<double>(shape[2] - 2);
    rois(0, 4) = static_cast<double>(shape[2]);
    check_case<float>(rounded_to<float>(rng.uniform(shape, 0, 1)), rois,
                      rounded_to<float>(rng.uniform({shape[0], shape[1], 1, 1}, -1, 1)),
                      {{1, 1}, 1, roi_convention::caffe}, layout::row_major, 0);
  }
}

TEST_CASE("ps_roi_pool: finite differences, the adjoint identity and determinism") {
  executor ex;
  random rng(4);
  for (int convention = 0; convention < 3; ++convention) {
    const options how{{2, 2}, 0.5, roi_convention{convention}};
    const array input = rng.uniform({2, 4, 5, 6}, -1, 1);
    const array rois = random_rois(rng, 6, 2, 12);
    const array d_out = rng.uniform({6, 1, 2, 2}, -1, 1);
    const auto got = run<double, double>(ex, input, rois, d_out, how);
    check_adjoint(input, got.out, d_out, got.d_input);
    check_finite_differences(
        [&](const array& x) {
          return reference::dot(run<double, double>(ex, x, rois, d_out, how).out, d_out);
        },
        input, got.d_input);
  }
  const array input = rng.uniform({1, 18, 60, 60}, -1, 1);
  const array rois = random_rois(rng, 700, 1, 60);
  const array d_out = rng.uniform({700, 2, 3, 3}, -1, 1);
  check_deterministic([&](executor& divided) {
    const auto got = run<float>(divided, input, rois, d_out, {{3, 3}, 1, roi_convention::rfcn});
    return std::vector{got.out, got.d_input};
  });
}

TEST_CASE("ps_roi_pool: borders, non-finite rois and no rois") {
  const array input({1, 1, 2, 2}, {1, 2, 3, 4});
  for_each_executor([&](executor& ex) {
    const auto border =
        run<float>(ex, input, array({1, 5}, {0, 0, 0, 2, 2}), array({1, 1, 1, 1}, 1),
                   {{1, 1}, 1, roi_convention::torchvision});
    check_values(border.out, {1});
    check_values(border.d_input, {1, 0, 0, 0});
    for (int convention = 0; convention < 3; ++convention) {
      const options how{{1, 1}, 4, roi_convention{convention}};
      check_values(pool_one(ex, input, {0, NAN, 0, 1, 1}, how), {0});
      check_values(pool_one(ex, input, {0, 0, 0, 1, NAN}, how), {0});
      check_values(pool_one(ex, input, {0, -3e38, -3e38, 3e38, 3e38}, how),
                   {convention == 2 ? 1 : 2.5});
      check_values(pool_one(ex, input, {0, 3e38, 3e38, -3e38, INFINITY}, how), {0});
      check_values(run<float>(ex, input, array({0, 5}), array({0, 1, 1, 1}), how).d_input,
                   {0, 0, 0, 0});
    }
  });
}

TEST_CASE("ps_roi_pool: a bad image index") {
  executor ex;
  const placed<float, 4> x(ex, array({1, 1, 2, 2}, 1));
  for (const double image : {1.0, -1.0, 0.5, double{NAN}}) {
    const placed<float, 2> rois(ex, array({2, 5}, {0, 0, 0, 1, 1, image, 0, 0, 1, 1}));
    const placed<float, 4> out(ex, blank({2, 1, 1, 1}));
    const placed<float, 4> dx(ex, blank({1, 1, 2, 2}));
    const auto pooled = strida::ps_roi_pool(strida::with_grad(x.view, dx.view), rois.view,
                                            {{1, 1}, 1, roi_convention::rfcn});
    check_error([&] { strida::assign(ex, out.view, pooled), ex.synchronize(); },
                {"ps_roi_pool", "roi 1", "[0, 1)"});
    check_error([&] { strida::backward(ex, pooled, 1), ex.synchronize(); },
                {"ps_roi_pool", "roi 1"});
    // A GPU finds the fault while it writes, so the bad roi gives zeros and no gradient.
    check_close(out.read(), finds_faults_late ? array({2, 1, 1, 1}, {1, 0}) : blank({2, 1, 1, 1}));
    check_close(dx.read(), array({1, 1, 2, 2}, finds_faults_late ? 0.25 : filler));
  }
}

TEST_CASE("ps_roi_pool: bad arguments") {
  executor ex;
  const placed<float, 4> x(ex, array({1, 6, 2, 2}));
  const placed<float, 2> rois(ex, array({3, 5}));
  const auto pool = [&](const options& how) {
    return [&, how] { strida::ps_roi_pool(x.view, rois.view, how); };
  };
  check_error(pool({{2, 2}, 1, roi_convention::rfcn}),
              {"ps_roi_pool", "input", "multiple of 4", "(1, 6, 2, 2)"});
  check_error(pool({{0, 2}, 1, roi_convention::rfcn}), {"output_size", "(0, 2)"});
  check_error(pool({{1, 1}, 0, roi_convention::rfcn}), {"spatial_scale", "got 0"});
  check_error(pool({{1, 1}, 1, roi_convention{7}}), {"convention", "rfcn, caffe, torchvision"});
  check_error(
      [&] {
        strida::ps_roi_pool(x.view, rois.view.slice(1, 0, 4), {{1, 1}, 1, roi_convention::rfcn});
      },
      {"rois", "(K, 5)", "(3, 4)"});
}

}  // namespace
}  // namespace test::ps_roi_pool_cases
