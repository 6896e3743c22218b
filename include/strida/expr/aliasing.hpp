#pragma once

// The rule for outputs that share memory with inputs.

#include <strida/core/overlap.hpp>
#include <strida/expr/node.hpp>

namespace strida {

/// Whether to test outputs for overlap. The test compares address ranges, so it also refuses
/// interleaved slices of one array; `assume_disjoint` vouches that those share no element.
enum class aliasing {
  check,            ///< an overlap is an error
  assume_disjoint,  ///< nothing is tested
};

namespace detail {

template <class Out>
void check_writable(const char* operation, const char* argument, const Out& out, aliasing policy) {
  check_choice(operation, "aliasing", policy, {"check", "assume_disjoint"});
  bool repeats = policy == aliasing::check && may_overlap_itself(out);
  for (int axis = 0; axis < Out::rank; ++axis) {
    repeats = repeats || (out.stride(axis) == 0 && out.extent(axis) > 1 && out.size() > 0);
  }
  if (repeats) fail(operation, argument, "a view whose elements are distinct", describe(out));
}

[[noreturn]] inline void fail_overlap(const char* operation, const char* argument,
                                      const std::string& other) {
  fail(operation, argument,
       "memory of its own (pass aliasing::assume_disjoint for interleaved slices)",
       join("an overlap with ", other));
}

/// Refuses an input under `node` that overlaps `out`. Where `in_place`, the identical view may be
/// read pointwise, since each element is then read before it is written.
template <class Out, class Node>
void check_inputs(const char* operation, const char* argument, const Out& out, const Node& node,
                  bool in_place) {
  if constexpr (is_view<Node> || is_shared_view<Node>) {
    if (intersect(out, node)) [[unlikely]] {
      if (in_place && footprint(out).identical(footprint(node))) return;
      fail_overlap(operation, argument, join("an input of ", describe(node)));
    }
  } else if constexpr (is_marked<Node>) {
    check_inputs(operation, argument, out, node.value, in_place);
  } else if constexpr (branch<Node>) {
    node.args.apply([&](const auto&... args) {
      (check_inputs(operation, argument, out, args, in_place && is_pointwise<Node>), ...);
    });
  }
}

}  // namespace detail
}  // namespace strida
