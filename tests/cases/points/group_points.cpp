// The features of the points that a search has found.

#include "cases/case.hpp"

namespace test::cases {

/// Numbers from -1 to below `points`. If the call `reads` them, one may be outside.
inline operand indices_of_points(draw& d, const shape& extents, index points, bool reads) {
  const auto limit = static_cast<double>(std::min<index>(points, 1 << 20));
  array indices = d.multiples(extents, -1, limit - 1, 1);
  if (!indices.values.empty() && reads && !d.found.giant && d.has_bad_value())
    indices.values.at(d.rng.between(0, std::ssize(indices.values) - 1)) =
        d.rng.among({-2.0, limit});
  return {indices, element::int32};
}

template <class T>
struct group_points_case {
  static void run(call& c) {
    c.both_ways(strida::group_points(c.marked<3, T>(0), c.in<3, std::int32_t>(1)));
  }

  static problem drawn(draw& d) {
    const shape features{d.extent(3, 3), d.extent(9, 9), d.extent(30, 500)};
    const shape listed{d.agreeing(features[0]), d.extent(9, 200), d.extent(9, 16)};
    const shape out{features[0], features[1], listed[1], listed[2]};
    const operand indices =
        indices_of_points(d, listed, std::max<index>(features[2], 1), features[1] > 0);
    return {.inputs = {differentiable(d.data(features)), indices},
            .outputs = {{out}},
            .run = run,
            .reference =
                [=](const arrays& in, const array& d_out) {
                  arrays results{array(out), array(features)};
                  reference::for_each_index(out, [&](index b, index c, index m, index k) {
                    const auto point = static_cast<index>(in[1](b, m, k));
                    if (point < 0 || point >= features[2]) return;
                    results[0](b, c, m, k) = in[0](b, c, point);
                    results[1](b, c, point) += d_out(b, c, m, k);
                  });
                  return results;
                },
            .conditioning = {1, spread({listed[1], listed[2]})}};
  }

  static void timed(jobs& list) {
    const shape out = fit({4, 64, 1024, 32});
    const index points = fit(4096);
    list.time("group_points", with_atomics,
              {{differentiable(random_values({out[0], out[1], points})),
                random_values<std::int32_t>({out[0], out[2], out[3]}, 0, points - 1)},
               {random_values(out)},
               run,
               label_of(tuple_of(out), points)});
  }
};

/// Batches (B, C, N), or with `Rank` 2 a stack (N, C).
template <class T, int Rank>
struct interpolating_three {
  static void run(call& c) {
    c.both_ways(strida::three_interpolate(c.marked<Rank, T>(0), c.in<Rank, std::int32_t>(1),
                                          c.in<Rank, T>(2)));
  }

  static shape features(index clouds, index channels, index points) {
    return Rank == 3 ? shape{clouds, channels, points} : shape{points, channels};
  }
  static shape triples(index clouds, index points, index three = 3) {
    return Rank == 3 ? shape{clouds, points, three} : shape{points, three};
  }

  static problem drawn(draw& d) {
    const index clouds = Rank == 3 ? d.extent(3, 3) : 1, channels = d.extent(19, 20);
    const index known = d.extent(30, 500), asked = d.extent(20, 3000);
    const shape out = features(clouds, channels, asked);
    return {
        .inputs = {differentiable(d.data(features(clouds, channels, known))),
                   indices_of_points(d, triples(clouds, asked, d.agreeing(3)),
                                     std::max<index>(known, Rank - 2), channels > 0),
                   {d.data(triples(clouds, d.agreeing(asked))), element::floating, false, true}},
        .outputs = {{out}},
        .run = run,
        .reference =
            [=](const arrays& in, const array& d_out) {
              arrays r{array(out), array(in[0].shape)};
              reference::for_each_index({clouds, channels, asked, 3}, [&](index b, index c, index m,
                                                                          index j) {
                const index entry = (b * asked + m) * 3 + j;
                const auto point = static_cast<index>(in[1].values[entry]);
                if (point < 0 || point >= known) return;
                const auto at = [&](index p, index size) {
                  return Rank == 3 ? (b * channels + c) * size + p : p * channels + c;
                };
                r[0].values[at(m, asked)] += in[2].values[entry] * in[0].values[at(point, known)];
                r[1].values[at(point, known)] += in[2].values[entry] * d_out.values[at(m, asked)];
              });
              return r;
            },
        .conditioning = {1, spread({asked})}};
  }

  static void timed(jobs& list) {
    const index channels = fit(128), known = fit(4096), asked = fit(16384);
    list.time(Rank == 3 ? "three_interpolate/batch" : "three_interpolate/stack", with_atomics,
              {{differentiable(random_values(features(1, channels, known))),
                random_values<std::int32_t>(triples(1, asked), 0, known - 1),
                random_values(triples(1, asked))},
               {random_values(features(1, channels, asked))},
               run});
  }
};

STRIDA_CASE(group_points, "group_points");
STRIDA_CASE_OF(three_interpolate, "three_interpolate", interpolating_three<T, 3>);
STRIDA_CASE_OF(three_interpolate_on_stacks, "three_interpolate", interpolating_three<T, 2>);

}  // namespace test::cases
