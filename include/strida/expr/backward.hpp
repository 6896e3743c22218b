#pragma once

#include <strida/expr/assign.hpp>
#include <strida/expr/custom.hpp>
#include <strida/expr/reverse_walk.hpp>
#include <utility>

namespace strida {

/// Whether `backward` replaces what a gradient holds, or adds to it.
enum class gradient_mode {
  overwrite,   ///< it replaces it
  accumulate,  ///< it adds to it
};
/// As the last argument of `with_grad`, makes `backward` add to that gradient.
inline constexpr gradient_mode accumulate = gradient_mode::accumulate;

/// Marks `value` as an input whose gradient `backward` stores in, or adds to, `gradient`.
template <detail::array Value, detail::array Gradient>
auto with_grad(Value&& value, Gradient&& gradient, gradient_mode mode = gradient_mode::overwrite) {
  auto input = detail::to_node(std::forward<Value>(value));
  auto output = detail::borrow_writable(std::forward<Gradient>(gradient));
  static_assert(input.rank == output.rank, "strida: a gradient has the rank of its input");
  static_assert(detail::floating<detail::value_t<Value>> &&
                    detail::floating<typename decltype(output)::value_type>,
                "strida: integers have no gradient");
  detail::check_choice("with_grad", "mode", mode, {"overwrite", "accumulate"});
  if (input.shape() != output.shape()) {
    detail::fail("with_grad", "gradient", detail::join("shape ", input.shape()), output.shape());
  }
  return detail::marked<decltype(input), decltype(output)>{{}, input, output, mode == accumulate};
}

namespace detail {

/// Checks the arguments of a backward pass, and lists its gradients.
template <class Root, class Upstream>
auto checked_gradients(const Root& root, const Upstream& upstream, aliasing policy) {
  static_assert(mark_count<Root> > 0, "strida: backward needs an input marked with with_grad");
  static_assert(differentiable<Root>,
                "strida: a functor above a with_grad input has no derivative: map needs a member "
                "derivative, and an operator needs a member backward");
  static_assert(Upstream::rank == Root::rank || Upstream::rank == 0,
                "strida: d_out has the rank of the expression");
  if (Upstream::rank > 0 && !same_shape(upstream.shape(), root.shape()))
    fail("backward", "d_out", join("shape ", root.shape()), upstream.shape());
  gradient_ledger<std::max(mark_count<Root>, 1)> ledger;
  for_each_mark(root, [&](const auto& mark) {
    check_writable("backward", "gradient", mark.gradient, policy);
    ledger.enter(mark, policy);
    if (policy != aliasing::check) return;
    check_inputs("backward", "gradient", mark.gradient, root, false);
    check_inputs("backward", "gradient", mark.gradient, upstream, false);
  });
  return ledger;
}

}  // namespace detail

/// Gives every `with_grad` input of `expression` its gradient. `d_out`, the gradient of the result,
/// has the result's shape, or is one number for all its elements.
template <detail::executor Executor, detail::expression Expression, detail::operand Upstream = int>
void backward(Executor& ex, Expression&& expression, Upstream&& d_out = 1,
              aliasing policy = aliasing::check) {
  const auto root = detail::to_node(std::forward<Expression>(expression));
  const auto upstream = detail::to_node(std::forward<Upstream>(d_out));
  const auto ledger = detail::checked_gradients(root, upstream, policy);
  detail::run_on<decltype(root), decltype(upstream)>(ex, [&](auto& context) {
    auto tree = root;
    auto d_tree = upstream;
    detail::link_copies(tree, d_tree);
    if (detail::product(tree.shape()) > 0) detail::validate_tree(context, tree);
    detail::run_backward(context, tree, d_tree, ledger);
  });
}

/// `assign` and `backward` in one call, which computes the values that both need only once.
template <detail::executor Executor, detail::array Out, detail::expression Expression,
          detail::operand Upstream = int>
void value_and_grad(Executor& ex, Out&& out, Expression&& expression, Upstream&& d_out = 1,
                    aliasing policy = aliasing::check) {
  const auto target = detail::borrow_writable(std::forward<Out>(out));
  const auto root = detail::to_node(std::forward<Expression>(expression));
  const auto upstream = detail::to_node(std::forward<Upstream>(d_out));
  const auto ledger = detail::checked_gradients(root, upstream, policy);
  detail::check_assignment("value_and_grad", target, root, policy, false);
  if (policy == aliasing::check) {
    detail::check_inputs("value_and_grad", "out", target, upstream, false);
    detail::for_each_mark(root, [&](const auto& mark) {
      if (detail::intersect(target, mark.gradient))
        detail::fail_overlap("value_and_grad", "out", "a gradient");
    });
  }
  detail::run_on<decltype(target), decltype(root), decltype(upstream)>(ex, [&](auto& context) {
    auto tree = root;
    auto d_tree = upstream;
    detail::link_copies(tree, d_tree);
    if (detail::product(tree.shape()) > 0) detail::validate_tree(context, tree);
    if (target.size() > 0) detail::run_tree(context, target, tree);
    detail::run_backward(context, tree, d_tree, ledger);
  });
}

}  // namespace strida
