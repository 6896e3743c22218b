#include "binding.hpp"

namespace binding {
namespace {

constexpr arguments args{"upsample_bicubic2d"};

void forward(place where, const output& out, const input& image, bool align_corners, double scale_h,
             double scale_w) {
  args.with_type("input", image, [&]<class T>(T) {
    const auto y = args.view<T, 4>("out", out);
    strida::assign(executor_at(where), y,
                   strida::upsample_bicubic2d(
                       args.view<T, 4>("input", image),
                       {{y.extent(2), y.extent(3)}, align_corners, {scale_h, scale_w}}));
  });
}

void backward(place where, const output& d_image, const input& d_out, bool align_corners,
              double scale_h, double scale_w) {
  args.with_type("d_out", d_out, [&]<class T>(T) {
    const auto dy = args.view<T, 4>("d_out", d_out);
    strida::backward(executor_at(where),
                     strida::upsample_bicubic2d(
                         unread_input(args.view<T, 4>("d_input", d_image), dy),
                         {{dy.extent(2), dy.extent(3)}, align_corners, {scale_h, scale_w}}),
                     dy);
  });
}

}  // namespace

void define_resize(nb::module_& module) {
  define(module, "upsample_bicubic2d", forward);
  define(module, "upsample_bicubic2d_backward", backward);
}

}  // namespace binding
