#include "cases/case.hpp"
#include "cases/resizing/resize.hpp"
#include "reference/expressions.hpp"

namespace test::cases {

template <class T, int Axes>
struct interpolating {
  static constexpr other_types also{.timed = Axes == 2};

  static runner calling(const strida::resize_options<Axes>& options) {
    return [=](call& c) { c.both_ways(strida::interpolate(c.marked<Axes + 2, T>(0), options)); };
  }

  static problem drawn(draw& d) {
    const resize<Axes> r(d, false);
    return r.both_ways(d, calling(r.options));
  }

  static job to(const shape& size, const shape& x, strida::resize_mode mode, bool antialias = false,
                bool nhwc = false) {
    job resized = resizing<T>(
        x, size, calling({.size = dims_of<Axes>(size), .mode = mode, .antialias = antialias}),
        nhwc);
    resized.label += label_of(mode == strida::resize_mode::nearest ? "'nearest'"
                              : Axes == 2                          ? "'bilinear'"
                                                                   : "'trilinear'",
                              int{antialias});
    return resized;
  }

  static void timed(jobs& list) {
    using enum strida::resize_mode;
    if (Axes == 3)
      return list.time("interpolate/trilinear_x2", {},
                       to(fit({32, 64, 64}), fit({batch_scale, 16, 16, 32, 32}), trilinear));
    const shape features = fit({batch_scale, 256, 64, 64}),
                frames = fit({batch_scale, 3, 1080, 1920});
    for (const bool nhwc : {false, true}) {
      const std::string layout = layout_name(nhwc);
      list.time("interpolate/nearest_x2" + layout, {},
                to(fit({128, 128}), features, nearest, false, nhwc));
      list.time("interpolate/bilinear_x2" + layout, {.in_half = true},
                to(fit({128, 128}), features, bilinear, false, nhwc));
      list.time("interpolate/1080p_shrink" + layout, {},
                to(fit({450, 800}), frames, bilinear, false, nhwc));
      list.time("interpolate/1080p_antialias" + layout, {},
                to(fit({450, 800}), frames, bilinear, true, nhwc));
    }
    list.scale("antialiased 1080p to 360p", "H", [](index t) {
      return to({360 * t, 640}, {1, 3, 1080 * t, 1920}, strida::resize_mode::bilinear, true);
    });
  }
};

template <class T>
struct interpolate_on_bytes_case {
  static runner calling(const strida::interpolate_options& options) {
    return [=](call& c) { c.store(strida::interpolate(c.in<4, std::uint8_t>(0), options)); };
  }

  static problem drawn(draw& d) {
    resize<2> r(d, false);
    // With no gradient to refuse, a giant image would be a real job.
    if (is_giant(r.input) && r.input[0] != 0 && r.input[1] != 0) r.input[0] = -1;
    return {{{d.multiples(r.input, 0, 255, 1), element::uint8, false, true}},
            {{r.out, element::uint8}},
            calling(r.options),
            [=](const arrays& in, const array&) {
              return arrays{clamp(reference::interpolate(in[0], array(r.out), r.how).out, 0, 255)};
            },
            {std::max(1.0, 0.5 + 255 * 4e-6 * r.conditioning())}};
  }

  static void timed(jobs& list) {
    const shape frames = fit({batch_scale, 3, 1080, 1920}), out = fit({batch_scale, 3, 450, 800});
    list.time("resize_bytes/1080p_shrink/NHWC", {.backward = false, .type = "/uint8"},
              {{generated<std::uint8_t>(frames, noise{0, 255}, true)},
               {images<std::uint8_t>(out, true)},
               calling({{out[2], out[3]}, strida::resize_mode::bilinear})});
  }
};

STRIDA_CASE_OF(interpolate, "resize", interpolating<T, 2>);
STRIDA_CASE_OF(interpolate_on_volumes, "resize", interpolating<T, 3>);
STRIDA_CASE(interpolate_on_bytes, "resize");

}  // namespace test::cases
