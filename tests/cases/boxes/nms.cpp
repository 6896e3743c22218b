#include <cmath>

#include "cases/boxes/boxes.hpp"
#include "cases/case.hpp"
#include "cases/points/clouds.hpp"
#include "reference/overlap.hpp"

namespace test::cases {

/// An upright square, in a field that grows with the count.
inline std::vector<float> any_square(index count, float side, float spacing) {
  const float field = spacing * std::sqrt(static_cast<float>(count));
  return {uniform(0, field), uniform(0, field), side, side};
}

/// Each row is (cx, cy, w, h).
inline constexpr scene skewed_boxes[] = {
    {"crowded", [](index, index n) { return any_square(n, uniform(2, 33), 2); }},
    {"apart", [](index, index n) { return any_square(n, 1, 10); }},
    {"all equal", [](index, index) { return std::vector<float>(4, 1); }},
    {"one huge box", [](index i, index n) { return any_square(n, i == 0 ? 1e9 : 1, 10); }},
    {"a cluster among large boxes",
     [](index i, index n) { return i % 3 == 0 ? any_square(n, 1e3, 1e4) : any_square(n, 1, 2); }},
    {"a tenth large", [](index i, index n) { return any_square(n, i % 10 == 1 ? 100 : 1, 100); }},
    {"stripes",
     [](index i, index) {
       return std::vector<float>{0, 2 * static_cast<float>(i), 1e6, 1};
     }},
    {"no area", [](index, index n) { return any_square(n, 0, 10); }},
    {"no area, all equal", [](index, index) { return std::vector<float>(4); }},
    {"NaN", [](index, index n) { return any_square(n, NAN, 10); }},
};

enum class suppression { upright, rotated, solid, unturned, circle };

template <class T, suppression Kind>
struct suppressing {
  using selection = strida::selection<executor::space>;
  static constexpr index fields = std::array{4, 5, 7, 7, 2}[static_cast<int>(Kind)];
  static constexpr bool turns = Kind == suppression::rotated || Kind == suppression::solid;
  static constexpr bool has_classes = Kind == suppression::upright || Kind == suppression::rotated;

  struct settings {
    double threshold;
    double min_score = -double{INFINITY};
    bool by_class = false;
  };

  /// Fills a selection if it is given one, and otherwise returns the rows.
  template <class... Kept>
  static auto suppress(call& c, const settings& how, Kept&... kept) {
    const auto b = c.in<2, T>(0);
    const auto s = c.in<1, T>(1);
    [[maybe_unused]] const auto labels = c.in<1, std::int32_t>(2);
    [[maybe_unused]] const strida::nms_options options{how.threshold, how.min_score};
    if constexpr (Kind == suppression::upright) {
      return how.by_class ? strida::batched_nms(c.ex, kept..., b, s, labels, options)
                          : strida::nms(c.ex, kept..., b, s, options);
    } else if constexpr (Kind == suppression::rotated) {
      return how.by_class ? strida::batched_nms_rotated(c.ex, kept..., b, s, labels, options)
                          : strida::nms_rotated(c.ex, kept..., b, s, options);
    } else if constexpr (Kind == suppression::solid) {
      return strida::nms3d(c.ex, kept..., b, s, options);
    } else if constexpr (Kind == suppression::unturned) {
      return strida::nms3d_normal(c.ex, kept..., b, s, options);
    } else {
      return strida::circle_nms(c.ex, kept..., b, s, {how.threshold, how.min_score});
    }
  }

  static selection& suppress_into(call& c, const settings& how, index room) {
    selection& kept = c.once([&] { return selection(c.ex, room); });
    suppress(c, how, kept);
    return kept;
  }

  /// The boxes in a form that the reference takes.
  static array flattened(const array& boxes) {
    if (Kind != suppression::unturned) return fields == 7 ? footprints(boxes) : boxes;
    array corners({boxes.shape[0], 4});
    reference::for_each_index({boxes.shape[0], 4, 1, 1}, [&](index row, index f, auto...) {
      corners(row, f) = boxes(row, f % 2) + (f < 2 ? -0.5 : 0.5) * boxes(row, 3 + f % 2);
    });
    return corners;
  }

