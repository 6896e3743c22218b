#pragma once

// A block of queries lies transposed, in panels, and meets a block of keys at a time. Only one
// panel's scores exist at once.

#include <algorithm>
#include <cmath>
#include <strida/cpu/kernels/products/attention/interface.hpp>
#include <strida/cpu/primitives/matrix_tile.hpp>
#include <strida/cpu/simd/simd.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/products/attention/softmax.inl"
#define STRIDA_CPU_WITH_AVX512
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

inline constexpr int64_t block_queries = 256;
inline constexpr int64_t block_keys = 144;

/// The box of (B, H, L, D) that has `count` of a sequence's tokens, from its `first` on.
inline box<4> tokens_of(const token_range& sequence, int64_t head, int64_t first, int64_t count,
                        int64_t depth) {
  return {{sequence.batch, head, sequence.first + first, 0}, {1, 1, count, depth}};
}

template <class R>
void read_tokens(const source<R, 4>& array, const box<4>& part, R* to, const dims<2>& steps) {
  if (product(part.shape) > 0)
    array.fill(part.origin, {{}, to, part.shape, {0, 0, steps[0], steps[1]}});
}

template <class R>
void write_tokens(const sink<R, 4>* array, const box<4>& part, const R* from,
                  const dims<2>& steps) {
  if (array != nullptr && product(part.shape) > 0)
    array->write(part.origin, {{}, from, part.shape, {0, 0, steps[0], steps[1]}});
}

inline const row_pair* evenly_paired(context& ctx, row_pair steps) {
  auto* const pairs = ctx.memory.take<row_pair>(block_keys);
  for (int64_t i = 0; i < block_keys; ++i) pairs[i] = {i * steps.first, i * steps.second};
  return pairs;
}

/// What the tasks of a call share.
template <class R>
struct attention_plan : attended_tokens<R> {
  matrix_kernels<R> products;
  int64_t width = products.panel;
  int64_t depth = this->op.key[3];
  int64_t value_depth = this->op.value[3];
  /// The length of a token's row, for keys and values alike.
  int64_t pitch = round_up(std::max(depth, value_depth), column_unit<R>);
  decltype(&baseline::weigh_scores<R>) weigh;
  const row_pair* keys_to_scores;

  attention_plan(context& ctx, const attended_tokens<R>& given)
      : attended_tokens<R>(given),
        products(matrix_kernels<R>::of(ctx)),
        weigh(kernel_for(ctx, baseline::weigh_scores<R>, avx2::weigh_scores<R>,
                         avx512::weigh_scores<R>)),
        keys_to_scores(evenly_paired(ctx, {pitch, width})) {}

  int64_t work() const {
    const auto keys_each =
        static_cast<double>(this->keys.length) /
        static_cast<double>(this->keys.offsets != nullptr ? std::max<int64_t>(this->keys.count, 1)
                                                          : 1);
    return static_cast<int64_t>(
        std::min(static_cast<double>(product(this->op.query)) * (1 + keys_each / 8), 1e15));
  }
};

/// One head's queries, from `first` on in their sequence, with their softmax.
template <class R>
class query_block {
 public:
  static int64_t scratch_size(const attention_plan<R>& plan) {
    return 2 * block_queries * (plan.pitch + 1) + block_keys * (2 * plan.pitch + plan.width);
  }

  query_block(const attention_plan<R>& given, R* scratch, int64_t sequence, int64_t own_head,
              int64_t own_first)
      : plan(given),
        queries(plan.queries[sequence]),
        keys(plan.keys[sequence]),
        head(own_head),
        first(own_first),
        count(std::min(block_queries, queries.count - first)),
        lanes(round_up(count, plan.width)),
        panels(scratch),
        sums(panels + block_queries * plan.pitch),
        greatest(sums + block_queries * plan.pitch),
        share(greatest + block_queries),
        key_rows(share + block_queries),
        value_rows(key_rows + block_keys * plan.pitch),
        scores_(value_rows + block_keys * plan.pitch) {}

