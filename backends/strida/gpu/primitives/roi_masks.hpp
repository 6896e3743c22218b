#pragma once

// Finds the rois that reach a place, in their order. A line is a band of rows or of columns, and
// has a bit for each roi. A place visits the rois in the masks of both its lines.

#include <cstdint>
#include <strida/gpu/engine/runs.hpp>

namespace strida::detail::gpu {

template <class Gpu>
class roi_masks {
 public:
  /// `lines` counts those of the rows, and those of the columns.
  roi_masks(context<Gpu>& ctx, int64_t rois, int64_t images, const dims<2>& lines)
      : words_(static_cast<int32_t>(ceil_div(rois, word_bits))),
        row_lines_(lines[0]),
        lines_(lines[0] + lines[1]),
        image_words_(ctx.template take_zeros<int32_t>(2 * images + words_ * lines_)),
        bits_(reinterpret_cast<std::uint32_t*>(image_words_) + 2 * images) {}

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
  STRIDA_KERNEL void for_each_roi(Index image, Index row_line, Index col_line,
                                  const Visit& visit) const {
    const int32_t* const range = image_words_ + 2 * int64_t{image};
    for (int32_t word = words_ - range[0], end = range[1]; word < end; ++word) {
      const std::uint32_t* const masks = bits_ + word * lines_;
      for (std::uint32_t both = masks[row_line] & masks[row_lines_ + col_line]; both != 0;
           both &= both - 1)
        visit(static_cast<Index>(word * word_bits + lowest_bit(both)));
    }
  }

 private:
  static constexpr int word_bits = 32;

  int32_t words_;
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
