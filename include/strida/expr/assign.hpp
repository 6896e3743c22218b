#pragma once

#include <strida/core/checks.hpp>
#include <strida/expr/aliasing.hpp>
#include <strida/expr/flatten.hpp>
#include <utility>

namespace strida {
namespace detail {

template <class Executor, class... Nodes>
constexpr bool check_space() {
  constexpr bool reachable =
      (one_of<typename Nodes::space, any_space, typename Executor::space> && ...);
  static_assert(reachable, "strida: this memory is not in the executor's space; use copy_to");
  return reachable;
}

/// Runs work(context), which reads and writes `Nodes`.
template <class... Nodes, class Executor, class Work>
void run_on(Executor& ex, const Work& work) {
  if constexpr (check_space<Executor, Nodes...>()) executor_access::run(ex, work);
}

template <class Out, class Node>
void check_assignment(const char* operation, const Out& out, const Node& node, aliasing policy,
                      bool in_place) {
  if (!broadcasts_to(node.shape(), out.shape()))
    fail(operation, "out", join("shape ", node.shape()), out.shape());
  check_writable(operation, "out", out, policy);
  if (policy == aliasing::check) check_inputs(operation, "out", out, node, in_place);
}

/// Runs an operator whose result is `indices`, and which finds `values` of the same shape beside
/// them, in `Real`. A backend provides forward_both(context, op, their two destinations, args...).
template <class Real, class Executor, class Values, class Indices, class Operation>
void assign_both(Executor& ex, const Values& values, const Indices& indices,
                 const Operation& node) {
  const char* const name = node.op.name;
  const auto check = [&](const char* argument, const auto& out) {
    check_same_shape(name, argument, out.shape(), node.shape());
    check_writable(name, argument, out, aliasing::check);
    check_inputs(name, argument, out, node, false);
  };
  check("indices", indices);
  check("values", values);
  if (intersect(values, indices)) fail_overlap(name, "values", "the indices");
  if (values.size() == 0) return;
  run_on<Values, Indices, Operation>(ex, [&](auto& context) {
    Operation tree = node;
    link_copies(tree);
    tree.args.apply([&](auto&... args) {
      forward_both(context, tree.op, plain_destination<Real>(values),
                   plain_destination<int32_t>(indices), args...);
    });
  });
}

}  // namespace detail

/// Runs `expression`, broadcast to the shape of `out`, and stores it in the type of `out`.
template <detail::executor Executor, detail::array Out, detail::operand Expression>
void assign(Executor& ex, Out&& out, Expression&& expression, aliasing policy = aliasing::check) {
  const auto target = detail::borrow_writable(std::forward<Out>(out));
  const auto node = detail::to_node(std::forward<Expression>(expression));
  constexpr bool fits = decltype(node)::rank <= decltype(target)::rank;
  static_assert(fits, "strida: the output has fewer axes than the expression");
  if constexpr (fits) {
    detail::check_assignment("assign", target, node, policy, true);
    if (target.size() == 0) return;
    detail::run_on<decltype(target), decltype(node)>(ex, [&](auto& context) {
      // Operators note in the tree where their values lie, so each run takes its own copy.
      std::conditional_t<detail::is_flat<detail::node_t<Expression>>, decltype(node)&,
                         detail::node_t<Expression>>
          tree = node;
      detail::link_copies(tree);
      detail::run_tree(context, target, tree);
    });
  }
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
