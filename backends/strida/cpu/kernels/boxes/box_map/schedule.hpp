#pragma once

// Each point meets only the boxes that a grid finds near it.

#include <bit>
#include <new>
#include <strida/cpu/kernels/boxes/box_map/box_grid.hpp>
#include <strida/cpu/kernels/boxes/box_map/interface.hpp>
#include <strida/cpu/primitives/box_list.hpp>

namespace strida::detail::STRIDA_CPU {

/// For each cell of the grid, its boxes as vectors, or none if they are too few to gain.
template <class List, class R>
const List* crowded_cells(context& ctx, const box_grid<R>& grid,
                          const typename box_grid<R>::prepared* boxes) {
  constexpr int64_t crowd = 3;
  const auto listed = [&](int64_t cell) {
    const std::span<const int32_t> nearby = grid.boxes_in(cell);
    return nearby.first(std::ssize(nearby) < crowd ? 0 : nearby.size());
  };
  int64_t room = 0;
  for (int64_t cell = 0; cell < grid.cells(); ++cell)
    room += List::room_for(std::ssize(listed(cell)));
  R* memory = ctx.memory.take<R>(room);
  auto* const lists = ctx.memory.take<List>(grid.cells());
  for (int64_t cell = 0; cell < grid.cells(); ++cell) {
    new (lists + cell) List(memory);
    for (const int32_t box : listed(cell)) lists[cell].push_back(boxes[box]);
    memory += List::room_for(lists[cell].size());
  }
  return lists;
}

template <class List, class R>
void list_cells_with(context& ctx, holding_boxes kind, const dims<3>& cells,
                     const cloud_list<R>& clouds, const R* boxes, int64_t count,
                     const int32_t* begin, int32_t* out) {
  const auto rows = dense_view(boxes, dims<2>{clouds.count * count, +holding_boxes::given_fields});
  for (int64_t cloud = 0; cloud < clouds.count; ++cloud) {
    const workspace::scope scope(ctx.memory);
    auto* const prepared = ctx.memory.take<typename box_grid<R>::prepared>(count);
    for (int64_t box = 0; box < count; ++box)
      kind.prepare(rows, cloud * count + box, prepared[box]);
    const box_grid<R> grid(ctx, prepared, count);
    const List* const crowds = crowded_cells<List>(ctx, grid, prepared);
    const auto list_row = [=, &clouds](int64_t row) STRIDA_INLINE_LAMBDA {
      cell_lister<R> found(cells, clouds.xyz, begin, out, row);
      if (!found.has_room()) return;
      const int64_t cell = grid.cell_of(clouds.point(row));
      const std::span<const int32_t> nearby = grid.boxes_in(cell);
      if (crowds[cell].size() == 0) {
        for (auto box = nearby.begin(); box != nearby.end() && found.has_room(); ++box)
          found.offer(prepared[*box], cloud * count + *box);
        return;
      }
      for (int64_t first = 0; first < std::ssize(nearby); first += 64) {
        for (uint64_t left = crowds[cell].holder_bits(clouds.point(row), first);
             left != 0 && found.has_room(); left &= left - 1) {
          const int32_t box = nearby[to_unsigned(first + std::countr_zero(left))];
          found.add(prepared[box], cloud * count + box);
        }
      }
    };
    for_each_range(ctx, clouds.size(cloud), 1024, 16,
                   [&, base = clouds.first(cloud)](int64_t first, int64_t end) {
                     for (int64_t row = base + first; row < base + end; ++row) list_row(row);
                   });
  }
}

template <class R>
void box_map_kernels<R>::list_cells(context& ctx, holding_boxes kind, const dims<3>& cells,
                                    const cloud_list<R>& clouds, const R* boxes, int64_t count,
                                    const int32_t* begin, int32_t* out) {
  kernel_for(ctx, list_cells_with<baseline::box_list<R, holding_boxes>, R>,
             list_cells_with<avx2::box_list<R, holding_boxes>, R>)(ctx, kind, cells, clouds, boxes,
                                                                   count, begin, out);
}

}  // namespace strida::detail::STRIDA_CPU
