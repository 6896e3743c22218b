#pragma once

#include <strida/cpu/kernels/boxes/box_iou/interface.hpp>
#include <strida/cpu/primitives/box_list.hpp>

namespace strida::detail::STRIDA_CPU {

template <class List, class R, class Kind>
void overlap_all_pairs(context& ctx, const Kind& kind, const view<const R, 2>& rows,
                       const view<const R, 2>& cols, const sink<R, 2>& out) {
  const workspace::scope scope(ctx.memory);
  List list(ctx.memory.take<R>(List::room_for(cols.extent(0))));
  for (int64_t col = 0; col < cols.extent(0); ++col) {
    R prepared[Kind::fields];
    kind.prepare(cols, col, prepared);
    list.push_back(prepared);
  }
  produce_tiles(ctx, out, 2, [&](const box<2>& part, R* tile) {
    for (int64_t row = 0; row < part.shape[0]; ++row) {
      R prepared[Kind::fields];
      kind.prepare(rows, part.origin[0] + row, prepared);
      list.write_overlaps(kind, prepared, part.origin[1], part.shape[1],
                          tile + row * part.shape[1]);
    }
  });
}

template <class R, class Kind>
void box_iou_kernels<R, Kind>::all_pairs(context& ctx, const Kind& kind,
                                         const view<const R, 2>& rows, const view<const R, 2>& cols,
                                         const sink<R, 2>& out) {
  // Upright overlaps wait for their stores, and gain nothing from wider vectors.
  using widest = std::conditional_t<std::same_as<Kind, upright_boxes>, avx2::box_list<R, Kind>,
                                    avx512::box_list<R, Kind>>;
  kernel_for(ctx, overlap_all_pairs<baseline::box_list<R, Kind>, R, Kind>,
             overlap_all_pairs<avx2::box_list<R, Kind>, R, Kind>,
             overlap_all_pairs<widest, R, Kind>)(ctx, kind, rows, cols, out);
}

}  // namespace strida::detail::STRIDA_CPU
