// Overlaps, suppression, and the forms of a box.

#include <cmath>
#include <cstdint>
#include <numbers>

#include "reference/overlap.hpp"
#include "support/checks.hpp"

namespace test::boxes_cases {
namespace {

array random_boxes(random& rng, index count, double reach, bool rotated) {
  array boxes = rng.uniform({count, rotated ? 5 : 4}, 0, reach);
  for (index i = 0; i < count; ++i) {
    for (int axis = 0; axis < 2; ++axis)
      boxes(i, axis + 2) = (rotated ? 0 : boxes(i, axis)) + rng.uniform(1, 25);
    if (rotated) boxes(i, 4) = rng.among({rng.uniform(-7, 7), 0.0, std::numbers::pi / 2});
  }
  return rounded_to<float>(boxes);
}

TEST_CASE("box_iou: values, and gradients with tied edges") {
  random rng(1);
  const array first = random_boxes(rng, 9, 30, false);
  const array second = random_boxes(rng, 21, 30, false);
  const array d_out = rounded_to<float>(rng.uniform({9, 21}, -1, 1));
  const auto loss = [&](const array& a, const array& b) {
    return dot(reference::box_iou(a, b), d_out);
  };
  for_each_executor([&](executor& ex) {
    const placed<float, 2> b(ex, second, rng), db(ex, blank(second.shape), rng);
    const auto with_second = [&](const auto& a) {
      return strida::box_iou(a, strida::with_grad(b.view, db.view));
    };
    const auto got = run_unary<float, 2>(ex, first, d_out, any_layouts(rng), with_second);
    check_close(got.out, reference::box_iou(first, second), tolerance_for<float>(1));
    check_finite_differences([&](const array& a) { return loss(a, second); }, first, got.d_input);
    check_finite_differences([&](const array& x) { return loss(first, x); }, second, db.read());

    // A box is at its greatest overlap with itself.
    array diagonal({21, 21});
    for (index i = 0; i < 21; ++i) diagonal(i, i) = 1;
    check_close(run_unary<float, 2>(ex, second, diagonal, layout::row_major, with_second).d_input,
                array(second.shape), {1e-6});
  });
}

TEST_CASE("box_iou: leading axes broadcast") {
  random rng(7);
  const array first = random_boxes(rng, 10, 30, false);
  const array second = random_boxes(rng, 12, 30, false);
  // Two lists of 5 boxes meet three lists of 4.
  const auto overlaps = [](const array& a, const array& b) {
    const array all = reference::box_iou(a, b);
    array batches({2, 3, 5, 4});
    reference::for_each_index(batches.shape, [&](index m, index n, index i, index j) {
      batches(m, n, i, j) = all(5 * m + i, 4 * n + j);
    });
    return batches;
  };
  const array d_out = rounded_to<float>(rng.uniform({2, 3, 5, 4}, -1, 1));
  for_each_executor([&](executor& ex) {
    const placed<float, 3> b(ex, array({3, 4, 4}, second.values), rng),
        db(ex, blank({3, 4, 4}), rng);
    const auto got = run_unary<float, 4>(
        ex, array({2, 1, 5, 4}, first.values), d_out, any_layouts(rng),
        [&](const auto& a) { return strida::box_iou(a, strida::with_grad(b.view, db.view)); });
    check_close(got.out, overlaps(first, second), tolerance_for<float>(1));
    check_finite_differences([&](const array& x) { return dot(overlaps(x, second), d_out); }, first,
                             array(first.shape, got.d_input.values));
    check_finite_differences([&](const array& x) { return dot(overlaps(first, x), d_out); }, second,
                             array(second.shape, db.read().values));
    check_error([&] { strida::box_iou(b.view, b.view.slice(0, 0, 2)); },
                {"box_iou", "(3) and (2)"});
    check_error([&] { strida::box_iou(b.view, b.view.slice(2, 0, 3)); }, {"boxes2", "(..., N, 4)"});
  });
}

TEST_CASE("box_iou_rotated: boxes apart give exactly 0, and equal ones exactly 1") {
  random rng(2);
  const array first = random_boxes(rng, 60, 40, true);
  const array second = random_boxes(rng, 67, 40, true);
  for_each_executor([&](executor& ex) {
    const placed<float, 2> a(ex, first, rng), b(ex, second, rng);
    const array expected = reference::box_iou(first, second);
    const array got = values_of(ex, strida::box_iou_rotated(a.view, b.view));
    CHECK(std::ranges::count(got.values, 0) == std::ranges::count(expected.values, 0));
    check_close(values_of(ex, strida::paired_box_iou_rotated(a.view, a.view)), array({60}, 1));
  });
}

TEST_CASE("box_iou_rotated: thin, distant, turned and broken boxes") {
  for_each_executor([](executor& ex) {
    const auto iou = [&](std::vector<double> first, std::vector<double> second) {
      const placed<float, 2> a(ex, array({1, 5}, std::move(first))),
          b(ex, array({1, 5}, std::move(second)));
      array result = values_of(ex, strida::box_iou_rotated(a.view, b.view));
      check_close(values_of(ex, strida::box_iou_rotated(b.view, a.view)), result, {0, 1e-5});
      return result;
    };
    const std::vector<double> thin{135, 406, 1e-6, 2000, 1.77};
    check_values(iou(thin, thin), {1});
    check_values(iou(thin, {151, 436, 302, 313, 3.12}), {3.27e-9}, {1e-11});
    check_values(iou({250000, 4000000, 26, 6, -1}, {250000.25, 4000000.5, 27, 8, -0.9}), {0.69757},
                 {1e-5});
    check_values(iou({0, 0, 4, 1, 0.5}, {1, 1, 2, 1, 0}), {0.18874}, {1e-5});
    for (int field = 0; field < 5; ++field) {
      for (const double bad : {double{NAN}, double{INFINITY}, -3e38}) {
        std::vector<double> broken{0, 0, 2, 2, 0};
        broken[field] = bad;
        const double result = iou(broken, {0, 0, 1, 1, 0}).values[0];
        CHECK((result >= 0 && result <= 1));
      }
    }
    check_values(iou({0, 0, 0, 0, 0}, {0, 0, 0, 0, 0}), {0});
  });
}

TEST_CASE("nms: upright and rotated, with and without classes") {
  random rng(3);
  for (const index count : {70, 2100}) {
    for (const bool rotated : {false, true}) {
      CAPTURE(count);
      const array boxes = random_boxes(rng, count, 6 * std::sqrt(count), rotated);
      const array scores = rng.multiples({count}, -1, 1, 0x1p-6);  // with many ties
      const array labels = rng.multiples({count}, -1, 2, 1);
      const auto alone = reference::nms(boxes, scores, array({count}), 0.3);
      const auto by_class = reference::nms(boxes, scores, labels, 0.3);
      for_each_executor([&](executor& ex) {
        const placed<float, 2> b(ex, boxes, rng);
        const placed<float, 1> s(ex, scores, rng);
        const placed<std::int32_t, 1> l(ex, labels, rng);
        check_values(values_of(ex, rotated ? strida::nms_rotated(ex, b.view, s.view, {0.3})
                                           : strida::nms(ex, b.view, s.view, {0.3})),
                     alone);
        check_values(
            values_of(ex, rotated ? strida::batched_nms_rotated(ex, b.view, s.view, l.view, {0.3})
                                  : strida::batched_nms(ex, b.view, s.view, l.view, {0.3})),
            by_class);
        if (rotated || count < 2100) return;
        strida::selection best(ex, 300);
        strida::nms(ex, best, b.view, s.view, {0.3});
        check_values(values_of(ex, best.indices()), {alone.begin(), alone.begin() + 300});
        check_values(values_of(ex, best.overflow()), {1});
      });
    }
  }
}

TEST_CASE("nms: a count past 65,535" * large()) {
  constexpr index count = 65537;
  array boxes({count, 4}, 1), scores({count});
  for (index i = 0; i < count; ++i) {
    boxes(i, 0) = boxes(i, 1) = 0;
    boxes(i, 2) = i + 1 < count ? 1 : 9;
    scores(i) = i == count - 2 ? 1 : 0;
  }
  executor ex;
  check_values(values_of(ex, strida::nms(ex, placed<float, 2>(ex, boxes).view,
                                         placed<float, 1>(ex, scores).view, {0.5})),
               {count - 2, count - 1});
}

TEST_CASE("nms: ties, halves, and a selection with room to spare") {
  for_each_executor([](executor& ex) {
    const placed<float, 1> scores(ex, array({3}, 1));
    const auto two = scores.view.slice(0, 0, 2);
    check_values(
        values_of(
            ex,
            strida::nms(
                ex, placed<float, 2>(ex, array({3, 4}, {0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1, 1})).view,
                scores.view, {0.5})),
        {0});
    check_values(
        values_of(
            ex, strida::nms(ex, placed<float, 2>(ex, array({2, 4}, {0, 0, 2, 1, 0, 0, 1, 1})).view,
                            two, {0.5})),
        {0, 1});
    check_values(
        values_of(
            ex,
            strida::nms(
                ex,
                placed<strida::half, 2>(ex, array({2, 4}, {0, 0, 300, 300, 10, 10, 290, 290})).view,
                two, {0.5})),
        {0});

    const placed<float, 2> apart(ex, array({3, 4}, {0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5})),
        d_apart(ex, blank({3, 4}));
    const placed<float, 1> ranked(ex, array({3}, {0.5, 0.1, 0.9}));
    strida::selection kept(ex, 3);
    strida::nms(ex, kept, apart.view, ranked.view, {0.5, 0.5});
    check_values(values_of(ex, kept.indices()), {2, 0, -1});
    check_values(values_of(ex, kept.count()), {2});
    check_values(values_of(ex, kept.overflow()), {0});
    const auto chosen = strida::take(strida::with_grad(apart.view, d_apart.view), kept.indices());
    check_values(values_of(ex, chosen), {4, 4, 5, 5, 0, 0, 1, 1, 0, 0, 0, 0});
    strida::backward(ex, chosen);
    check_values(d_apart.read(), {1, 1, 1, 1, 0, 0, 0, 0, 1, 1, 1, 1});

    check_error([&] { strida::nms(ex, apart.view, two, {0.5}); }, {"nms", "scores", "(3)"});
    check_error([&] { strida::nms(ex, apart.view, ranked.view, {NAN}); },
                {"iou_threshold", "0 to 1"});
    check_error([&] { strida::nms_rotated(ex, apart.view, ranked.view, {0.5}); },
                {"nms_rotated", "(N, 5)"});
  });
}

TEST_CASE("box forms: each undoes the other") {
  executor ex;
  const array corners({1, 5}, {1, 2, 5, 4, 90});
  const auto got =
      run_unary<float, 2>(ex, corners, array({1, 5}, {2, 4, 1, 1, 180}), layout::row_major,
                          [](const auto& x) { return strida::corners_to_centres(x); });
  check_values(got.out, {3, 3, 4, 2, std::numbers::pi / 2}, {2e-7});
  check_values(got.d_input, {0, 1, 2, 3, std::numbers::pi}, {3e-7});
  check_close(values_of(ex, strida::centres_to_corners(placed<float, 2>(ex, got.out).view)),
              corners, {1e-5});
  check_error(
      [] {
        strida::corners_to_centres(strida::full({1, 4, 5}, 0));
      },
      {"5 fields along axis 1"});
}

}  // namespace
}  // namespace test::boxes_cases
