template <class R, class Out, class Epilogue, class Input>
void forward(context& ctx, const resize_op<R>& op, const destination<R, Out, Epilogue>& target,
             Input& input) {
  const auto flat = flatten(ctx, input);
  const auto image = make_source<R>(flat, input.shape());
  const auto out = make_sink(target);
  if (op.rows.copies() && op.cols.copies()) return copy_tiles(ctx, image, out);
  const workspace::scope scope(ctx.memory);
  resample(ctx, tabulate<R>(ctx, op.rows), tabulate<R>(ctx, op.cols), image, shrinker_for<R>(flat),
           out);
}

template <class R, class Upstream, class Targets, class Input>
void adjoint(context& ctx, const resize_op<R>& op, const dims<4>& shape, const Upstream& d_out,
             const Targets& targets, Input&) {
  const auto upstream = make_source<R>(d_out, shape);
  const auto d_input = make_sink<R>(item<0>(targets));
  if (op.rows.copies() && op.cols.copies()) return copy_tiles(ctx, upstream, d_input);
  const workspace::scope scope(ctx.memory);
  resample(ctx, transposed(ctx, tabulate<R>(ctx, op.rows)),
           transposed(ctx, tabulate<R>(ctx, op.cols)), upstream, shrinker_for<R>(d_out), d_input);
}
