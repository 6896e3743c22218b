#pragma once

// Each point meets a vector of boxes at a time.

#include <new>
#include <strida/cpu/kernels/boxes/points_in_boxes/interface.hpp>
#include <strida/cpu/primitives/box_list.hpp>

namespace strida::detail::STRIDA_CPU {

template <class List, class R, int Rank>
void locate_with(context& ctx, holding_boxes kind, const R* points, const R* boxes, int64_t count,
                 const sink<int32_t, Rank>& out) {
  const workspace::scope scope(ctx.memory);
  const int64_t clouds = out.shape[0];
  auto* const lists = ctx.memory.take<List>(clouds);
  R* const memory = ctx.memory.take<R>(clouds * List::room_for(count));
  const auto rows = dense_view(boxes, dims<2>{clouds * count, +holding_boxes::given_fields});
  for (int64_t cloud = 0; cloud < clouds; ++cloud) {
    new (lists + cloud) List(memory + cloud * List::room_for(count));
    for (int64_t row = 0; row < count; ++row) {
      R prepared[holding_boxes::fields];
      kind.prepare(rows, cloud * count + row, prepared);
      lists[cloud].push_back(prepared);
    }
  }
  produce_tiles(ctx, out, Rank == 2 ? 1 + count / 2 : 1, [&](const box<Rank>& part, int32_t* tile) {
    for_each_position(box<2>{leading<2>(part.origin), leading<2>(part.shape)},
                      [&](const dims<2>& at) {
                        const R* const point = points + 3 * (at[0] * out.shape[1] + at[1]);
                        if constexpr (Rank == 2) {
                          *tile++ = lists[at[0]].first_holder(point);
                        } else {
                          lists[at[0]].write_holders(point, part.origin[2], part.shape[2], tile);
                          tile += part.shape[2];
                        }
                      });
  });
}

template <class R, int Rank>
void points_in_boxes_kernels<R, Rank>::locate(context& ctx, holding_boxes kind, const R* points,
                                              const R* boxes, int64_t count,
                                              const sink<int32_t, Rank>& out) {
  kernel_for(ctx, locate_with<baseline::box_list<R, holding_boxes>, R, Rank>,
             locate_with<avx2::box_list<R, holding_boxes>, R, Rank>)(ctx, kind, points, boxes,
                                                                     count, out);
}

}  // namespace strida::detail::STRIDA_CPU
