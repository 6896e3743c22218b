#pragma once

// Walks a tree in reverse. The upstream gradient travels down as a flat tree, so pointwise steps
// fuse into whatever reads it.

#include <cstddef>
#include <strida/expr/adjoint.hpp>
#include <strida/expr/custom.hpp>
#include <strida/expr/reducers.hpp>
#include <utility>

namespace strida::detail {

/// The one mark under a node, if only additions lie above it, so that it has the node's gradient.
template <class Node>
auto* added_mark(Node& node) {
  if constexpr (is_marked<Node>) {
    return &node;
  } else if constexpr (requires { requires std::same_as<decltype(node.function), fn::add>; } &&
                       mark_count<Node> == 1) {
    return added_mark(
        item<mark_count<std::remove_cvref_t<decltype(item<1>(node.args))>>>(node.args));
  } else {
    return static_cast<void*>(nullptr);
  }
}

template <class Context, class Ledger, class Root>
struct reverse_walk {
  Context& context;
  Ledger& ledger;

  /// Passes `upstream`, of the non-empty shape `loop`, to the marks under `node`. Where
  /// `Stretched`, the node may have been broadcast to that shape.
  template <bool Stretched, class Node, class Upstream, int Rank>
  void propagate(Node& node, const Upstream& upstream, const dims<Rank>& loop) {
    if constexpr (is_marked<Node>) {
      sum_to<Stretched>(ledger.claim(node), upstream, loop);
    } else if constexpr (is_pointwise<Node>) {
      through_pointwise<Stretched>(node, node.args, upstream, loop);
    } else if constexpr (requires { requires Node::overlaps; }) {
      through_windows<Stretched>(node, upstream, loop);
    } else if constexpr (is_viewed<Node>) {
      auto& whole = item<0>(node.args);
      const auto target = target_for<compute_t<typename Node::value_type>>(whole);
      const bool partly = product(node.shape()) < target.out.size();
      if (partly) start_at_zero(context, target);
      sum_to<Stretched>(make_target(node.map(target.out), partly || target.accumulate), upstream,
                        loop);
      continue_below(whole, target);
    } else {
      if constexpr (may_recur<Node>) {
        if (node.state().uses > 1) return sum_to<Stretched>(sum_of_uses(node), upstream, loop);
      }
      if constexpr (Rank == Node::rank) {
        if (loop == node.shape()) return through_operation(node, node.args, upstream);
      }
      if constexpr (Stretched) {
        const auto sum = temporary<typename Node::real>(context, node.shape());
        sum_broadcast(make_target(sum, false), upstream, loop);
        through_operation(node, node.args, to_node(sum));
      }
    }
  }

  /// Passes on what the uses of each shared operation have added up. This is the reverse of the
  /// order in which values are computed, so every use comes before the operation's first.
  template <class Node>
  void finish_shared(Node& node) {
    if constexpr (may_recur<Node> && carries_gradient<Node> && differentiable<Node>) {
      if (const auto* sum = static_cast<const typename Node::real*>(node.own.gradient))
        through_operation(node, node.args, dense_view<typename Context::space>(sum, node.shape()));
    }
    if constexpr (storable_count<Node> > 0) finish_from_last(node.args);
  }

 private:
  template <class Node>
  static constexpr bool may_recur = storable<Node> && storable_count<Root, Node> > 1;

  template <std::size_t... Index, class... Args>
  void finish_from_last(indexed_pack<std::index_sequence<Index...>, Args...>& args) {
    (finish_shared(item<sizeof...(Index) - 1 - Index>(args)), ...);
  }

  template <class Node>
  auto sum_of_uses(Node& node) {
    using real = typename Node::real;
    void*& sum = node.state().gradient;
    const bool has_terms = sum != nullptr;
    if (!has_terms && product(node.shape()) > 0)
      sum = temporary<real>(context, node.shape()).data();
    return make_target(dense_view<typename Context::space>(static_cast<real*>(sum), node.shape()),
                       has_terms);
  }

