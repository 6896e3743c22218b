#include "cases/case.hpp"
#include "cases/resizing/resize.hpp"

namespace test::cases {

template <class T>
struct upsample_bicubic2d_case {
  static constexpr other_types also{.timed = true, .drawn = true};

  static runner calling(const strida::upsample_bicubic2d_options& options) {
    return [=](call& c) { c.both_ways(strida::upsample_bicubic2d(c.marked<4, T>(0), options)); };
  }

  static problem drawn(draw& d) {
    const resize<2> r(d, true);
    const auto& how = r.options;
    return r.both_ways(d, calling({how.size, how.align_corners, {how.scales[0], how.scales[1]}}));
  }

  static job to(const shape& size, const shape& x, bool nhwc = false) {
    job resized = resizing<T>(x, size, calling({dims_of<2>(size)}), nhwc);
    resized.label += label_of("'bicubic'");
    return resized;
  }

  static void timed(jobs& list) {
    const auto time = [&](const std::string& name, shape x, const shape& size) {
      x[0] *= batch_scale;
      for (const bool nhwc : {false, true})
        list.time("bicubic/" + name + layout_name(nhwc), {.in_half = name == "1080p"},
                  to(fit(size), fit(x), nhwc));
    };
    time("32x32x32x32", {32, 32, 32, 32}, {64, 64});
    time("8x64x64x64", {8, 64, 64, 64}, {128, 128});
    time("1080p", {1, 3, 1080, 1920}, {2160, 3840});
    time("7x21x93x75_odd", {7, 21, 93, 75}, {217, 171});
    time("1080p_to_224", {1, 3, 1080, 1920}, {224, 224});
    if (!on_gpu)
      list.time("tiny/bicubic", {.type = ""}, a_thousand_times(to({10, 10}, {2, 2, 2, 2})));
    list.scale("bicubic x2 (8, 64, 64, 64)", "H", [](index t) {
      return to({128 * t, 128}, {8, 64, 64 * t, 64});
    });
    list.scale("bicubic x2 1080p", "H", [](index t) {
      return to({2160 * t, 3840}, {1, 3, 1080 * t, 1920});
    });
  }
};

STRIDA_CASE(upsample_bicubic2d, "resize");

}  // namespace test::cases
