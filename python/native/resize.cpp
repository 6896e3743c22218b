#include "binding.hpp"

namespace binding::resize_calls {
namespace {

constexpr arguments args{"interpolate"};

using scales = std::array<double, 2>;

template <class Resized>
strida::interpolate_options options_of(const Resized& y, int mode, bool align_corners,
                                       const scales& by, bool antialias) {
  return {{y.extent(2), y.extent(3)},
          strida::resize_mode{mode},
          align_corners,
          {by[0], by[1]},
          antialias};
}

void forward(place where, const output& out, const input& image, int mode, bool align_corners,
             scales by, bool antialias) {
  const auto run = [&]<class T>(T) {
    const auto y = args.view<T, 4>("out", out);
    strida::assign(executor_at(where), y,
                   strida::interpolate(args.view<T, 4>("input", image),
                                       options_of(y, mode, align_corners, by, antialias)));
  };
  image.dtype() == dtype_of<std::uint8_t>() ? run(std::uint8_t{})
                                            : args.with_type("input", image, run);
}

void backward(place where, const output& d_image, const input& d_out, int mode, bool align_corners,
              scales by, bool antialias) {
  args.with_type("d_out", d_out, [&]<class T>(T) {
    const auto dy = args.view<T, 4>("d_out", d_out);
    strida::backward(executor_at(where),
                     strida::interpolate(unread_input(args.view<T, 4>("d_input", d_image), d_out),
                                         options_of(dy, mode, align_corners, by, antialias)),
                     dy);
  });
}

const registration registered([](nb::module_& scope) {
  define(scope, "resize", forward);
  define(scope, "resize_backward", backward);
});

}  // namespace
}  // namespace binding::resize_calls