  /// Gives the rows, their count and the overflow, from either form of the call.
  static problem drawn(draw& d) {
    const settings how{
        Kind == suppression::circle
            ? d.option({0.0, 2.0, 5.0, 25.0}, {-0.1, double{NAN}})
            : d.option({fields > 4 ? 0.01 : 0.0, 0.25, 0.3137, 0.5, 1.0}, {-0.1, 1.5, double{NAN}}),
        d.option({-double{INFINITY}, 0.0, double{INFINITY}}, {double{NAN}}),
        has_classes && d.flag()};
    const bool fixed = d.flag();
    // The reference takes time in the square of the count.
    const index count = d.is_wide() ? 9 : d.extent(turns ? 8 : 20, 4000);
    const index room = d.found.giant ? 1 : fixed ? d.rng.between(0, count + 1) : count;
    const array boxes = boxes_of(d, count, fields);
    d.found.vague = d.found.vague || (turns && !are_finite(boxes));
    return {.inputs = {{boxes, element::floating},
                       {d.data({d.agreeing(count)}, 0x1p-3), element::floating, false, true},
                       {d.multiples({how.by_class ? d.agreeing(count) : count}, -1, 1, 1),
                        element::int32}},
            .outputs = {{{room}, element::int64}, {{}, element::int32}, {{}, element::int32}},
            .run =
                [=](call& c) {
                  if (fixed) {
                    const selection& kept = suppress_into(c, how, room);
                    c.store(kept.indices());
                    c.store(kept.count(), 1);
                    return c.store(kept.overflow(), 2);
                  }
                  const auto kept = suppress(c, how);
                  const auto rows = c.out<1, std::int64_t>();
                  strida::assign(c.ex, rows, -1);
                  strida::assign(c.ex, rows.slice(0, 0, kept.size()), kept);
                  strida::assign(c.ex, c.out<0, std::int32_t>(1), kept.size());
                  strida::assign(c.ex, c.out<0, std::int32_t>(2), 0);
                  c.ex.synchronize();
                },
            .reference =
                [=](const arrays& in, const array&) {
                  const auto survivors = [&](double margin) {
                    return reference::nms(flattened(in[0]), in[1],
                                          how.by_class ? in[2] : array({count}),
                                          how.threshold + margin, how.min_score);
                  };
                  std::vector<double> kept = survivors(0);
                  if (fields > 4 && survivors(-1e-5) != survivors(1e-5))
                    return arrays{array({room}, unspecified), array({}, unspecified),
                                  array({}, unspecified)};
                  const index found = std::ssize(kept);
                  kept.resize(room, -1);
                  return arrays{array({room}, kept),
                                array({}, static_cast<double>(std::min(found, room))),
                                array({}, found > room ? 1.0 : 0.0)};
                },
            .allocates = !fixed};
  }

  /// A job that `waits` returns a tensor, and the others fill a selection.
  static job on(const sample& boxes, double threshold, index classes = 1, bool waits = false) {
    const index count = boxes.extents[0];
    const settings how{.threshold = threshold, .by_class = classes > 1};
    return {
        .inputs = {boxes, random_values({count}), random_values<std::int32_t>({count}, 0, classes)},
        .outputs = {},
        .run =
            [=](call& c) { waits ? void(suppress(c, how)) : void(suppress_into(c, how, count)); },
        .moves = traffic::none};
  }

  static void timed(jobs& list) {
    const std::string name = std::array{"nms", "nms_rotated", "nms3d", "nms3d_normal",
                                        "circle_nms"}[static_cast<int>(Kind)];
    // The boxes of each class are equally crowded in every job.
    const auto time = [&](const std::string& size, index boxes, index classes = 1,
                          bool waits = false) {
      const float reach = 10 * std::sqrt(static_cast<float>(fit(boxes)) / classes);
      job crowd =
          on(scattered_boxes(fit(boxes), fields, reach), fields == 2 ? 100 : 0.5, classes, waits);
      crowd.label = label_of(fit(boxes), reach, classes);
      list.time(name + "/" + size, forward_only, crowd);
    };
    const auto skew = [&](const std::string& row, double threshold, index classes = 1) {
      for (const scene& boxes : skewed_boxes) {
        list.scale(row + ", " + boxes.name, "boxes", [=](index t) {
          const auto box = [=](index i) {
            const std::vector<float> b = boxes.row(i, 10000 * t);
            const float shift = fields == 4 ? 0.5 : 0;
            return box_at(fields, b[0] - shift * b[2], b[1] - shift * b[3], b[2], b[3], 0);
          };
          return on(table({10000 * t, fields}, box), threshold, classes, true);
        });
      }
    };
    time("5000", 5'000);
    if (Kind == suppression::circle) skew("circle_nms at 0", 0);
    if (!has_classes) return;
    list.scale(name + (turns ? " 3,000" : " 20,000"), "boxes, scene", [](index t) {
      const index count = (turns ? 3000 : 20000) * t;
      job wider = on(scattered_boxes(count, fields, 217, 2, 33, (250.0F * t - 33) / 217), 0.5);
      wider.work = [=](call& c) {
        return count * strida::copy_to_host(c.ex, suppress_into(c, {0.5}, count).count())();
      };
      return wider;
    });
    skew(name, 0.5);
    if (turns) return;
    time("1000", 1'000);
    time("30000", 30'000);
    time("5000_waits", 5'000, 1, true);
    time("5000_in_80_classes", 5'000, 80);
    skew("nms at 1", 1);
    skew("batched_nms, 1,000 labels", 0.5, 1000);
  }

  /// An overlap at the threshold stays, whatever the area that it is divided by.
  static void edges([[maybe_unused]] executor& ex) {
    if constexpr (Kind == suppression::upright) {
      const placed<T, 1> scores(ex, array({2}, {2, 1}));
      for (int units = 1; units <= 32; ++units) {
        CAPTURE(units);
        const placed<T, 2> boxes(ex, array({2, 4}, {0, 0, 8.0 * units, 1, 0, 0, 7.0 * units, 1}));
        CHECK(strida::nms(ex, boxes.view, scores.view, {0.875}).size() == 2);
      }
    }
  }
};

STRIDA_CASE_OF(nms, "nms", suppressing<T, suppression::upright>);
STRIDA_CASE_OF(nms_rotated, "nms", suppressing<T, suppression::rotated>);
STRIDA_CASE_OF(nms3d, "nms3d", suppressing<T, suppression::solid>);
STRIDA_CASE_OF(nms3d_normal, "nms3d", suppressing<T, suppression::unturned>);
STRIDA_CASE_OF(circle_nms, "nms3d", suppressing<T, suppression::circle>);

}  // namespace test::cases