  /// Windows add to the same elements, so they do so in turns, and none is stored.
  template <bool Stretched, class Node, class Upstream, int Rank>
  void through_windows(Node& node, const Upstream& upstream, const dims<Rank>& loop) {
    using real = compute_t<typename Node::value_type>;
    auto& whole = item<0>(node.args);
    const auto add_to = [&](const auto& target) {
      start_at_zero(context, target);
      const auto windows = node.map(target.out);
      const dims<Node::rank> turns = node.map.turns();
      for (int64_t turn = 0; turn < product(turns); ++turn) {
        auto own = box_at(unravel(turn, turns), node.shape());
        auto part = box_at({}, loop);
        for (int axis = 0; axis < Node::rank; ++axis) {
          if (turns[axis] == 1) continue;
          own.shape[axis] = part.shape[axis + Rank - Node::rank] = 1;
          part.start[axis + Rank - Node::rank] = own.start[axis];
        }
        sum_to<Stretched>(make_target(own(windows), true), remap_operand(upstream, part),
                          part.shape);
      }
    };
    if constexpr (requires {
                    requires narrow_float<typename decltype(whole.gradient)::value_type>;
                  }) {
      // A 16-bit gradient would be rounded on each turn.
      const auto sums = temporary<real>(context, whole.shape());
      add_to(make_target(sums, false));
      deposit(context, ledger.claim(whole), to_node(sums));
    } else {
      const auto target = target_for<real>(whole);
      add_to(target);
      continue_below(whole, target);
    }
  }

  template <bool Stretched, class View, class Upstream, int Rank>
  void sum_to(const gradient_target<View>& target, const Upstream& upstream,
              const dims<Rank>& loop) {
    if constexpr (Rank == View::rank) {
      if (loop == target.out.shape()) return deposit(context, target, upstream);
    }
    if constexpr (Stretched) sum_broadcast(target, upstream, loop);
  }

  template <class View, class Upstream, int Rank>
  void sum_broadcast(const gradient_target<View>& target, const Upstream& upstream,
                     const dims<Rank>& loop) {
    if constexpr (Rank > 0) {
      using real = compute_t<promote_t<typename View::value_type, typename Upstream::value_type>>;
      const auto aligned = insert_axes<Rank>(target.out.shape(), (1U << (Rank - View::rank)) - 1);
      reduce_into(context, sum_reducer<real>{}, make_target(aligned(target.out), target.accumulate),
                  upstream, loop);
    }
  }

  template <bool Stretched, class Node, std::size_t... Index, class... Args, class Upstream,
            int Rank>
  void through_pointwise(Node& node, indexed_pack<std::index_sequence<Index...>, Args...>& args,
                         const Upstream& upstream, const dims<Rank>& loop) {
    using function = decltype(node.function);
    constexpr bool stretches =
        Stretched || std::same_as<function, fn::stretch> || ((is_scalar<Args> ? 0 : 1) + ...) > 1;
    const auto descend = [&]<std::size_t By, class Arg>(pack_item<By, Arg>& arg) {
      if constexpr (!carries_gradient<Arg>) {
        return;
      } else if constexpr (one_of<function, fn::add, fn::stretch> ||
                           (std::same_as<function, fn::subtract> && By == 0)) {
        propagate<stretches>(arg.value, upstream, loop);
      } else {
        const auto gradient = make_typed_pointwise<compute_t<typename Node::value_type>>(
            fn::partial<function, By>(node.function), upstream,
            value_if<function::gradient_reads(By, Index)>(item<Index>(args))...);
        propagate<stretches>(arg.value, gradient, loop);
      }
    };
    (descend(static_cast<pack_item<Index, Args>&>(args)), ...);
  }

  template <bool Needed, class Node>
  auto value_if(Node& node) {
    if constexpr (Needed) {
      return flatten(context, node);
    } else {
      return to_node(0.0);
    }
  }

