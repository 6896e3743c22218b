#pragma once

// A block's tile of 64 x 64 sums of products. Its operands pass through shared memory, a step of
// their common axis at a time, and each 32 threads own a strip of 16 rows.
//
// A vendor's `matrix_unit` says which types it `takes`, and for those has
//   sums                                        a warp's share of 16 x 16 floats
//   clear(sums)
//   add_products<DepthOuter>(sums[], count, a, b, pitch, lane)    16 terms, into `count` of them
//   store(to, pitch, sums, lane)
// Any other type is multiplied by the threads themselves.

#include <strida/gpu/engine/access.hpp>

namespace strida::detail::gpu {

inline constexpr int tile_side = 64;
inline constexpr int strip_side = 16;
inline constexpr int strip_threads = 32;
inline constexpr int strips = tile_side / strip_side;
inline constexpr int tile_threads = strips * strip_threads;

/// One step of an operand. Its lines are the tile's rows or columns, or with `DepthOuter` the terms
/// of the sums.
template <class T, bool DepthOuter>
struct operand_step {
  static constexpr int width = 16 / sizeof(T);
  static constexpr int depth = 8 * width;
  static constexpr int lines = DepthOuter ? depth : tile_side;
  static constexpr int length = DepthOuter ? tile_side : depth;
  static constexpr int pitch = length + width;  // so that a column's packets lie in other banks
  static constexpr int packets = lines * length / width / tile_threads;  // for each thread

  STRIDA_KERNEL static constexpr int offset(int side, int term) {
    return DepthOuter ? term * pitch + side : side * pitch + term;
  }

  /// read(line, first element) gives a packet, which stays in registers until `put`.
  template <class Read>
  STRIDA_KERNEL void fetch(int thread, const Read& read) {
    STRIDA_UNROLL
    for (int i = 0; i < packets; ++i) {
      const int start = (i * tile_threads + thread) * width;
      held[i] = read(start / length, start % length);
    }
  }

  STRIDA_KERNEL void put(int thread, T* to) const {
    STRIDA_UNROLL
    for (int i = 0; i < packets; ++i) {
      const int start = (i * tile_threads + thread) * width;
      packet_at<packet<T, width>>(to + start / length * pitch + start % length) = held[i];
    }
  }

  packet<T, width> held[packets];
};

/// A thread holds 4 rows by 2 columns of each group of 16 columns, chosen so that it loads packets
/// and a warp's loads meet in no bank.
template <class T, bool DepthOuter>
class threads_strip {
  using real = compute_t<T>;
  using step = operand_step<T, DepthOuter>;
  static constexpr int terms = DepthOuter ? 1 : 4;  // at a time

 public:
  STRIDA_KERNEL void add(const T* a, const T* b, int depth, int groups, int lane) {
    STRIDA_NO_UNROLL
    for (int first = 0; first < depth; first += 4) {
      STRIDA_UNROLL
      for (int k = 0; k < 4; k += terms) add_terms(a, b, first + k, groups, lane);
    }
  }

  STRIDA_KERNEL void store(real* to, int pitch, int, int lane) const {
    STRIDA_UNROLL
    for (int i = 0; i < 4; ++i) {
      STRIDA_UNROLL
      for (int j = 0; j < 2 * strips; ++j)
        to[row_of(lane, i) * pitch + j / 2 * strip_side + column_of(lane, j % 2)] = sums_[i][j];
    }
  }

 private:
  STRIDA_KERNEL static int row_of(int lane, int i) {
    return DepthOuter ? lane / 8 * 4 + i : lane / 8 + 4 * i;
  }
  STRIDA_KERNEL static int column_of(int lane, int j) {
    return DepthOuter ? lane % 8 * 2 + j : lane % 8 + 8 * j;
  }

