#pragma once

// Products of matrices, convolutions, and the attention that is made of products.

#include <strida/ascend/executor.hpp>
#include <strida/ops/products/attention.hpp>
#include <strida/ops/products/conv2d.hpp>
#include <strida/ops/products/matmul.hpp>

namespace strida::detail::ascend {

/// (batch, rows, columns), where a single matrix is a batch of 1.
inline operand as_batch(const operand& x) {
  return x.array.rank() == 3 ? x : x.broadcast({1, x.extent(0), x.extent(1)});
}

inline operand transposed(const operand& batch) { return batch.move_axis(1, 2); }

inline operand product_of(const operand& a, const operand& b, const device_array& wanted = {}) {
  const extents shape{std::max(a.extent(0), b.extent(0)), a.extent(1), b.extent(2)};
  const device_array result = a.ctx->result(a.type(), shape, wanted);
  launch(a, &cann::aclnnBatchMatMul, a.array, b.array, result, cube_math::keep_type);
  return {*a.ctx, result};
}

inline operand computed(const matmul_op&, const operand& result, const operand& a,
                        const operand& b) {
  const extents& shape = result.array.shape;
  const operand room = result.reshape(as_batch(result).array.shape);
  return product_of(as_batch(a), as_batch(b), room.array).reshape(shape);
}

inline void differentiated(const matmul_op&, const gradients& wanted, const operand& upstream,
                           const operand& a, const operand& b) {
  const operand g = as_batch(upstream);
  const auto give = [](const operand& gradient, const operand& left, const operand& right) {
    const operand room = gradient.reshape(as_batch(gradient).array.shape);
    // A matrix that the batch shares gets one long sum, which takes no room for each product.
    const int64_t depth = left.extent(0) * left.extent(2);
    if (room.extent(0) == std::max(left.extent(0), right.extent(0))) {
      product_of(left, right, room.array);
    } else {
      product_of(left.move_axis(0, 1).reshape({1, left.extent(1), depth}),
                 right.reshape({1, depth, right.extent(2)}), room.array);
    }
  };
  if (wanted[0]) give(*wanted[0], g, transposed(as_batch(b)));
  if (wanted[1]) give(*wanted[1], transposed(as_batch(a)), g);
}

/// The options of either convolution, as CANN takes them.
struct convolution_call {
  int_array stride, padding, dilation, output_padding{{0, 0}};

  template <bool Transposed>
  convolution_call(const conv_op<Transposed>& op, const operand& input, const operand& weight,
                   const operand& output)
      : stride{extents_of(op.window.stride)},
        padding{extents_of(op.window.padding)},
        dilation{extents_of(op.window.dilation)} {
    if (op.groups > 65535) throw obstacle("it takes at most 65,535 groups");
    for (int axis = 0; axis < 2; ++axis) {
      const int64_t taps = weight.extent(2 + axis);
      if (std::max({taps, padding.values[axis], dilation.values[axis]}) > 255)
        throw obstacle("it takes kernels, paddings and dilations of at most 255");
      if (!Transposed) continue;
      const int64_t reach = op.window.source(axis, input.extent(2 + axis) - 1, taps - 1) + 1;
      output_padding.values[axis] = output.extent(2 + axis) + padding.values[axis] - reach;
      if (output_padding.values[axis] >= stride.values[axis])
        throw obstacle("it takes only an output padding below the stride");
    }
  }
};

template <bool Transposed>
operand computed(const conv_op<Transposed>& op, const operand& result, const operand& input,
                 const operand& weight) {
  const convolution_call call(op, input, weight, result);
  launch(result, &cann::aclnnConvolution, input.array, weight.array, nullptr, call.stride,
         call.padding, call.dilation, Transposed, call.output_padding, op.groups, result.array,
         cube_math::keep_type);
  return result;
}

template <bool Transposed>
void differentiated(const conv_op<Transposed>& op, const gradients& wanted, const operand& upstream,
                    const operand& input, const operand& weight) {
  const convolution_call call(op, input, weight, upstream);
  const extents bias{upstream.extent(1)};
  // CANN needs room for a gradient even when it is masked off.
  launch(upstream, &cann::aclnnConvolutionBackward, upstream.array, input.array, weight.array,
         int_array{bias}, call.stride, call.padding, call.dilation, Transposed, call.output_padding,
         static_cast<int>(op.groups),
         bool_array<3>{{wanted[0].has_value(), wanted[1].has_value(), false}}, cube_math::keep_type,
         (wanted[0] ? *wanted[0] : input.room(input.array.shape)).array,
         (wanted[1] ? *wanted[1] : weight.room(weight.array.shape)).array,
         upstream.room(bias).array);
}

/// Dense attention as batches of matrices, one for each head of the keys. It stores the scores.
struct attention_steps {
  operand query, key, value;
  operand shares;

  attention_steps(const dense_attention_op& op, const operand& q, const operand& k,
                  const operand& v)
      : query(by_key_head(op, q)), key(by_key_head(op, k)), value(by_key_head(op, v)) {
    const int64_t queries = op.query[2], keys = op.key[2];
    const operand all = product_of(query, transposed(key)) * op.scale;
    const operand scores = all.reshape({all.extent(0) * op.group(), queries, keys});
    const auto softmax = [](const operand& x) {
      return unary(&cann::aclnnSoftmax, {}, x, int64_t{2});
    };
    if (op.causal == causal_mask::none) {
      shares = softmax(scores);
    } else {
      const operand places = counting(*q.ctx, {queries, 1});
      const operand seen = counting(*q.ctx, {keys}) < places + places.like(op.reach(queries, keys));
      // A query that sees no key would give NaN.
      shares = select(seen, softmax(select(seen, scores, -infinity<double>)), 0);
    }
    shares = shares.reshape(all.array.shape);
  }

  static operand by_key_head(const dense_attention_op& op, const operand& x) {
    const int64_t count = op.key[0] * op.key[1];
    return x.reshape({count, x.array.size() / (count * x.extent(3)), x.extent(3)});
  }
};

inline operand computed(const dense_attention_op& op, const operand& result, const operand& q,
                        const operand& k, const operand& v) {
  const attention_steps steps(op, q, k, v);
  const operand room = attention_steps::by_key_head(op, result);
  return product_of(steps.shares, steps.value, room.array).reshape(result.array.shape);
}

inline void differentiated(const dense_attention_op& op, const gradients& wanted,
                           const operand& upstream, const operand& q, const operand& k,
                           const operand& v) {
  const attention_steps steps(op, q, k, v);
  const operand g = attention_steps::by_key_head(op, upstream);
  const auto give = [&](size_t by, const operand& left, const operand& right) {
    if (wanted[by]) product_of(left, right, attention_steps::by_key_head(op, *wanted[by]).array);
  };
  give(2, transposed(steps.shares), g);
  if (!wanted[0] && !wanted[1]) return;
  const operand terms = steps.shares * product_of(g, transposed(steps.value));
  const operand totals = sums_of(terms, {terms.extent(0), terms.extent(1), 1});
  const operand d_scores = (terms - steps.shares * totals) * op.scale;
  give(0, d_scores, steps.key);
  give(1, transposed(d_scores), steps.query);
}

/// Heads of no depth give every key the same score, and so not zeros.
inline double value_when_empty(context&, const dense_attention_op& op) {
  if (op.query[3] == 0) throw obstacle("it takes no heads of depth 0");
  return 0;
}

}  // namespace strida::detail::ascend
