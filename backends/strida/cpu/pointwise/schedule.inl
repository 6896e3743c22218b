// Whole pointwise loops, and the adapters that connect expressions to operators' kernels.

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
      return run_formula<stored, decltype(formula)>(&formula, row.blocks, 1, out.size(), false);
    }
  }
  const auto compiled = compile<stored>(flat, Out::rank);
  const loop_body body = body_of<stored>(compiled);
  run_in_parallel(ctx, loop_nest(body, box<Out::rank>{{}, out.shape()}, operand_of(out), nullptr,
                                 streams_to(out, body)));
}

/// A `source` of a flat tree's values, with the program that it refers to.
template <class T, class Flat, int Rank>
class compiled_source : public source<T, Rank> {
 public:
  compiled_source(const Flat& flat, const dims<Rank>& extents) : program_(compile<T>(flat, Rank)) {
    this->body = body_of<T>(program_);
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
compiled_source<T, Flat, Rank> make_source(const Flat& flat, const dims<Rank>& shape) {
  return {flat, shape};
}

/// A `sink` that stores one of two epilogues, with the programs that it refers to.
template <class Real, class Out, class Overwrite, class Add = Overwrite>
class compiled_sink : public sink<Real, Out::rank> {
  using stored = typename Out::value_type;

 public:
  compiled_sink(const Out& array, const Overwrite& overwrite, const Add& add, bool adds)
      : overwrite_(compile<stored>(overwrite, Out::rank)), add_(compile<stored>(add, Out::rank)) {
    this->body = adds ? body_of<stored>(add_) : body_of<stored>(overwrite_);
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
compiled_sink<Real, Out, Epilogue> make_sink(const destination<Real, Out, Epilogue>& target) {
  return {target.out, target.epilogue, target.epilogue, false};
}

template <class Real, class Out>
auto make_sink(const gradient_target<Out>& target) {
  using result = fused_result<Real, Out::rank>;
  const result gradient{{}, target.out.shape()};
  const auto sum = gradient + target.out;
  return compiled_sink<Real, Out, result, std::remove_const_t<decltype(sum)>>(
      target.out, gradient, sum, target.accumulate);
}

struct discarding_sink {
  template <class Origin, class Tile>
  static void write(const Origin&, const Tile&) {}
};

template <class Real>
discarding_sink make_sink(no_gradient) {
  return {};
}

template <class Real, int Rank>
const sink<Real, Rank>* if_wanted(const sink<Real, Rank>& gradient) {
  return &gradient;
}

inline std::nullptr_t if_wanted(discarding_sink) { return nullptr; }