  /// `terms` terms of each of `Count` rows or columns, which are `apart` unless they are a packet.
  template <int Count>
  STRIDA_KERNEL static registers<real, Count * terms> load(const T* from, int apart) {
    if constexpr (DepthOuter) {
      return widened<real>(packet_at<const packet<T, Count>>(from));
    } else {
      registers<real, Count * terms> all;
      STRIDA_UNROLL
      for (int i = 0; i < Count; ++i) {
        const auto line =
            widened<real>(packet_at<const packet<T, terms>>(from + i * apart * step::pitch));
        STRIDA_UNROLL
        for (int k = 0; k < terms; ++k) all[i * terms + k] = line[k];
      }
      return all;
    }
  }

  STRIDA_KERNEL void add_terms(const T* a, const T* b, int first, int groups, int lane) {
    const auto rows = load<4>(a + step::offset(row_of(lane, 0), first), 4);
    STRIDA_UNROLL
    for (int group = 0; group < strips; ++group) {
      if (group >= groups) continue;
      const auto columns =
          load<2>(b + step::offset(group * strip_side + column_of(lane, 0), first), 8);
      STRIDA_UNROLL
      for (int n = 0; n < 8 * terms; ++n) {
        const int i = n % 4;
        const int j = n / 4 % 2;
        const int k = n / 8;
        sums_[i][2 * group + j] += rows[i * terms + k] * columns[j * terms + k];
      }
    }
  }

  real sums_[4][2 * strips] = {};
};

template <class Unit, class T, bool DepthOuter>
class unit_strip {
  using step = operand_step<T, DepthOuter>;

 public:
  STRIDA_KERNEL unit_strip() {
    STRIDA_UNROLL
    for (int group = 0; group < strips; ++group) Unit::clear(sums_[group]);
  }

  STRIDA_KERNEL void add(const T* a, const T* b, int depth, int groups, int lane) {
    for (int k = 0; k < depth; k += strip_side) {
      Unit::template add_products<DepthOuter>(sums_, groups, a + step::offset(0, k),
                                              b + step::offset(0, k), step::pitch, lane);
    }
  }

  STRIDA_KERNEL void store(float* to, int pitch, int groups, int lane) const {
    STRIDA_UNROLL
    for (int group = 0; group < strips; ++group) {
      if (group < groups) Unit::store(to + group * strip_side, pitch, sums_[group], lane);
    }
  }

 private:
  typename Unit::sums sums_[strips];
};

template <class T>
struct tile_memory {
  static constexpr int operand_bytes = tile_side * (128 + 16);
  static constexpr int sums_pitch = tile_side + 16 / sizeof(compute_t<T>);
  static constexpr int sums_bytes = tile_side * sums_pitch * sizeof(compute_t<T>);

  /// The operands, and at the end the sums.
  alignas(32) std::byte bytes[std::max(2 * operand_bytes, sums_bytes)];
};

/// Every thread of the block makes the same calls. Operands are zero past their ends.
template <class Gpu, class T, bool DepthOuter>
class matrix_tile {
  using unit = matrix_unit<Gpu>;
  using memory = tile_memory<T>;

 public:
  using real = compute_t<T>;
  using step = operand_step<T, DepthOuter>;
  static_assert(step::lines * step::pitch * sizeof(T) <= memory::operand_bytes);

  /// Only `columns` of the tile are wanted.
  STRIDA_KERNEL matrix_tile(memory& shared, int thread, int columns)
      : bytes_(shared.bytes), thread_(thread), groups_((columns + strip_side - 1) / strip_side) {}

  /// Starts to read the next step, which then overlaps with `add`.
  template <class ReadRows, class ReadColumns>
  STRIDA_KERNEL void fetch(const ReadRows& rows, const ReadColumns& columns) {
    rows_.fetch(thread_, rows);
    columns_.fetch(thread_, columns);
  }

  /// Makes the step that was fetched the one that `add` takes.
  STRIDA_KERNEL void advance() const {
    Gpu::barrier();
    rows_.put(thread_, operand(0));
    columns_.put(thread_, operand(1));
    Gpu::barrier();
  }

