#pragma once

// Attention whose levels have different numbers of points. Each level alone is ordinary attention,
// so every backend's schedule serves.

#include <cstddef>
#include <strida/expr/adjoint.hpp>
#include <strida/expr/operator.hpp>
#include <utility>

namespace strida::detail {

/// `Operator` is attention or its tangent. The arrays of points have one axis, the fourth, for the
/// points of every level in turn.
template <class Operator, int MaxLevels>
struct level_by_level_op : operator_base<schedule::composite> {
  using real = typename Operator::real;
  static constexpr const char* name = Operator::name;
  static constexpr bool has_adjoint = true;

  Operator all;
  int levels;
  int64_t first_point[MaxLevels + 1];

  template <class Context, class Destination, class Value, class... Points>
  void lower(Context& context, const Destination& target, Value& value, Points&... points) const {
    const auto sums = temporary<real>(context, target.out.shape());
    evaluate(context, sums, to_node(0.0));
    const auto adding =
        make_destination<real>(sums, sums + fused_result<real, 3>{{}, sums.shape()});
    for_each_level(
        context,
        [&](int level, const auto&... parts) {
          run_forward(context, alone(level), adding, parts...);
        },
        value, points...);
    evaluate(context, target.out, substitute(target.epilogue, to_node(sums)));
  }

  template <class Context, class Upstream, std::size_t... Index, class... Targets, class... Args>
  void lower_adjoint(Context& context, const dims<3>& shape, const Upstream& upstream,
                     const indexed_pack<std::index_sequence<Index...>, Targets...>& targets,
                     Args&... args) const {
    // Two targets may be one array, the second adding to the first. Their parts then interleave.
    const bool adds = (accumulates(item<Index>(targets)) || ...);
    if (adds) (start_at_zero(context, item<Index>(targets)), ...);
    const auto step = [&](int level, const auto&... parts) {
      run_adjoint(context, alone(level), shape, upstream,
                  make_pack(gradient_on<Index>(level, item<Index>(targets), adds)...), parts...);
    };
    for_each_level(context, step, args...);
  }

 private:
  Operator alone(int level) const {
    Operator op{};
    op.levels[0] = {0, all.levels[level].sampler};
    return op;
  }

  /// The part of argument `Index` that lies on a level.
  template <std::size_t Index, int Rank>
  auto part_on(int level, const dims<Rank>& shape) const {
    if constexpr (Index == 0) {
      const auto& [first, sampler] = all.levels[level];
      return along_axis(shape, 1, first, sampler.axes[0].length * sampler.axes[1].length);
    } else {
      auto map = insert_axes<Rank + 1>(shape, 1U << 3U);
      map.shape[4] = first_point[level + 1] - first_point[level];
      map.start[3] = first_point[level];
      return map;
    }
  }

  /// Calls use(level, flat parts of the arguments...).
  template <class Context, class Use, class... Args>
  void for_each_level(Context& context, const Use& use, Args&... args) const {
    // Braces keep the order.
    use_parts(use, pack<decltype(flatten(context, args))...>{{flatten(context, args)}...});
  }

  template <class Use, std::size_t... Index, class... Flat>
  void use_parts(const Use& use,
                 const indexed_pack<std::index_sequence<Index...>, Flat...>& flat) const {
    for (int level = 0; level < levels; ++level)
      use(level, remap(item<Index>(flat), part_on<Index>(level, item<Index>(flat).shape()))...);
  }

  template <std::size_t Index, class View>
  auto gradient_on(int level, const gradient_target<View>& target, bool adds) const {
    return make_target(part_on<Index>(level, target.out.shape())(target.out), adds);
  }
  template <std::size_t>
  no_gradient gradient_on(int, no_gradient, bool) const {
    return {};
  }
};

}  // namespace strida::detail
