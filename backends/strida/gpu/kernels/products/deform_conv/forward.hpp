#pragma once

// A block owns 64 filters of one group at 64 positions, and samples straight into the matrix tile.

#include <strida/gpu/kernels/products/deform_conv/sampler.hpp>

namespace strida::detail::gpu {

template <class Gpu, class T, class Mask, class Target>
struct deform_product_kernel {
  using tile_type = matrix_tile<Gpu, T, false>;
  using real = compute_t<T>;
  static constexpr int threads = tile_threads;
  static constexpr int resident_blocks = 2;
  static constexpr bool cooperative = true;
  static constexpr int width = tile_type::step::width;
  using shared = tile_memory<T>;

  deform_sampler<T, Mask> sampler;
  tile_operand<T, 4> weight;  // (filter, tap, piece, channel)
  dims<3> blocks;             // (positions, group, filters)
  int64_t filters;            // in a group
  int pieces;                 // likewise
  int pieces_in_offset_group;
  int padded_piece;  // to whole packets; the sums run over the pieces so padded
  writer<one_element, Target> out;

  STRIDA_KERNEL void operator()(int64_t block, int thread, shared& memory) const {
    constexpr int step = tile_type::step::depth;
    const dims<3> at = unravel(block, blocks);
    const int64_t first = at[0] * tile_side;
    const int64_t first_filter = at[1] * filters + at[2] * tile_side;
    const int rows = run_length<tile_side>(filters - at[2] * tile_side);
    const int columns = run_length<tile_side>(sampler.positions.count() - first);
    const int depth = pieces * padded_piece;
    tile_type tile(memory, thread, columns);
    for (int64_t tap = 0; tap < sampler.op.taps(); ++tap) {
      const dims<2> start = sampler.op.start_of(tap);
      for (int done = 0; done < depth; done += step) {
        // All of a thread's packets lie at the same place along their lines.
        const int term = done + thread * width % step;
        const int piece = term / padded_piece;
        const int channel = term % padded_piece;
        const int which = static_cast<int>(at[1]) * pieces + piece;
        const int offset_group = which / pieces_in_offset_group;
        tile.fetch(
            [&](int line, int) {
              return weight(line < rows && term < depth,
                            {first_filter + line, tap, piece, channel});
            },
            [&](int line, int) {
              registers<real, width> sum{};
              if (line < columns && term < depth) {
                const auto position = sampler.positions.start(first + line);
                const auto found = sampler.sample(position, offset_group, tap, start);
                STRIDA_UNROLL
                for (int corner = 0; corner < 4; ++corner)
                  add_scaled(sum, found.mask * found.point.weight(corner),
                             sampler.corner(position[0], found.point, corner, which, channel));
              }
              return narrowed<T>(sum);
            });
        tile.advance();
        if (thread / strip_threads * strip_side < rows) tile.add(run_length<step>(depth - done));
      }
    }
    tile.finish([&](int line, int offset, const auto& run) {
      STRIDA_UNROLL
      for (int i = 0; i < 4; ++i) {
        if (line >= rows || offset + i >= columns) break;
        const auto position = sampler.positions.start(first + offset + i);
        write_element(
            out, registers<int64_t, 4>{position[0], first_filter + line, position[1], position[2]},
            run[i]);
      }
    });
  }
};

/// `pixels` and `filters` have their channels last.
template <class Gpu, class T, class Offset, class Mask, class Target>
void convolve_samples(context<Gpu>& ctx, const deform_conv_op& op, const T* pixels,
                      const Offset& moves, const Mask& factors, const T* filters,
                      const Target& target) {
  const int64_t piece = std::gcd(op.weight[1], op.channels_in_offset_group());
  const dims<3> blocks{ceil_div(product(op.positions()), tile_side), op.groups,
                       ceil_div(op.filters_in_group(), tile_side)};
  ctx.launch(product(blocks),
             deform_product_kernel<Gpu, T, Mask, Target>{
                 {op, pixels, piece, moves, factors},
                 dense_view<typename Gpu::space>(
                     filters, dims<4>{op.weight[0], op.taps(), op.weight[1] / piece, piece}),
                 blocks,
                 op.filters_in_group(),
                 static_cast<int>(op.weight[1] / piece),
                 static_cast<int>(op.channels_in_offset_group() / piece),
                 static_cast<int>(round_up(piece, 16 / sizeof(T))),
                 target});
}

}  // namespace strida::detail::gpu
