#include <cstdint>
#include <string>

#include "runtime/passes.hpp"

namespace strida::runtime {
namespace {

/// With no size, the scales give it, so that a traced graph serves images of any size.
lengths size_to_resize_to(const arguments& given) {
  const lengths& images = given.shape("input");
  const std::vector<length>& size = given.integers("size");
  const std::vector<double>& scales = given.reals("scales");
  const int axes = images.size() - 2;
  const auto check_count = [&](const char* name, std::int64_t count) {
    if (count != axes) given.fail(name, std::to_string(axes) + " numbers", std::to_string(count));
  };
  if (size.empty() && scales.empty()) given.fail("size", "a size, or else scales", "neither");
  if (!scales.empty()) check_count("scales", std::ssize(scales));
  if (!size.empty()) check_count("size", std::ssize(size));
  return detail::make_shape<lengths>(axes, [&](int axis) {
    const length extent = size.empty() ? floor_scale(images[2 + axis], scales[axis]) : size[axis];
    if (extent.known() && extent.number() < 1)
      given.fail("scales", "factors that leave a pixel", std::to_string(scales[axis]));
    return extent;
  });
}

template <int Axes>
resize_options<Axes> resize_options_in(const arguments& given) {
  resize_options<Axes> options{.size = numbers_of<Axes>(size_to_resize_to(given)),
                               .mode = given.choice<resize_mode>("mode"),
                               .align_corners = given.flag("align"),
                               .antialias = given.flag("antialias")};
  if (!given.flag("recompute") && !given.reals("scales").empty())
    given.copy_reals("scales", options.scales);
  return options;
}

}  // namespace

const registration resize_record({
    .name = "resize",
    .title = "interpolate",
    .inputs = {{"input", data_types, {3, 4, 5}, dependence::linear, 0}},
    .options = {empty_by_default(computed(list_option("size", 0, 1))),
                with_default(choice_option("mode", {"nearest", "nearest-exact", "bilinear",
                                                    "bicubic", "area", "lanczos"}),
                             resize_options<2>{}.mode),
                with_default(flag_option("align"), resize_options<2>{}.align_corners),
                // A graph that computes them also gives the size, since no shape rule reads them.
                empty_by_default(computed(reals_option("scales", 0))),
                with_default(flag_option("antialias"), resize_options<2>{}.antialias),
                // The scales give only the size, and the sizes then give the coordinates.
                optional(selector(flag_option("recompute")))},
    .stacks_along = 0,
    .describe = [](const arguments& given) -> tensor_specs {
      const array& images = given.input("input");
      const auto shape = detail::interpolate_shape<lengths>(images.shape, size_to_resize_to(given));
      return {{images.type, shape, image_order(images)}};
    },
    .passes = over<pixel_types>([]<class T>(T, const arguments& given, auto& pass) {
      dispatch_rank<3, 4, 5>(given.input("input"), [&]<int Rank>(rank<Rank>) {
        const auto options = resize_options_in<Rank - 2>(given);
        pass.evaluate([&](const auto& images) { return interpolate(images, options); },
                      variable<T, Rank>{"input"});
      });
    }),
});

}  // namespace strida::runtime
