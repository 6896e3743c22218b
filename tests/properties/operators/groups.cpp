// Reductions over segments, and bev_pool.

#include "properties/draw.hpp"
#include "reference/segments.hpp"

namespace test::properties {
namespace {

using reference::reduction;

/// Numbers below `count`, at times nearly all the same.
array indices_below(draw& d, index rows, index count) {
  if (is_giant({rows})) return {{rows}, std::vector<double>()};
  array list({rows});
  const bool crowded = d.rng.between(0, 3) == 0;
  const auto range = static_cast<double>(std::clamp<index>(count, 1, 1 << 20));
  for (double& value : list.values)
    value = crowded && d.rng.uniform(0, 1) < 0.9 ? 0 : std::floor(d.rng.uniform(0, range));
  return list;
}

void put_outside(draw& d, array& list, index count) {
  list.values.at(d.rng.between(0, std::ssize(list.values) - 1)) =
      d.rng.among({-1.0, static_cast<double>(count), 0x1p32, -0x1p63});
}

template <bool Extremes>
problem reduced_by_group(draw& d) {
  const index count = d.extent(20, 3000);
  const index drawn = d.extent(70, 9000);
  const index rows = count == 0 ? 0 : drawn;
  const index channels = d.extent(19, 12);
  const bool second = d.flag();
  const strida::segment_options options{.drop_outside = d.flag()};
  array groups = indices_below(d, rows, count);
  if (!groups.values.empty() && channels > 0 && (options.drop_outside || d.has_bad_value()))
    put_outside(d, groups, count);
  std::vector<output> outputs{{{count, channels}}};
  if (Extremes) outputs.push_back({{count, channels}, element::int64});
  return {
      .inputs = {differentiable(d.data({d.agreeing(rows), channels}, Extremes ? 0.25 : 0x1p-20)),
                 {groups, element::int64}},
      .outputs = outputs,
      .run =
          [=](call& c) {
            auto& kept =
                c.once([&] { return strida::reserve_segments(c.ex, rows, count, options); });
            strida::update_segments(c.ex, kept, c.in<1, std::int64_t>(1));
            const auto x = c.marked<2>(0);
            if constexpr (Extremes) {
              c.both_ways(second ? strida::segment_min(x, kept) : strida::segment_max(x, kept));
              strida::assign(c.ex, c.out<2, std::int64_t>(1),
                             second ? strida::segment_argmin(c.in<2>(0), kept)
                                    : strida::segment_argmax(c.in<2>(0), kept));
            } else {
              c.both_ways(second ? strida::segment_mean(x, kept) : strida::segment_sum(x, kept));
            }
          },
      .reference =
          [=](const arrays& in, const array& d_out) {
            const auto result = reference::reduce_segments(
                in[0], in[1], d_out, static_cast<reduction>(2 * Extremes + second));
            return Extremes ? arrays{result.out, result.positions, result.d_values}
                            : arrays{result.out, result.d_values};
          },
      .is_weighted = false};
}

problem lifted(draw& d) {
  const auto extent = [&](index most, index large) {
    return std::max<index>(d.extent(most, large), d.found.giant ? -1 : 1);
  };
  const shape grid{extent(2, 2), extent(2, 2), extent(4, 20), extent(5, 20)};
  const index cells = times(times(grid[0], grid[1]), times(grid[2], grid[3]));
  const index depths = extent(30, 6000), pixels = extent(9, 200), entries = d.extent(70, 9000),
              channels = d.extent(19, 12);
  arrays ranks{indices_below(d, entries, depths), indices_below(d, d.agreeing(entries), pixels),
               indices_below(d, entries, cells)};
  if (!ranks[0].values.empty() && channels > 0 && !d.found.giant && d.has_bad_value()) {
    const index which = d.rng.between(0, 2);
    put_outside(d, ranks[which], shape{depths, pixels, cells}[which]);
  }
  return {.inputs = {differentiable(d.data({depths})),
                     differentiable(d.data({pixels, channels})),
                     {ranks[0], element::int64},
                     {ranks[1], element::int64},
                     {ranks[2], element::int64}},
          .outputs = {{{grid[0], channels, grid[1], grid[2], grid[3]}}},
          .run =
              [=](call& c) {
                const auto list = [&](int number) { return c.in<1, std::int64_t>(number); };
                c.both_ways(strida::bev_pool_v2(c.marked<1>(0), c.marked<2>(1), list(2), list(3),
                                                list(4), {grid[0], grid[1], grid[2], grid[3]}));
              },
          .reference =
              [=](const arrays& in, const array& d_out) {
                arrays sums{array(d_out.shape), array(in[0].shape), array(in[1].shape)};
                const index plane = cells / grid[0];
                reference::for_each_index(
                    {entries, channels, 1, 1}, [&](index p, index c, auto...) {
                      const auto cell = static_cast<index>(in[4](p));
                      const index at = (cell / plane * channels + c) * plane + cell % plane;
                      sums[0].values[at] += in[0](in[2](p)) * in[1](in[3](p), c);
                      sums[1](in[2](p)) += d_out.values[at] * in[1](in[3](p), c);
                      sums[2](in[3](p), c) += d_out.values[at] * in[0](in[2](p));
                    });
                return sums;
              },
          .conditioning = {spread({entries}), spread({entries, channels}), spread({entries})}};
}

}  // namespace

std::vector<generator> group_generators() {
  return {{"segment_sum", reduced_by_group<false>},
          {"segment_max", reduced_by_group<true>},
          {"bev_pool_v2", lifted}};
}

}  // namespace test::properties
