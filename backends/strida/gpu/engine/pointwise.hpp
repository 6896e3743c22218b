#pragma once

#include <algorithm>
#include <cstdlib>
#include <strida/gpu/engine/access.hpp>
#include <strida/gpu/engine/crossed_runs.hpp>
#include <utility>

namespace strida::detail::gpu {

/// Dense strides, with `axis` innermost and the others in their order.
template <int Rank>
dims<Rank> strides_with_inner(dims<Rank> shape, int axis) {
  const int64_t inner = std::exchange(shape[axis], 1);
  dims<Rank> strides = row_major(shape);
  for (int other = 0; other < Rank; ++other) strides[other] *= inner;
  strides[axis] = 1;
  return strides;
}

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

/// `Out` is called as a writer.
template <class Shape, int Rank, class Out, class Formula>
struct pointwise_kernel {
  crossed_runs<Shape, Rank> runs;
  Out out;
  device_formula<Shape, Rank, Formula> formula;

  STRIDA_KERNEL void operator()(int64_t block, int thread) const {
    registers<typename Shape::index, Rank> at;
    if (const int length = runs.place(block, thread, at); length > 0)
      out(at, length, formula(at, length));
  }
};

template <class Shape, int Rank, class Stored>
struct plain_writer {
  device_array<Shape, Rank> out;

  template <class Run>
  STRIDA_KERNEL void operator()(const registers<typename Shape::index, Rank>& at, int length,
                                const Run& run) const {
    out.template store<Stored>(at, length, run);
  }
};

/// Writes a flat tree to `out` through make_writer(shape, operand).
template <class Gpu, class Out, class Flat, class MakeWriter>
void write_pointwise(context<Gpu>& ctx, const Out& out, const Flat& flat,
                     const MakeWriter& make_writer) {
  using stored = typename Out::value_type;
  constexpr int rank = Out::rank;
  auto compiled = compile<stored>(flat, rank);
  using formula = decltype(compiled.formula);
  strided_operand target = operand_of(out);
  dims<rank> shape = out.shape();
  straighten(shape, target, compiled.operands, formula::inputs);
  with_run_shape<packet_width<stored>, rank - 1>(fits_narrow(out, flat), [&]<class Shape>(Shape) {
    const crossed_runs<Shape, rank> runs(shape, compiled.operands, formula::inputs);
    const auto to = make_writer(Shape{}, target);
    ctx.launch(runs.blocks(), pointwise_kernel<Shape, rank, plain_t<decltype(to)>, formula>{
                                  runs, to, device_formula<Shape, rank, formula>(compiled)});
  });
}

/// Whether `flat` is the number +0, and `out` one block of memory that has been filled with it.
template <class Gpu, class Out, class Flat>
bool filled_with_zero(const context<Gpu>& ctx, const Out& out, const Flat& flat) {
  if constexpr (is_scalar<Flat>) {
    const reach span = reach_of(out);
    if (bit_cast<int64_t>(flat.value) != 0 || span.high - span.low + 1 != out.size() ||
        may_overlap_itself(out))
      return false;
    if (!ctx.measuring)
      Gpu::zero(ctx.stream, out.data() + span.low, bytes_of<typename Out::value_type>(out.size()));
  }
  return is_scalar<Flat>;
}

template <class Gpu, class Out, class Flat>
void evaluate(context<Gpu>& ctx, const Out& out, const Flat& flat) {
  if constexpr (Out::rank == 0) {
    evaluate(ctx, out.broadcast({1}), flat);
  } else if (out.size() > 0 && !filled_with_zero(ctx, out, flat)) {
    write_pointwise(ctx, out, flat, []<class Shape>(Shape, const strided_operand& target) {
      return plain_writer<Shape, Out::rank, typename Out::value_type>{
          device_array<Shape, Out::rank>(target)};
    });
  }
}

/// One kernel serves a gradient that is overwritten and one that is added to.
template <class Gpu, class Out, class Flat>
  requires(Out::rank > 0)
void deposit(context<Gpu>& ctx, const gradient_target<Out>& target, const Flat& flat) {
  if (target.out.size() == 0) return;
  write_pointwise(ctx, target.out, flat, [&]<class Shape>(Shape, const strided_operand& out) {
    return writer<Shape, gradient_target<Out>>(out, target.accumulate);
  });
}

}  // namespace strida::detail::gpu
