#pragma once

// Reading and adding at indices. CANN checks none, so those outside are replaced first.

#include <strida/ascend/executor.hpp>
#include <strida/expr/gather.hpp>
#include <strida/ops/groups/scatter_sum.hpp>
#include <strida/ops/groups/take.hpp>
#include <vector>

namespace strida::detail::ascend {

/// Indices along an axis of `extent` elements.
struct guarded_indices {
  operand inside;
  operand places;  // 0 where an index is outside

  guarded_indices(const operand& given, int64_t extent) {
    const operand wide = given.as(data_type::int64);
    inside = (wide >= 0) & (wide < wide.like(extent));
    places = select(inside, wide, 0);
  }

  /// `inside` of a list, in a shape that stretches along the rows of `x`.
  operand inside_by_row(const operand& x) const {
    extents shape(x.array.shape.size(), 1);
    shape[0] = inside.extent(0);
    return inside.reshape(shape);
  }
};

/// Refuses a key as the CPU does. It fetches them, which waits for the stream.
inline void check_fetched_keys(const operand& given, const key_range& range, bool drops = false,
                               bool sorted = false) {
  const device_array wide = dense(*given.ctx, given.as(data_type::int64).array);
  std::vector<int64_t> keys(given.ctx->checking ? 0 : to_unsigned(wide.size()));
  given.ctx->copy(keys.data(), wide.data, wide.bytes(), copy_kind::to_host);
  const int64_t* const key = keys.data();
  for (int64_t row = 1; sorted && row < std::ssize(keys); ++row) {
    if (key[row] < key[row - 1]) range.refuse_fall(key[row], row);
  }
  for (int64_t row = 0; !drops && row < std::ssize(keys); ++row) {
    if (!range.allows(key[row])) range.refuse(key[row], row);
  }
}

/// Row i is row indices(i) of `x`, or zeros if that is outside.
inline operand rows_at(const operand& x, const operand& indices) {
  const guarded_indices at(indices, x.extent(0));
  extents shape = x.array.shape;
  shape[0] = indices.extent(0);
  const operand rows = x.room(shape);
  launch(x, &cann::aclnnIndexSelect, x.array, int64_t{0}, at.places.array, rows.array);
  return select(at.inside_by_row(x), rows, 0);
}

/// Its transpose: adds up the rows of `x` in `count` rows.
inline operand row_sums_at(const operand& x, const operand& indices, int64_t count) {
  const guarded_indices at(indices, count);
  extents shape = x.array.shape;
  shape[0] = count;
  return unary(&cann::aclnnIndexAdd, {}, zeros(x, shape), int64_t{0}, at.places.array,
               select(at.inside_by_row(x), x, 0).array, number::of(x.type(), 1));
}

/// The transpose of a gather from an array of this shape.
inline operand scattered(const operand& x, int axis, const operand& places, const extents& shape) {
  return unary(&cann::aclnnScatterAdd, {}, zeros(x, shape), int64_t{axis}, places.array, x.array);
}

template <class Real>
operand computed(const gather_op<Real>& op, const operand& result, const operand& x,
                 const operand& indices) {
  const guarded_indices at(indices, x.extent(op.axis));
  const operand values = x.room(result.array.shape);
  launch(x, &cann::aclnnGather, x.array, int64_t{op.axis}, at.places.array, values.array);
  return select(at.inside, values, 0, result.array);
}

template <class Real>
void differentiated(const gather_op<Real>& op, const gradients& wanted, const operand& upstream,
                    const operand& x, const operand& indices) {
  const guarded_indices at(indices, x.extent(op.axis));
  store(wanted[0].value(),
        scattered(select(at.inside, upstream, 0), op.axis, at.places, x.array.shape));
}

template <class Real>
operand computed(const take_op<Real>&, const operand&, const operand& rows,
                 const operand& indices) {
  return rows_at(rows, indices);
}

template <class Real>
void differentiated(const take_op<Real>&, const gradients& wanted, const operand& upstream,
                    const operand& rows, const operand& indices) {
  store(wanted[0].value(), row_sums_at(upstream, indices, rows.extent(0)));
}

inline void check_indices(const scatter_sum_op& op, const operand& indices) {
  key_range range = op.range();
  range.width = indices.array.size() / indices.extent(op.axis);
  check_fetched_keys(indices.move_axis(op.axis, 0), range);
}

template <class Values, class Indices>
void validate(context& ctx, const scatter_sum_op& op, Values& values, Indices& indices) {
  if (product(values.shape()) > 0) check_indices(op, {ctx, materialize(ctx, indices)});
}

inline operand computed(const scatter_sum_op& op, const operand& result, const operand& values,
                        const operand& indices) {
  check_indices(op, indices);
  return scattered(values, op.axis, indices.broadcast(values.array.shape), result.array.shape);
}

template <int Rank, class Upstream, class Targets, class Values, class Indices>
void adjoint(context& ctx, const scatter_sum_op& op, const dims<Rank>& shape, const Upstream& d_out,
             const Targets& targets, Values&, Indices& indices) {
  op.give_gradient(ctx, shape, d_out, item<0>(targets), indices);
}

}  // namespace strida::detail::ascend
