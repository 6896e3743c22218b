#pragma once

#include <strida/expr/aliasing.hpp>
#include <strida/expr/flatten.hpp>
#include <utility>

namespace strida {
namespace detail {

template <class Executor, class... Nodes>
constexpr void check_space() {
  static_assert((one_of<typename Nodes::space, any_space, typename Executor::space> && ...),
                "strida: this memory is not in the executor's space; use copy_to");
}

}  // namespace detail

/// Runs `expression`, broadcast to the shape of `out`, and stores it in the type of `out`.
template <detail::executor Executor, detail::array Out, detail::operand Expression>
void assign(Executor& ex, Out&& out, Expression&& expression, aliasing policy = aliasing::check) {
  const auto target = detail::borrow_writable(std::forward<Out>(out));
  auto node = detail::to_node(std::forward<Expression>(expression));
  detail::check_space<Executor, decltype(target), decltype(node)>();
  static_assert(decltype(node)::rank <= decltype(target)::rank,
                "strida: the output has fewer axes than the expression");
  if (!detail::broadcasts_to(node.shape(), target.shape())) {
    detail::fail("assign", "out", detail::join("shape ", node.shape()), target.shape());
  }
  detail::check_writable("assign", "out", target, policy);
  if (policy == aliasing::check) {
    detail::check_inputs("assign", "out", detail::footprint(target), node, true);
  }
  if (target.size() == 0) return;
  detail::executor_access::run(ex, [&](auto& context) {
    auto tree = node;
    detail::run_tree(context, target, tree);
  });
}

/// Runs `expression` into a new tensor.
template <detail::executor Executor, detail::expression Expression>
auto eval(Executor& ex, Expression&& expression) {
  const auto node = detail::to_node(std::forward<Expression>(expression));
  auto result = empty<typename decltype(node)::value_type>(ex, node.shape());
  assign(ex, result, node);
  return result;
}

}  // namespace strida
