#pragma once

// Copies between any two layouts, and brings arrays into the forms that CANN accepts.

#include <bit>
#include <strida/ascend/launch.hpp>
#include <utility>
#include <vector>

namespace strida::detail::ascend {

/// A copy of `from`, whose strides are not negative, reversed along `axis` on a chip with no flip.
/// Swapping the halves of every block, for blocks of 2, 4, 8 and so on, reverses a length that is a
/// power of two.
inline device_array reversed(context& ctx, const device_array& from, int axis) {
  const int64_t count = from.shape[axis];
  extents shape = from.shape;
  shape[axis] = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(count)));
  device_array current = ctx.scratch(from.type, shape);
  device_array next = ctx.scratch(from.type, shape);
  launch(ctx, ctx.api().aclnnInplaceCopy, current.slice(axis, 0, count), from);
  for (int64_t half = current.strides[axis]; half < current.strides[axis] * shape[axis];
       half *= 2) {
    const extents blocks{current.size() / (2 * half), 2 * half};
    const device_array source(current.data, from.type, blocks);
    const device_array target(next.data, from.type, blocks);
    for (const int64_t first : {int64_t{0}, half})
      launch(ctx, ctx.api().aclnnInplaceCopy, target.slice(1, first, half),
             source.slice(1, half - first, half));
    std::swap(current, next);
  }
  return current.slice(axis, shape[axis] - count, count);
}

/// The same values, with no negative stride.
inline device_array forwards(context& ctx, device_array array) {
  extents flipped;
  for (int axis = 0; axis < array.rank(); ++axis) {
    if (array.strides[axis] >= 0) continue;
    array = array.flip(axis);
    flipped.push_back(axis);
  }
  if (flipped.empty() || !ctx.runs(ctx.api().aclnnFlip)) {
    for (const int64_t axis : flipped) array = reversed(ctx, array, static_cast<int>(axis));
    return array;
  }
  // Of the 16-bit types, only int16 is among those of every release.
  const data_type type = array.type;
  if (size_of(type) == 2) array.type = data_type::int16;
  device_array result = ctx.scratch(array.type, array.shape);
  launch(ctx, ctx.api().aclnnFlip, array, int_array{flipped}, result);
  result.type = type;
  return result;
}

/// `from` has the type of `to`, and is broadcast to it.
inline void copy(context& ctx, device_array to, device_array from) {
  if (to == from || to.size() == 0) return;
  from = from.broadcast(to.shape);
  for (int axis = 0; axis < to.rank(); ++axis) {
    if (to.strides[axis] >= 0) continue;
    to = to.flip(axis);
    from = from.flip(axis);
  }
  launch(ctx, ctx.api().aclnnInplaceCopy, to, forwards(ctx, from));
}

/// Row-major and aligned.
inline device_array dense(context& ctx, const device_array& array) {
  if (array.is_row_major() && array.misalignment() == 0) return array;
  device_array result = ctx.scratch(array.type, array.shape);
  copy(ctx, result, array);
  return result;
}

template <class To, class From>
device_array converted_on_host(context& ctx, const device_array& array) {
  ctx.require_host("cast", join("it has no bfloat16 on the ", ctx.queue.chip()));
  const device_array source = dense(ctx, array);
  device_array result = ctx.scratch(type_of<To>(), array.shape);
  std::vector<From> given(ctx.checking ? 0 : to_unsigned(array.size()));
  ctx.copy(given.data(), source.data, source.bytes(), copy_kind::to_host);
  const std::vector<To> values(given.begin(), given.end());
  ctx.copy(result.data, values.data(), result.bytes(), copy_kind::to_device);
  return result;
}

/// The values in another type, by CANN's rules, and with no negative stride.
inline device_array converted(context& ctx, const device_array& array, data_type type,
                              const device_array& wanted = {}) {
  if (array.type == type) return forwards(ctx, array);
  if (!ctx.queue.is_among(later_910 | newer_chip)) {
    if (array.type == data_type::bfloat16)
      return converted(ctx, converted_on_host<float, bfloat16>(ctx, array), type, wanted);
    if (type == data_type::bfloat16)
      return converted_on_host<bfloat16, float>(ctx, converted(ctx, array, data_type::float32));
  }
  device_array result = ctx.result(type, array.shape, wanted);
  launch(ctx, ctx.api().aclnnCast, forwards(ctx, array), type, result);
  return result;
}

/// A list of constants, on the device. It waits for the stream.
template <class T>
view<const T, 1, space> uploaded(context& ctx, const std::vector<T>& values) {
  T* const data = ctx.memory.take<T>(std::ssize(values));
  ctx.copy(data, values.data(), values.size() * sizeof(T), copy_kind::to_device);
  return dense_view<space, const T>(data, dims<1>{std::ssize(values)});
}

/// Copies a host view to a dense device array, or a device view to a dense host array.
template <class To, class From>
void transfer(context& ctx, const To& to, const From& from) {
  using T = typename To::value_type;
  const size_t bytes = bytes_of<T>(to.size());
  if constexpr (std::is_same_v<typename From::space, space>) {
    ctx.copy(to.data(),
             is_row_major(from) ? from.data() : static_cast<const void*>(dense(ctx, from).data),
             bytes, copy_kind::to_host);
  } else if (is_row_major(from) || ctx.checking) {
    ctx.copy(to.data(), from.data(), bytes, copy_kind::to_device);
  } else {
    const buffer ordered = allocate_host(bytes);
    for (int64_t i = 0; i < to.size(); ++i)
      static_cast<T*>(ordered.data())[i] = from[unravel(i, from.shape())];
    ctx.copy(to.data(), ordered.data(), bytes, copy_kind::to_device);
  }
}

/// The same between any views, of which the host's has no gaps if it is written. It waits too.
template <class To, class From>
void queue_transfer(context& ctx, const To& to, const From& from) {
  using T = typename To::value_type;
  T* const block = ctx.memory.take<T>(to.size());
  if constexpr (std::is_same_v<typename From::space, space>) {
    const int64_t low = reach_of(to).low;
    copy(ctx, view<T, To::rank, space>({}, block - low, to.shape(), to.strides()), from);
    ctx.copy(to.data() + low, block, bytes_of<T>(to.size()), copy_kind::to_host);
  } else {
    transfer(ctx, dense_view<space>(block, to.shape()), from);
    copy(ctx, to, dense_view<space>(block, to.shape()));
  }
}

}  // namespace strida::detail::ascend
