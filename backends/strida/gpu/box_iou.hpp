#pragma once

// Each box is prepared once. A thread then holds one box of the second list, and meets a run of the
// first, so the lanes of a warp read the same boxes and write neighbouring results.

#include <concepts>
#include <cstdint>
#include <strida/gpu/executor.hpp>
#include <strida/ops/boxes/box_iou.hpp>

namespace strida::detail::gpu {

template <class Real, class Kind>
struct alignas(16) prepared_box {
  Real fields[Kind::fields];
};

template <class Real, class Kind, class First, class Second>
struct prepare_boxes_body {
  Kind kind;
  First first;
  Second second;
  prepared_box<Real, Kind>* boxes;  // the first list, then the second

  STRIDA_KERNEL void operator()(int64_t row) const {
    prepared_box<Real, Kind> box;
    row < first.extent(0) ? kind.prepare(first, row, box.fields)
                          : kind.prepare(second, row - first.extent(0), box.fields);
    boxes[row] = box;
  }
};

template <class Real, class Kind, class Shape, class Target>
struct overlaps_body {
  using index = typename Shape::index;
  using box = prepared_box<Real, Kind>;
  Kind kind;
  const box* first;
  const box* second;
  writer<single<Shape>, Target> out;

  STRIDA_KERNEL void operator()(const registers<index, 2>& at, int length) const {
    const box own = second[at[1]];
    const auto write = [&](int i, Real overlap) {
      write_element(out, registers<index, 2>{at[0] + i, at[1]}, overlap);
    };
    // The few rotated pairs that may overlap come last, or every lane would wait for each of them.
    std::uint32_t near = 0;
    for (int i = 0; i < length; ++i) {
      const box other = first[at[0] + i];
      if (std::same_as<Kind, upright_boxes>) {
        write(i, formula::overlap(kind, other.fields, own.fields));
      } else if (formula::may_overlap(kind, other.fields, own.fields)) {
        near |= 1U << i;
      } else {
        write(i, 0);
      }
    }
    for (; near != 0; near &= near - 1) {
      const box other = first[at[0] + lowest_bit(near)];
      write(lowest_bit(near), formula::overlap(kind, other.fields, own.fields));
    }
  }
};

template <class Gpu, class Real, class Kind, class Out, class Epilogue, class First, class Second>
void forward(context<Gpu>& ctx, const box_iou_op<Real, Kind, 2>& op,
             const destination<Real, Out, Epilogue>& target, First& first, Second& second) {
  const auto rows = read_elements<Real>(materialize(ctx, first));
  const auto cols = read_elements<Real>(materialize(ctx, second));
  const dims<2> shape = target.out.shape();
  auto* const boxes = ctx.memory.template take<prepared_box<Real, Kind>>(shape[0] + shape[1]);
  ctx.for_each_index(
      shape[0] + shape[1],
      prepare_boxes_body<Real, Kind, plain_t<decltype(rows)>, plain_t<decltype(cols)>>{
          op.kind, rows, cols, boxes});
  with_run_shape<16, 0>(fits_narrow(target), [&]<class Shape>(Shape) {
    for_each_run<Shape>(ctx, shape, row_major(shape),
                        overlaps_body<Real, Kind, Shape, destination<Real, Out, Epilogue>>{
                            op.kind, boxes, boxes + shape[0], target});
  });
}

/// A thread takes a box of list `Side`, and sums its gradient over every `parts`th of the others.
template <int Side, class Operator, class Upstream, class First, class Second>
struct overlap_gradient_body {
  using real = typename Operator::real;

  struct box_gradient {
    real* fields;
    STRIDA_HOST_DEVICE void add(const dims<2>& at, real term) const { fields[at[1]] += term; }
  };

  Operator op;
  reader<real, one_element, 2, Upstream> upstream;
  First first;
  Second second;
  dims<2> shape;
  int64_t parts;
  packet<real, 4>* sums;  // [part][box]

  /// `at` is (part, box).
  STRIDA_KERNEL void operator()(const registers<int64_t, 2>& at, int) const {
    packet<real, 4> own{};
    packet<real, 4> others{};
    const box_gradient gradients[2] = {{own.elements}, {others.elements}};
    registers<int64_t, 2> pair;
    pair[Side] = at[1];
    for (pair[1 - Side] = at[0]; pair[1 - Side] < shape[1 - Side]; pair[1 - Side] += parts) {
      op.backward(position_of(pair), upstream.element(pair), first, second, gradients[Side],
                  gradients[1 - Side]);
    }
    sums[at[0] * shape[Side] + at[1]] = own;
  }
};

template <int Side, class Gpu, class Operator, class Upstream, class First, class Second,
          class Target>
void gradient_of_list(context<Gpu>& ctx, const Operator& op, const dims<2>& shape,
                      const Upstream& upstream, const First& first, const Second& second,
                      const Target& target) {
  if constexpr (wanted<Target>) {
    using real = typename Operator::real;
    const int64_t boxes = shape[Side];
    const dims<2> threads{std::min(ceil_div(busy_threads, boxes), ceil_div(shape[1 - Side], 8)),
                          boxes};
    const auto sums = temporary<real>(ctx, dims<3>{threads[0], boxes, 4});
    // Lanes follow the rows of the upstream gradient.
    for_each_run<one_element>(ctx, threads, Side == 0 ? dims<2>{0, 1} : dims<2>{1, 0},
                              overlap_gradient_body<Side, Operator, Upstream, First, Second>{
                                  op, upstream, first, second, shape, threads[0],
                                  reinterpret_cast<packet<real, 4>*>(sums.data())});
    reduce_into(ctx, sum_reducer<real>{},
                make_target(target.out.broadcast(dims<3>{1, boxes, 4}), target.accumulate),
                to_node(sums), sums.shape());
  }
}

template <class Gpu, class Real, class Upstream, class Targets, class First, class Second>
void adjoint(context<Gpu>& ctx, const box_iou_op<Real, upright_boxes, 2>& op, const dims<2>& shape,
             const Upstream& d_out, const Targets& targets, First& first, Second& second) {
  const auto rows = read_elements<Real>(materialize(ctx, first));
  const auto cols = read_elements<Real>(materialize(ctx, second));
  gradient_of_list<0>(ctx, op, shape, d_out, rows, cols, item<0>(targets));
  gradient_of_list<1>(ctx, op, shape, d_out, rows, cols, item<1>(targets));
}

}  // namespace strida::detail::gpu
