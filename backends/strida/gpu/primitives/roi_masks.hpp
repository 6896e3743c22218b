#pragma once

// Finds the rois that reach a place, in their order. A line is a band of rows or of columns, and
// has a bit for each roi. A place visits the rois in the masks of both its lines.
//
// Many rois on a small input are dealt into slices, so that no thread visits a whole crowd. Each
// slice of each image is then a layer with a gradient of its own, and the layers are added up.

#include <cstdint>
#include <strida/gpu/engine/reduce.hpp>

namespace strida::detail::gpu {

template <class Gpu>
class roi_masks {
 public:
  /// `lines` counts those of the rows, and those of the columns.
  roi_masks(context<Gpu>& ctx, const dims<4>& input, const dims<4>& output, const dims<2>& lines)
      : words_(static_cast<int32_t>(ceil_div(output[0], word_bits))),
        slice_bits_(slice_bits_for(input, output)),
        row_lines_(lines[0]),
        lines_(lines[0] + lines[1]),
        image_words_(ctx.template take_zeros<int32_t>(2 * input[0] + words_ * lines_)),
        bits_(reinterpret_cast<std::uint32_t*>(image_words_) + 2 * input[0]) {}

  int64_t slices() const { return int64_t{1} << slice_bits_; }

  template <class Index>
  STRIDA_KERNEL Index image_of(Index layer) const {
    return layer >> slice_bits_;
  }

  STRIDA_KERNEL void enter(int64_t roi, int64_t image) const {
    const auto word = static_cast<int32_t>(roi / word_bits);
    Gpu::atomic_max(image_words_ + 2 * image, words_ - word);
    Gpu::atomic_max(image_words_ + 2 * image + 1, word + 1);
  }

  STRIDA_KERNEL void mark(int64_t roi, int axis, int64_t line) const {
    Gpu::atomic_or(bits_ + roi / word_bits * lines_ + axis * row_lines_ + line,
                   1U << (roi % word_bits));
  }

  /// Calls visit(roi). Rois of other images may be among them.
  template <class Index, class Visit>
  STRIDA_KERNEL void for_each_roi(Index layer, Index row_line, Index col_line,
                                  const Visit& visit) const {
    const int32_t* const range = image_words_ + 2 * int64_t{image_of(layer)};
    const int32_t step = 1 << slice_bits_;
    const auto slice = static_cast<int32_t>(layer & (step - 1));
    for (int32_t word = words_ - range[0] + slice, end = range[1]; word < end; word += step) {
      const std::uint32_t* const masks = bits_ + word * lines_;
      for (std::uint32_t both = masks[row_line] & masks[row_lines_ + col_line]; both != 0;
           both &= both - 1)
        visit(static_cast<Index>(word * word_bits + lowest_bit(both)));
    }
  }

 private:
  static constexpr int word_bits = 32;

  /// The layers may take as much memory as the upstream gradient, or 2^24 elements.
  static int slice_bits_for(const dims<4>& input, const dims<4>& output) {
    constexpr int64_t least_rois = 256;  // in a layer
    if (product(input) == 0) return 0;
    const int64_t room = std::max(product(output), int64_t{1} << 24) / product(input);
    return std::max(bits_for(std::min(room, output[0] / input[0] / least_rois) + 1) - 1, 0);
  }

  int32_t words_;
  int slice_bits_;
  int64_t row_lines_;
  int64_t lines_;
  int32_t* image_words_;  // [image][the words from its first roi on, and those up to its last]
  std::uint32_t* bits_;   // [word][line]
};

/// Where the layers' gradients go: to the target if there is one slice, and else to the workspace.
template <class Real, class Gpu, class Target>
struct layered_gradient {
  Target target;
  view<Real, 4, typename Gpu::space> layers;  // empty with one slice

  layered_gradient(context<Gpu>& ctx, const roi_masks<Gpu>& masks, const Target& whole)
      : target(whole) {
    const dims<4> in = target.out.shape();
    if (masks.slices() > 1)
      layers = temporary<Real>(ctx, dims<4>{in[0] * masks.slices(), in[1], in[2], in[3]});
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

inline void check_roi_count(const char* operation, int64_t rois, int64_t images) {
  if (std::max(rois, images) > highest<int32_t>)
    fail(operation, "rois", "fewer than 2^31 rois and images", std::max(rois, images));
}

}  // namespace strida::detail::gpu
