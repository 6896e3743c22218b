#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <strida/core/search.hpp>
#include <strida/expr/adjoint.hpp>
#include <strida/ops/checks.hpp>
#include <strida/ops/shape_rules.hpp>
#include <utility>

namespace strida {

/// Which keys a query sees, where it sees only those up to its own place.
enum class causal_mask {
  none,         ///< all of them
  upper_left,   ///< the first query stands at the first key, as with PyTorch's `is_causal`
  lower_right,  ///< the last query stands at the last key, as in FlashAttention
};

/// The options of `scaled_dot_product_attention` and `varlen_attn`.
struct attention_options {
  causal_mask causal = causal_mask::none;                   ///< which keys a query sees
  double scale = std::numeric_limits<double>::quiet_NaN();  ///< of the scores; NaN is 1 / sqrt(D)
};

namespace detail {

template <class Shape>
Shape dense_attention_shape(Shape query, const auto& value) {
  query[axes_of(query) - 1] = value[axes_of(value) - 1];
  return query;
}

/// The tokens of one sequence, in an array (B, H, L, D).
struct token_range {
  int64_t batch;
  int64_t first;
  int64_t count;
};

/// The sequences of the queries, or of the keys: those between `offsets`, or else each of a batch.
struct sequences {
  const int64_t* offsets;
  int64_t count;
  int64_t length;  ///< the array's L

  STRIDA_HOST_DEVICE int64_t start(int64_t number) const {
    return offsets != nullptr ? offsets[number] : number * length;
  }

  STRIDA_HOST_DEVICE token_range operator[](int64_t number) const {
    if (offsets == nullptr) return {number, 0, length};
    return {0, offsets[number], offsets[number + 1] - offsets[number]};
  }

  /// Whether an offset is in its place, in a list that rises from 0 to the length.
  STRIDA_HOST_DEVICE bool is_in_order(int64_t number) const {
    return (number == 0 ? offsets[0] == 0 : offsets[number] >= offsets[number - 1]) &&
           (number < count || offsets[number] == length);
  }

  // Blocks of `size` tokens are numbered so that the host need not know the offsets. That leaves at
  // most one empty block after each sequence.

  int64_t blocks(int64_t size) const {
    return (offsets != nullptr ? length : count * length) / size + count;
  }

  STRIDA_HOST_DEVICE int64_t first_block(int64_t number, int64_t size) const {
    return start(number) / size + number;
  }

  STRIDA_HOST_DEVICE int64_t holder_of(int64_t block, int64_t size) const {
    return first_where(count, [&](int64_t number) { return first_block(number, size) > block; }) -
           1;
  }
};

/// The arguments are the query, the key and the value, and if they are packed, the offsets of the
/// queries and of the keys.
struct dense_attention_op : operator_base<schedule::tuned> {
  static constexpr bool fuses_upstream = true;

  const char* name;
  // Each is (B, H, L, D).
  dims<4> query;
  dims<4> key;
  dims<4> value;
  double scale;
  causal_mask causal;

  /// The map that shows an array as (B, H, L, D). Packed tokens are (L, H, D).
  template <int Rank>
  static axis_map<4, Rank> by_head(const dims<Rank>& shape) {
    if constexpr (Rank == 4) {
      return box_at({}, shape);
    } else {
      return {{1, shape[1], shape[0], shape[2]}, {}, {{}, {1, 1}, {0, 1}, {2, 1}}};
    }
  }

  /// How many heads of the queries share one of the keys.
  STRIDA_HOST_DEVICE int64_t group() const { return query[1] / key[1]; }

  /// Query i of a sequence sees the keys below i + this.
  STRIDA_HOST_DEVICE int64_t reach(int64_t queries, int64_t keys) const {
    return causal == causal_mask::none         ? keys
           : causal == causal_mask::upper_left ? 1
                                               : keys - queries + 1;
  }

  struct both_sequences {
    sequences queries, keys;
  };

  /// Their offsets have not been checked.
  template <class Context, class... Offsets>
  both_sequences list_sequences([[maybe_unused]] Context& context,
                                const Offsets&... offsets) const {
    const sequences given[] = {
        {dense_values<int64_t>(context, offsets), offsets.shape()[0] - 1, 0}...,
        {nullptr, query[0], 0},
        {nullptr, query[0], 0}};
    return {{given[0].offsets, given[0].count, query[2]},
            {given[1].offsets, given[1].count, key[2]}};
  }

