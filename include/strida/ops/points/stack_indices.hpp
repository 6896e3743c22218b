#pragma once

// mmcv and OpenPCDet number a stacked cloud's points from its own first, and mark an empty ball by
// a row that begins with -1. The searches and `group_points` number the rows of the whole stack.

#include <strida/expr/operator.hpp>
#include <strida/ops/points/clouds.hpp>

namespace strida::detail {

/// Its arguments are the indices (M, K), and the clouds' counts of points and of queries.
struct stack_indices_op : point_search {
  static constexpr const char* name = "grouping_operation";

  int64_t rows;  // of the stack of points
  bool to_clouds;

  /// Entry `k` of one query's `line`, in a cloud of `size` points from row `first` on.
  STRIDA_CALLS_EITHER_SIDE
  template <class Refuse>
  STRIDA_HOST_DEVICE int32_t renumber(const int32_t* line, int64_t k, int32_t first, int32_t size,
                                      const Refuse& refuse) const {
    if (to_clouds) return line[k] >= 0 ? line[k] - first : k == 0 ? -1 : 0;
    if (line[0] == -1 || line[k] == -1) return -1;
    if (line[k] >= 0 && line[k] < size) return first + line[k];
    refuse(line[k]);
    return -1;
  }

  [[noreturn]] static void fail_index(int64_t index, int64_t query, int64_t size) {
    fail(name, "indices", join("numbers from -1 to below their cloud's size, ", size),
         join(index, " in row ", query));
  }
};

template <class Indices, class Counts>
auto stack_indices(const stack_indices_op& op, const Indices& indices, const Counts& counts,
                   const Counts& query_counts) {
  check_same_shape(op.name, "counts", query_counts.shape(), counts.shape());
  check_shape(op.name, "counts", counts.shape(), highest<int32_t>);
  check_shape(op.name, "rows", dims<2>{op.rows, 1}, highest<int32_t>);
  check_shape(op.name, "indices", leading<1>(indices.shape()), highest<int32_t>);
  return make_typed_operation<int32_t, int32_t>(op, indices.shape(), to_node(indices),
                                                to_node(counts), to_node(query_counts));
}

/// What a schedule reads of the operator's arguments.
struct stacked_lines {
  const int32_t* indices;
  int64_t clouds;
  const int32_t* points;   // each cloud's first
  const int32_t* queries;  // the same

  template <class Context, class Indices, class Counts>
  stacked_lines(Context& context, const stack_indices_op& op, Indices& lines, Counts& counts,
                Counts& query_counts)
      : indices(dense_values<int32_t>(context, lines)),
        clouds(counts.shape()[0]),
        points(stack_offsets(context, op.name, dense_values<int64_t>(context, counts), clouds,
                             op.rows)),
        queries(stack_offsets(context, op.name, dense_values<int64_t>(context, query_counts),
                              clouds, lines.shape()[0])) {}
};

}  // namespace strida::detail
