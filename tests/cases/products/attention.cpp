#include "cases/case.hpp"
#include "reference/products.hpp"

namespace test::cases {

struct multiple_of {
  index step;
  STRIDA_HOST_DEVICE index operator()(index i) const { return i * step; }
};

template <class T>
struct varlen_attn_case {
  static runner calling(const strida::attention_options& options) {
    return [=](call& c) {
      c.both_ways(strida::varlen_attn(c.marked<3, T>(0), c.marked<3, T>(1), c.marked<3, T>(2),
                                      c.in<1, std::int32_t>(3), c.in<1, std::int32_t>(4), options));
    };
  }

  static array cut_up(draw& d, index tokens, index count) {
    array ends({count + 1}, static_cast<double>(is_giant({tokens}) ? 0 : tokens));
    for (index i = 0; i < count; ++i)
      ends(i) = i == 0 ? 0 : std::floor(d.rng.uniform(0, ends(count) + 1));
    std::ranges::sort(ends.values);
    return ends;
  }

  static problem drawn(draw& d) {
    const index key_heads = std::max<index>(d.extent(2, 2), 1), group = d.option({1, 1, 2});
    // A GPU takes no depth of 65,537.
    const auto depth = [&] { return d.option<index>({1, 3, 16, 16, 20, 40}); };
    const shape q{d.extent(emulated ? 6 : 30, emulated ? 200 : 600), times(key_heads, group),
                  depth()};
    const shape k{d.extent(emulated ? 6 : 30, emulated ? 60 : 400), key_heads, d.agreeing(q[2])};
    const shape v{d.agreeing(k[0]), key_heads, depth()};
    const index count = d.option({1, 2, 5});
    array q_ends = cut_up(d, q[0], count), k_ends = cut_up(d, k[0], count);
    if (q[0] > 0 && d.has_bad_value())
      (d.flag() ? q_ends : k_ends)(d.rng.between(0, count)) = d.option({-1, 1 << 30});
    const strida::attention_options options{d.choice<strida::causal_mask>(3),
                                            d.option({0.25, -0.5})};
    // A hidden value that is not finite may still show, so the tokens are finite.
    const auto tokens = [&](const shape& extents) {
      return operand{d.multiples(extents, -1, 1, 0x1p-20), element::floating, true};
    };
    return {.inputs = {tokens(q),
                       tokens(k),
                       tokens(v),
                       {q_ends, element::int32},
                       {k_ends, element::int32}},
            .outputs = {{{q[0], q[1], v[2]}}},
            .run = calling(options),
            .reference =
                [=](const arrays& in, const array& d_out) {
                  return reference::packed_attention(
                      in[0], in[1], in[2], in[3], in[4], d_out, options.scale,
                      [=](index i, index j, index queries, index keys) {
                        using enum strida::causal_mask;
                        return options.causal == none ||
                               (options.causal == upper_left ? j <= i : keys - j >= queries - i);
                      });
                },
            .conditioning = {1, spread({v[2]}), spread({v[2]}), 1}};
  }

  static job patches(index count, index heads, index depth) {
    const index length = fit(1024);
    const sample tokens = differentiable(random_values<T>({count * length, heads, depth}));
    const sample ends = generated<std::int32_t>({count + 1}, multiple_of{length});
    return {{tokens, tokens, tokens, ends, ends},
            {tokens},
            calling({}),
            label_of(tuple_of({count, length, heads, depth})),
            traffic::none};
  }

  static void timed(jobs& list) {
    list.time("varlen_attn/D16", {}, patches(fit(8 * batch_scale), 2, 16));
    list.time("varlen_attn/D64", {}, patches(fit(2 * batch_scale), 4, 64));
    list.scale("varlen_attn D16", "sequences", [](index t) { return patches(4 * t, 2, 16); });
  }
};

STRIDA_CASE(varlen_attn, "varlen_attn");

}  // namespace test::cases
