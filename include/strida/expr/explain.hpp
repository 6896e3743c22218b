#pragma once

// Lowers an expression on a context that only takes notes. What is stored and what fuses is
// settled before a schedule is called, by the code that lowers for the CPU.

#include <cstddef>
#include <cstdint>
#include <strida/expr/reverse_walk.hpp>
#include <string>
#include <utility>
#include <vector>

namespace strida {

/// What an expression costs beyond the operators' own scratch memory.
struct explanation {
  int passes = 0;                   ///< loops over whole arrays, at once or part by part
  std::size_t workspace_bytes = 0;  ///< for the values that one step hands to another
  std::string steps;                ///< a line for each

  /// The passes and the workspace on one line, and then the steps.
  friend std::string to_string(const explanation& plan) {
    return detail::join(plan.passes, plan.passes == 1 ? " pass, " : " passes, ",
                        plan.workspace_bytes, " bytes of workspace\n", plan.steps);
  }

  /// Prints what `to_string` gives.
  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& stream,
                                                      const explanation& plan) {
    return stream << to_string(plan);
  }
};

namespace detail::planning {

template <class Space>
struct context {
  using space = Space;

  /// The output, or an array in workspace.
  struct array {
    std::uintptr_t address = 0;
    int64_t size = 0;
    bool has_parts = false;
  };

  /// Hands out addresses that are never read.
  struct tally {
    std::size_t bytes = 0;
    std::vector<array> arrays{1};

    template <class T>
    T* take(int64_t count) {
      constexpr std::uintptr_t far_from_null = std::uintptr_t{1} << 62U;
      arrays.push_back({far_from_null + bytes, count});
      bytes += static_cast<std::size_t>(count) * sizeof(T);
      return reinterpret_cast<T*>(arrays.back().address);  // NOLINT(performance-no-int-to-ptr)
    }
  };

  tally memory;
  explanation plan;
  bool is_forward = false;

  template <int Rank>
  void note(std::string_view step, const dims<Rank>& shape, bool fused, bool is_pass = true) {
    plan.passes += is_pass ? 1 : 0;
    plan.steps += join(step, " ", shape, fused ? ", with the arithmetic above it" : "", "\n");
  }

  /// The parts that `concat` or `pad` put together are one pass over their array.
  bool begins_pass(const void* out, int64_t size) {
    const auto address = reinterpret_cast<std::uintptr_t>(out);
    auto whole = memory.arrays.rbegin();
    while (whole->address > address) ++whole;
    return size == whole->size || !std::exchange(whole->has_parts, true);
  }

  explanation finish() {
    plan.workspace_bytes = memory.bytes;
    return std::move(plan);
  }
};

template <class Space, class Out, class Flat>
void evaluate(context<Space>& ctx, const Out& out, const Flat&) {
  ctx.note(is_view<Flat> ? "copy" : "pointwise", out.shape(), false,
           !ctx.is_forward || ctx.begins_pass(out.data(), out.size()));
}

template <class Space, class Reducer, class Target, class Flat, int Rank>
void reduce_into(context<Space>& ctx, const Reducer&, const Target& target, const Flat&,
                 const dims<Rank>& shape) {
  ctx.note(join("reduction of ", shape, " to"), target.out.shape(), false);
}

template <class Space, class Operator, class Destination, class... Args>
void forward(context<Space>& ctx, const Operator& op, const Destination& target, Args&...) {
  // What reads no array and goes to workspace is a small table, such as a ramp.
  const bool is_table = sizeof...(Args) == 0 && target.out.data() != nullptr;
  ctx.note(op.name, target.out.shape(), is_pointwise<decltype(target.epilogue)>, !is_table);
}

template <class Space, class Operator, int Rank, class Upstream, class Targets, class... Args>
void adjoint(context<Space>& ctx, const Operator& op, const dims<Rank>& shape, const Upstream&,
             const Targets&, Args&...) {
  ctx.note(join(op.name, " backward"), shape, false);
}

}  // namespace detail::planning

namespace detail {
template <class Space>
inline constexpr bool takes_prepared<planning::context<Space>> = true;
}  // namespace detail

/// The steps that `eval` would take. A GPU takes at most these.
template <detail::expression Expression>
explanation explain(Expression&& expression) {
  auto root = detail::to_node(std::forward<Expression>(expression));
  using node = decltype(root);
  detail::link_copies(root);
  detail::planning::context<typename node::space> context;
  const view<typename node::value_type, node::rank, typename node::space> nowhere({}, nullptr,
                                                                                  root.shape(), {});
  context.is_forward = true;
  context.memory.arrays[0].size = nowhere.size();
  if (nowhere.size() > 0) detail::run_tree(context, nowhere, root);
  return context.finish();
}

/// The steps that `backward` would take, at most, given an array as `d_out`.
template <detail::expression Expression>
explanation explain_backward(Expression&& expression) {
  auto root = detail::to_node(std::forward<Expression>(expression));
  using node = decltype(root);
  detail::link_copies(root);
  using upstream = view<const typename node::value_type, node::rank, typename node::space>;
  detail::planning::context<typename node::space> context;
  detail::gradient_ledger<std::max(detail::mark_count<node>, 1)> ledger;
  detail::for_each_mark(root,
                        [&](const auto& mark) { ledger.enter(mark, aliasing::assume_disjoint); });
  upstream d_out({}, nullptr, root.shape(), {});
  detail::run_backward(context, root, d_out, ledger);
  return context.finish();
}

}  // namespace strida
