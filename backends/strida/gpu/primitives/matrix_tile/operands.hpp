#pragma once

// A tile's operands, on their way from device memory to shared memory.

#include <strida/gpu/engine/pointwise.hpp>
#include <strida/gpu/primitives/matrix_tile/shape.hpp>

namespace strida::detail::gpu {

/// The type in which operands of these types are multiplied: a 16-bit one only if both have it.
template <class A, class B>
using operand_t = std::conditional_t<std::same_as<A, B>, A, compute_t<promote_t<A, B>>>;

/// The same for a backward pass. Rounding a wider upstream gradient to 16 bits could flush it to
/// zero.
template <class Upstream, class A, class B>
using gradient_operand_t =
    std::conditional_t<std::same_as<typename Upstream::value_type, operand_t<A, B>>,
                       operand_t<A, B>, compute_t<operand_t<A, B>>>;

/// The node's values as T, stretched to `shape`: its own array if it is one of that type.
template <class T, class Gpu, class Node, int Rank>
view<const T, Rank, typename Gpu::space> stored_as(context<Gpu>& ctx, Node& node,
                                                   const dims<Rank>& shape) {
  const auto flat = flatten(ctx, node);
  if constexpr (is_view<plain_t<decltype(flat)>> &&
                std::same_as<typename decltype(flat)::value_type, T>) {
    return flat.broadcast(shape);
  } else {
    const auto copy = temporary<T>(ctx, shape);
    evaluate(ctx, copy, flat);
    return copy;
  }
}

/// An operand in memory, with its last axis along a step's lines.
template <class T, int Rank>
struct tile_operand {
  static constexpr int width = 16 / sizeof(T);

  const T* data;
  dims<Rank> shape;
  dims<Rank> bytes;  // the strides
  bool aligned;      // whether every packet is

  template <class Space>
  tile_operand(const view<const T, Rank, Space>& values)
      : data(values.data()),
        shape(values.shape()),
        aligned(values.stride(Rank - 1) == 1 && reinterpret_cast<std::uintptr_t>(data) % 16 == 0) {
    for (int axis = 0; axis < Rank; ++axis) {
      bytes[axis] = values.stride(axis) * int64_t{sizeof(T)};
      aligned = aligned && (axis + 1 == Rank || shape[axis] == 1 || bytes[axis] % 16 == 0);
    }
  }

  /// In bytes. It need not lie within the array, unless it is read.
  STRIDA_KERNEL int64_t offset(const dims<Rank>& at) const {
    int64_t sum = 0;
    STRIDA_UNROLL
    for (int axis = 0; axis < Rank; ++axis) sum += at[axis] * bytes[axis];
    return sum;
  }

  STRIDA_KERNEL const T* address(int64_t offset) const {
    return reinterpret_cast<const T*>(reinterpret_cast<const std::byte*>(data) + offset);
  }

  STRIDA_KERNEL compute_t<T> element(const dims<Rank>& at) const { return *address(offset(at)); }

  /// The first `length` elements from there on, and then zeros.
  STRIDA_KERNEL packet<T, width> gathered(int64_t offset, int length) const {
    packet<T, width> run{};
    STRIDA_UNROLL
    for (int i = 0; i < width; ++i) {
      if (i < length) run.elements[i] = *address(offset + i * bytes[Rank - 1]);
    }
    return run;
  }
};

/// Where a packet lies in a `tile_operand`. One that is not `present` is zero.
struct packet_source {
  bool present;
  int64_t offset;
};

/// A thread's part in copying one step of an operand that has `Side` rows or columns. All its
/// packets lie at the same place along their lines.
///
/// Shared memory holds the step as panels of one fragment's width. That gives the pitch, a multiple
/// of 32 bytes, that the PTX ISA asks for, with no padding. Eight neighbouring threads fill 128
/// bytes of a panel, and so meet in no bank.
template <class Unit, class T, int Side, int Slices>
class operand_step {
  static constexpr int width = 16 / sizeof(T);
  static constexpr int terms = Slices * slice_terms<T>;
  static constexpr bool ahead = Unit::template copies_ahead<T>;

 public:
  static constexpr int size = Side * terms;
  static constexpr int packets = size / width / tile_threads;

