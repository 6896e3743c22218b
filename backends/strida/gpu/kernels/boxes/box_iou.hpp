#pragma once

// Each box is prepared once. A thread then holds one box of the second list, and meets a run of the
// first, so the lanes of a warp read the same boxes and write neighbouring results.

#include <concepts>
#include <cstdint>
#include <strida/gpu/engine/bits.hpp>
#include <strida/gpu/engine/reduce.hpp>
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

/// Both lists in workspace, one after the other.
template <class Real, class Gpu, class Kind, class First, class Second>
const prepared_box<Real, Kind>* prepare_boxes(context<Gpu>& ctx, const Kind& kind,
                                              const First& first, const Second& second) {
  const int64_t count = first.extent(0) + second.extent(0);
  auto* const boxes = ctx.memory.template take<prepared_box<Real, Kind>>(count);
  ctx.for_each_index(count,
                     prepare_boxes_body<Real, Kind, First, Second>{kind, first, second, boxes});
  return boxes;
}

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
    std::uint32_t nearby = 0;
    for (int i = 0; i < length; ++i) {
      const box other = first[at[0] + i];
      if (std::same_as<Kind, upright_boxes>) {
        write(i, formula::overlap(kind, other.fields, own.fields));
      } else if (formula::may_overlap(kind, other.fields, own.fields)) {
        nearby |= 1U << i;
      } else {
        write(i, 0);
      }
    }
    for (; nearby != 0; nearby &= nearby - 1) {
      const box other = first[at[0] + lowest_bit(nearby)];
      write(lowest_bit(nearby), formula::overlap(kind, other.fields, own.fields));
    }
  }
};

template <class Gpu, class Real, class Kind, class Rows, class Cols, class Target>
void overlap_all_pairs(context<Gpu>& ctx, const box_iou_op<Real, Kind, 2>& op, const Rows& rows,
                       const Cols& cols, const Target& target) {
  const dims<2> shape = target.out.shape();
  const auto* const boxes = prepare_boxes<Real>(ctx, op.kind, rows, cols);
  with_run_shape<16, 0>(fits_narrow(target), [&]<class Shape>(Shape) {
    for_each_run<Shape>(
        ctx, shape, row_major(shape),
        overlaps_body<Real, Kind, Shape, Target>{op.kind, boxes, boxes + shape[0], target});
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

}  // namespace strida::detail::gpu
