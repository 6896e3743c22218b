// What goes from groups back to their rows, and what is made of that and the reductions.

#include <array>
#include <cmath>

#include "cases/case.hpp"
#include "cases/groups/indices.hpp"

namespace test::cases {

/// Rows whose index is -1 are in no group.
struct padded_groups {
  index count, rows, channels;
  operand keys;

  explicit padded_groups(draw& d)
      : count(d.extent(20, 3000)),
        rows(d.extent(70, 9000)),
        channels(d.extent(19, 12)),
        keys{indices_below(d, rows, count), element::int64} {
    for (double& key : keys.contents.values)
      key = count == 0 || d.rng.between(0, 9) == 0 ? -1 : key;
  }

  static const strida::segments<executor::space>& made(call& c, index rows, index count) {
    auto& groups = c.once([&] { return strida::reserve_segments(c.ex, rows, count, {true}); });
    strida::update_segments(c.ex, groups, c.in<1, std::int64_t>(1));
    return groups;
  }

  static std::vector<std::vector<index>> members(const array& keys, index count) {
    std::vector<std::vector<index>> lists(count);
    for (index row = 0; row < keys.shape[0]; ++row) {
      if (keys(row) >= 0) lists[static_cast<index>(keys(row))].push_back(row);
    }
    return lists;
  }

  /// PointPillars' sizes. apply(call, groups) has a row for each row, or else for each group.
  template <class Apply>
  static job timed(executor& ex, index times, bool from_rows, bool to_rows, const Apply& apply) {
    const index rows = fit(70000 * times), count = fit(16000 * times), channels = fit(32);
    const auto groups =
        segments_of<std::int64_t>(ex, random_indices<std::int64_t>(rows, count), count);
    return {{differentiable(random_values({from_rows ? rows : count, channels}))},
            {random_values({to_rows ? rows : count, channels})},
            [=](call& c) { apply(c, *groups); }};
  }
};

/// The properties also take each row's group and rank.
template <class T>
struct segment_gather_case {
  static void apply(call& c, const strida::segments<executor::space>& groups) {
    c.both_ways(strida::segment_gather(c.marked<2, T>(0), groups));
  }

  static problem drawn(draw& d) {
    const padded_groups g(d);
    return {
        .inputs = {differentiable(d.data({d.agreeing(g.count), g.channels})), g.keys},
        .outputs = {{{g.rows, g.channels}}, {{g.rows}, element::int32}, {{g.rows}, element::int32}},
        .run =
            [rows = g.rows, count = g.count](call& c) {
              const auto& groups = padded_groups::made(c, rows, count);
              apply(c, groups);
              c.store(strida::segment_index(groups), 1);
              c.store(strida::segment_rank(groups), 2);
            },
        .reference =
            [](const arrays& in, const array& d_out) {
              arrays all{array(d_out.shape), in[1], array(in[1].shape, -1), array(in[0].shape)};
              for (index group = 0;
                   const auto& rows : padded_groups::members(in[1], in[0].shape[0])) {
                for (double rank = 0; const index row : rows) {
                  all[2](row) = rank++;
                  for (index c = 0; c < d_out.shape[1]; ++c) {
                    all[0](row, c) = in[0](group, c);
                    all[3](group, c) += d_out(row, c);
                  }
                }
                ++group;
              }
              return all;
            },
        .is_weighted = false};
  }

  static void timed(jobs& list) {
    const auto rows = [](executor& ex, index times) {
      return padded_groups::timed(ex, times, false, true, apply);
    };
    list.time("segment_gather/C32", {}, [=](executor& ex) { return rows(ex, batch_scale); });
    list.scale("segment_gather C32", "rows, groups", rows);
    list.scale("segment_rank, with its groups", "rows, groups", [](index t) {
      const auto run = [=](call& c) {
        c.store(strida::segment_rank(padded_groups::made(c, 70000 * t, 16000 * t)));
      };
      return job{{random_values({0}), random_indices<std::int64_t>(70000 * t, 16000 * t)},
                 {random_values<std::int32_t>({70000 * t})},
                 run};
    });
  }
};

template <class T>
struct segment_statistics_case {
  enum class statistic { softmax, log_softmax, logsumexp, std, biased_std };

  static void apply(call& c, statistic kind, const strida::segments<executor::space>& groups) {
    const auto x = c.marked<2, T>(0);
    if (kind == statistic::softmax) return c.both_ways(strida::segment_softmax(x, groups));
    if (kind == statistic::log_softmax) return c.both_ways(strida::segment_log_softmax(x, groups));
    if (kind == statistic::logsumexp) return c.both_ways(strida::segment_logsumexp(x, groups));
    c.both_ways(strida::segment_std(x, groups, {kind == statistic::std}));
  }

