#pragma once

// Finds each site's neighbours among the sites. The cells under one line of taps have consecutive
// keys, which rise from site to site, so a cursor for each line walks the sorted keys once.

#include <algorithm>
#include <numeric>
#include <strida/cpu/engine/threads.hpp>
#include <strida/ops/sparse/kernel_map.hpp>

namespace strida::detail::STRIDA_CPU {

class neighbour_search {
 public:
  static constexpr int64_t grain = 1024;

  neighbour_search(context& ctx, const site_list& sites, const site_window& window)
      : used(std::lower_bound(sites.keys, sites.keys + sites.count, no_key) - sites.keys),
        run(window.axes[2].dilation == 1 ? window.axes[2].kernel : 1),
        lines(window.taps() / run),
        keys_(ctx.memory.take<int64_t>(used + run + leap)),
        offsets_(ctx.memory.take<int64_t>(lines)) {
    // On the padded grid, a tap that leaves one line of cells cannot land on a site of the next.
    const dims<4> grid = window.padded_shape();
    for_each_range(ctx, used, grain, 4, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) keys_[i] = site_key(sites.site(sites.rows[i]), grid);
    });
    std::fill_n(keys_ + used, run + leap, no_key);
    const dims<3> kernel{window.axes[0].kernel, window.axes[1].kernel, window.axes[2].kernel};
    for (int64_t line = 0; line < lines; ++line) {
      const dims<3> tap = unravel(line * run, kernel);
      dims<4> offset;
      for (int i = 0; i < 3; ++i)
        offset[i + 1] = tap[i] * window.axes[i].dilation - window.axes[i].padding;
      offsets_[line] = site_key(offset, grid);
    }
  }

  /// For the sorted sites in [begin, end), calls visit(i, tap, found) for `run` candidates of each
  /// line, where i is the candidate's place, and then finish(the site's place). Which candidates
  /// are found cannot be predicted, so `visit` should not branch on it.
  template <class Visit, class Finish>
  STRIDA_INLINE void scan(int64_t begin, int64_t end, int64_t* cursors, const Visit& visit,
                          const Finish& finish) const {
    const int64_t* const keys = keys_;
    for (int64_t line = 0; line < lines; ++line)
      cursors[line] = std::lower_bound(keys, keys + used, keys[begin] + offsets_[line]) - keys;
    for (int64_t site = begin, length = run, count = lines; site < end; ++site) {
      for (int64_t line = 0; line < count; ++line) {
        const int64_t start = keys[site] + offsets_[line];
        const int64_t at = cursors[line] = first_from(keys, cursors[line], start);
        for (int64_t i = at; i < at + length; ++i) {
          const auto step = static_cast<std::uint64_t>(keys[i]) - static_cast<std::uint64_t>(start);
          visit(i, static_cast<int32_t>(to_unsigned(line * length) + step),
                step < static_cast<std::uint64_t>(length));
        }
      }
      finish(site);
    }
  }

  int64_t used;
  int64_t run;  // the taps in a line
  int64_t lines;

 private:
  static constexpr int leap = 4;

  /// A cursor mostly moves a step or two, which takes no branch here.
  STRIDA_INLINE int64_t first_from(const int64_t* keys, int64_t at, int64_t key) const {
    if (keys[at + leap - 1] < key) [[unlikely]] {
      int64_t reach = leap;
      for (; at + 2 * reach <= used && keys[at + 2 * reach - 1] < key; reach *= 2) at += reach;
      return std::lower_bound(keys + at, keys + std::min(at + 2 * reach, used), key) - keys;
    }
    return at + (keys[at] < key) + (keys[at + 1] < key) + (keys[at + 2] < key);
  }

  int64_t* keys_;
  int64_t* offsets_;  // from a site to the first cell of each line
};

/// It searches twice, to count and then to list, so that its memory follows the pairs. The map is
/// written last, so that running out of memory leaves a reserved one as it was.
inline void map_submanifold(context& ctx, const site_list& sites, const site_window& window,
                            kernel_map<host_space>& map) {
  const neighbour_search search(ctx, sites, window);
  const auto taps = static_cast<int32_t>(window.taps());
  auto* const counts = ctx.memory.take<int32_t>(sites.count);
  std::fill_n(counts, sites.count, 0);
  const int64_t rows_in_use = sites.used();
  for (int64_t repeat = search.used; repeat < rows_in_use; ++repeat) counts[sites.rows[repeat]] = 1;
  struct neighbour {
    int32_t place;
    int32_t tap;
  };
  const team crew(ctx, ceil_div(search.used, search.grain), search.used * taps);
  const auto cursors = crew.scratch<int64_t>(search.lines);
  const auto candidates = crew.scratch<neighbour>(taps + 1);
  const auto end_of = [&](int64_t task) {
    return std::min((task + 1) * search.grain, search.used);
  };
  crew.run([&](int worker, int64_t task) {
    int32_t count = 0;
    search.scan(
        task * search.grain, end_of(task), cursors[worker],
        [&](int64_t, int32_t, bool found) { count += found; },
        [&](int64_t site) { counts[sites.rows[site]] = std::exchange(count, 0); });
  });
  if (!map.reserved) {
    map.allocate_inputs(ctx, std::accumulate(counts, counts + sites.count, int64_t{0}));
    map.allocate_outputs(ctx, sites.shape, sites.count);
  }

  const bool has_taps = map.rule.has_taps;
  int32_t* const begin = map.inputs_of.begin.data();
  begin[0] = 0;
  std::partial_sum(counts, counts + sites.count, begin + 1);
  const auto write_pair = [&](int64_t slot, neighbour found) {
    map.inputs_of.members.data()[slot] = sites.rows[found.place];
    if (!has_taps) return;
    map.inputs_of.taps.data()[slot] = found.tap;
    map.outputs_of.taps.data()[slot] = taps - 1 - found.tap;
  };
  for (int64_t repeat = search.used; repeat < rows_in_use; ++repeat)
    write_pair(begin[sites.rows[repeat]], {static_cast<int32_t>(repeat), taps / 2});
  crew.run([&](int worker, int64_t task) {
    neighbour* const listed = candidates[worker];
    int64_t count = 0;
    search.scan(
        task * search.grain, end_of(task), cursors[worker],
        [&](int64_t place, int32_t tap, bool found) {
          listed[count] = {static_cast<int32_t>(place), tap};
          count += found;
        },
        [&](int64_t site) {
          const int64_t first = begin[sites.rows[site]];
          for (int64_t i = 0; i < count; ++i) write_pair(first + i, listed[i]);
          count = 0;
        });
  });
  const site_writer outputs = storage_access::storage(map.output);
  std::copy_n(sites.coordinates, 4 * sites.count, outputs.coordinates);
  std::copy_n(sites.keys, sites.count, outputs.keys);
  std::copy_n(sites.rows, sites.count, outputs.rows);
  outputs.write_count(rows_in_use);
}

}  // namespace strida::detail::STRIDA_CPU
