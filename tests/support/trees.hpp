#pragma once

#include <memory>

#include "checks.hpp"
#include "reference/expressions.hpp"

namespace test {

template <int Rank>
struct input {
  strida::dims<Rank> shape;
  double low = -1;
  double high = 1;

  array draw(random& rng) const {
    return rounded_to<float>(rng.uniform({shape.data(), shape.data() + Rank}, low, high));
  }
};

/// Holds tree(x, y, cut) to its reference, fused and unfused, and its gradients to the reference's
/// finite differences. The unfused run stores each part of the tree that is passed to `cut`.
template <int RankX, int RankY, class Tree>
void check_tree(const input<RankX>& first, const input<RankY>& second, const Tree& tree) {
  random rng(7);
  const array x = first.draw(rng);
  const array y = second.draw(rng);
  const auto uncut = [](const auto& part) { return part; };
  const array expected = tree(x, y, uncut);
  const array d_out = rounded_to<float>(rng.uniform(expected.shape, -1, 1));
  const auto loss = [&](const array& a, const array& b) {
    return reference::dot(tree(a, b, uncut), d_out);
  };
  const array d_x = finite_differences([&](const array& a) { return loss(a, y); }, x);
  const array d_y = finite_differences([&](const array& b) { return loss(x, b); }, y);

  for_each_executor([&](executor& ex) {
    const placed<float, RankX> px(ex, x, rng), dx(ex, blank(x.shape), rng);
    const placed<float, RankY> py(ex, y, rng), dy(ex, blank(y.shape), rng);
    const auto fused =
        tree(strida::with_grad(px.view, dx.view), strida::with_grad(py.view, dy.view), uncut);
    const placed<float, decltype(fused)::rank> out(ex, blank(expected.shape), rng),
        upstream(ex, d_out, rng);
    strida::value_and_grad(ex, out.view, fused, upstream.view);
    check_close(out.read(), expected, tolerance_for<float>(largest(expected) + 1));
    check_close(dx.read(), d_x, tolerance_for<float>(5 * largest(d_x) + 1));
    check_close(dy.read(), d_y, tolerance_for<float>(5 * largest(d_y) + 1));

    std::vector<std::shared_ptr<void>> stored;
    const auto store = [&](const auto& part) {
      const auto values =
          std::make_shared<decltype(strida::eval(ex, part))>(strida::eval(ex, part));
      stored.push_back(values);
      return values->view();
    };
    check_close(values_of(ex, tree(px.view, py.view, store)), expected,
                tolerance_for<float>(largest(expected) + 1));
  });
}

}  // namespace test