  /// Leaves the results in `sums`, and in `share` the reciprocal of each total weight.
  void attend() const {
    const auto scale = static_cast<R>(plan.op.scale * 1.4426950408889634);
    read_panels(plan.query, panels);
    for (int64_t i = 0; i < lanes * plan.pitch; i += column_unit<R>) {
      for (int64_t j = 0; j < column_unit<R>; ++j) panels[i + j] *= scale;
    }
    std::fill_n(sums, lanes * plan.pitch, R{});
    std::fill_n(greatest, lanes, lowest<R>);
    std::fill_n(share, lanes, R{});
    for_each_key_block([&](int64_t first_key, int64_t key_count) {
      for (int64_t lane = 0; lane < lanes; lane += plan.width) {
        const int64_t seen = std::min(key_count, visible(lane + plan.width) - first_key);
        if (seen <= 0) continue;
        score(lane, first_key, seen, plan.keys_to_scores, scores_);
        plan.weigh(scores_, seen, plan.width, greatest + lane, share + lane,
                   sums + lane * plan.pitch, first_key > 0 ? plan.value_depth : 0);
        plan.products.add_outer_products(plan.keys_to_scores, seen, value_rows, scores_,
                                         {sums + lane * plan.pitch, plan.width}, plan.value_depth,
                                         plan.width);
      }
    });
    for (int64_t lane = 0; lane < lanes; ++lane)
      share[lane] = share[lane] == 0 ? 0 : 1 / share[lane];
    for_each_run([&](int64_t lane, int64_t at) { multiply_run(sums + at, share + lane); });
  }

  /// Calls use(lane, offset in the panels) for each cache line of the results.
  template <class Use>
  void for_each_run(const Use& use) const {
    for (int64_t panel = 0; panel < lanes; panel += plan.width) {
      for (int64_t row = 0; row < plan.value_depth; ++row) {
        for (int64_t i = 0; i < plan.width; i += column_unit<R>)
          use(panel + i, panel * plan.pitch + row * plan.width + i);
      }
    }
  }

  /// Calls use(first key, count) with each block that some query sees, in `key_rows` and
  /// `value_rows`.
  template <class Use>
  void for_each_key_block(const Use& use) const {
    const int64_t end = visible(count), own = head / plan.op.group();
    for (int64_t at = 0; at < end; at += block_keys) {
      const int64_t size = std::min(block_keys, end - at);
      if (std::min(plan.depth, plan.value_depth) < least_depth)
        std::fill_n(key_rows, 2 * block_keys * plan.pitch, R{});
      read_tokens(plan.key, tokens_of(keys, own, at, size, plan.depth), key_rows, {plan.pitch, 1});
      read_tokens(plan.value, tokens_of(keys, own, at, size, plan.value_depth), value_rows,
                  {plan.pitch, 1});
      use(at, size);
    }
  }

  /// One panel's scores, which are minus infinity where a key is hidden.
  void score(int64_t lane, int64_t first_key, int64_t key_count, const row_pair* pairs,
             R* scores) const {
    constexpr int64_t start = 0;
    plan.products.multiply(pairs, key_count, key_rows, {panels + lane * plan.pitch, plan.width},
                           scores, {&start, 1, plan.depth, false}, plan.width);
    const int64_t reach = first + lane + plan.op.reach(queries.count, keys.count) - first_key;
    for (int64_t key = std::max<int64_t>(reach, 0); key < key_count; ++key)
      std::fill_n(scores + pairs[key].second, std::min(key - reach + 1, plan.width), -infinity<R>);
  }

  box<4> tokens(int64_t lane, int64_t most, int64_t depth) const {
    return tokens_of(queries, head, first + lane, std::min(most, count - lane), depth);
  }

  void read_panels(const source<R, 4>& array, R* to) const {
    const bool is_whole = count == lanes && array.shape[3] == plan.pitch;
    if (!is_whole) std::fill_n(to, lanes * plan.pitch, R{});
    for (int64_t lane = 0; lane < lanes; lane += plan.width)
      read_tokens(array, tokens(lane, plan.width, array.shape[3]), to + lane * plan.pitch,
                  {1, plan.width});
  }

  void write_panels(const sink<R, 4>& array, const R* from) const {
    for (int64_t lane = 0; lane < lanes; lane += plan.width)
      write_tokens(&array, tokens(lane, plan.width, array.shape[3]), from + lane * plan.pitch,
                   {1, plan.width});
  }

  const attention_plan<R>& plan;
  token_range queries;
  token_range keys;
  int64_t head;
  int64_t first;
  int64_t count;
  int64_t lanes;  ///< the count, up to whole panels
  R* panels;
  R* sums;
  R* greatest;
  R* share;
  R* key_rows;
  R* value_rows;

 private:
  static void multiply_run(R* __restrict values, const R* __restrict factors) {
    for (int64_t i = 0; i < column_unit<R>; ++i) values[i] *= factors[i];
  }

  /// How many keys the block's first `queries_taken` queries see.
  int64_t visible(int64_t queries_taken) const {
    const int64_t last = first + std::min(queries_taken, count) - 1;
    return std::min(last + plan.op.reach(queries.count, keys.count), keys.count);
  }

  R* scores_;
};

}  // namespace strida::detail::STRIDA_CPU
