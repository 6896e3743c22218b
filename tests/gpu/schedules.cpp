// The schedules that a GPU chooses only for large work. The emulator has one multiprocessor, and so
// chooses them sooner.

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <set>
#include <vector>

#include "reference/points.hpp"
#include "reference/products.hpp"
#include "support/checks.hpp"

namespace test::schedule_cases {
namespace {

/// Lines that hold whole packets, along the last axis or the one before.
layout aligned(const std::vector<index>& shape, bool transposed) {
  layout where =
      layout::row_major({shape[0], shape[transposed ? 2 : 1], shape[transposed ? 1 : 2]});
  if (transposed) std::swap(where.strides[1], where.strides[2]);
  where.shape = shape;
  return where;
}

TEST_CASE_TEMPLATE("schedules: large tiles, with each operand either way round" * large(), T, float,
                   strida::half, strida::bfloat16) {
  random rng(1);
  const index batch = emulated ? 1 : 70;
  const array a = rng.multiples({batch, 120, 104}, -2, 2, 1),
              b = rng.multiples({batch, 104, 232}, -2, 2, 1);
  const array expected = rounded_to<T>(reference::matmul(a, b, array({batch, 120, 232})).out);
  executor ex;
  for (const int transposed : {0, 1, 2, 3}) {
    const placed<T, 3> left(ex, a, aligned(a.shape, transposed % 2 == 1)),
        right(ex, b, aligned(b.shape, transposed / 2 == 1)), out(ex, blank(expected.shape));
    // Whole numbers this small are exact in TF32 too.
    ex.set_allow_tf32(transposed % 3 != 0);
    strida::assign(ex, out.view, strida::matmul(left.view, right.view));
    check_close(out.read(), expected);
  }
}

TEST_CASE("schedules: floats are rounded to TF32 only if that is allowed") {
  constexpr double fine = 1 + 0x1p-12;
  executor exact, rounding({.allow_tf32 = true});
  const placed<float, 3> a(exact, array({1, 1, 8}, fine)), b(exact, array({1, 8, 1}, 1));
  check_values(values_of(exact, strida::matmul(a.view, b.view)), {8 * fine});
  // A GPU that has no TF32 keeps all the bits.
  const double sum = values_of(rounding, strida::matmul(a.view, b.view)).values[0];
  CHECK((sum == 8 || (!emulated && sum == 8 * fine)));
}

TEST_CASE("schedules: a convolution in large tiles, whose steps span taps" * large()) {
  random rng(2);
  const index side = emulated ? 11 : 130;
  const array x = rng.multiples({1, 12, side, side}, -2, 2, 1),
              weight = rng.multiples({112, 12, 3, 3}, -2, 2, 1);
  const array y({1, 112, side, side});
  const array expected = reference::conv2d(x, weight, y, {{1, 1}, {1, 1}, {1, 1}}).out;
  executor ex;
  const placed<float, 4> input(ex, x), filters(ex, weight), out(ex, blank(y.shape));
  strida::assign(ex, out.view, strida::conv2d(input.view, filters.view, {.padding = 1}));
  check_close(out.read(), expected);
}

TEST_CASE("schedules: deform_conv2d in bands of rows, and of images" * large()) {
  random rng(3);
  constexpr index channels = 64, scale = emulated ? 1 : 12;
  for (const auto& [images, rows] : {std::pair<index, index>{2, 25}, {3, 7}}) {
    const std::vector<index> size{images, channels, rows * scale, 20 * scale};
    const auto each = [&](index planes) {
      return std::vector<index>{size[0], planes, size[2], size[3]};
    };
    const array x = rng.multiples(size, -1, 1, 1), offset = rng.multiples(each(18), -2, 2, 0.5),
                mask = rng.multiples(each(9), 0, 1, 1),
                weight = rng.multiples({2, channels / 2, 3, 3}, -1, 1, 1),
                d_out = rng.multiples(each(2), -1, 1, 1);
    const auto expected =
        reference::deform_conv2d(x, offset, mask, weight, d_out, {{1, 1}, {1, 1}, {1, 1}});
    executor ex;
    const placed<float, 4> moves(ex, offset), d_moves(ex, blank(offset.shape)), factors(ex, mask),
        d_factors(ex, blank(mask.shape)), filters(ex, weight), d_filters(ex, blank(weight.shape));
    const auto got = run_unary<float, 4>(ex, x, d_out, layout::row_major, [&](const auto& input) {
      return strida::deform_conv2d(input, with_grad(moves.view, d_moves.view),
                                   with_grad(factors.view, d_factors.view),
                                   with_grad(filters.view, d_filters.view), {.padding = 1});
    });
    const array all[] = {got.out, got.d_input, d_moves.read(), d_factors.read(), d_filters.read()};
    for (int i = 0; i < 5; ++i) check_close(all[i], expected[i]);
  }
}

TEST_CASE_TEMPLATE("schedules: topk of short lines, long ones, and in several rounds" * large(), T,
                   float, double) {
  random rng(4);
  struct sizes {
    index lines, length, k;
  };
  for (const auto& [lines, length, k] : {sizes{70, 5, 2},
                                         {3, 250, 16},
                                         {5, 40, 17},
                                         {2, 700, 3},
                                         {2, 25000, 300},
                                         {2, 2100, 2100},
                                         {1, 9000, 2500}}) {
    // Many values are equal, also to the k-th.
    const array x = rng.multiples({lines, length}, -20, 20, 0.25);
    array expected({lines, k});
    for (index line = 0; line < lines; ++line) {
      std::vector<double> order(length);
      std::iota(order.begin(), order.end(), 0);
      const double* const values = &x(line, 0);
      std::ranges::stable_sort(order, std::greater{},
                               [&](double i) { return values[static_cast<index>(i)]; });
      std::copy_n(order.begin(), k, &expected(line, 0));
    }
    executor ex;
    const placed<T, 2> values(ex, x);
    const auto best = strida::topk(ex, values.view, k);
    check_close(values_of(ex, best.indices.view()), expected);
  }
}

TEST_CASE_TEMPLATE("schedules: searches through a tree" * large(), T, float, double) {
  random rng(5);
  // The second cloud has more than 32 nodes, and shares a leaf with each of its neighbours.
  constexpr index asked = emulated ? 42 : 600;
  const array sizes({3}, {45, 34000, 900}), counts({3}, {0.5 * asked, 1.0 * asked, 1.5 * asked});
  array points = rng.multiples({34945, 3}, -32, 32, 0.25),
        queries = rng.multiples({3 * asked, 3}, -36, 36, 0.25);
  for (index row = 0; row < points.shape[0]; ++row) {
    if (row % 50 == 1) std::fill_n(&points(row, 0), 3, 0);
    if (row % 997 == 5) points(row, row % 3) = rng.among<double>({400, NAN, INFINITY});
  }
  std::fill_n(&queries(asked, 0), 3, 0);
  queries(asked + 1, 1) = NAN;
  constexpr index k = 34;
  array nearest({3 * asked, k}, std::vector<double>()), inside = nearest,
                                                        found({3 * asked}, std::vector<double>());
  for (index cloud = 0, first = 0, query = 0; cloud < 3; ++cloud) {
    const reference::cloud own{points, first, first + static_cast<index>(sizes(cloud))};
    for (const index end = query + static_cast<index>(counts(cloud)); query < end; ++query) {
      const auto in_ball = rows_in_ball(own, &queries(query, 0), k, 0, 4);
      append_rows(nearest, nearest_rows(own, &queries(query, 0), k), k, 0, -1);
      append_rows(inside, in_ball, k, 0, -1);
      found.values.push_back(static_cast<double>(std::set(in_ball.begin(), in_ball.end()).size()));
    }
    first = own.end;
  }
  for_each_executor([&](executor& ex) {
    const placed<T, 2> all(ex, points), centres(ex, queries);
    const placed<std::int32_t, 1> each(ex, sizes), each_asked(ex, counts);
    const auto clouds = strida::stacked(all.view, each.view),
               around = strida::stacked(centres.view, each_asked.view);
    check_close(values_of(ex, strida::knn(clouds, around, k)), nearest);
    check_close(values_of(ex, strida::ball_query(clouds, around, {4, k})), inside);
    const auto lists = strida::radius_search(ex, clouds, around, {4, k});
    check_close(values_of(ex, strida::diff(lists.lists().begin)), found);
  });
}

TEST_CASE_TEMPLATE("schedules: more farthest points than the registers hold" * large(), T, float,
                   double) {
  random rng(6);
  array points = rng.multiples({13000, 3}, -8, 8, 0.5), expected({1, 12}, std::vector<double>());
  points(12900, 0) = 30;
  points(12901, 1) = NAN;
  append_rows(expected, farthest_rows(reference::cloud{points, 0, 13000}, 12), 12, 0, 0);
  executor ex;
  const placed<T, 2> cloud(ex, points);
  check_close(values_of(ex, strida::farthest_points(cloud.view.reshape({1, 13000, 3}), 12)),
              expected);
}

}  // namespace
}  // namespace test::schedule_cases
