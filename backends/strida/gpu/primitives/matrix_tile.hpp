#pragma once

// A block's tile of sums of products. While one step of its operands is multiplied, the next are on
// their way into shared memory.
//
// A vendor's `matrix_unit` says which types it `takes`, where float means TF32, and for those has
//   add_products(sums[rows][columns][8], a, b, columns, lane)     one slice, into the first columns
//   store<T>(to, sums[8], transposed, lane)                       a fragment, densely
// Where it `copies_ahead`, it also has start_copy(to, from) for a packet, commit_copies() to close
// a group of those, and wait_for_copies<Pending>(). Otherwise they pass through registers.

#include <strida/gpu/primitives/matrix_tile/by_threads.hpp>
#include <strida/gpu/primitives/matrix_tile/operands.hpp>
#include <strida/gpu/primitives/matrix_tile/parts.hpp>

namespace strida::detail::gpu {

/// How a tile's operands lie, and how much of it is wanted.
struct tile_plan {
  int rows;
  int columns;
  bool allow_tf32;
  bool rows_outer = false;  // whether a line of the left operand holds one term of each row
  bool columns_outer = false;
};

/// Every thread of the block makes the same calls.
template <class Gpu, class T, class Shape>
class matrix_tile {
  using unit = matrix_unit<Gpu>;
  static constexpr int stages = unit::template copies_ahead<T> ? 3 : 2;
  static constexpr int fragments = Shape::row_fragments * Shape::column_fragments;
  static constexpr int staged_fragments = fragments < 4 ? fragments : 4;  // of a warp, at a time
  static constexpr int fragment_size = fragment_side * fragment_side;

 public:
  using real = compute_t<T>;
  using row_step = operand_step<unit, T, Shape::rows, Shape::slices>;
  using column_step = operand_step<unit, T, Shape::columns, Shape::slices>;
  static constexpr int step_terms = Shape::slices * slice_terms<T>;

  union alignas(128) memory {
    T operands[stages * (row_step::size + column_step::size)];
    real sums[tile_warps * staged_fragments * fragment_size];
  };

  row_step rows;
  column_step columns;

  STRIDA_KERNEL matrix_tile(memory& shared, int thread, const tile_plan& plan)
      : rows(thread, plan.rows_outer),
        columns(thread, plan.columns_outer),
        memory_(shared),
        plan_(plan),
        warp_(static_cast<int>(static_cast<unsigned>(thread) / fragment_threads)),
        lane_(thread & (fragment_threads - 1)),
        first_row_(warp_ / Shape::warps_across * Shape::row_fragments),
        first_column_(warp_ % Shape::warps_across * Shape::column_fragments),
        wanted_(first_row_ * fragment_side < plan.rows
                    ? (plan.columns + fragment_side - 1) / fragment_side - first_column_
                    : 0) {}

  /// A bit for each slice of a step that has any of the `left` terms, of which there are some.
  template <class Index>
  STRIDA_KERNEL static unsigned slices_with(Index left) {
    return (2U << (static_cast<unsigned>(run_length<step_terms>(left)) - 1) / slice_terms<T>)-1;
  }

  /// A bit for each slice in which the first packets of this warp's `rows`, which are not outer,
  /// are `wanted`. The whole warp takes part.
  STRIDA_KERNEL unsigned slices_where(bool wanted) const {
    const auto votes = static_cast<std::uint32_t>(Gpu::ballot(wanted) >>
                                                  warp_ * fragment_threads % Gpu::warp_size());
    // Lane 8 i has the first packet of slice i. The product moves its vote to bit 24 + i.
    return (votes & 0x01010101U) * 0x01020408U >> 24U & ((1U << Shape::slices) - 1);
  }

  /// Adds `count` steps. For each, fill() copies to `rows` and `columns`, which must be zero past
  /// the last term. It gives a bit for each slice that this warp need multiply.
  template <class Fill>
  STRIDA_KERNEL void add_steps(int64_t count, const Fill& fill) {
    constexpr int stage_size = row_step::size + column_step::size, lead = stages - 1;
    unsigned queued = 0;
    int stage = 0;
    STRIDA_NO_UNROLL
    for (; count > -lead; --count) {
      if constexpr (stages > 2) unit::template wait_for_copies<lead - 1>();
      Gpu::barrier();
      rows.aim(memory_.operands + stage);
      columns.aim(memory_.operands + stage + row_step::size);
      if (count > 0) queued |= fill() << (lead * Shape::slices);
      if constexpr (stages > 2) unit::commit_copies();
      stage = stage < lead * stage_size ? stage + stage_size : 0;
      const unsigned slices = queued & ((1U << Shape::slices) - 1);
      if (wanted_ > 0 && slices != 0) multiply(memory_.operands + stage, slices);
      queued >>= Shape::slices;
      if (count <= 0) continue;
      rows.land();
      columns.land();
    }
  }

