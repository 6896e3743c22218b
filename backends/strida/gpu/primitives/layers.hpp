#pragma once

// Shares among threads the terms that fall on one hot element of a gradient (N, C, H, W). They
// are dealt into 2^bits slices. Each slice of each image is a layer with a gradient of its own in
// the workspace, and the layers are then added up.

#include <algorithm>
#include <strida/gpu/engine/reduce.hpp>

namespace strida::detail::gpu {

/// The bits that number as many slices as can be had, up to `most`.
inline int slice_bits_for(int64_t most) { return std::max(bits_for(most + 1) - 1, 0); }

template <class Real, class Gpu, class Target>
struct layered_gradient {
  Target target;
  view<Real, 4, typename Gpu::space> layers;  // empty with one slice, which goes to the target

  layered_gradient(context<Gpu>& ctx, int slice_bits, const Target& whole) : target(whole) {
    const dims<4> in = target.out.shape();
    if (slice_bits > 0)
      layers = temporary<Real>(ctx, dims<4>{in[0] << slice_bits, in[1], in[2], in[3]});
  }

  bool sliced() const { return layers.size() > 0; }
  dims<4> shape() const { return sliced() ? layers.shape() : target.out.shape(); }
  dims<4> strides() const { return sliced() ? layers.strides() : target.out.strides(); }

  void add_up(context<Gpu>& ctx) const {
    if (!sliced()) return;
    const dims<4> in = target.out.shape();
    const auto by_slice = layers.reshape({in[0], layers.extent(0) / in[0], in[1], in[2], in[3]});
    reduce_into(ctx, sum_reducer<Real>{},
                make_target(insert_axes<5>(in, 2)(target.out), target.accumulate),
                to_node(by_slice), by_slice.shape());
  }
};

template <class Shape, class Real, class Gpu, class Target>
class layer_writer {
 public:
  layer_writer(const layered_gradient<Real, Gpu, Target>& gradient)
      : whole_(gradient.target), layers_(operand_of(gradient.layers)), sliced_(gradient.sliced()) {}

  STRIDA_KERNEL void operator()(const registers<typename Shape::index, 4>& at, int length,
                                const registers<Real, Shape::width>& run) const {
    sliced_ ? layers_.template store<Real>(at, length, run) : whole_(at, length, run);
  }

 private:
  writer<Shape, Target> whole_;
  device_array<Shape, 4> layers_;
  bool sliced_;
};

}  // namespace strida::detail::gpu
