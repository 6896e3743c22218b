#pragma once

// How an operator's kernel reads what it reads once, and writes its results: a tile at a time,
// through one indirect call. Kernels are therefore not compiled again for each expression.

#include <strida/cpu/engine/pointwise/interface.hpp>
#include <strida/cpu/engine/threads.hpp>
#include <strida/cpu/engine/tiling.hpp>

namespace strida::detail::STRIDA_CPU {

/// Whether `strides` are the tile's, but for the axes whose bits are set in `free_axes`.
template <class T, int Rank>
bool laid_out_like(const view<T, Rank>& tile, const dims<Rank>& strides, unsigned free_axes) {
  for (int axis = 0; axis < Rank; ++axis) {
    const bool free = (free_axes >> axis & 1U) != 0 || tile.extent(axis) == 1;
    if (!free && strides[axis] != tile.stride(axis)) return false;
  }
  return true;
}

template <class T, int Rank>
struct source {
  loop_body body;
  dims<Rank> shape;
  dims<Rank> strides;         ///< of the array behind it, or zeros for an expression
  const T* memory = nullptr;  ///< that array, if its elements are T

  /// Where the only array behind it has `origin`, whatever its type, or null. For prefetching.
  const std::byte* address(const dims<Rank>& origin) const {
    if (body.input_count != 1 || strides == dims<Rank>{}) return nullptr;
    return body.inputs[0].data + dot(origin, strides) * element_bytes();
  }
  int64_t element_bytes() const { return body.input_count == 1 ? body.inputs[0].element_bytes : 0; }

  /// Fills `tile` with the box of its shape at `origin`.
  [[gnu::noinline]] void fill(const dims<Rank>& origin, const view<T, Rank>& tile) const {
    run_loop({body, Rank, origin.data(), tile.shape().data(), operand_of(tile)});
  }

  /// The same, on every thread.
  void fill(context& ctx, const dims<Rank>& origin, const view<T, Rank>& tile) const {
    run_in_parallel(ctx, {body, Rank, origin.data(), tile.shape().data(), operand_of(tile)});
  }

  /// Fills `part` of the matrix that `for_each_box_of_rows` describes.
  void fill_rows(const box<2>& part, T* tile, const dims<2>& steps) const {
    for_each_box_of_rows(shape, part, tile, steps,
                         [&](const auto& at, const auto& piece) { fill(at, piece); });
  }

  /// All of it: the array itself, or a copy in workspace.
  view<const T, Rank> whole(context& ctx) const {
    if (memory != nullptr) return {{}, memory, shape, strides};
    const auto copy = dense_view(ctx.memory.take<T>(product(shape)), shape);
    if (copy.size() > 0) fill(ctx, {}, copy);
    return copy;
  }

  /// Whether the array can stand in for `tile`. It may have other strides along `free_axes`.
  bool lends(const view<T, Rank>& tile, unsigned free_axes = 0) const {
    return memory != nullptr && laid_out_like(tile, strides, free_axes);
  }

  /// The box at `origin`, laid out like `tile`: in the array itself if it lends, else in `tile`.
  view<const T, Rank> read(const dims<Rank>& origin, const view<T, Rank>& tile,
                           unsigned free_axes = 0) const {
    if (lends(tile, free_axes)) return {{}, memory + dot(origin, strides), tile.shape(), strides};
    fill(origin, tile);
    return tile;
  }
};

template <class Real, int Rank>
struct sink {
  loop_body body;
  dims<Rank> shape;
  dims<Rank> strides;
  strided_operand out{};
  bool stream = false;

  const std::byte* address(const dims<Rank>& origin) const {
    return out.data + dot(origin, strides) * out.element_bytes;
  }

  /// Delivers the results for the box at `origin`. Each element is delivered exactly once.
  [[gnu::noinline]] void write(const dims<Rank>& origin, const view<const Real, Rank>& tile) const {
    strided_operand placed = out;
    placed.data = address(origin);
    const strided_operand results = operand_of(tile);
    run_loop({body, Rank, origin.data(), tile.shape().data(), placed, &results, stream});
  }

  /// Delivers `part` of the matrix that `for_each_box_of_rows` describes.
  void write_rows(const box<2>& part, const Real* tile, const dims<2>& steps) const {
    for_each_box_of_rows(shape, part, tile, steps,
                         [&](const auto& at, const auto& piece) { write(at, piece); });
  }

  /// Whether tiles reach the output unchanged. A kernel may then save the copy and compute into
  /// `at(origin)`.
  bool stores_unchanged() const { return body.kernel == nullptr; }

  /// The same, if the output must also be laid out like `tile`.
  bool holds(const view<Real, Rank>& tile, unsigned free_axes = 0) const {
    return stores_unchanged() && laid_out_like(tile, strides, free_axes);
  }

  Real* at(const dims<Rank>& origin) const {
    return reinterpret_cast<Real*>(const_cast<std::byte*>(out.data)) + dot(origin, strides);
  }
};

/// Whether a gradient's planes can be summed where they lie.
template <class R, int Rank>
bool sums_in_place(const sink<R, Rank>& gradient) {
  const dims<Rank> dense = row_major(gradient.shape);
  for (int axis = 2; axis < Rank; ++axis) {
    if (gradient.shape[axis] > 1 && gradient.strides[axis] != dense[axis]) return false;
  }
  return gradient.stores_unchanged();
}

/// Calls compute(box, dense tile) for tiles of `out`, in parallel, and delivers them. An element
/// costs about `work`. If it never `spills` past a tile's end, it may be given the output itself.
template <class R, int Rank, class Compute>
void produce_tiles(context& ctx, const sink<R, Rank>& out, int64_t work, const Compute& compute,
                   bool spills = true) {
  if (product(out.shape) == 0) return;
  constexpr int64_t batch = 8;
  const auto tiles = tiling<Rank>::of_size(out.shape, l1_tile_bytes / sizeof(R));
  const team crew(ctx, tiles.count(), product(out.shape) * work, batch);
  const auto scratch = crew.scratch<R>(product(tiles.tile()));
  crew.run([&](int worker, int64_t task) {
    const box<Rank> part = tiles[task];
    const auto tile = dense_view(scratch[worker], part.shape);
    const bool in_place = !spills && out.holds(tile);
    compute(part, in_place ? out.at(part.origin) : tile.data());
    if (!in_place) out.write(part.origin, tile);
  });
}

}  // namespace strida::detail::STRIDA_CPU
