#pragma once

#include <algorithm>
#include <cstdlib>
#include <strida/gpu/access.hpp>

namespace strida::detail::gpu {

/// Reorders a loop so that the output's smallest stride comes last, and merges axes where every
/// operand allows, so that runs cross the ends of short rows.
template <int Rank>
void straighten(dims<Rank>& shape, strided_operand& out, strided_operand* inputs, int input_count) {
  const auto each_operand = [&](const auto& visit) {
    visit(out);
    std::for_each(inputs, inputs + input_count, visit);
  };
  const auto order = [&](int axis) {
    return shape[axis] == 1 ? highest<int64_t> : std::abs(out.strides[axis]);
  };
  for (int sorted = 1; sorted < Rank; ++sorted) {
    for (int axis = sorted; axis > 0 && order(axis - 1) < order(axis); --axis) {
      std::swap(shape[axis - 1], shape[axis]);
      each_operand(
          [&](strided_operand& array) { std::swap(array.strides[axis - 1], array.strides[axis]); });
    }
  }
  for (int axis = Rank - 2, inner = Rank - 1; axis >= 0; --axis) {
    bool merges = true;
    each_operand([&](const strided_operand& array) {
      merges = merges && array.strides[axis] == array.strides[inner] * shape[inner];
    });
    if (merges) {
      shape[inner] *= std::exchange(shape[axis], 1);
      each_operand([&](strided_operand& array) { array.strides[axis] = 0; });
    } else {
      inner = axis;
    }
  }
}

template <class Shape, int Rank, class Stored, class Formula>
struct pointwise_body {
  device_array<Shape, Rank> out;
  device_formula<Shape, Rank, Formula> formula;

  STRIDA_KERNEL void operator()(const registers<typename Shape::index, Rank>& at,
                                int length) const {
    out.template store<Stored>(at, length, formula(at, length));
  }
};

template <class Gpu, class Out, class Flat>
void evaluate(context<Gpu>& ctx, const Out& out, const Flat& flat) {
  if constexpr (Out::rank == 0) {
    evaluate(ctx, out.broadcast({1}), flat);
  } else {
    using stored = typename Out::value_type;
    constexpr int rank = Out::rank;
    auto compiled = compile<stored>(flat, rank);
    strided_operand target = operand_of(out);
    dims<rank> shape = out.shape();
    straighten(shape, target, compiled.operands, decltype(compiled.formula)::inputs);
    with_run_shape<packet_width<stored>, rank - 1>(fits_narrow(out, flat), [&]<class Shape>(Shape) {
      using formula = decltype(compiled.formula);
      for_each_run<Shape>(
          ctx, shape, row_major(shape),
          pointwise_body<Shape, rank, stored, formula>{
              device_array<Shape, rank>(target), device_formula<Shape, rank, formula>(compiled)});
    });
  }
}

/// Calls scatter(sums) with an array of `Real` that it adds to with atomics, and that ends up in
/// the target: the target itself if its type is `Real`.
template <class Real, class Gpu, class Out, class Scatter>
void with_atomic_sums(context<Gpu>& ctx, const gradient_target<Out>& target,
                      const Scatter& scatter) {
  if (target.out.size() == 0) return;
  if constexpr (std::is_same_v<typename Out::value_type, Real>) {
    start_at_zero(ctx, target);
    scatter(target.out);
  } else {
    const auto sums = dense_view<typename Gpu::space>(
        ctx.template take_zeros<Real>(target.out.size()), target.out.shape());
    scatter(sums);
    deposit(ctx, target, to_node(sums));
  }
}

}  // namespace strida::detail::gpu
