#pragma once

#include <strida/cpu/kernels/boxes/rotated_box/interface.hpp>
#include <strida/cpu/simd/simd.hpp>

#define STRIDA_CPU_KERNELS "strida/cpu/kernels/boxes/rotated_box/tiles.inl"
#define STRIDA_CPU_WITH_AVX512
#include <strida/cpu/simd/each_set.inl>

namespace strida::detail::STRIDA_CPU {

/// A worker's tiles of (batches, 5, boxes), in which each field is a contiguous row.
template <class R>
class box_tiles {
 public:
  box_tiles(context& ctx, const dims<3>& shape, int arrays)
      : tiles_(shape, {std::max<int64_t>(tile_boxes / shape[2], 1), 5, tile_boxes}),
        crew_(ctx, tiles_.count(), 8 * product(shape), batch),
        scratch_(crew_.scratch<R>(arrays * 5 * tile_boxes)) {}

  /// Calls visit(origin, tile), where tile(i) is the scratch tile for array i.
  template <class Visit>
  void run(const Visit& visit) const {
    crew_.run([&](int worker, int64_t task) {
      const box<3> part = tiles_[task];
      visit(part.origin, [&](int array) {
        return planar_view(scratch_[worker] + array * 5 * tile_boxes, part.shape, 1, tile_boxes);
      });
    });
  }

 private:
  static constexpr int64_t tile_boxes = 2048 / sizeof(R) - 16;
  static constexpr int64_t batch = 8;
  tiling<3> tiles_;
  team crew_;
  per_worker<R> scratch_;
};

inline constexpr unsigned any_field_stride = 1U << 1U;

template <class Operator, class R>
void rotated_box_kernels<Operator, R>::forward(context& ctx, const Operator& op,
                                               const source<R, 3>& anchors,
                                               const source<R, 3>& others, const sink<R, 3>& out) {
  const auto kernel = kernel_for(ctx, baseline::code_tile<Operator, R>,
                                 avx2::code_tile<Operator, R>, avx512::code_tile<Operator, R>);
  box_tiles<R>(ctx, out.shape, 3).run([&](const dims<3>& origin, const auto& tile) {
    kernel(op, anchors.read(origin, tile(0), any_field_stride),
           others.read(origin, tile(1), any_field_stride), tile(2));
    out.write(origin, tile(2));
  });
}

template <class Operator, class R>
void rotated_box_kernels<Operator, R>::backward(
    context& ctx, const Operator& op, const source<R, 3>& anchors, const source<R, 3>& others,
    const source<R, 3>& upstream, const sink<R, 3>* d_anchors, const sink<R, 3>* d_others) {
  const auto kernel =
      kernel_for(ctx, baseline::code_tile_adjoint<Operator, R>,
                 avx2::code_tile_adjoint<Operator, R>, avx512::code_tile_adjoint<Operator, R>);
  box_tiles<R>(ctx, upstream.shape, 5).run([&](const dims<3>& origin, const auto& tile) {
    kernel(op, anchors.read(origin, tile(0), any_field_stride),
           others.read(origin, tile(1), any_field_stride),
           upstream.read(origin, tile(2), any_field_stride), tile(3), tile(4));
    if (d_anchors != nullptr) d_anchors->write(origin, tile(3));
    if (d_others != nullptr) d_others->write(origin, tile(4));
  });
}

}  // namespace strida::detail::STRIDA_CPU
