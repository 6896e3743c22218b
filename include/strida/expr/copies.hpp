#pragma once

// What appears twice is computed once. A tree holds its nodes by value, so a named operation that
// is used again is a copy. Before a call runs, the copies are found, and given one `progress`.

#include <strida/expr/node.hpp>

namespace strida::detail {

/// An operation whose values go to workspace when it does not own the loop.
template <class Node>
concept storable = is_operation<Node> && !decltype(Node::op)::has_flat_form;

/// How many storable operations of type `Wanted` a tree has, or for void, of any type.
template <class Node, class Wanted = void>
inline constexpr int storable_count = 0;
template <branch Node, class Wanted>
inline constexpr int storable_count<Node, Wanted> =
    (storable<Node> && one_of<Wanted, void, Node> ? 1 : 0) +
    storable_count<decltype(Node::args), Wanted>;
template <class Indices, class... Args, class Wanted>
inline constexpr int storable_count<indexed_pack<Indices, Args...>, Wanted> =
    (0 + ... + storable_count<Args, Wanted>);

struct first_use {
  identity made_as;
  progress* state;
};

/// The progress of the first operation that was `made_as` this one, which may be its `own`.
[[gnu::noinline]] inline progress* find_first_use(first_use* known, int& count,
                                                  const identity& made_as, progress* own) {
  for (int i = 0; i < count; ++i) {
    if (known[i].made_as == made_as) return known[i].state;
  }
  known[count++] = {made_as, own};
  return own;
}

/// What lies `under_copy` of an operation runs only once with it, and so is no further use.
template <class Node>
void link_uses(Node& node, first_use* known, int& count, bool under_copy) {
  if constexpr (storable<Node>) {
    if (node.common != nullptr) return;  // It is part of a tree that is running already.
    node.common = find_first_use(known, count, node.made_as, &node.own);
    const bool is_copy = node.common != &node.own;
    if (is_copy && !under_copy) ++node.common->uses;
    under_copy = under_copy || is_copy;
  }
  if constexpr (storable_count<Node> > 0)
    node.args.apply([&](auto&... args) { (link_uses(args, known, count, under_copy), ...); });
}

/// Links the copies in the private trees of one call, which must then stay where they are.
template <class... Roots>
void link_copies([[maybe_unused]] Roots&... roots) {
  if constexpr (constexpr int most = (storable_count<Roots> + ...); most > 1) {
    first_use known[most];
    int count = 0;
    (link_uses(roots, known, count, false), ...);
  }
}

}  // namespace strida::detail
