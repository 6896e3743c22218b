#pragma once

// Lines and volumes are resized by the backends' schedule for planes. Lines are the rows of planes
// that keep their height. A volume takes two stages: its planes, and its depth.

#include <cstdlib>
#include <strida/expr/adjoint.hpp>
#include <strida/expr/operator.hpp>
#include <strida/ops/resizing/resize.hpp>
#include <utility>

namespace strida::detail {

template <class T, class Space>
bool has_interleaved_channels(const view<T, 5, Space>& volume) {
  return volume.extent(1) > 1 && std::abs(volume.stride(1)) < std::abs(volume.stride(4));
}

/// Resizes an array along its axis `rows` and its last axis.
template <class Real, int Rank>
class resize_stage {
 public:
  /// The last axis keeps its size unless `with_cols`, and so do the rows if they are the channels.
  resize_stage(const char* name, const dims<Rank>& from, const resize_options<Rank - 2>& options,
               int rows, bool with_cols)
      : from_(from), to_(from), rows_(rows), op_(plane_op(name, options, with_cols)) {
    to_[rows] = op_.rows.outputs;
    to_[Rank - 1] = op_.cols.outputs;
  }

  const dims<Rank>& result_shape() const { return to_; }

  template <class Context, class Destination, class Flat>
  void apply(Context& context, const Destination& target, const Flat& input) const {
    for_each_slab(target.out, [&](const axis_map<4, Rank>& from, const axis_map<4, Rank>& to) {
      const auto slab = remap(input, from);
      run_forward(context, op_,
                  make_destination<Real>(to(target.out), remap_operand(target.epilogue, to)), slab);
    });
  }

  template <class Context, class Target, class Upstream>
  void apply_transposed(Context& context, const Target& target, const Upstream& upstream) const {
    for_each_slab(target.out, [&](const axis_map<4, Rank>& from, const axis_map<4, Rank>& to) {
      const auto gradient = make_target(from(target.out), target.accumulate);
      const auto unread_input = to_node(gradient.out);
      run_adjoint(context, op_, to.shape, remap_operand(upstream, to), make_pack(gradient),
                  unread_input);
    });
  }

 private:
  resize_op<Real> plane_op(const char* name, const resize_options<Rank - 2>& options,
                           bool with_cols) const {
    interpolate_options plane{{from_[rows_], from_[Rank - 1]},
                              options.mode,
                              options.align_corners,
                              {},
                              options.antialias};
    const auto resize = [&](int side, int axis) {
      plane.size[side] = options.size[axis - 2];
      plane.scales[side] = options.scales[axis - 2];
    };
    if (rows_ >= 2) resize(0, rows_);
    if (with_cols) resize(1, Rank - 1);
    return make_resize_op<Real>(name, from_[rows_], from_[Rank - 1], plane);
  }

  /// Calls use(input's map, result's map) for each (N, C, H, W) part. A volume has three other axes
  /// for those two places, so the shortest is taken an index at a time, unless it is the channels
  /// and they are interleaved. Nothing is reshaped, so any strides and any fused tree will do.
  template <class Out, class Use>
  void for_each_slab(const Out& out, const Use& use) const {
    int stepped = -1;
    dims<4> axes{-1, 0, rows_, Rank - 1};
    if constexpr (Rank == 5) {
      const int other = 5 - rows_;
      stepped = from_[0] <= from_[other] ? 0 : other;
      axes[0] = other - stepped;
      axes[1] = 1;
      if (from_[1] < from_[stepped] && !has_interleaved_channels(out)) {
        stepped = 1;
        axes = {0, other, rows_, Rank - 1};
      }
    }
    for (int64_t index = 0; index < (stepped < 0 ? 1 : from_[stepped]); ++index)
      use(slab_of(from_, axes, stepped, index), slab_of(to_, axes, stepped, index));
  }

  static axis_map<4, Rank> slab_of(const dims<Rank>& shape, const dims<4>& axes, int stepped,
                                   int64_t index) {
    axis_map<4, Rank> map;
    for (int to = 0; to < 4; ++to) {
      const auto from = static_cast<int>(axes[to]);
      map.shape[to] = from < 0 ? 1 : shape[from];
      if (from >= 0) map.axes[to] = {from, 1};
    }
    if (stepped >= 0) map.start[stepped] = index;
    return map;
  }

  dims<Rank> from_;
  dims<Rank> to_;
  int rows_;
  resize_op<Real> op_;
};

template <class Real>
struct resize_lines_op : operator_base<schedule::composite> {
  static constexpr bool has_adjoint = true;

  const char* name;
  resize_stage<Real, 3> stage;

  template <class Context, class Destination, class Input>
  void lower(Context& context, const Destination& target, Input& input) const {
    stage.apply(context, target, flatten(context, input));
  }

  template <class Context, class Upstream, class Targets, class Input>
  void lower_adjoint(Context& context, const dims<3>&, const Upstream& upstream,
                     const Targets& targets, Input&) const {
    stage.apply_transposed(context, item<0>(targets), upstream);
  }
};

template <class Real>
struct resize_volumes_op : operator_base<schedule::composite> {
  static constexpr bool has_adjoint = true;

  const char* name;
  resize_stage<Real, 5> first;
  resize_stage<Real, 5> second;

  template <class Context, class Destination, class Input>
  void lower(Context& context, const Destination& target, Input& input) const {
    const auto values = flatten(context, input);
    const auto between = between_stages(context, target.out);
    first.apply(context, plain_destination(between), values);
    second.apply(context, target, to_node(between));
  }

  template <class Context, class Upstream, class Targets, class Input>
  void lower_adjoint(Context& context, const dims<5>&, const Upstream& upstream,
                     const Targets& targets, Input&) const {
    const auto between = between_stages(context, item<0>(targets).out);
    second.apply_transposed(context, make_target(between, false), upstream);
    first.apply_transposed(context, item<0>(targets), to_node(between));
  }

 private:
  template <class Context, class Out>
  auto between_stages(Context& context, const Out& like) const {
    const dims<5>& shape = first.result_shape();
    if (!has_interleaved_channels(like)) return temporary<Real>(context, shape);
    return temporary<Real>(context, dims<5>{shape[0], shape[2], shape[3], shape[4], shape[1]})
        .permute({0, 4, 1, 2, 3});
  }
};

template <class Input>
auto make_resize(const char* name, const Input& input, const resize_options<1>& options) {
  using real = real_t<Input>;
  const dims<3> out = resized_shape(name, input.shape(), options);
  return make_typed_operation<typename Input::value_type, real>(
      resize_lines_op<real>{{}, name, {name, input.shape(), options, 1, true}}, out, input);
}

template <class Input>
auto make_resize(const char* name, const Input& input, const resize_options<3>& options) {
  using real = real_t<Input>;
  const dims<5> in = input.shape();
  const dims<5> out = resized_shape(name, in, options);
  const auto growth = [&](int axis) {
    return static_cast<double>(out[axis]) / static_cast<double>(in[axis]);
  };
  // The stage that grows less goes first, which leaves less between the two.
  const bool planes_first = growth(3) * growth(4) < growth(2);
  const auto stage = [&](const dims<5>& from, bool planes) {
    return resize_stage<real, 5>(name, from, options, planes ? 3 : 2, planes);
  };
  const auto first = stage(in, planes_first);
  return make_typed_operation<typename Input::value_type, real>(
      resize_volumes_op<real>{{}, name, first, stage(first.result_shape(), !planes_first)}, out,
      input);
}

}  // namespace strida::detail
