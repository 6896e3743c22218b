#pragma once

// Indices that must lie in a range. A backend provides check_keys(context, keys), which throws on
// the host, and on a GPU leaves the error for the executor's next `synchronize`.

#include <strida/expr/flatten.hpp>
#include <strida/expr/operator.hpp>

namespace strida::detail {

/// What a list of indices may hold, and how an error names it.
struct key_range {
  const char* operation;
  const char* argument;
  int64_t groups;
  int64_t least = 0;  // or -1, if that stands for none
  int64_t width = 1;  // of a row of the argument

  STRIDA_HOST_DEVICE bool is_inside(int64_t key) const { return key >= 0 && key < groups; }
  STRIDA_HOST_DEVICE bool allows(int64_t key) const { return key >= least && key < groups; }

  [[noreturn]] void refuse(int64_t key, int64_t place) const {
    fail(operation, argument, join("numbers from ", least, " to below ", groups),
         join(key, " in row ", place / width));
  }
  [[noreturn]] void refuse_fall(int64_t key, int64_t place) const {
    fail(operation, argument, "numbers that never fall, as `sorted` says",
         join("a fall to ", key, " in row ", place));
  }
};

/// A list of int32_t or int64_t that should lie in its range.
struct row_keys : key_range {
  const void* data;
  bool wide;
  int64_t rows;
  int64_t stride;
  bool drops;
  bool sorted;  // by the caller's word, which is checked

  template <class Index, class Space>
  row_keys(const key_range& range, const view<const Index, 1, Space>& index,
           bool drop_outside = false, bool in_order = false)
      : key_range(range),
        data(index.data()),
        wide(sizeof(Index) == 8),
        rows(index.size()),
        stride(index.stride(0)),
        drops(drop_outside),
        sorted(in_order) {}

  STRIDA_HOST_DEVICE int64_t operator[](int64_t row) const {
    return wide ? static_cast<const int64_t*>(data)[row * stride]
                : static_cast<const int32_t*>(data)[row * stride];
  }

  STRIDA_HOST_DEVICE bool falls_at(int64_t row) const {
    return sorted && row > 0 && (*this)[row] < (*this)[row - 1];
  }
};

/// Its argument's own values as `Index`, which are checked as they are asked for.
template <class Index>
struct checked_indices_op : operator_base<schedule::composite> {
  static constexpr const char* name = "checked_indices";
  static constexpr bool has_flat_form = true;
  static constexpr int claim_to_loop = 0;

  key_range range;

  template <class Context, class Indices>
  auto flat(Context& context, Indices& indices) const {
    using space = typename Context::space;
    const auto* const values = dense_values<typename Indices::value_type>(context, indices);
    check_keys(context,
               row_keys(range, dense_view<space>(values, dims<1>{product(indices.shape())})));
    return dense_view<space>(
        dense_values<Index>(context, dense_view<space>(values, indices.shape())), indices.shape());
  }
};

template <class Context, class Index, class Indices>
void validate(Context& context, const checked_indices_op<Index>& op, Indices& indices) {
  if constexpr (takes_prepared<Context>) op.flat(context, indices);
}

/// A GPU goes on past a bad index, so what reads these must still keep within its arrays.
template <class Index = void, class Node>
auto checked_indices(const Node& indices, key_range range) {
  using index = std::conditional_t<std::is_void_v<Index>, typename Node::value_type, Index>;
  range.width = std::max<int64_t>(indices.shape()[Node::rank - 1], 1);
  return make_typed_operation<index, index>(checked_indices_op<index>{{}, range}, indices.shape(),
                                            indices);
}

}  // namespace strida::detail