  [[noreturn]] static void fail_offsets(const int64_t* details) {
    fail("varlen_attn", details[0] == 0 ? "cu_seq_q" : "cu_seq_k",
         join("rising offsets from 0 to ", details[1]), join(details[3], " at index ", details[2]));
  }
};

template <class Query, class Key, class Value, class... Offsets>
auto make_attention(const char* name, const attention_options& options, const Query& query,
                    const Key& key, const Value& value, const Offsets&... offsets) {
  using op = dense_attention_op;
  const dims<4> q = op::by_head(query.shape()).shape, k = op::by_head(key.shape()).shape,
                v = op::by_head(value.shape()).shape;
  check_choice(name, "causal", options.causal, {"none", "upper_left", "lower_right"});
  if (k[0] != q[0] || k[3] != q[3] || (k[1] == 0 ? q[1] != 0 : q[1] % k[1] != 0 || q[1] == 0)) {
    fail(name, "key",
         join("the batch and the depth of the query ", query.shape(),
              ", and heads that divide its heads"),
         key.shape());
  }
  if (leading<3>(v) != leading<3>(k))
    fail(name, "value", join("the shape of the key ", key.shape(), " but for its depth"),
         value.shape());
  const bool is_given = !is_nan(options.scale);
  if (is_given && !is_finite(options.scale)) fail(name, "scale", "a finite number", options.scale);
  const double scale =
      is_given ? options.scale : 1 / std::sqrt(static_cast<double>(std::max<int64_t>(q[3], 1)));
  constexpr bool takes_them =
      floating<value_t<Query>> && floating<value_t<Key>> && floating<value_t<Value>>;
  static_assert(takes_them,
                "strida: operators take float, double, half or bfloat16; use cast<float>");
  return make_typed_operation<value_t<Query>, real_t<Query, Key, Value>>(
      op{{}, name, q, k, v, scale, options.causal},
      dense_attention_shape(query.shape(), value.shape()), query, key, value, offsets...);
}

}  // namespace detail

/// softmax(scale query key^T) value, for `query` (B, H, L, D), `key` (B, Hk, S, D) and `value` (B,
/// Hk, S, Dv), as (B, H, L, Dv). Hk divides H, and neighbouring heads share one of the keys'. No
/// score is stored, and a query that sees no key gives zeros.
template <detail::expression Query, detail::expression Key, detail::expression Value>
auto scaled_dot_product_attention(Query&& query, Key&& key, Value&& value,
                                  const attention_options& options = {}) {
  static_assert(
      detail::rank_of<Query> == 4 && detail::rank_of<Key> == 4 && detail::rank_of<Value> == 4,
      "strida::scaled_dot_product_attention: each argument must be (B, H, L, D)");
  return detail::make_attention("scaled_dot_product_attention", options,
                                detail::to_node_of_rank<4>(std::forward<Query>(query)),
                                detail::to_node_of_rank<4>(std::forward<Key>(key)),
                                detail::to_node_of_rank<4>(std::forward<Value>(value)));
}

/// `scaled_dot_product_attention` for sequences of any lengths, packed together as (tokens, heads,
/// depth). Sequence i has the queries from cu_seq_q(i) up to cu_seq_q(i + 1), and likewise the
/// keys. Both lists rise from 0 to the number of tokens.
template <detail::expression Query, detail::expression Key, detail::expression Value,
          detail::expression QueryOffsets, detail::expression KeyOffsets>
auto varlen_attn(Query&& query, Key&& key, Value&& value, QueryOffsets&& cu_seq_q,
                 KeyOffsets&& cu_seq_k, const attention_options& options = {}) {
  constexpr const char* name = "varlen_attn";
  static_assert(
      detail::rank_of<Query> == 3 && detail::rank_of<Key> == 3 && detail::rank_of<Value> == 3,
      "strida::varlen_attn: the query, the key and the value must be (tokens, heads, depth)");
  static_assert(detail::rank_of<QueryOffsets> == 1 && detail::holds_indices<QueryOffsets> &&
                    detail::rank_of<KeyOffsets> == 1 && detail::holds_indices<KeyOffsets>,
                "strida::varlen_attn: the offsets must be lists of int32_t or int64_t");
  const auto queries = detail::to_node_of_rank<1>(std::forward<QueryOffsets>(cu_seq_q));
  const auto keys = detail::to_node_of_rank<1>(std::forward<KeyOffsets>(cu_seq_k));
  if (queries.shape()[0] == 0)
    detail::fail(name, "cu_seq_q", "at least one offset", queries.shape());
  detail::check_same_shape(name, "cu_seq_k", keys.shape(), queries.shape());
  return detail::make_attention(
      name, options, detail::to_node_of_rank<3>(std::forward<Query>(query)),
      detail::to_node_of_rank<3>(std::forward<Key>(key)),
      detail::to_node_of_rank<3>(std::forward<Value>(value)), queries, keys);
}

}  // namespace strida
