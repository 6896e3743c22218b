#include "cases/case.hpp"
#include "cases/expressions/blocks.hpp"

namespace test::cases {

template <class T>
struct pad_case {
  /// With no mode, the margins are 0.5.
  static runner calling(const shape& before, const shape& after,
                        std::optional<strida::pad_mode> mode) {
    return [=](call& c) {
      const auto x = c.marked<3, T>(0);
      mode ? c.both_ways(strida::pad(x, dims_of<3>(before), dims_of<3>(after), *mode))
           : c.both_ways(strida::pad(x, dims_of<3>(before), dims_of<3>(after), 0.5));
    };
  }

  static problem drawn(draw& d) {
    const shape x = any_block(d);
    const auto mode = d.flag() ? std::optional(d.choice<strida::pad_mode>(2)) : std::nullopt;
    const bool reflects = mode == strida::pad_mode::reflect;
    shape before(3), after(3), out = x;
    for (int axis = 0; axis < 3 && !is_giant(x); ++axis) {
      // A copied margin needs something to copy.
      const index most = std::min<index>(reflects               ? std::max<index>(x[axis] - 1, 0)
                                         : mode && x[axis] == 0 ? 0
                                                                : 3,
                                         d.is_wide() ? 1 : 3);
      before[axis] = d.option<index>({0, most}, {-1, INT64_MAX});
      after[axis] = mode && x[axis] < 9 && (reflects || x[axis] == 0) && d.breaks()
                        ? 9
                        : d.rng.between(0, most);
      if (!d.found.invalid) out[axis] += before[axis] + after[axis];
    }
    return {.inputs = {differentiable(d.data(x))},
            .outputs = {{out}},
            .run = calling(before, after, mode),
            .reference =
                [=](const arrays& in, const array& d_out) {
                  array d_x(x);
                  const array padded = reference::tabulate(out, [&](const shape& at) {
                    shape from(3);
                    for (int axis = 0; axis < 3; ++axis) {
                      const index i = at[axis] - before[axis], last = x[axis] - 1;
                      if (!mode && (i < 0 || i > last)) return 0.5;
                      from[axis] = reflects ? last - std::abs(last - std::abs(i))
                                            : std::clamp<index>(i, 0, last);
                    }
                    d_x.values[offset_of(d_x, from)] += reference::element(d_out, at);
                    return reference::element(in[0], from);
                  });
                  return arrays{padded, d_x};
                },
            .is_weighted = false};
  }

  static void timed(jobs& list) {
    const shape x = fit({64 * batch_scale, 256, 256}), margins{0, 1, 1};
    const auto padding = [&](std::optional<strida::pad_mode> mode) {
      return job{{differentiable(random_values(x))},
                 {random_values({x[0], x[1] + 2, x[2] + 2})},
                 calling(margins, margins, mode)};
    };
    list.time("pad/constant", {}, padding({}));
    list.time("pad/reflect", with_atomics, padding(strida::pad_mode::reflect));
  }
};

STRIDA_CASE(pad, "");

}  // namespace test::cases
