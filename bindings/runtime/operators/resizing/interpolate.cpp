#include <cstdint>
#include <string>

#include "runtime/passes.hpp"

namespace strida::runtime::interpolate_record {
namespace {

constexpr type_list<half, bfloat16, float, double, std::uint8_t> pixel_types;

/// With no size, the scales give it, so that a traced graph serves images of any size.
lengths resized_shape(const arguments& given) {
  const array& images = given.input("input");
  const std::vector<length>& size = given.integers("size");
  const std::vector<double>& scales = given.reals("scales");
  const int axes = images.rank() - 2;
  const auto check_count = [&](const char* name, std::int64_t count) {
    if (count != axes) given.fail(name, std::to_string(axes) + " numbers", std::to_string(count));
  };
  check_count("scales", std::ssize(scales));
  if (!size.empty()) check_count("size", std::ssize(size));
  lengths shape{images.shape[0], images.shape[1]};
  for (int axis = 0; axis < axes; ++axis) {
    const length extent =
        size.empty() ? floor_scale(images.shape[2 + axis], scales[axis]) : size[axis];
    if (extent.known() && extent.number() < 1)
      given.fail("scales", "factors that leave a pixel", std::to_string(scales[axis]));
    shape.push_back(extent);
  }
  return shape;
}

std::vector<tensor_spec> describe(const arguments& given) {
  const array& images = given.input("input");
  return {{images.type, resized_shape(given), image_order(images)}};
}

template <int Axes>
resize_options<Axes> options_of(const arguments& given) {
  const lengths shape = resized_shape(given);
  resize_options<Axes> options;
  options.mode = given.choice<resize_mode>("mode");
  options.align_corners = given.flag("align");
  options.antialias = given.flag("antialias");
  for (int axis = 0; axis < Axes; ++axis) {
    options.size[axis] = shape[2 + axis].number();
    options.scales[axis] = given.flag("recompute") ? 0 : given.reals("scales")[axis];
  }
  return options;
}

template <class Pass>
void run(const arguments& given, Pass& pass) {
  dispatch_rank<3, 4, 5>(given.input("input"), [&]<int Rank>(rank<Rank>) {
    const auto options = options_of<Rank - 2>(given);
    const auto resize = [&](const auto& images) { return interpolate(images, options); };
    pixel_types.dispatch(given.input("input").type,
                         [&]<class T>(T) { pass.evaluate(resize, variable<T, Rank>{"input"}); });
  });
}

const registration registered({
    .name = "resize",
    .title = [](const arguments&) { return "interpolate"; },
    .inputs = {{"input", pixel_types, {3, 4, 5}, dependence::linear, 0}},
    .options = {{.name = "size", .kind = option::form::integers, .least = 1, .computed = true},
                {"mode",
                 option::form::choice,
                 {"nearest", "nearest-exact", "bilinear", "bicubic", "area", "lanczos"}},
                {"align", option::form::flag},
                // A graph that computes them also gives the size, since no shape rule reads them.
                {.name = "scales", .kind = option::form::reals, .computed = true},
                {"antialias", option::form::flag},
                // The scales give only the size, and the sizes then give the coordinates.
                {.name = "recompute", .kind = option::form::flag, .optional = true}},
    .stacks_along = 0,
    .describe = describe,
    .forward = run<forward_pass>,
    .backward = run<backward_pass>,
});

}  // namespace
}  // namespace strida::runtime::interpolate_record