  template <class Node, std::size_t... Index, class... Args, class Upstream>
  void through_operation(Node& node, indexed_pack<std::index_sequence<Index...>, Args...>& args,
                         const Upstream& upstream) {
    using op = decltype(node.op);
    if constexpr (is_composite<op> && !op::has_adjoint) {
      const auto descend = [&]<std::size_t By, class Arg>(pack_item<By, Arg>& arg) {
        if constexpr (carries_gradient<Arg>) {
          if (product(arg.value.shape()) > 0)
            pull_back_to<By>(arg.value, node.op, upstream, item<Index>(args)...);
        }
      };
      (descend(static_cast<pack_item<Index, Args>&>(args)), ...);
    } else {
      // Braces order the claims, and schedules write their targets in the same order.
      const pack<decltype(target_for<typename Node::real>(item<Index>(args)))...> targets{
          {target_for<typename Node::real>(item<Index>(args))}...};
      run_adjoint(context, node.op, node.shape(), upstream, targets, item<Index>(args)...);
      (continue_below(item<Index>(args), item<Index>(targets)), ...);
    }
  }

  template <std::size_t By, class Arg, class Operator, class Upstream, class... Args>
  void pull_back_to(Arg& arg, const Operator& op, const Upstream& upstream, Args&... args) {
    constexpr bool pulls = has_pull_back<Operator, By, Context, Upstream, Args...>;
    static_assert(pulls,
                  "strida: a composite above a with_grad input needs a member pull_back, or "
                  "has_adjoint and a member lower_adjoint");
    if constexpr (pulls)
      propagate<false>(arg, op.template pull_back<By>(context, upstream, args...), arg.shape());
  }

  /// Whether the gradient of `arg` can go straight to its mark, if their shapes agree.
  template <class Real, class Arg>
  static constexpr bool may_skip_to_mark = requires(Arg& arg) {
    { added_mark(arg)->gradient } -> std::same_as<view<Real, Arg::rank, typename Context::space>&>;
  };

  /// Likewise to the sum of a shared operation's uses.
  template <class Real, class Arg>
  static constexpr bool may_skip_to_sum =
      may_recur<Arg> && requires { requires std::same_as<Real, typename Arg::real>; };

  template <class Real, class Arg>
  auto target_for(Arg& arg) {
    if constexpr (!carries_gradient<Arg>) {
      return no_gradient{};
    } else if constexpr (is_marked<Arg>) {
      return ledger.claim(arg);
    } else {
      if constexpr (may_skip_to_mark<Real, Arg>) {
        if (added_mark(arg)->shape() == arg.shape()) return ledger.claim(*added_mark(arg));
      } else if constexpr (may_skip_to_sum<Real, Arg>) {
        if (arg.state().uses > 1) return sum_of_uses(arg);
      }
      return make_target(temporary<Real>(context, arg.shape()), false);
    }
  }

  template <class Arg, class Target>
  void continue_below(Arg& arg, const Target& target) {
    if constexpr (wanted<Target> && !is_marked<Arg>) {
      if constexpr (may_skip_to_mark<typename decltype(target.out)::value_type, Arg>) {
        if (added_mark(arg)->shape() == arg.shape()) return;
      } else if constexpr (may_skip_to_sum<typename decltype(target.out)::value_type, Arg>) {
        if (arg.state().uses > 1) return;
      }
      if (target.out.size() > 0) propagate<false>(arg, to_node(target.out), arg.shape());
    }
  }
};

template <class Node, class Visit>
void for_each_mark(Node& root, const Visit& visit) {
  for_each_node(root, [&]<class Any>(Any& node) {
    if constexpr (is_marked<std::remove_const_t<Any>>) visit(node);
  });
}

template <class Context, class Root, class Upstream, class Ledger>
void run_backward(Context& context, Root& root, Upstream& upstream, Ledger ledger) {
  if constexpr (carries_gradient<Root> && differentiable<Root> && Upstream::rank <= Root::rank) {
    if (product(root.shape()) > 0) {
      reverse_walk<Context, Ledger, Root> walk{context, ledger};
      walk.template propagate<false>(root, flatten(context, upstream), root.shape());
      if constexpr (storable_count<Root> > 1) walk.finish_shared(root);
    }
  }
  // A gradient that only empty arrays or comparisons lead to has received nothing, and is zero.
  for_each_mark(root, [&](const auto& mark) { start_at_zero(context, ledger.claim(mark)); });
}

}  // namespace strida::detail