  /// One channel of one group, in the results `all`.
  static void expect(statistic kind, index group, const std::vector<index>& rows, index c,
                     const array& x, const array& d_out, arrays& all) {
    const bool by_row = kind < statistic::logsumexp;
    const auto size = static_cast<double>(rows.size());
    double total = 0, mean = 0, squares = 0, pulled = 0;
    bool finite = by_row || std::isfinite(d_out(group, c));
    for (const index row : rows) {
      total += std::exp(x(row, c));
      mean += x(row, c) / size;
      finite = finite && std::isfinite(x(row, c)) && (!by_row || std::isfinite(d_out(row, c)));
    }
    for (const index row : rows) {
      squares += (x(row, c) - mean) * (x(row, c) - mean);
      if (by_row)
        pulled += d_out(row, c) * (kind == statistic::softmax ? std::exp(x(row, c)) / total : 1);
    }
    const double divisor = std::max(size - (kind == statistic::std ? 1 : 0), 1.0) + 1e-6;
    const double root = std::sqrt(squares / divisor);
    if (!by_row)
      all[0](group, c) = !finite                        ? unspecified
                         : kind != statistic::logsumexp ? root
                         : rows.empty()                 ? 0
                                                        : std::log(total);
    for (const index row : rows) {
      const double share = std::exp(x(row, c)) / total;
      if (by_row)
        all[0](row, c) = !finite                      ? unspecified
                         : kind == statistic::softmax ? share
                                                      : std::log(share);
      const double up = d_out(by_row ? row : group, c);
      all[1](row, c) = !finite                          ? unspecified
                       : kind == statistic::softmax     ? share * (up - pulled)
                       : kind == statistic::log_softmax ? up - share * pulled
                       : kind == statistic::logsumexp   ? up * share
                       : root > 1e-9                    ? up * (x(row, c) - mean) / (root * divisor)
                                                        : 0;
    }
  }

  static problem drawn(draw& d) {
    const padded_groups g(d);
    const auto kind = static_cast<statistic>(d.option({0, 1, 2, 3, 4}));
    const bool by_row = kind < statistic::logsumexp;
    array values = d.data({d.agreeing(g.rows), g.channels}, 0.25);
    // Their squares would underflow.
    for (double& value : values.values) value = std::abs(value) < 0.1 ? 0 : value;
    const double eps = std::is_same_v<T, double> ? 20 : 1;  // The reference leaves that out.
    return {.inputs = {differentiable(values), g.keys},
            .outputs = {{{by_row ? g.rows : g.count, g.channels}}},
            .run = [=, rows = g.rows, count = g.count](
                       call& c) { apply(c, kind, padded_groups::made(c, rows, count)); },
            .reference =
                [=, count = g.count](const arrays& in, const array& d_out) {
                  arrays all{array(d_out.shape), array(in[0].shape)};
                  for (index group = 0; const auto& rows : padded_groups::members(in[1], count)) {
                    for (index c = 0; c < d_out.shape[1]; ++c)
                      expect(kind, group, rows, c, in[0], d_out, all);
                    ++group;
                  }
                  for (index i = 0; by_row && i < std::ssize(d_out.values); ++i) {
                    if (!std::isfinite(d_out.values[i])) all[1].values[i] = unspecified;
                  }
                  return all;
                },
            .conditioning = {eps, eps}};
  }

  static void timed(jobs& list) {
    for (const auto& [name, kind] : {std::pair("segment_softmax", statistic::softmax),
                                     {"segment_logsumexp", statistic::logsumexp},
                                     {"segment_std", statistic::std}}) {
      const auto rows = [kind = kind](executor& ex, index times) {
        return padded_groups::timed(ex, times, true, kind == statistic::softmax,
                                    [=](call& c, const auto& groups) { apply(c, kind, groups); });
      };
      list.time(std::string(name) + "/C32", {},
                [=](executor& ex) { return rows(ex, batch_scale); });
      list.scale(std::string(name) + " C32", "rows, groups", rows);
    }
  }

  /// Their sum is rounded, so a plain mean differs from them.
  static void equal_rows_have_no_spread(executor& ex) {
    const std::array channels{0.1, 0.7, 1.3, 51.2, -1234.567};
    array keys({110}), x({110, std::ssize(channels)});
    for (index row = 0; row < 110; ++row) {
      keys(row) = row < 3 ? 0 : row < 10 ? 1 : 2;
      for (index c = 0; c < x.shape[1]; ++c) x(row, c) = channels[c];
    }
    const placed<std::int64_t, 1> placed_keys(ex, keys);
    const auto groups = strida::make_segments(ex, placed_keys.view, 3);
    const auto got =
        run_unary<T, 2>(ex, x, array({3, x.shape[1]}, 1), layout::row_major,
                        [&](const auto& rows) { return strida::segment_std(rows, groups); });
    check_close(got.out, array(got.out.shape), {});
    check_close(got.d_input, array(x.shape), {});
  }

  static void edges(executor& ex) {
    equal_rows_have_no_spread(ex);
    const placed<std::int64_t, 1> keys(ex, array({6}, {0, 0, 1, 1, 2, 4}));
    const placed<T, 2> x(ex, array({6, 1}, {1000, 1000, -INFINITY, 3, -INFINITY, 5}));
    const auto groups = strida::make_segments(ex, keys.view, 5);
    if (strida::detail::assumes_no_nan) return;
    const tolerance allowed = tolerance_for<T>(20);
    check_values(values_of(ex, strida::segment_softmax(x.view, groups)), {0.5, 0.5, 0, 1, NAN, 1},
                 allowed);
    check_values(values_of(ex, strida::segment_logsumexp(x.view, groups)),
                 {1000 + std::log(2), 3, 0, 0, 5}, allowed);
    check_error([&] { strida::segment_logsumexp(x.view, groups, -1); },
                {"segment_logsumexp", "eps"});
  }
};

STRIDA_CASE(segment_gather, "segment_gather segment_numbers cloud_sizes");
STRIDA_CASE(segment_statistics, "segment_softmax segment_logsumexp segment_std");

}  // namespace test::cases
