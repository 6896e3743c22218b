#pragma once

// Forward, a task owns a block of one head's queries. Backward, it owns one head of a sequence's
// keys, and so all the queries that add to their gradients.

#include <algorithm>
#include <strida/cpu/kernels/products/attention/query_block.hpp>

namespace strida::detail::STRIDA_CPU {

template <class R>
void dense_attention_kernels<R>::forward(context& ctx, const attended_tokens<R>& given,
                                         const sink<R, 4>& out) {
  const workspace::scope scope(ctx.memory);
  const attention_plan<R> plan(ctx, given);
  const int64_t heads = given.op.query[1];
  const team crew(ctx, given.queries.blocks(block_queries) * heads, plan.work());
  const auto scratch = crew.scratch<R>(query_block<R>::scratch_size(plan));
  crew.run([&](int worker, int64_t task) {
    const int64_t sequence = given.queries.holder_of(task / heads, block_queries);
    const int64_t first =
        (task / heads - given.queries.first_block(sequence, block_queries)) * block_queries;
    const query_block<R> block(plan, scratch[worker], sequence, task % heads, first);
    if (block.count <= 0) return;
    block.attend();
    block.write_panels(out, block.sums);
  });
}

/// The gradients that one block of queries gives.
template <class R>
class block_gradients {
 public:
  block_gradients(context& ctx, const attention_plan<R>& plan, const source<R, 4>& upstream)
      : plan_(plan),
        upstream_(upstream),
        keys_to_scores_(evenly_paired(ctx, {plan.pitch, score_pitch_})),
        scores_to_keys_(evenly_paired(ctx, {score_pitch_, plan.pitch})),
        differentiate_(kernel_for(ctx, baseline::differentiate_scores<R>,
                                  avx2::differentiate_scores<R>, avx512::differentiate_scores<R>)) {
  }

  int64_t scratch_size() const {
    return block_queries * (3 * plan_.pitch + 1) + 2 * block_keys * score_pitch_;
  }

  /// Leaves the queries' gradient in the block's `sums`, and adds to the rows of the others.
  void add(const query_block<R>& block, R* scratch, R* d_keys, R* d_values) const {
    const int64_t pitch = plan_.pitch, width = plan_.width;
    R* const upstream_panels = scratch;
    R* const upstream_rows = upstream_panels + block_queries * pitch;
    R* const query_rows = upstream_rows + block_queries * pitch;
    R* const means = query_rows + block_queries * pitch;
    R* const shares = means + block_queries;
    R* const d_scores = shares + block_keys * score_pitch_;
    block.attend();
    block.read_panels(upstream_, upstream_panels);
    std::fill_n(upstream_rows, block.count * pitch, R{});
    std::fill_n(query_rows, block.count * pitch, R{});
    read_tokens(upstream_, block.tokens(0, block.count, plan_.value_depth), upstream_rows,
                {pitch, 1});
    read_tokens(plan_.query, block.tokens(0, block.count, plan_.depth), query_rows, {pitch, 1});
    std::fill_n(means, block.lanes, R{});
    block.for_each_run([&](int64_t lane, int64_t at) {
      for (int64_t i = 0; i < column_unit<R>; ++i)
        means[lane + i] += upstream_panels[at + i] * block.sums[at + i];
    });
    std::fill_n(block.sums, block.lanes * pitch, R{});
    block.for_each_key_block([&](int64_t first, int64_t keys) {
      constexpr int64_t start = 0;
      const matrix_kernels<R>& products = plan_.products;
      for (int64_t lane = 0; lane < block.lanes; lane += width) {
        block.score(lane, first, keys, keys_to_scores_, shares + lane);
        products.multiply(keys_to_scores_, keys, block.value_rows,
                          {upstream_panels + lane * pitch, width}, d_scores + lane,
                          {&start, 1, plan_.value_depth, false}, width);
        differentiate_(shares + lane, d_scores + lane, score_pitch_, keys, width,
                       block.greatest + lane, block.share + lane, means + lane,
                       static_cast<R>(plan_.op.scale));
        products.add_outer_products(keys_to_scores_, keys, block.key_rows, d_scores + lane,
                                    {block.sums + lane * pitch, width}, plan_.depth, width);
      }
      products.add_products(scores_to_keys_, keys, shares, {upstream_rows, pitch},
                            d_values + first * pitch, block.count, plan_.value_depth);
      products.add_products(scores_to_keys_, keys, d_scores, {query_rows, pitch},
                            d_keys + first * pitch, block.count, plan_.depth);
    });
  }

 private:
  const attention_plan<R>& plan_;
  const source<R, 4>& upstream_;
  int64_t score_pitch_ = odd_pitch<R>(block_queries);
  const row_pair* keys_to_scores_;
  const row_pair* scores_to_keys_;
  decltype(&baseline::differentiate_scores<R>) differentiate_;
};

template <class R>
void dense_attention_kernels<R>::backward(context& ctx, const attended_tokens<R>& given,
                                          const source<R, 4>& upstream, const sink<R, 4>* d_query,
                                          const sink<R, 4>* d_key, const sink<R, 4>* d_value) {
  const workspace::scope scope(ctx.memory);
  const attention_plan<R> plan(ctx, given);
  const block_gradients<R> gradients(ctx, plan, upstream);
  const int64_t heads = given.op.key[1], group = given.op.group();
  int64_t longest = 0;
  for (int64_t sequence = 0; sequence < given.keys.count; ++sequence)
    longest = std::max(longest, given.keys[sequence].count);
  const team crew(ctx, given.keys.count * heads, 3 * plan.work());
  const auto blocks = crew.scratch<R>(query_block<R>::scratch_size(plan));
  const auto scratch = crew.scratch<R>(gradients.scratch_size());
  const auto sums = crew.scratch<R>(2 * longest * plan.pitch);
  crew.run([&](int worker, int64_t task) {
    const int64_t sequence = task / heads, head = task % heads;
    const token_range keys = given.keys[sequence];
    R* const d_keys = sums[worker];
    R* const d_values = d_keys + keys.count * plan.pitch;
    std::fill_n(d_keys, 2 * keys.count * plan.pitch, R{});
    for (int64_t own = head * group; own < (head + 1) * group; ++own) {
      for (int64_t first = 0; first < given.queries[sequence].count; first += block_queries) {
        const query_block<R> block(plan, blocks[worker], sequence, own, first);
        gradients.add(block, scratch[worker], d_keys, d_values);
        if (d_query != nullptr) block.write_panels(*d_query, block.sums);
      }
    }
    write_tokens(d_key, tokens_of(keys, head, 0, keys.count, plan.depth), d_keys, {plan.pitch, 1});
    write_tokens(d_value, tokens_of(keys, head, 0, keys.count, plan.value_depth), d_values,
                 {plan.pitch, 1});
  });
}

}  // namespace strida::detail::STRIDA_CPU
