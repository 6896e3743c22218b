#pragma once

// A sample's taps are found once for a block of channels. The input is read where it lies, by
// scalar loads, so one kernel serves every instruction set.

#include <strida/cpu/kernels/regions/roi_align_max/interface.hpp>
#include <strida/cpu/primitives/generic.hpp>
#include <strida/cpu/primitives/rois_by_image.hpp>

namespace strida::detail::STRIDA_CPU {

/// Tiles of one roi's bins, numbered so that a block of channels meets every roi before the next.
struct bin_tiles {
  static constexpr int channels = 16;
  static constexpr int side = 16;
  static constexpr int elements = channels * side * side;

  tiling<4> tiles;  // (channel, roi, row, column)

  explicit bin_tiles(const dims<4>& out) : tiles(swapped(out), {channels, 1, side, side}) {}

  box<4> operator[](int64_t index) const {
    const box<4> part = tiles[index];
    return {swapped(part.origin), swapped(part.shape)};
  }

  static dims<4> swapped(const dims<4>& axes) { return {axes[1], axes[0], axes[2], axes[3]}; }
};

/// Calls use(the roi's frame, an output's position, its offset in the dense tile, winners, its
/// lane).
template <class R, class Use>
void for_each_winner(const roi_align_max_op<R>& op, const view<const R, 2>& rois,
                     const view<const R, 4> image, const box<4>& part, const Use& use) {
  const roi_frame<R> frame = op.geometry.frame(rois, part.origin[0]);
  const int64_t bins = part.shape[2] * part.shape[3];
  int64_t bin = 0;
  for_each_position(box<4>{part.origin, {1, 1, part.shape[2], part.shape[3]}}, [&](dims<4> at) {
    const auto best =
        op.template find_winners<bin_tiles::channels>(frame, at, part.shape[1], image);
    for (int64_t lane = 0; lane < part.shape[1]; ++lane, ++at[1])
      use(frame, at, lane * bins + bin, best, lane);
    ++bin;
  });
}

template <class R>
void roi_align_max_kernels<R>::forward(context& ctx, const roi_align_max_op<R>& op,
                                       const view<const R, 2>& rois, const view<const R, 4>& image,
                                       const sink<R, 4>& out) {
  check_roi_images(op.name, rois, image.extent(0));
  const bin_tiles parts(out.shape);
  const team crew(ctx, parts.tiles.count(), 16 * product(out.shape));
  const auto scratch = crew.scratch<R>(bin_tiles::elements);
  crew.run([&](int worker, int64_t task) {
    const box<4> part = parts[task];
    R* const tile = scratch[worker];
    for_each_winner(op, rois, image, part,
                    [&](const roi_frame<R>&, const dims<4>&, int64_t slot, const auto& best,
                        int64_t lane) { tile[slot] = best.value[lane]; });
    out.write(part.origin, dense_view(tile, part.shape));
  });
}

/// A task owns a block of channels of the gradient, and takes the rois in order.
template <class R>
void roi_align_max_kernels<R>::backward(context& ctx, const roi_align_max_op<R>& op,
                                        const view<const R, 2>& rois, const view<const R, 4>& image,
                                        const source<R, 4>& upstream, const sink<R, 4>& d_image) {
  check_roi_images(op.name, rois, image.extent(0));
  const bin_tiles parts(upstream.shape);
  const int64_t per_block = parts.tiles.count() / parts.tiles.count(0);
  sum_into(ctx, d_image, [&](const gradient_sums<R, 4>& sums) {
    const team crew(ctx, parts.tiles.count(0), 16 * product(upstream.shape));
    const auto scratch = crew.scratch<R>(bin_tiles::elements);
    crew.run([&](int worker, int64_t block) {
      for (int64_t index = block * per_block; index < (block + 1) * per_block; ++index) {
        const box<4> part = parts[index];
        const R* const tile =
            upstream.read(part.origin, dense_view(scratch[worker], part.shape)).data();
        for_each_winner(op, rois, image, part,
                        [&](const roi_frame<R>& frame, const dims<4>& at, int64_t slot,
                            const auto& best, int64_t lane) {
                          op.scatter(frame, at, best.row[lane], best.col[lane], tile[slot], sums);
                        });
      }
    });
  });
}

}  // namespace strida::detail::STRIDA_CPU
