#pragma once

// Finds the rois that reach a place, in their order. A line is a band of rows or of columns, and
// has a bit for each roi. A place visits the rois in the masks of both its lines.
//
// Many rois on a small input are dealt into layers, so that no thread visits all of a hot spot's.

#include <cstdint>
#include <strida/gpu/primitives/layers.hpp>

namespace strida::detail::gpu {

template <class Gpu>
class roi_masks {
 public:
  /// `lines` counts those of the rows, and those of the columns.
  roi_masks(context<Gpu>& ctx, const dims<4>& input, const dims<4>& output, const dims<2>& lines)
      : words_(static_cast<int32_t>(ceil_div(output[0], word_bits))),
        slice_bits_(slice_bits_for(most_slices(input, output))),
        row_lines_(lines[0]),
        lines_(lines[0] + lines[1]),
        image_words_(ctx.template take_zeros<int32_t>(2 * input[0] + words_ * lines_)),
        bits_(reinterpret_cast<std::uint32_t*>(image_words_) + 2 * input[0]) {}

  int slice_bits() const { return slice_bits_; }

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
        visit(Index{word} * word_bits + lowest_bit(both));
    }
  }

 private:
  static constexpr int word_bits = 32;

  /// Layers cost passes over memory, so they are only for an input too small to fill the GPU, or
  /// for very many rois. They may be as large as the upstream gradient, and 8 times that while
  /// small.
  static int64_t most_slices(const dims<4>& input, const dims<4>& output) {
    constexpr int64_t few_rois = 128;
    constexpr int64_t many_rois = 1024;
    constexpr int64_t small_job = 8 * busy_threads;
    if (product(input) == 0) return 1;
    const int64_t rois = output[0] / input[0];
    const int64_t room = std::max(product(output), std::min(8 * product(output), 8 * small_job));
    return std::min(
        room / product(input),
        std::max(rois / many_rois, std::min(rois / few_rois, small_job / product(input))));
  }

  int32_t words_;
  int slice_bits_;
  int64_t row_lines_;
  int64_t lines_;
  int32_t* image_words_;  // [image][the words from its first roi on, and those up to its last]
  std::uint32_t* bits_;   // [word][line]
};

inline void check_roi_count(const char* operation, int64_t rois, int64_t images) {
  if (std::max(rois, images) > highest<int32_t>)
    fail(operation, "rois", "fewer than 2^31 rois and images", std::max(rois, images));
}

}  // namespace strida::detail::gpu
