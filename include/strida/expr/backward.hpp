#pragma once

// Walks a tree in reverse. The upstream gradient travels down as a flat tree, so pointwise steps
// fuse into whatever reads it. A backend provides, as overloads on its context:
//   sum_into(context, target, flat)            the adjoint of broadcasting
//   adjoint(context, op, shape, upstream, targets, args...)    one operator; `targets` is a pack
//   validate(context, op, args...)             optional: refuses bad values before any write

#include <cstddef>
#include <strida/expr/assign.hpp>
#include <strida/expr/functions.hpp>
#include <utility>

namespace strida {

enum class gradient_mode { overwrite, accumulate };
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

template <class View>
struct gradient_target {
  View out;
  bool accumulate;
};

/// Takes the place of a `gradient_target` for an argument with no mark under it.
struct no_gradient {};

template <class Target>
inline constexpr bool wanted = !std::same_as<std::remove_cvref_t<Target>, no_gradient>;

/// Stores a flat tree in a gradient, or adds it.
template <class Context, class View, class Flat>
void deposit(Context& context, const gradient_target<View>& target, const Flat& flat) {
  if (target.out.size() == 0) return;
  if (target.accumulate) return evaluate(context, target.out, target.out + flat);
  evaluate(context, target.out, flat);
}

/// The distinct gradient arrays of one call. The first contribution to each overwrites it, and
/// later ones add, so an input used twice gets the sum.
template <int Capacity>
class gradient_ledger {
 public:
  template <class Mark>
  void enter(const Mark& mark, aliasing policy) {
    const footprint memory(mark.gradient);
    if (const entry* same = find(memory)) {
      if (same->holds_values == mark.accumulate || mark.gradient.size() == 0) return;
      fail("backward", "gradient", "one mode for each array", "both overwrite and accumulate");
    }
    for (int i = 0; i < count_ && policy == aliasing::check; ++i) {
      if (entries_[i].memory.intersects(memory)) {
        fail_overlap("backward", "gradient", "another gradient");
      }
    }
    entries_[count_++] = {memory, mark.accumulate};
  }

  template <class Mark>
  auto claim(const Mark& mark) {
    const bool add = std::exchange(find(footprint(mark.gradient))->holds_values, true);
    return gradient_target<decltype(mark.gradient)>{mark.gradient, add};
  }

 private:
  struct entry {
    footprint memory;
    bool holds_values = false;
  };

  entry* find(const footprint& memory) {
    for (int i = 0; i < count_; ++i) {
      if (entries_[i].memory.identical(memory)) return &entries_[i];
    }
    return nullptr;
  }

  entry entries_[Capacity];
  int count_ = 0;
};

template <class Context, class Ledger>
struct reverse_walk {
  Context& context;
  Ledger& ledger;

  /// Passes `upstream`, of the non-empty shape `loop`, to the marks under `node`. Where
  /// `Stretched`, the node may have been broadcast to that shape.
  template <bool Stretched, class Node, class Upstream, int Rank>
  void propagate(Node& node, const Upstream& upstream, const dims<Rank>& loop) {
    if constexpr (is_marked<Node>) {
      reduce<Stretched>(ledger.claim(node), upstream, loop);
    } else if constexpr (is_pointwise<Node>) {
      through_pointwise<Stretched>(node, node.args, upstream, loop);
    } else {
      if constexpr (Rank == Node::rank) {
        if (loop == node.shape()) return through_operation(node, node.args, upstream);
      }
      if constexpr (Stretched) {
        const auto sum = temporary<typename Node::real>(context, node.shape());
        reduce<true>(gradient_target<decltype(sum)>{sum, false}, upstream, loop);
        through_operation(node, node.args, to_node(sum));
      }
    }
  }

  template <bool Stretched, class View, class Upstream, int Rank>
  void reduce(const gradient_target<View>& target, const Upstream& upstream,
              const dims<Rank>& loop) {
    if constexpr (Rank == View::rank) {
      if (loop == target.out.shape()) return deposit(context, target, upstream);
    }
    if constexpr (Stretched) sum_into(context, target, upstream, loop);
  }

