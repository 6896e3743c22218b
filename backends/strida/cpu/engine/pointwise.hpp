#pragma once

// The CPU's pointwise engine. It also moves every operator's tiles to and from memory, so strides,
// element types and fused expressions are handled here once, and kernels see only dense tiles.

#include <cstddef>
#include <strida/cpu/engine/pointwise/body.hpp>
#include <strida/cpu/engine/pointwise/one_row.hpp>
#include <strida/cpu/engine/tile_io.hpp>
#include <strida/expr.hpp>

namespace strida::detail::STRIDA_CPU {

template <class Out>
bool streams_to(const Out& out, const loop_body& body) {
  // A line that was just read as an input is in the cache anyway.
  for (int i = 0; i < body.input_count; ++i) {
    if (static_cast<const void*>(body.inputs[i].data) == out.data()) return false;
  }
  return out.size() * int64_t{sizeof(typename Out::value_type)} >= streaming_bytes;
}

template <class Out, class Flat>
void evaluate(context& ctx, const Out& out, const Flat& flat) {
  using stored = typename Out::value_type;
  if constexpr (is_pointwise<Flat>) {
    if (one_row<input_count<Flat> + 1> row; out.size() <= one_row_elements && row.list(out, flat)) {
      auto formula = formula_of<stored>(flat);
      return formula_kernel<stored, decltype(formula)>(ctx)(&formula, row.blocks, 1, out.size(),
                                                            false);
    }
  }
  const auto compiled = compile<stored>(flat, Out::rank);
  const loop_body body = body_of<stored>(ctx, compiled);
  run_in_parallel(ctx, {body, Out::rank, dims<Out::rank>{}.data(), out.shape().data(),
                        operand_of(out), nullptr, streams_to(out, body)});
}

/// A `source` of a flat tree's values, with the program that it refers to.
template <class T, class Flat, int Rank>
class compiled_source : public source<T, Rank> {
 public:
  compiled_source(const context& ctx, const Flat& flat, const dims<Rank>& extents)
      : program_(compile<T>(flat, Rank)) {
    this->body = body_of<T>(ctx, program_);
    this->shape = extents;
    if constexpr (is_view<Flat>) {
      this->strides = flat.broadcast(extents).strides();
      if constexpr (std::is_same_v<typename Flat::value_type, T>) this->memory = flat.data();
    }
  }
  compiled_source(const compiled_source&) = delete;

 private:
  decltype(compile<T>(std::declval<Flat>(), Rank)) program_;
};

template <class T, class Flat, int Rank>
compiled_source<T, Flat, Rank> make_source(const context& ctx, const Flat& flat,
                                           const dims<Rank>& shape) {
  return {ctx, flat, shape};
}

/// The values of a node, which may have operators in it.
template <class T, class Node>
auto make_source(context& ctx, Node& node) {
  return make_source<T>(ctx, flatten(ctx, node), node.shape());
}

/// The node's values in memory, as one of `Kept` if they lie there already, and otherwise as T.
/// Kernels are then compiled for those types alone.
template <class T, class... Kept, class Node, int Rank>
auto materialize_as(context& ctx, Node& node, const dims<Rank>& shape) {
  const auto values = materialize(ctx, node, shape);
  if constexpr (one_of<typename decltype(values)::value_type, T, Kept...>) {
    return values;
  } else {
    const auto copy = temporary<T>(ctx, shape);
    if (copy.size() > 0) evaluate(ctx, copy, values);
    return to_node(copy);
  }
}

/// The same for kernels that compute in R, and read each type that is computed in R.
template <class R, class Node, int Rank>
auto materialize_for(context& ctx, Node& node, const dims<Rank>& shape) {
  if constexpr (std::same_as<R, float>) {
    return materialize_as<float, half, bfloat16>(ctx, node, shape);
  } else {
    return materialize_as<R>(ctx, node, shape);
  }
}

/// A `sink` that stores one of two epilogues, with the programs that it refers to.
template <class Real, class Out, class Overwrite, class Add = Overwrite>
class compiled_sink : public sink<Real, Out::rank> {
  using stored = typename Out::value_type;

 public:
  compiled_sink(const context& ctx, const Out& array, const Overwrite& overwrite, const Add& add,
                bool adds)
      : overwrite_(compile<stored>(overwrite, Out::rank)), add_(compile<stored>(add, Out::rank)) {
    this->body = adds ? body_of<stored>(ctx, add_) : body_of<stored>(ctx, overwrite_);
    this->shape = array.shape();
    this->strides = array.strides();
    this->out = operand_of(array);
    this->stream = streams_to(array, this->body);
  }
  compiled_sink(const compiled_sink&) = delete;

 private:
  decltype(compile<stored>(std::declval<Overwrite>(), 0)) overwrite_;
  decltype(compile<stored>(std::declval<Add>(), 0)) add_;
};

template <class Real, class Out, class Epilogue>
compiled_sink<Real, Out, Epilogue> make_sink(const context& ctx,
                                             const destination<Real, Out, Epilogue>& target) {
  return {ctx, target.out, target.epilogue, target.epilogue, false};
}

template <class Real, class Out>
auto make_sink(const context& ctx, const gradient_target<Out>& target) {
  using result = fused_result<Real, Out::rank>;
  const result gradient{{}, target.out.shape()};
  const auto sum = gradient + target.out;
  return compiled_sink<Real, Out, result, std::remove_const_t<decltype(sum)>>(
      ctx, target.out, gradient, sum, target.accumulate);
}

struct discarding_sink {};

template <class Real>
discarding_sink make_sink(const context&, no_gradient) {
  return {};
}

template <class Real, int Rank>
const sink<Real, Rank>* if_wanted(const sink<Real, Rank>& gradient) {
  return &gradient;
}

inline std::nullptr_t if_wanted(discarding_sink) { return nullptr; }

}  // namespace strida::detail::STRIDA_CPU
