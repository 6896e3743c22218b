#pragma once

// The offsets of stacked clouds, and indices into them.

#include <strida/gpu/engine/runs.hpp>
#include <strida/ops/points/stack_indices.hpp>

namespace strida::detail::gpu {

inline void raise_counts(const int64_t* d) { fail_counts(bit_cast<const char*>(d[0]), d[1]); }

template <class Gpu>
struct stack_offsets_body {
  const char* operation;
  const int64_t* counts;
  int64_t clouds;
  int64_t rows;
  int32_t* begin;
  fault_reporter<Gpu> report;

  STRIDA_KERNEL void operator()(int64_t) const {
    if (!add_up_counts(counts, clouds, rows, begin))
      report(reinterpret_cast<int64_t>(operation), rows);
  }
};

template <class Gpu>
const int32_t* stack_offsets(context<Gpu>& ctx, const char* operation, const int64_t* counts,
                             int64_t clouds, int64_t rows) {
  auto* const begin = ctx.memory.template take<int32_t>(clouds + 1);
  ctx.for_each_index(1, stack_offsets_body<Gpu>{operation, counts, clouds, rows, begin,
                                                ctx.reporter(raise_counts)});
  return begin;
}

inline void raise_stack_index(const int64_t* d) { stack_indices_op::fail_index(d[0], d[1], d[2]); }

template <class Gpu>
struct stack_renumbering {
  using real = int32_t;

  stack_indices_op op;
  stacked_lines lines;
  int64_t width;
  fault_reporter<Gpu> report;

  STRIDA_KERNEL int32_t forward(const dims<2>& at) const {
    const int64_t cloud =
        first_where(lines.clouds, [&](int64_t each) { return lines.queries[each + 1] > at[0]; });
    if (cloud == lines.clouds) return -1;
    const int32_t first = lines.points[cloud];
    const int32_t size = lines.points[cloud + 1] - first;
    return op.renumber(lines.indices + at[0] * width, at[1], first, size,
                       [&](int32_t index) { report(index, at[0], size); });
  }
};

}  // namespace strida::detail::gpu
