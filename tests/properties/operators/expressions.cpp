// Broadcasting, views, joins and reductions.

#include "reference/expressions.hpp"

#include <cmath>

#include "properties/draw.hpp"

namespace test::properties {
namespace {

shape any_block(draw& d) {
  shape extents{d.extent(3, 6), d.extent(9, 70), d.extent(40, 500)};
  d.rng.shuffle(extents);
  return extents;
}

problem broadcast_arithmetic(draw& d) {
  const shape out = any_block(d);
  shape first = out;
  shape second{out[1], out[2]};
  for (int axis = 0; axis < 2; ++axis) {
    if (d.rng.coin()) {
      (d.rng.coin() ? first[axis + 1] : second[axis]) = 1;
    } else if (second[axis] != 1) {
      second[axis] = d.agreeing(second[axis]);
    }
  }
  // A 16-bit gradient is rounded once for each use of its input, which the reference leaves out.
  static constexpr int marked_again = sizeof(real) > 2 ? 1 : 0;
  return {
      .inputs = {differentiable(d.data(first, 0.125)), differentiable(d.data(second, 0.125))},
      .outputs = {{out}},
      .run =
          [](call& c) {
            const auto a = c.marked<3>(0);
            const auto b = c.marked<2>(1);
            c.both_ways(strida::sigmoid(a) * b - std::get<marked_again>(std::pair(c.in<3>(0), a)));
          },
      .reference =
          [=](const arrays& in, const array& d_out) {
            arrays r{array(out), array(first), array(second)};
            r[0] = reference::tabulate(out, [&](const shape& at) {
              const double a = reference::element(in[0], at), b = reference::element(in[1], at);
              const double g = reference::element(d_out, at), s = 1 / (1 + std::exp(-a));
              r[1].values[offset_of(r[1], at)] += g * b * s * (1 - s) - g * marked_again;
              r[2].values[offset_of(r[2], at)] += g * s;
              return s * b - a;
            });
            return r;
          },
      .conditioning = {1, spread(out), spread(out)}};
}

int any_axis(draw& d) { return d.option({0, 1, 2, -1, -3}, {-4, 3}); }

/// An axis of a block counted from the front. One that does not exist gives some other.
int from_front(int axis) { return (axis + 6) % 3; }

problem rearranged(draw& d) {
  const shape first = any_block(d);
  const int axis = any_axis(d), along = from_front(axis);
  shape second = first;
  second[along] = d.extent(9, 20);
  second[(along + 1) % 3] = d.agreeing(second[(along + 1) % 3]);
  const index length = second[along];
  const index begin = d.option<index>({0, length / 3, length}, {-1});
  const index step = d.option<index>({1, 2, 3, INT64_MAX}, {0, -1});
  shape joined = first;
  if (begin < length && step > 0 && !is_giant({first[along]}))
    joined[along] += std::min((length - begin - 1) / step + 1, index{1} << 60);
  return {.inputs = {differentiable(d.data(first)), differentiable(d.data(second))},
          .outputs = {{{joined[2], joined[0], joined[1]}}},
          .run =
              [=](call& c) {
                const auto pieces =
                    strida::concat(axis, strida::flip(c.marked<3>(0), axis),
                                   strida::slice(c.marked<3>(1), axis, begin, length, step));
                c.both_ways(strida::permute(pieces, {2, 0, 1}));
              },
          .reference =
              [=](const arrays& in, const array& d_out) {
                arrays r{array(), array(first), array(second)};
                r[0] = reference::tabulate(d_out.shape, [&](const shape& at) {
                  shape from{at[1], at[2], at[0]};
                  const index past = from[along] - first[along];
                  const int piece = past < 0 ? 0 : 1;
                  from[along] = past < 0 ? -1 - past : begin + past * step;
                  r[1 + piece].values[offset_of(in[piece], from)] = reference::element(d_out, at);
                  return reference::element(in[piece], from);
                });
                return r;
              },
          .is_weighted = false};
}

/// The mean, or the maximum and its position.
template <bool Extreme>
problem reduced(draw& d) {
  const shape block = any_block(d);
  const int first = any_axis(d), second = from_front(first + d.option({1, 2}));
  const bool both = d.flag();
  const shape list = both ? shape{from_front(first), second} : shape{from_front(first)};
  shape out = block;
  for (const index axis : list) {
    index& extent = out[axis];
    d.found.invalid = d.found.invalid || (Extreme && extent == 0);
    extent = 1;
  }
  std::vector<output> outputs{{out}};
  if (Extreme) outputs.push_back({out, element::int64});
  const auto run_along = [=](call& c, const auto& along) {
    if constexpr (Extreme) {
      c.both_ways(strida::max(c.marked<3>(0), along, strida::keepdims));
      strida::assign(c.ex, c.out<3, std::int64_t>(1),
                     strida::argmax(c.in<3>(0), along, strida::keepdims));
    } else {
      c.both_ways(strida::mean(c.marked<3>(0), along, strida::keepdims));
    }
  };
  return {.inputs = {differentiable(d.data(block, 0.25))},
          .outputs = outputs,
          .run =
              [=](call& c) {
                const int one[] = {first}, two[] = {first, second};
                both ? run_along(c, two) : run_along(c, one);
              },
          .reference =
              [=](const arrays& in, const array& d_out) {
                const array& x = in[0];
                if (!Extreme)
                  return arrays{mean(x, list, true),
                                broadcast(d_out / sum(array(block, 1), list, true), block)};
                const array most = max(x, list, true);
                const array wins =
                    map([](double a, double b) { return a == b || std::isnan(a) ? 1.0 : 0.0; }, x,
                        most);
                return arrays{most, reduce(x, list, true, reference::first_greatest),
                              where(wins, d_out / sum(wins, list, true), 0)};
              },
          .is_weighted = !Extreme};
}

}  // namespace

std::vector<generator> expression_generators() {
  return {{"arithmetic", broadcast_arithmetic},
          {"views and concat", rearranged},
          {"mean", reduced<false>},
          {"max and argmax", reduced<true>}};
}

}  // namespace test::properties
