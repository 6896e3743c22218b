#include "cases/case.hpp"
#include "cases/expressions/blocks.hpp"

namespace test::cases {

template <class T>
struct views_and_concat_case {
  static constexpr other_types also{.timed = true};

  static problem drawn(draw& d) {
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
                      strida::concat(axis, strida::flip(c.marked<3, T>(0), axis),
                                     strida::slice(c.marked<3, T>(1), axis, begin, length, step));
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

  /// A copy from one layout to the other is named after the one that it reads.
  static void timed(jobs& list) {
    const auto time = [&](const std::string& name, const shape& x) {
      for (const bool nhwc : {false, true}) {
        list.time("transpose/" + name + layout_name(nhwc),
                  {.backward = false, .in_half = name == "C256"},
                  {{images<T>(x, nhwc)},
                   {images<T>(x, !nhwc)},
                   [](call& c) { c.store(c.in<4, T>(0)); },
                   label_of(tuple_of(x))});
      }
    };
    time("C256", fit({4 * batch_scale, 256, 56, 56}));
    time("1080p", fit({batch_scale, 3, 1080, 1920}));
  }
};

STRIDA_CASE(views_and_concat, "");

}  // namespace test::cases
