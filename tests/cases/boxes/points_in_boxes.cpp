#include <complex>

#include "cases/case.hpp"
#include "cases/points/clouds.hpp"

namespace test::cases {

template <class T>
struct points_in_boxes_case {
  /// The properties also take the mask.
  static runner calling(const strida::points_in_boxes_options& options) {
    return [=](call& c) {
      c.store(strida::points_in_boxes(c.in<3, T>(0), c.in<3, T>(1), options));
      if constexpr (!is_timing)
        c.store(strida::points_in_boxes_mask(c.in<3, T>(0), c.in<3, T>(1), options), 1);
    };
  }

  /// 1 or 0, unless rounding decides, or the box is not finite.
  static double holds(const double* box, const double* point, bool z_at_bottom) {
    if (!std::all_of(box, box + 7, [](double field) { return std::isfinite(field); }))
      return unspecified;
    const auto local =
        std::complex(point[0] - box[0], point[1] - box[1]) * std::polar(1.0, -box[6]);
    const double room[] = {box[3] / 2 - std::abs(local.real()),
                           box[4] / 2 - std::abs(local.imag())};
    if (box[6] != 0 && (std::abs(room[0]) < 1e-4 || std::abs(room[1]) < 1e-4)) return unspecified;
    const double middle = box[2] + (z_at_bottom ? box[5] / 2 : 0);
    return room[0] > 0 && room[1] > 0 && std::abs(point[2] - middle) <= box[5] / 2 ? 1 : 0;
  }

  static problem drawn(draw& d) {
    const strida::points_in_boxes_options options{d.flag()};
    const shape out{d.extent(3, 2), d.extent(40, 4000), d.extent(9, 30)};
    // Coarse numbers and unturned boxes put many points on a face.
    array boxes = d.multiples({d.agreeing(out[0]), out[2], d.agreeing(7)}, -3, 3, 0.5);
    for (index i = 0; i < std::ssize(boxes.values); ++i) {
      if (i % 7 >= 3 && i % 7 < 6) boxes.values[i] += 3;
      if (i % 14 == 6) boxes.values[i] = 0;
    }
    return {.inputs = {cloud_of(d, {out[0], out[1], d.agreeing(3)}),
                       {d.spoiled(boxes, meaning::only_non_finite)}},
            .outputs = {{{out[0], out[1]}, element::int32}, {out, element::uint8}},
            .run = calling(options),
            .reference = [=](const arrays& in, const array&) {
              arrays r{array({out[0], out[1]}, -1), array(out)};
              reference::for_each_index(
                  {out[0], out[1], out[2], 1}, [&](index b, index p, index t, index) {
                    const double inside = r[1](b, p, t) =
                        holds(&in[1](b, t, 0), &in[0](b, p, 0), options.z_at_bottom);
                    if (r[0](b, p) == -1 && inside != 0)
                      r[0](b, p) = inside == 1 ? static_cast<double>(t) : unspecified;
                  });
              return r;
            }};
  }

  static void timed(jobs& list) {
    const sample boxes = table({1, fit(100), 7}, [](index) -> std::vector<float> {
      return {uniform(-30, 30), uniform(-30, 30), 0, 4, 2, 1.5F, uniform(-3.1F, 3.1F)};
    });
    list.time("points_in_boxes", forward_only,
              {{thin_clouds(1, fit(120000)), boxes},
               {random_values<std::int32_t>({1, fit(120000)})},
               calling({}),
               {},
               traffic::none});
  }
};

STRIDA_CASE(points_in_boxes, "points_in_boxes");

}  // namespace test::cases