  template <bool Stretched, class Node, std::size_t... Index, class... Args, class Upstream,
            int Rank>
  void through_pointwise(Node& node, indexed_pack<std::index_sequence<Index...>, Args...>& args,
                         const Upstream& upstream, const dims<Rank>& loop) {
    using function = decltype(node.function);
    constexpr bool stretches = Stretched || ((is_scalar<Args> ? 0 : 1) + ...) > 1;
    const auto descend = [&]<std::size_t By, class Arg>(pack_item<By, Arg>& arg) {
      if constexpr (mark_count<Arg> != 0) {
        const auto gradient = make_typed_pointwise<compute_t<typename Node::value_type>>(
            fn::partial<function, By>{}, upstream,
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
    // Braces order the claims, and schedules write their targets in the same order.
    const pack<decltype(target_for<typename Node::real>(item<Index>(args)))...> targets{
        {target_for<typename Node::real>(item<Index>(args))}...};
    adjoint(context, node.op, node.shape(), upstream, targets, item<Index>(args)...);
    (continue_below(item<Index>(args), item<Index>(targets)), ...);
  }

  template <class Real, class Arg>
  auto target_for(Arg& arg) {
    if constexpr (mark_count<Arg> == 0) {
      return no_gradient{};
    } else if constexpr (is_marked<Arg>) {
      return ledger.claim(arg);
    } else {
      const auto values = temporary<Real>(context, arg.shape());
      return gradient_target<std::remove_const_t<decltype(values)>>{values, false};
    }
  }

  template <class Arg, class Target>
  void continue_below(Arg& arg, const Target& target) {
    if constexpr (wanted<Target> && !is_marked<Arg>) {
      if (target.out.size() > 0) propagate<false>(arg, to_node(target.out), arg.shape());
    }
  }
};

template <class Node, class Visit>
void for_each_mark(Node& root, const Visit& visit) {
  for_each_node(root, [&]<class Any>(Any& node) {
    if constexpr (is_marked<Any>) visit(node);
  });
}

template <class Context, class Operator, class... Args>
void validate(Context&, const Operator&, Args&...) {}

template <class Context, class Root, class Upstream, class Ledger>
void run_backward(Context& context, Root root, Upstream upstream, Ledger ledger) {
  if (product(root.shape()) > 0) {
    for_each_node(root, [&]<class Node>(Node& node) {
      if constexpr (is_operation<Node>) {
        node.args.apply([&](auto&... args) { validate(context, node.op, args...); });
      }
    });
    reverse_walk<Context, Ledger>{context, ledger}.template propagate<false>(
        root, flatten(context, upstream), root.shape());
  }
  // A gradient that only empty arrays lead to has received nothing, and is zero.
  for_each_mark(root, [&](const auto& mark) {
    if (!ledger.claim(mark).accumulate && mark.gradient.size() > 0) {
      evaluate(context, mark.gradient, to_node(0.0));
    }
  });
}

}  // namespace detail

/// Gives every `with_grad` input of `expression` its gradient. `d_out`, the gradient of the result,
/// has the result's shape, or is one number for all its elements.
template <detail::executor Executor, detail::expression Expression, detail::operand Upstream>
void backward(Executor& ex, Expression&& expression, Upstream&& d_out,
              aliasing policy = aliasing::check) {
  auto root = detail::to_node(std::forward<Expression>(expression));
  auto upstream = detail::to_node(std::forward<Upstream>(d_out));
  constexpr int marks = detail::mark_count<decltype(root)>;
  static_assert(marks > 0, "strida: backward needs an input marked with with_grad");
  static_assert(upstream.rank == root.rank || upstream.rank == 0,
                "strida: d_out has the rank of the expression");
  detail::check_space<Executor, decltype(root), decltype(upstream)>();
  if (upstream.rank > 0 && !detail::same_shape(upstream.shape(), root.shape())) {
    detail::fail("backward", "d_out", detail::join("shape ", root.shape()), upstream.shape());
  }
  detail::gradient_ledger<marks> ledger;
  detail::for_each_mark(root, [&](const auto& mark) {
    detail::check_writable("backward", "gradient", mark.gradient, policy);
    ledger.enter(mark, policy);
    if (policy != aliasing::check) return;
    const detail::footprint memory(mark.gradient);
    detail::check_inputs("backward", "gradient", memory, root, false);
    detail::check_inputs("backward", "gradient", memory, upstream, false);
  });
  detail::executor_access::run(
      ex, [&](auto& context) { detail::run_backward(context, root, upstream, ledger); });
}

}  // namespace strida
