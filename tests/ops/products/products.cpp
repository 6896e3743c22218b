#include "reference/products.hpp"

#include "support/checks.hpp"

namespace test::product_cases {
namespace {

/// Small whole numbers keep the sums exact, so only a 16-bit result is rounded.
template <class T>
void check_product(random& rng, index batch, index rows, index depth, index columns) {
  const array a = rng.multiples({batch, rows, depth}, -2, 2, 1);
  const array b = rng.multiples({rng.among({batch, index{1}}), depth, columns}, -2, 2, 1);
  const array d_out = rng.multiples({batch, rows, columns}, -2, 2, 1);
  const auto expected = reference::matmul(a, b, d_out);
  for_each_executor([&](executor& ex) {
    const placed<T, 3> right(ex, b, rng), d_right(ex, blank(b.shape), rng);
    const auto got = run_unary<T, 3>(ex, a, d_out, any_layouts(rng), [&](const auto& left) {
      return strida::matmul(left, strida::with_grad(right.view, d_right.view));
    });
    check_close(got.out, rounded_to<T>(expected.out));
    check_close(got.d_input, rounded_to<T>(expected.d_a));
    check_close(d_right.read(), rounded_to<T>(expected.d_b));
  });
}

TEST_CASE_TEMPLATE("matmul: tall, wide, long and many", T, float, strida::half) {
  random rng(1);
  check_product<T>(rng, 1, 2100, 3, 5);
  check_product<T>(rng, 1, 5, 9, 530);
  check_product<T>(rng, 2, 7, 2100, 2);
  check_product<T>(rng, emulated ? 9 : 200, 3, 3, 4);
  check_product<T>(rng, 2, 66, 70, 65);
}

TEST_CASE("matmul: a shared matrix's gradient takes no room for each batch") {
  struct sizes {
    index batch, rows, depth, columns;
  };
  random rng(3);
  // The last has long sums, whose parts begin within a product.
  for (const sizes& s : {sizes{90, 1, 24, 24}, {90, 24, 24, 3}, {0, 2, 2, 2}, {7, 450, 2, 2}}) {
    for (const bool left : {false, true}) {
      const array a = rng.multiples({left ? 1 : s.batch, s.rows, s.depth}, -2, 2, 1);
      const array b = rng.multiples({left ? s.batch : 1, s.depth, s.columns}, -2, 2, 1);
      const array d_out = rng.multiples({s.batch, s.rows, s.columns}, -2, 2, 1);
      const auto expected = reference::matmul(a, b, d_out);
      executor ex;
      const placed<float, 3> y(ex, b, rng), dy(ex, blank(b.shape));
      const auto got = run_unary<float, 3>(ex, a, d_out, layout::row_major, [&](const auto& x) {
        return strida::matmul(x, strida::with_grad(y.view, dy.view));
      });
      check_close(got.d_input, expected.d_a);
      check_close(dy.read(), expected.d_b);
    }
  }
  executor ex;
  constexpr index batch = 200, side = 64;
  const placed<float, 2> shared(ex, array({side, side}, 1.0)), gradient(ex, blank({side, side}));
  const placed<float, 3> thin(ex, array({batch, side, 2}, 1.0));
  strida::backward(ex, strida::matmul(strida::with_grad(shared.view, gradient.view), thin.view),
                   thin.view);
  check_close(gradient.read(), array({side, side}, 2.0 * batch));
  CHECK(ex.workspace_capacity() < batch * side * side * sizeof(float) / 2);
}

TEST_CASE("matmul: matrices with an epilogue, and shapes that do not fit") {
  executor ex;
  const placed<float, 2> a(ex, array({2, 3}, {1, 2, 3, -4, -5, -6})), d_a(ex, blank({2, 3}));
  const placed<float, 1> bias(ex, array({2}, {10, 20}));
  const placed<float, 2> y(ex, blank({2, 2}));
  const auto x = strida::with_grad(a.view, d_a.view);
  strida::value_and_grad(ex, y.view, relu(strida::matmul(x, permute(x, {1, 0})) + bias.view));
  check_values(y.read(), {24, 0, 0, 97});
  check_values(d_a.read(), {2, 4, 6, -8, -10, -12});
  check_error([&] { strida::matmul(a.view, a.view); }, {"matmul", "(2, 3) can multiply"});
}

TEST_CASE_TEMPLATE("deform_conv2d: groups that cut across spans and tiles", T, float,
                   strida::half) {
  struct sizes {
    index images, channels, filters, groups, offset_groups;
  };
  random rng(2);
  for (const sizes& s :
       {sizes{1, 70, 66, 1, 2}, {2, 36, 6, 3, 4}, {1, 40, 40, 40, 1}, {9, 3, 2, 1, 3}}) {
    // Whole numbers at half-pixel offsets keep every sample and sum exact.
    const array x = rng.multiples({s.images, s.channels, 10, 11}, -2, 2, 1);
    const array offset = rng.multiples({s.images, 4 * s.offset_groups, 9, 11}, -3, 3, 0.5);
    const array mask = rng.multiples({s.images, 2 * s.offset_groups, 9, 11}, -1, 2, 1);
    const array weight = rng.multiples({s.filters, s.channels / s.groups, 2, 1}, -1, 1, 1);
    const array d_out = rng.multiples({s.images, s.filters, 9, 11}, -1, 1, 1);
    const auto expected =
        reference::deform_conv2d(x, offset, mask, weight, d_out, {{1, 1}, {0, 0}, {1, 1}});
    for_each_executor([&](executor& ex) {
      const placed<T, 4> moves(ex, offset, rng), d_moves(ex, blank(offset.shape), rng);
      const placed<T, 4> factors(ex, mask, rng), d_factors(ex, blank(mask.shape), rng);
      const placed<T, 4> w(ex, weight, rng), dw(ex, blank(weight.shape), rng);
      const auto got = run_unary<T, 4>(ex, x, d_out, any_layouts(rng), [&](const auto& images) {
        return strida::deform_conv2d(images, with_grad(moves.view, d_moves.view),
                                     with_grad(factors.view, d_factors.view),
                                     with_grad(w.view, dw.view));
      });
      const array results[] = {got.out, got.d_input, d_moves.read(), d_factors.read(), dw.read()};
      for (int i = 0; i < 5; ++i) check_close(results[i], rounded_to<T>(expected[i]));
    });
  }
}

TEST_CASE("deform_conv2d: v1, whose offset has a gradient at exactly -1") {
  for_each_executor([&](executor& ex) {
    const placed<float, 4> x(ex, array({1, 1, 1, 1}, 5.0)), w(ex, array({1, 1, 1, 1}, 2.0));
    const auto got = run_unary<float, 4>(
        ex, array({1, 2, 3, 1}, {0, 0.25, INFINITY, 0, 0, 0}), array({1, 1, 3, 1}, 1.0),
        layout::row_major, [&](const auto& offset) {
          return strida::deform_conv2d(x.view, offset, w.view, {.padding = {1, 0}});
        });
    check_values(got.out, {0, 7.5, 0});
    check_values(got.d_input, {10, -10, 0, 0, -7.5, 0});
  });
}

TEST_CASE("deform_conv2d: NaN in an offset or a mask reaches its own group's results") {
  // Two groups of one channel, at two positions. The odd value is the first group's, at the first.
  const auto check = [](double dy, double dx, double factor, double d_mask) {
    for_each_executor([&](executor& ex) {
      const array ones({1, 2, 1, 2}, 1.0);
      const placed<float, 4> moves(ex, array({1, 4, 1, 2}, {dy, 0, dx, 0, 0, 0, 0, 0})),
          d_moves(ex, blank({1, 4, 1, 2})), factors(ex, array(ones.shape, {factor, 1, 1, 1})),
          d_factors(ex, blank(ones.shape)), w(ex, array({2, 1, 1, 1}, 1.0)),
          dw(ex, blank({2, 1, 1, 1}));
      const auto got = run_unary<float, 4>(ex, ones, ones, layout::row_major, [&](const auto& x) {
        return strida::deform_conv2d(x, with_grad(moves.view, d_moves.view),
                                     with_grad(factors.view, d_factors.view),
                                     with_grad(w.view, dw.view));
      });
      check_values(got.out, {NAN, 1, 1, 1});
      check_values(got.d_input, {0, 1, 1, 1});
      check_values(d_moves.read(), {NAN, -1, NAN, -1, -1, -1, 0, -1});
      check_values(d_factors.read(), {d_mask, 1, 1, 1});
      check_values(dw.read(), {NAN, 2});
    });
  };
  check(NAN, 0, 1, NAN);
  check(INFINITY, NAN, 0, NAN);
  check(9, 0, NAN, 0);
}

TEST_CASE("matmul: vectors, and batch axes that broadcast") {
  random rng(3);
  const array a = rng.multiples({3, 1, 2, 4}, -2, 2, 1), b = rng.multiples({2, 4, 5}, -2, 2, 1);
  const array d_out = rng.multiples({3, 2, 2, 5}, -2, 2, 1);
  array out(d_out.shape), d_a(a.shape), d_b(b.shape);
  reference::for_each_index(out.shape, [&](index m, index n, index i, index j) {
    for (index k = 0; k < 4; ++k) {
      out(m, n, i, j) += a(m, 0, i, k) * b(n, k, j);
      d_a(m, 0, i, k) += d_out(m, n, i, j) * b(n, k, j);
      d_b(n, k, j) += d_out(m, n, i, j) * a(m, 0, i, k);
    }
  });
  executor ex;
  const placed<float, 4> x(ex, a, rng), d_x(ex, blank(a.shape), rng), g(ex, d_out, rng);
  const placed<float, 3> y(ex, b, rng), d_y(ex, blank(b.shape), rng);
  const auto product =
      matmul(strida::with_grad(x.view, d_x.view), strida::with_grad(y.view, d_y.view));
  check_close(values_of(ex, product), out);
  strida::backward(ex, product, g.view);
  check_close(d_x.read(), d_a);
  check_close(d_y.read(), d_b);
  check_error([&] { matmul(g.view.slice(1, 0, 0).slice(3, 0, 4), y.view); },
              {"matmul", "(3, 0, 2, 4)"});

  const placed<float, 2> matrix(ex, array({2, 3}, {1, 2, 3, 4, 5, 6}));
  const auto row = matrix.view.select(0, 0), column = matrix.view.select(1, 0);
  check_values(values_of(ex, matmul(matrix.view, row)), {14, 32});
  check_values(values_of(ex, matmul(column, matrix.view)), {17, 22, 27});
  CHECK(item(ex, matmul(row, row)) == 14);
  check_error([&] { matmul(row, row.slice(0, 0, 1)); }, {"matmul", "(3)"});
}

TEST_CASE("conv2d: a bias, a huge stride, and the errors") {
  executor ex;
  const placed<float, 4> x(ex, array({1, 2, 1, 3}, {1, 2, 3, 4, 5, 6})),
      w(ex, array({2, 2, 1, 2}, 1));
  const auto bias = strida::arange<float>(2) * 100;
  check_values(values_of(ex, conv2d(x.view, w.view, bias)), {12, 16, 112, 116});
  constexpr int far = 1 << 24;
  check_values(values_of(ex, conv2d(x.view, w.view, bias, {.stride = far, .padding = far})),
               {0, 0, 0, 0, 12, 0, 0, 0, 0, 100, 100, 100, 100, 112, 100, 100, 100, 100});
  check_error([&] { conv2d(x.view, w.view, strida::arange<float>(3)); }, {"conv2d", "bias", "(2)"});
  check_error([&] { conv2d(x.view.slice(1, 0, 1), w.view); }, {"conv2d", "weight", "groups"});
  check_error([&] { conv2d(x.view, w.view, {.dilation = 3}); }, {"conv2d", "within the padded"});
  check_error([&] { conv_transpose2d(x.view, w.view, {.output_padding = 1}); }, {"output_padding"});
  check_error([&] { conv_transpose2d(x.view, w.view, {.groups = 3}); }, {"groups", "divisor"});
  check_error([&] { conv_transpose2d(x.view, w.view, {.padding = 1}); }, {"leaves a pixel"});
}

TEST_CASE("scaled_dot_product_attention: a batch, large scores, and NaN") {
  for_each_executor([](executor& ex) {
    // With a depth of 4 the scale is a half.
    const auto column = [&](const placed<float, 2>& values) {
      return values.view.reshape({2, 1, 3, 1});
    };
    const placed<float, 2> q(ex, array({2, 3}, {0, 1e4, NAN, std::log(2.0) / 2, -1e4, 0}));
    const placed<float, 2> k(ex, array({2, 3}, {0, 1, 2, 2, 1, 0})),
        v(ex, array({2, 3}, {1, 2, 6, 7, 14, 0}));
    const auto deep = [&](const auto& values) { return column(values).broadcast({2, 1, 3, 4}); };
    check_values(values_of(ex, scaled_dot_product_attention(deep(q), deep(k), column(v))),
                 {3, 6, NAN, 8, 0, 7}, tolerance_for<float>(10));
    check_values(values_of(ex, scaled_dot_product_attention(deep(q), deep(k), column(v),
                                                            {strida::causal_mask::upper_left})),
                 {1, 2, NAN, 7, 14, 7}, tolerance_for<float>(10));
  });
}

}  // namespace
}  // namespace test::product_cases
