#pragma once

#include <algorithm>
#include <strida/gpu/executor.hpp>
#include <strida/gpu/kernels/products/attention.hpp>

namespace strida::detail::gpu {

/// The forward pass, on padded copies of the tokens, and what the backward pass needs of it. With
/// bad offsets, every result stays zero.
template <class Gpu, class Real>
class attention_call {
 public:
  template <class Query, class Key, class Value, class... Offsets>
  attention_call(context<Gpu>& ctx, const dense_attention_op& op, Query& query, Key& key,
                 Value& value, Offsets&... offsets)
      : ctx_(ctx),
        op_(op),
        lists_(op.list_sequences(ctx, offsets...)),
        is_bad_(ctx.template take_zeros<int32_t>(1)) {
    const int64_t depth = std::max(op.key[3], op.value[3]);
    if (depth > max_head_depth)
      fail(op.name, "heads", join("on a GPU, a depth of at most ", max_head_depth), depth);
    team_bits_ = bits_for(ceil_div(depth, token_share<Real>::size));
    if constexpr (sizeof...(Offsets) > 0) {
      ctx.for_each_index(lists_.queries.count + 1,
                         check_offsets_body<Gpu>{lists_.queries, lists_.keys, is_bad_,
                                                 ctx.reporter(dense_attention_op::fail_offsets)});
    }
    // Braces keep the order.
    arrays = {padded(query, query.shape()), padded(key, key.shape()), padded(value, value.shape()),
              zeros(op.query), ctx.memory.template take<Real>(3 * product(leading<3>(op.query)))};
    run<attention_pass::forward>();
  }

  template <attention_pass Pass>
  void run() const {
    const dense_attention_kernel<Gpu, Real, Pass> kernel{op_,     lists_.queries, lists_.keys,
                                                         is_bad_, team_bits_,     arrays};
    if (lists_.queries.count > 0) ctx_.launch(kernel.blocks(), kernel);
  }

  Real* zeros(const dims<4>& tokens) const {
    return ctx_.template take_zeros<Real>(product(leading<3>(tokens)) * pitch());
  }

  template <class Node, int Rank>
  const Real* padded(Node& node, const dims<Rank>& shape) const {
    Real* const copy = zeros(dense_attention_op::by_head(shape).shape);
    evaluate(ctx_, unpadded(copy, shape), flatten(ctx_, node));
    return copy;
  }

  /// The tokens of a padded array, in the `shape` of the caller's.
  template <class T, int Rank>
  view<T, Rank, typename Gpu::space> unpadded(T* data, const dims<Rank>& shape) const {
    dims<4> whole = dense_attention_op::by_head(shape).shape;
    whole[3] = pitch();
    const dims<4> steps = row_major(whole);
    if constexpr (Rank == 4) {
      return {{}, data, shape, steps};
    } else {
      return {{}, data, shape, {steps[2], steps[1], 1}};
    }
  }

  attention_arrays<Real> arrays{};

 private:
  int64_t pitch() const { return int64_t{token_share<Real>::size} << team_bits_; }

  context<Gpu>& ctx_;
  const dense_attention_op& op_;
  dense_attention_op::both_sequences lists_;
  int32_t* is_bad_;
  int team_bits_;
};

template <class Gpu, class Real, class Out, class Epilogue, class... Args>
void forward(context<Gpu>& ctx, const dense_attention_op& op,
             const destination<Real, Out, Epilogue>& target, Args&... args) {
  const attention_call<Gpu, Real> call(ctx, op, args...);
  evaluate(
      ctx, target.out,
      substitute(target.epilogue, to_node(call.unpadded(call.arrays.out, target.out.shape()))));
}

template <class Gpu, int Rank, class Upstream, class Targets, class Query, class Key, class Value,
          class... Offsets>
void adjoint(context<Gpu>& ctx, const dense_attention_op& op, const dims<Rank>& shape,
             const Upstream& d_out, const Targets& targets, Query& query, Key& key, Value& value,
             Offsets&... offsets) {
  attention_call<Gpu, real_t<Query&, Key&, Value&>> call(ctx, op, query, key, value, offsets...);
  auto& arrays = call.arrays;
  const auto deliver = [&](const auto& target, const auto* gradient) {
    if constexpr (wanted<decltype(target)>)
      deposit(ctx, target, call.unpadded(gradient, target.out.shape()));
  };
  arrays.upstream = call.padded(d_out, shape);
  arrays.d_query = call.zeros(op.query);
  call.template run<attention_pass::to_queries>();
  deliver(item<0>(targets), arrays.d_query);
  if constexpr (wanted<decltype(item<1>(targets))> || wanted<decltype(item<2>(targets))>) {
    arrays.d_key = call.zeros(op.key);
    arrays.d_value = call.zeros(op.value);
    call.template run<attention_pass::to_keys>();
    deliver(item<1>(targets), arrays.d_key);
    deliver(item<2>(targets), arrays.d_value);
  }
}

}  // namespace strida::detail::gpu