  /// With `outer`, the lines are the terms.
  STRIDA_KERNEL operand_step(int thread, bool outer) : outer_(outer) {
    const unsigned own = to_unsigned(thread);
    outer ? deal<terms, Side, fragment_side>(own) : deal<Side, terms, slice_terms<T>>(own);
  }

  /// The line of one of the thread's packets, and their place along it.
  STRIDA_KERNEL int line(int packet) const { return line_ + packet * lines_apart_; }
  STRIDA_KERNEL int place() const { return place_; }

  /// source(packet) gives a `packet_source`, from which on the line has `left` elements.
  template <int Rank, class Index, class Source>
  STRIDA_KERNEL void copy(const tile_operand<T, Rank>& from, Index left, const Source& source) {
    if (from.aligned && left >= width) {
      STRIDA_UNROLL
      for (int i = 0; i < packets; ++i) {
        const packet_source found = source(i);
        found.present ? move(i, from.address(found.offset)) : set(i, {});
      }
    } else if (left <= 0) {
      STRIDA_UNROLL
      for (int i = 0; i < packets; ++i) set(i, {});
    } else {
      STRIDA_UNROLL
      for (int i = 0; i < packets; ++i) {
        const packet_source found = source(i);
        set(i, from.gathered(found.offset, found.present ? run_length<width>(left) : 0));
      }
    }
  }

  /// The same for lines that are `pitch` bytes apart. The thread's first packet is at `offset`, and
  /// there are `lines` from that one on.
  template <int Rank, class Index>
  STRIDA_KERNEL void copy_lines(const tile_operand<T, Rank>& from, int64_t left, Index lines,
                                int64_t offset, int64_t pitch) {
    const int64_t apart = lines_apart_ * pitch;
    if (from.aligned && left >= width && lines > (packets - 1) * lines_apart_) {
      STRIDA_UNROLL
      for (int i = 0; i < packets; ++i) move(i, from.address(offset + i * apart));
      return;
    }
    copy(from, left, [&](int i) {
      return packet_source{lines > i * lines_apart_, offset + i * apart};
    });
  }

  /// The copies go to `stage` from now on, and are there after `land` and the unit's wait.
  STRIDA_KERNEL void aim(T* stage) { to_ = stage + first_; }
  STRIDA_KERNEL void land() const {
    STRIDA_UNROLL
    for (int i = 0; i < packets && !ahead; ++i) target(i) = held_[i];
  }

  STRIDA_KERNEL operand_fragments<T> fragments(const T* stage, int first) const {
    const int apart = fragment_side * (outer_ ? terms : slice_terms<T>);
    return {stage + first * apart, apart, slice_terms<T> * (outer_ ? fragment_side : Side), outer_};
  }

 private:
  using packet_type = packet<T, width>;

  template <int Lines, int Length, int Panel>
  STRIDA_KERNEL void deal(unsigned thread) {
    constexpr int panels = Length / Panel, across = Panel / width;
    const auto panel = static_cast<int>(thread / 8 % panels);
    const auto within = static_cast<int>(thread % across * width);
    line_ = static_cast<int>(thread / (8 * panels) * (8 / across) + thread % 8 / across);
    lines_apart_ = tile_threads * width / Length;
    place_ = panel * Panel + within;
    first_ = (panel * Lines + line_) * Panel + within;
    apart_ = lines_apart_ * Panel;
  }

  STRIDA_KERNEL packet_type& target(int i) const {
    return packet_at<packet_type>(to_ + i * apart_);
  }

  STRIDA_KERNEL void set(int i, const packet_type& values) {
    (ahead ? target(i) : held_[i]) = values;
  }

  STRIDA_KERNEL void move(int i, const T* from) {
    if constexpr (ahead) {
      Unit::start_copy(&target(i), &packet_at<const packet_type>(from));
    } else {
      held_[i] = packet_at<const packet_type>(from);
    }
  }

  bool outer_;
  int line_, lines_apart_, place_;
  int first_, apart_;  // in a stage
  T* to_;
  packet_type held_[packets];  // where copies pass through registers
};

}  // namespace strida::detail::gpu
