#pragma once

// A block owns a tile of the result. If the tiles are few and the sums long, those are cut into
// parts, which are added in order. A batch that is summed is one long sum, in which each product is
// padded to whole steps.

#include <algorithm>
#include <strida/gpu/engine/pointwise.hpp>
#include <strida/gpu/primitives/matrix_tile.hpp>

namespace strida::detail::gpu {

/// (batch, side, term), or if it is `outer`, (batch, term, side).
template <class T>
struct product_operand {
  tile_operand<T, 3> matrices;
  bool outer;
};

/// A thread's way through one of those.
template <class T, class Step>
class operand_walk {
 public:
  STRIDA_KERNEL operand_walk(const product_operand<T>& from, Step& step, int terms)
      : from_(from), step_(step), down_(from.outer ? terms : 0), along_(terms - down_) {}

  STRIDA_KERNEL void start(int64_t batch, int64_t side, int64_t term) {
    const dims<3> at{batch, (from_.outer ? term : side) + step_.line(0),
                     (from_.outer ? side : term) + step_.place()};
    offset_ = from_.matrices.offset(at);
    lines_ = from_.matrices.shape[1] - at[1];
    left_ = from_.matrices.shape[2] - at[2];
  }

  STRIDA_KERNEL void copy_step() {
    step_.copy_lines(from_.matrices, left_, lines_, offset_, from_.matrices.bytes[1]);
    offset_ += from_.matrices.offset({0, down_, along_});
    lines_ -= down_;
    left_ -= along_;
  }

 private:
  const product_operand<T>& from_;
  Step& step_;
  int64_t down_, along_;  // from one step to the next
  int64_t offset_, lines_, left_;
};

template <class Gpu, class T, class Shape, class Target>
struct product_kernel : tile_kernel<Gpu, T, Shape> {
  using tile_type = matrix_tile<Gpu, T, Shape>;
  static constexpr int run = 16 / sizeof(T);

  product_operand<T> a;
  product_operand<T> b;
  run_numbering<one_element, 4> blocks;  // (part, batch, row, column)
  dims<3> shape;
  int64_t depth;
  int64_t steps_in_product;
  int64_t steps;  // of each sum
  int64_t steps_in_part;
  bool allow_tf32;
  compute_t<T>* parts;  // or null
  writer<run_shape<int64_t, run, 2>, Target> out;

  STRIDA_KERNEL void operator()(int64_t block, int thread,
                                typename tile_type::memory& memory) const {
    constexpr int terms = tile_type::step_terms;
    const auto at = blocks.start(block);
    const int64_t first_row = at[2] * Shape::rows, first_column = at[3] * Shape::columns;
    const tile_plan plan{run_length<Shape::rows>(shape[1] - first_row),
                         run_length<Shape::columns>(shape[2] - first_column), allow_tf32, a.outer,
                         b.outer};
    tile_type tile(memory, thread, plan);
    operand_walk<T, typename tile_type::row_step> rows(a, tile.rows, terms);
    operand_walk<T, typename tile_type::column_step> columns(b, tile.columns, terms);
    const int64_t first_step = at[0] * steps_in_part;
    int64_t batch = at[1] + first_step / steps_in_product;
    int64_t first_term = first_step % steps_in_product * terms;
    int64_t left = 0;
    tile.add_steps(formula::lesser(steps_in_part, steps - first_step), [&] {
      if (left <= 0) {
        rows.start(batch, first_row, first_term);
        columns.start(batch++, first_column, first_term);
        left = depth - first_term;
        first_term = 0;
      }
      rows.copy_step();
      columns.copy_step();
      left -= terms;
      return tile_type::slices_with(left + terms);
    });
    tile.template finish<run>(false, [&](int row, int column, const auto& sums) {
      const registers<int64_t, 3> place{at[1], first_row + row, first_column + column};
      const int length = run_length<run>(plan.columns - column);
      if (parts == nullptr) return out(place, length, sums);
      auto* const to =
          parts + ((at[0] * shape[0] + at[1]) * shape[1] + place[1]) * shape[2] + place[2];
      STRIDA_UNROLL
      for (int i = 0; i < run; ++i) {
        if (i < length) to[i] = sums[i];
      }
    });
  }
};

/// Matrices (batch, side, term) are read as they lie, if either of those axes is contiguous.
/// Otherwise they are copied, and only once if the batch shares them.
template <class T, class Gpu, class Space>
product_operand<T> as_operand(context<Gpu>& ctx, const view<const T, 3, Space>& matrices) {
  const bool outer = matrices.extent(1) > 1 && matrices.stride(1) == 1 &&
                     (matrices.stride(2) != 1 || matrices.extent(2) == 1);
  if (outer) return {matrices.permute({0, 2, 1}), true};
  if (matrices.stride(2) == 1 || matrices.extent(2) <= 1) return {matrices, false};
  const auto distinct = matrices.stride(0) == 0 ? matrices.slice(0, 0, 1) : matrices;
  const auto copy = temporary<T>(ctx, distinct.shape());
  evaluate(ctx, copy, distinct);
  return {to_node(copy).broadcast(matrices.shape()), false};
}

template <class Real, class Gpu, class T, class Space, class Target>
void multiply(context<Gpu>& ctx, const view<const T, 3, Space>& a, const view<const T, 3, Space>& b,
              const Target& target) {
  const dims<3> shape = target.out.shape();
  const int64_t depth = a.extent(2);
  const product_operand<T> left = as_operand(ctx, a), right = as_operand(ctx, b.permute({0, 2, 1}));
  // Few tiles have short parts, which take 16-bit operands about as long as a launch does.
  const int64_t least = narrow_float<T> ? 1 : ceil_div(Gpu::multiprocessors, shape[0]);
  with_tile_shape<T>(shape[1], shape[2], least, [&]<class Shape>(Shape) {
    constexpr int terms = matrix_tile<Gpu, T, Shape>::step_terms;
    const int64_t steps_in_product = ceil_div(depth, terms);
    const int64_t steps = a.extent(0) / shape[0] * steps_in_product;
    dims<4> blocks{1, shape[0], ceil_div(shape[1], Shape::rows),
                   ceil_div(shape[2], Shape::columns)};
    const int64_t steps_in_part = terms_in_part(steps * terms, product(blocks)) / terms;
    blocks[0] = std::max<int64_t>(ceil_div(steps, steps_in_part), 1);
    auto* const parts = blocks[0] > 1
                            ? ctx.memory.template take<compute_t<T>>(blocks[0] * product(shape))
                            : nullptr;
    ctx.launch(product(blocks),
               product_kernel<Gpu, T, Shape, Target>{{},
                                                     left,
                                                     right,
                                                     {blocks, row_major(blocks)},
                                                     shape,
                                                     depth,
                                                     std::max<int64_t>(steps_in_product, 1),
                                                     steps,
                                                     steps_in_part,
                                                     ctx.allow_tf32,
                                                     parts,
                                                     target});
    if (parts != nullptr) add_parts(ctx, parts, blocks[0], target);
  });
}

}  // namespace strida::detail::gpu