  /// Calls write(row, column, sums) for the runs of `Run` columns that start within the plan, or if
  /// `transposed`, for such runs of rows.
  template <int Run, class Write>
  STRIDA_KERNEL void finish(bool transposed, const Write& write) const {
    real* const staged = memory_.sums + warp_ * staged_fragments * fragment_size;
    STRIDA_NO_UNROLL
    for (int first = 0; first < fragments; first += staged_fragments) {
      Gpu::barrier();
      STRIDA_UNROLL
      for (int i = 0; i < fragments; ++i) {
        if (i - i % staged_fragments == first && i % Shape::column_fragments < wanted_)
          store(staged + i % staged_fragments * fragment_size, i, transposed);
      }
      Gpu::barrier();
      const int first_column = first % Shape::column_fragments;
      const int end =
          formula::lesser(wanted_ - first_column, int{staged_fragments}) * fragment_size;
      STRIDA_NO_UNROLL
      for (unsigned at = to_unsigned(lane_ * Run); static_cast<int>(at) < end;
           at += fragment_threads * Run) {
        const auto line = static_cast<int>(at / fragment_side % fragment_side);
        const auto place = static_cast<int>(at % fragment_side);
        const int row = (first_row_ + first / Shape::column_fragments) * fragment_side +
                        (transposed ? place : line);
        const int column =
            (first_column_ + first_column + static_cast<int>(at / fragment_size)) * fragment_side +
            (transposed ? line : place);
        if (row < plan_.rows && column < plan_.columns)
          write(row, column, widened<real>(packet_at<const packet<real, Run>>(staged + at)));
      }
    }
  }

 private:
  static_assert(Shape::column_fragments % staged_fragments == 0);

  STRIDA_KERNEL bool uses_unit() const { return narrow_float<T> || plan_.allow_tf32; }

  STRIDA_KERNEL void multiply(const T* stage, unsigned slices) {
    const auto left = rows.fragments(stage, first_row_);
    const auto right = columns.fragments(stage + row_step::size, first_column_);
    if constexpr (unit::template takes<T>) {
      if (uses_unit()) {
        return with_layouts([&](auto rows_outer, auto columns_outer) {
          multiply_in_unit<rows_outer.value, columns_outer.value>(left, right, slices);
        });
      }
    }
    STRIDA_NO_UNROLL
    for (int slice = 0; slice < Shape::slices; ++slice) {
      if ((slices >> slice & 1U) != 0)
        by_threads<T>::add_products(sums_, left.slice(slice), right.slice(slice), wanted_, lane_);
    }
  }

  template <bool RowsOuter, bool ColumnsOuter>
  STRIDA_KERNEL void multiply_in_unit(const operand_fragments<T>& left,
                                      const operand_fragments<T>& right, unsigned slices) {
    const auto add = [&](int slice, int count) {
      unit::template add_products<RowsOuter, ColumnsOuter>(sums_, left.slice(slice),
                                                           right.slice(slice), count, lane_);
    };
    // Branches would keep the loads from running ahead, which costs more than one spare fragment.
    if (wanted_ >= Shape::column_fragments - 1 && count_bits(slices) > Shape::slices / 2) {
      STRIDA_UNROLL
      for (int slice = 0; slice < Shape::slices; ++slice) add(slice, Shape::column_fragments);
      return;
    }
    STRIDA_NO_UNROLL
    for (; slices != 0; slices &= slices - 1) add(lowest_bit(slices), wanted_);
  }

  /// A unit's layouts are part of its instructions.
  template <class Use>
  STRIDA_KERNEL void with_layouts(const Use& use) const {
    const auto with_columns = [&](auto rows_outer) {
      plan_.columns_outer ? use(rows_outer, std::true_type{}) : use(rows_outer, std::false_type{});
    };
    plan_.rows_outer ? with_columns(std::true_type{}) : with_columns(std::false_type{});
  }

  STRIDA_KERNEL void store(real* to, int fragment, bool transposed) const {
    const auto& sums =
        sums_[fragment / Shape::column_fragments][fragment % Shape::column_fragments];
    if constexpr (unit::template takes<T>) {
      if (uses_unit()) return unit::template store<T>(to, sums, transposed, lane_);
    }
    by_threads<T>::store(to, sums, transposed, plan_.rows_outer, plan_.columns_outer, lane_);
  }

  memory& memory_;
  tile_plan plan_;
  int warp_, lane_;
  int first_row_, first_column_;  // of the warp, in fragments
  int wanted_;                    // of its columns, likewise
  real sums_[Shape::row_fragments][Shape::column_fragments][fragment_share] = {};
};

/// The launch of a kernel that is built on one tile.
template <class Gpu, class T, class Shape>
struct tile_kernel {
  using tile_type = matrix_tile<Gpu, T, Shape>;
  using shared = typename tile_type::memory;
  static constexpr int threads = tile_threads;
  static constexpr int resident_blocks = 2;
  static constexpr bool cooperative = true;
};

}  // namespace strida::detail::gpu