  /// Adds the step's first `depth` terms. A strip whose rows are zero may leave this out.
  STRIDA_KERNEL void add(int depth) {
    strip_.add(operand(0) + step::offset(first_row(), 0), operand(1), depth, groups_,
               thread_ % strip_threads);
  }

  /// Calls write(row, column, sums) for runs of 4 columns, among the groups that are wanted.
  template <class Write>
  STRIDA_KERNEL void finish(const Write& write) const {
    auto* const sums = reinterpret_cast<real*>(bytes_);
    Gpu::barrier();
    strip_.store(sums + first_row() * memory::sums_pitch, memory::sums_pitch, groups_,
                 thread_ % strip_threads);
    Gpu::barrier();
    STRIDA_NO_UNROLL
    for (int start = 4 * thread_; start < tile_side * tile_side; start += 4 * tile_threads) {
      const int row = start / tile_side;
      const int column = start % tile_side;
      if (column >= groups_ * strip_side) continue;
      write(row, column,
            widened<real>(
                packet_at<const packet<real, 4>>(sums + row * memory::sums_pitch + column)));
    }
  }

 private:
  STRIDA_KERNEL T* operand(int number) const {
    return reinterpret_cast<T*>(bytes_ + number * memory::operand_bytes);
  }
  STRIDA_KERNEL int first_row() const { return thread_ / strip_threads * strip_side; }

  std::byte* bytes_;
  int thread_;
  int groups_;
  step rows_;
  step columns_;
  std::conditional_t<unit::template takes<T>, unit_strip<unit, T, DepthOuter>,
                     threads_strip<T, DepthOuter>>
      strip_;
};

/// An operand in memory, with its last axis along a step's lines.
template <class T, int Rank>
class tile_operand {
  static constexpr int width = 16 / sizeof(T);

 public:
  template <class Space>
  tile_operand(const view<const T, Rank, Space>& values)
      : array_(operand_of(values)), length_(values.extent(Rank - 1)) {}

  /// Zero if the line is not `present`, and past its end.
  STRIDA_KERNEL packet<T, width> operator()(bool present,
                                            const registers<int64_t, Rank>& at) const {
    const int64_t left = length_ - at[Rank - 1];
    if (!present || left <= 0) return {};
    return array_.template fetch<T>(array_.offset(at), run_length<width>(left));
  }

  STRIDA_KERNEL compute_t<T> element(const registers<int64_t, Rank>& at) const {
    return array_.template load<T>(at, 1)[0];
  }

 private:
  device_array<run_shape<int64_t, width, Rank - 1>, Rank> array_;
  int64_t length_;
};

/// Where the `tiles` are few, their long sums are cut into parts of this many terms.
inline int64_t terms_in_part(int64_t terms, int64_t tiles) {
  const int64_t most_parts = std::max<int64_t>(busy_threads / tile_threads / 4 / tiles, 1);
  return round_up(std::max<int64_t>(ceil_div(terms, most_parts), 1), 512);
}

template <class Real, int Rank, class Target>
struct add_parts_body {
  const Real* sums;
  int64_t parts;
  dims<Rank> shape;
  writer<one_element, Target> out;

  STRIDA_KERNEL void operator()(const registers<int64_t, Rank>& at, int) const {
    const Real* const first = sums + dot(position_of(at), row_major(shape));
    Real total = 0;
    for (int64_t part = 0; part < parts; ++part) total += first[part * product(shape)];
    write_element(out, at, total);
  }
};

/// Gives `target` the sum of dense arrays of its shape, which lie one after another.
template <class Real, class Gpu, class Target>
void add_parts(const context<Gpu>& ctx, const Real* sums, int64_t parts, const Target& target) {
  const auto shape = target.out.shape();
  for_each_run<one_element>(
      ctx, shape, row_major(shape),
      add_parts_body<Real, decltype(target.out)::rank, Target>{sums, parts, shape, target});
}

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

}  // namespace strida::detail::gpu
