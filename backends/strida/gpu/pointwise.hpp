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

/// Thread (element, part) adds up every `parts`th of the values that belong to one element.
template <int Rank, class Flat>
struct partial_sums_body {
  reader<double, run_shape<int64_t, 1, 0>, Rank, Flat> values;
  dims<Rank> kept;
  dims<Rank> summed;
  int64_t parts;
  double* sums;  // [part][element]

  STRIDA_KERNEL void operator()(int64_t index) const {
    const dims<Rank> element = unravel(index % product(kept), kept);
    double sum = 0;
    for (int64_t term = index / product(kept); term < product(summed); term += parts) {
      const dims<Rank> offset = unravel(term, summed);
      registers<int64_t, Rank> at;
      STRIDA_UNROLL
      for (int axis = 0; axis < Rank; ++axis) at[axis] = element[axis] + offset[axis];
      sum += values(at)[0];
    }
    sums[index] = sum;
  }
};

/// Adds sums[index + step], sums[index + 2 step], ... to sums[index].
struct fold_sums_body {
  double* sums;
  int64_t step;
  int64_t count;

  STRIDA_KERNEL void operator()(int64_t index) const {
    double sum = 0;
    for (int64_t i = index; i < count; i += step) sum += sums[i];
    sums[index] = sum;
  }
};

/// Sums `flat`, of shape `loop`, over the axes along which the target was broadcast: in double, and
/// in an order that only the shapes decide.
template <class Gpu, class Out, class Flat, int Rank>
void sum_into(context<Gpu>& ctx, const gradient_target<Out>& target, const Flat& flat,
              const dims<Rank>& loop) {
  if constexpr (Rank > 0) {
    constexpr int64_t busy_threads = 1 << 16;
    constexpr int64_t fold = 64;
    const int64_t elements = target.out.size();
    dims<Rank> kept;
    dims<Rank> summed;
    for (int axis = 0; axis < Rank; ++axis) {
      kept[axis] = axis < Rank - Out::rank ? 1 : target.out.extent(axis - Rank + Out::rank);
      summed[axis] = loop[axis] / kept[axis];
    }
    int64_t parts = std::min(product(summed), ceil_div(busy_threads, elements));
    auto* const sums = ctx.memory.template take<double>(parts * elements);
    ctx.for_each_index(parts * elements,
                       partial_sums_body<Rank, Flat>{flat, kept, summed, parts, sums});
    for (; parts > 1; parts = ceil_div(parts, fold)) {
      const int64_t step = ceil_div(parts, fold) * elements;
      ctx.for_each_index(step, fold_sums_body{sums, step, parts * elements});
    }
    deposit(ctx, target, dense_view<typename Gpu::space, const double>(sums, target.out.shape()));
  }
}

/// Calls scatter(sums) with an array of `Real` that it adds to with atomics, and that ends up in
/// the target: the target itself if its type is `Real`.
template <class Real, class Gpu, class Out, class Scatter>
void with_atomic_sums(context<Gpu>& ctx, const gradient_target<Out>& target,
                      const Scatter& scatter) {
  if (target.out.size() == 0) return;
  if constexpr (std::is_same_v<typename Out::value_type, Real>) {
    if (!target.accumulate) evaluate(ctx, target.out, to_node(0.0));
    scatter(target.out);
  } else {
    const auto sums = dense_view<typename Gpu::space>(
        ctx.template take_zeros<Real>(target.out.size()), target.out.shape());
    scatter(sums);
    deposit(ctx, target, to_node(sums));
  }
}

}  // namespace strida::detail::gpu
