#include "cases/case.hpp"
#include "cases/groups/indices.hpp"
#include "reference/segments.hpp"

namespace test::cases {

using reference::reduction;

/// Sums and means, or maxima and minima with their positions.
template <class T, bool Extremes>
struct reducing_segments {
  static void reduce(call& c, const auto& groups, bool second) {
    const auto x = c.marked<2, T>(0);
    if constexpr (Extremes) {
      c.both_ways(second ? strida::segment_min(x, groups) : strida::segment_max(x, groups));
      if constexpr (!is_timing)
        c.store(second ? strida::segment_argmin(c.in<2, T>(0), groups)
                       : strida::segment_argmax(c.in<2, T>(0), groups),
                1);
    } else {
      c.both_ways(second ? strida::segment_mean(x, groups) : strida::segment_sum(x, groups));
    }
  }

  /// Forward includes the grouping.
  static runner calling(index rows, index count, const strida::segment_options& options,
                        bool second) {
    return [=](call& c) {
      const bool is_first = !c.reserved;
      auto& groups = c.once([&] { return strida::reserve_segments(c.ex, rows, count, options); });
      if (is_first || c.wanted != pass::backward)
        strida::update_segments(c.ex, groups, c.in<1, std::int64_t>(1));
      reduce(c, groups, second);
    };
  }

  static problem drawn(draw& d) {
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
        .run = calling(rows, count, options, second),
        .reference =
            [=](const arrays& in, const array& d_out) {
              const auto result = reference::reduce_segments(
                  in[0], in[1], d_out, static_cast<reduction>(2 * Extremes + second));
              return Extremes ? arrays{result.out, result.positions, result.d_values}
                              : arrays{result.out, result.d_values};
            },
        .is_weighted = false};
  }

  static job scattering(index rows, index channels, index count, index used) {
    return {{differentiable(random_values({rows, channels})),
             uncounted(random_indices<std::int64_t>(rows, used))},
            {random_values({count, channels})},
            calling(rows, count, {}, !Extremes),
            label_of(rows, channels, count, used)};
  }

  static void timed(jobs& list) {
    const std::string name = Extremes ? "scatter/max" : "scatter/mean";
    list.time(name + "/even", {},
              scattering(fit(70000 * batch_scale), fit(64), fit(16000), fit(16000)));
    list.time(name + "/one_group", {},
              scattering(fit(70000 * batch_scale), fit(64), fit(16000), 1));
    if (!Extremes) return;
    list.scale("segment_max C64", "rows, groups", [](executor& ex, index t) {
      job grouped = scattering(70000 * t, 64, 16000 * t, 16000 * t);
      grouped.run = [groups = segments_of<std::int64_t>(ex, grouped.inputs[1], 16000 * t)](
                        call& c) { reduce(c, *groups, false); };
      return grouped;
    });
  }
};

/// Lists that a caller made from offsets, as for segment_csr. Rows outside every run are not
/// listed.
template <class T>
struct segment_sum_of_runs_case {
  static runner calling(index rows, index count) {
    return [=](call& c) {
      // Lists must be dense.
      auto& lists = c.once([&] {
        return std::pair(strida::empty<std::int32_t>(c.ex, {count + 1}),
                         strida::empty<std::int32_t>(c.ex, {rows}));
      });
      strida::assign(c.ex, lists.first, c.in<1, std::int32_t>(1));
      strida::assign(c.ex, lists.second, c.in<1, std::int32_t>(2));
      reducing_segments<T, false>::reduce(
          c, strida::index_lists<executor::space>{lists.first.view(), lists.second.view()}, false);
    };
  }

  static problem drawn(draw& d) {
    // The lists are trusted, so only the channels may be giant.
    const auto honest = [&](index most, index large) {
      const index extent = d.extent(most, large);
      return is_giant({extent}) ? 1 : extent;
    };
    const index count = honest(20, 3000), rows = honest(70, 9000), channels = d.extent(19, 12);
    array offsets = d.multiples({count + 1}, 0, static_cast<double>(rows), 1), members({rows}, -1),
          groups({rows}, -1);
    std::ranges::sort(offsets.values);
    const double first = offsets(0);
    for (index group = 0; group < count; ++group) {
      for (auto row = static_cast<index>(offsets(group));
           row < static_cast<index>(offsets(group + 1)); ++row) {
        members(static_cast<double>(row) - first) = static_cast<double>(row);
        groups(row) = static_cast<double>(group);
      }
    }
    for (double& offset : offsets.values) offset -= first;
    return {.inputs = {differentiable(d.data({d.agreeing(rows), channels})),
                       {offsets, element::int32},
                       {members, element::int32}},
            .outputs = {{{count, channels}}},
            .run = calling(rows, count),
            .reference =
                [=](const arrays& in, const array& d_out) {
                  const auto result =
                      reference::reduce_segments(in[0], groups, d_out, reduction::sum);
                  return arrays{result.out, result.d_values};
                },
            .is_weighted = false};
  }

  struct multiples_of {
    index step;
    STRIDA_HOST_DEVICE index operator()(index i) const { return step * i; }
  };

  static void timed(jobs& list) {
    const index count = fit(16000 * batch_scale), rows = 4 * count;
    list.time("segment_csr/sum", {},
              {{differentiable(random_values({rows, 64})),
                generated<std::int32_t>({count + 1}, multiples_of{4}),
                generated<std::int32_t>({rows}, multiples_of{1})},
               {random_values({count, 64})},
               calling(rows, count)});
  }
};

STRIDA_CASE_OF(segment_sum, "segments segment_sum", reducing_segments<T, false>);
STRIDA_CASE_OF(segment_max, "segments segment_extreme segment_position",
               reducing_segments<T, true>);
STRIDA_CASE(segment_sum_of_runs, "csr_segments");

}  // namespace test::cases
